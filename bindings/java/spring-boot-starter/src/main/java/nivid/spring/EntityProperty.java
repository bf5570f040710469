package nivid.spring;

import java.beans.Introspector;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.function.Function;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/** A field or a getter of an entity, which may be private or inherited. */
final class EntityProperty {
    private final String name;
    private final Class<?> type;
    private final AnnotatedElement member;
    private final Function<Object, Object> reader;

    EntityProperty(Class<?> entity, Field field) {
        ReflectionUtils.makeAccessible(field);
        name = field.getName();
        type = ResolvableType.forField(field, entity).toClass();
        member = field;
        reader = owner -> ReflectionUtils.getField(field, owner);
    }

    EntityProperty(Class<?> entity, Method getter) {
        ReflectionUtils.makeAccessible(getter);
        name = Introspector.decapitalize(getter.getName().replaceFirst("^get(?=\\p{Lu})", ""));
        type = ResolvableType.forMethodReturnType(getter, entity).toClass();
        member = getter;
        reader = owner -> ReflectionUtils.invokeMethod(getter, owner);
    }

    /** Gives null if there is none of that name. */
    static EntityProperty named(Class<?> entity, String name) {
        Field field = ReflectionUtils.findField(entity, name);
        if (field != null) {
            return new EntityProperty(entity, field);
        }
        Method getter = ReflectionUtils.findMethod(entity, "get" + StringUtils.capitalize(name));
        return getter == null ? null : new EntityProperty(entity, getter);
    }

    String name() {
        return name;
    }

    Class<?> type() {
        return type;
    }

    AnnotatedElement member() {
        return member;
    }

    Object read(Object entity) {
        return reader.apply(entity);
    }
}

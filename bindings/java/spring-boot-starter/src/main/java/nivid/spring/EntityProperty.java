package nivid.spring;

import java.beans.PropertyDescriptor;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.function.Function;
import org.springframework.beans.BeanUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;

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

    EntityProperty(Class<?> entity, PropertyDescriptor property) {
        Method getter = property.getReadMethod();
        ReflectionUtils.makeAccessible(getter);
        name = property.getName();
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
        PropertyDescriptor property = BeanUtils.getPropertyDescriptor(entity, name);
        return property == null || property.getReadMethod() == null
                ? null
                : new EntityProperty(entity, property);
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

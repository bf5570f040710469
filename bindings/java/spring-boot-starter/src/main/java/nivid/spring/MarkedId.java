package nivid.spring;

import java.lang.annotation.Annotation;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import nivid.Generator;
import nivid.Nivid;
import org.springframework.util.ClassUtils;
import org.springframework.util.ConcurrentReferenceHashMap;
import org.springframework.util.ReflectionUtils;

/**
 * The property of an entity that has {@link NividId}. It holds no Nivid, so contexts may share it.
 */
final class MarkedId {
    private static final Map<Class<?>, Optional<MarkedId>> FOUND =
            new ConcurrentReferenceHashMap<>();

    /** Those whose text is the same in every process. */
    private static final List<Class<?>> KEY_TYPES =
            Arrays.asList(
                    String.class,
                    Long.class,
                    Integer.class,
                    Short.class,
                    BigInteger.class,
                    UUID.class);

    private final String place;
    private final EntityProperty property;
    private final NividId mark;
    private final EntityProperty key;

    private MarkedId(Class<?> entity, EntityProperty property) {
        this.property = property;
        place = entity.getName() + "." + property.name();
        mark = property.member().getAnnotation(NividId.class);
        key = mark.key().isEmpty() ? null : EntityProperty.named(entity, mark.key());
    }

    static Optional<MarkedId> of(Class<?> entity) {
        return FOUND.computeIfAbsent(entity, MarkedId::find);
    }

    private static Optional<MarkedId> find(Class<?> entity) {
        Map<String, EntityProperty> marked = new TreeMap<>();
        ReflectionUtils.doWithMethods(
                entity,
                method -> {
                    EntityProperty getter = new EntityProperty(entity, method);
                    marked.putIfAbsent(getter.name(), getter);
                },
                method ->
                        method.isAnnotationPresent(NividId.class)
                                && !method.isBridge()
                                && method.getParameterCount() == 0);
        ReflectionUtils.doWithFields(
                entity,
                field -> marked.put(field.getName(), new EntityProperty(entity, field)),
                field -> field.isAnnotationPresent(NividId.class));
        if (marked.size() > 1) {
            throw new SetupException(
                    entity.getName()
                            + " has @NividId on each of "
                            + marked.keySet()
                            + "; keep it on the ID, and fill the others from a Generator");
        }
        return marked.values().stream().findAny().map(property -> new MarkedId(entity, property));
    }

    String name() {
        return property.name();
    }

    boolean isAlsoMarked(String annotation) {
        return Arrays.stream(property.member().getAnnotations())
                .map(Annotation::annotationType)
                .anyMatch(type -> type.getSimpleName().equals(annotation));
    }

    /** The ID that {@code entity} has, or null. */
    Object current(Object entity) {
        Object id = property.read(entity);
        boolean isUnset =
                property.type().isPrimitive()
                        ? id instanceof Number && ((Number) id).longValue() == 0
                        : "".equals(id);
        return isUnset ? null : id;
    }

    /** A new ID for {@code entity}, of the property's type. */
    Object next(Nivid nivid, Object entity) {
        Generator generator = checkedGenerator(nivid);
        String text = key == null ? null : keyOf(entity);
        if (isLong()) {
            return text == null ? generator.nextLong() : generator.nextLong(text);
        }
        if (property.type() == UUID.class) {
            return text == null ? generator.nextUuid() : UUID.fromString(generator.next(text));
        }
        return text == null ? generator.next() : generator.next(text);
    }

    /** Opens the generator, and refuses one that does not suit the entity. */
    Generator checkedGenerator(Nivid nivid) {
        Generator generator = nivid.generator(mark.value());
        // If only the servers know the kind, each call checks their answer.
        boolean isUnknown = generator.kind().equals("remote");
        boolean isInteger = isUnknown || generator.isInteger();
        boolean isUuid = isUnknown || generator.kind().startsWith("uuid");
        Class<?> type = property.type();
        if (!(type == String.class || isLong() && isInteger || type == UUID.class && isUuid)) {
            throw refusal(
                    "its type, "
                            + type.getSimpleName()
                            + ", cannot hold every ID of \""
                            + mark.value()
                            + "\"; make it "
                            + (isInteger ? "Long or " : isUuid ? "UUID or " : "")
                            + "String");
        }
        // An update or a delete by such an ID would reach the rows of other keys too.
        if (generator.repeatsAcrossKeys()) {
            throw refusal(
                    "\""
                            + mark.value()
                            + "\" gives different keys the same IDs; name a generator without"
                            + " per_key or a serial that prints {key}, and fill this number into"
                            + " another property from a Generator");
        }
        if (mark.key().isEmpty()) {
            if (generator.needsKey()) {
                throw refusal(
                        "\""
                                + mark.value()
                                + "\" needs a key; name the property that holds it, "
                                + "as in key = \"userId\"");
            }
        } else if (key == null) {
            throw refusal(
                    "its key, \""
                            + mark.key()
                            + "\", is no property of that class; name a field or a getter");
        } else if (!KEY_TYPES.contains(ClassUtils.resolvePrimitiveIfNecessary(key.type()))) {
            throw refusal(
                    "its key, "
                            + key.name()
                            + ", is a "
                            + key.type().getSimpleName()
                            + "; name a field or a getter that gives an integer, a String or a"
                            + " UUID");
        }
        return generator;
    }

    private boolean isLong() {
        return property.type() == Long.class || property.type() == long.class;
    }

    private String keyOf(Object entity) {
        Object value = key.read(entity);
        if (value == null) {
            throw refusal(
                    "its key, " + key.name() + ", is null; set that before the entity is saved");
        }
        return value.toString();
    }

    SetupException refusal(String problem) {
        return new SetupException(place + " has @NividId, but " + problem);
    }
}

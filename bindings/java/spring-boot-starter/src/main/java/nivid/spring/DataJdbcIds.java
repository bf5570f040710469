package nivid.spring;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import nivid.Nivid;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.data.mapping.PersistentPropertyAccessor;
import org.springframework.data.relational.core.mapping.RelationalMappingContext;
import org.springframework.data.relational.core.mapping.RelationalPersistentEntity;
import org.springframework.data.relational.core.mapping.RelationalPersistentProperty;
import org.springframework.data.relational.core.mapping.event.BeforeConvertCallback;
import org.springframework.util.function.SingletonSupplier;

/** Fills each empty {@link NividId} in an aggregate that Spring Data JDBC saves. */
final class DataJdbcIds implements BeforeConvertCallback<Object> {
    private final Nivid nivid;
    private final SingletonSupplier<RelationalMappingContext[]> mappings;

    DataJdbcIds(Nivid nivid, ObjectProvider<RelationalMappingContext> mappings) {
        this.nivid = nivid;
        this.mappings =
                SingletonSupplier.of(
                        () -> mappings.stream().toArray(RelationalMappingContext[]::new));
    }

    @Override
    public Object onBeforeConvert(Object aggregate) {
        for (RelationalMappingContext mapping : mappings.obtain()) {
            if (mapping.hasPersistentEntityFor(aggregate.getClass())) {
                return filled(mapping, aggregate);
            }
        }
        MarkedId.of(aggregate.getClass())
                .ifPresent(
                        id -> {
                            throw id.refusal(
                                    "no RelationalMappingContext bean maps its class; declare the"
                                            + " one in use as a bean");
                        });
        return aggregate;
    }

    /** Gives {@code entity} itself, or a copy if it is immutable. */
    private Object filled(RelationalMappingContext mapping, Object entity) {
        RelationalPersistentEntity<?> type =
                entity == null ? null : mapping.getPersistentEntity(entity.getClass());
        if (type == null) {
            return entity;
        }
        PersistentPropertyAccessor<Object> accessor = type.getPropertyAccessor(entity);
        Optional<MarkedId> empty =
                MarkedId.of(entity.getClass()).filter(id -> id.current(entity) == null);
        empty.ifPresent(
                id ->
                        accessor.setProperty(
                                type.getRequiredPersistentProperty(id.name()),
                                id.next(nivid, entity)));
        for (RelationalPersistentProperty property : type) {
            if (property.isEntity()) {
                Object children = accessor.getProperty(property);
                Object after = filledChildren(mapping, children);
                if (after != children) {
                    accessor.setProperty(property, after);
                }
            }
        }
        return accessor.getBean();
    }

    private Object filledChildren(RelationalMappingContext mapping, Object children) {
        boolean isCopied = false;
        if (children instanceof Collection) {
            Collection<Object> copy =
                    children instanceof List ? new ArrayList<>() : new LinkedHashSet<>();
            for (Object child : (Collection<?>) children) {
                Object after = filled(mapping, child);
                isCopied |= after != child;
                copy.add(after);
            }
            return isCopied ? copy : children;
        }
        if (children instanceof Map) {
            Map<Object, Object> copy = new LinkedHashMap<>();
            for (Map.Entry<?, ?> child : ((Map<?, ?>) children).entrySet()) {
                Object after = filled(mapping, child.getValue());
                isCopied |= after != child.getValue();
                copy.put(child.getKey(), after);
            }
            return isCopied ? copy : children;
        }
        return filled(mapping, children);
    }
}

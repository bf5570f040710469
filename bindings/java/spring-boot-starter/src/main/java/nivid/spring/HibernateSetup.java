package nivid.spring;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Optional;
import org.hibernate.boot.Metadata;
import org.hibernate.boot.spi.BootstrapContext;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.integrator.spi.Integrator;
import org.hibernate.mapping.PersistentClass;
import org.hibernate.mapping.Property;
import org.hibernate.mapping.SimpleValue;
import org.hibernate.service.spi.SessionFactoryServiceRegistry;
import org.springframework.util.ReflectionUtils;

/** Checks each {@link NividId} when Hibernate starts. Hibernate finds this class by itself. */
public final class HibernateSetup implements Integrator {
    /** Hibernate 6 and later call this. */
    @Override
    public void integrate(
            Metadata metadata, BootstrapContext context, SessionFactoryImplementor factory) {
        for (PersistentClass entity : metadata.getEntityBindings()) {
            markOf(entity).ifPresent(id -> check(entity, id, factory));
        }
    }

    /** Hibernate 5 calls this. It has no annotations for generators, so the mapping is changed. */
    @Override
    @SuppressWarnings({"deprecation", "removal"})
    public void integrate(
            Metadata metadata,
            SessionFactoryImplementor factory,
            SessionFactoryServiceRegistry unused) {
        // It has already made and kept a generator, which it makes again if that is gone.
        Field kept = ReflectionUtils.findField(SimpleValue.class, "identifierGenerator");
        for (PersistentClass entity : metadata.getEntityBindings()) {
            Optional<MarkedId> id = markOf(entity);
            if (id.isPresent()) {
                check(entity, id.get(), factory);
                SimpleValue identifier = (SimpleValue) entity.getIdentifier();
                identifier.setIdentifierGeneratorStrategy(HibernateIds.class.getName());
                ReflectionUtils.makeAccessible(kept);
                ReflectionUtils.setField(kept, identifier, null);
            }
        }
    }

    @Override
    public void disintegrate(
            SessionFactoryImplementor factory, SessionFactoryServiceRegistry services) {
        // The application context closes Nivid.
    }

    private static Optional<MarkedId> markOf(PersistentClass entity) {
        return Optional.<Class<?>>ofNullable(entity.getMappedClass()).flatMap(MarkedId::of);
    }

    private static void check(
            PersistentClass entity, MarkedId id, SessionFactoryImplementor factory) {
        Property identifier = entity.getIdentifierProperty();
        if (identifier == null || !identifier.getName().equals(id.name())) {
            throw id.refusal("it is not the entity's only @Id; fill it from a Generator instead");
        }
        if (id.isAlsoMarked("GeneratedValue")) {
            throw id.refusal("also @GeneratedValue; remove that");
        }
        // An abstract class may leave the key to its subclasses.
        if (!Modifier.isAbstract(entity.getMappedClass().getModifiers())) {
            id.checkedGenerator(HibernateIds.nividOf(factory, id));
        }
    }
}

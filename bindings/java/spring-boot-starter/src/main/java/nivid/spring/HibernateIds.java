package nivid.spring;

import java.io.Serializable;
import nivid.Nivid;
import org.hibernate.engine.config.spi.ConfigurationService;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.id.IdentifierGenerator;

/** The generator that Hibernate makes for a {@link NividId}. Applications do not name it. */
public final class HibernateIds implements IdentifierGenerator {
    /** The Hibernate setting whose value is the factory's Nivid. */
    static final String SETTING = "nivid";

    private static final long serialVersionUID = 1;

    /** Hibernate 5 calls the method that returns Serializable, and later versions its bridge. */
    @Override
    public Serializable generate(SharedSessionContractImplementor session, Object entity) {
        MarkedId id =
                MarkedId.of(entity.getClass())
                        .orElseThrow(
                                () ->
                                        new SetupException(
                                                entity.getClass().getName()
                                                        + " has @NividId inside a composite key;"
                                                        + " put it on a single @Id"));
        Object preset = id.current(entity);
        return (Serializable)
                (preset != null ? preset : id.next(nividOf(session.getFactory(), id), entity));
    }

    @Override
    public boolean allowAssignedIdentifiers() {
        return true;
    }

    static Nivid nividOf(SessionFactoryImplementor factory, MarkedId id) {
        Object nivid =
                factory.getServiceRegistry()
                        .getService(ConfigurationService.class)
                        .getSettings()
                        .get(SETTING);
        if (!(nivid instanceof Nivid)) {
            throw id.refusal(
                    "Hibernate was given no Nivid. In a test, add @NividTestStore; for a"
                            + " SessionFactory that you build, set its property \""
                            + SETTING
                            + "\" to the Nivid bean");
        }
        return (Nivid) nivid;
    }
}

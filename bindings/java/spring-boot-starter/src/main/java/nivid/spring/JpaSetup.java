package nivid.spring;

import nivid.Nivid;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;

/** Hands the context's Nivid to each JPA factory, also to those that the application declares. */
final class JpaSetup extends EarlyPostProcessor {
    private final ObjectProvider<Nivid> nivid;

    JpaSetup(ObjectProvider<Nivid> nivid) {
        this.nivid = nivid;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof AbstractEntityManagerFactoryBean) {
            ((AbstractEntityManagerFactoryBean) bean)
                    .getJpaPropertyMap()
                    .computeIfAbsent(HibernateIds.SETTING, absent -> nivid.getObject());
        }
        return bean;
    }
}

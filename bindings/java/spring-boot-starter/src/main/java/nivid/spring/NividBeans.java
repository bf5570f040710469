package nivid.spring;

import nivid.Generator;
import nivid.Nivid;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AutowireCandidateQualifier;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.env.ConfigurableEnvironment;

/**
 * Owns a context's {@link Nivid}, and declares a bean for each generator.
 *
 * <p>Spring makes a post-processor before the other beans, and so destroys it after them. That
 * covers the beans that take IDs only through an entity, and have no dependency on Nivid.
 */
final class NividBeans implements BeanDefinitionRegistryPostProcessor, DisposableBean {
    private final ConfigurableEnvironment environment;
    private BeanDefinitionRegistry registry;
    private Nivid nivid;

    NividBeans(ConfigurableEnvironment environment) {
        this.environment = environment;
    }

    Nivid nivid() {
        return nivid;
    }

    @Override
    public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry given) {
        // Only in the next phase are all of the application's own names known.
        registry = given;
    }

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        String testStore = null;
        for (String name : beans.getBeanNamesForType(TemporaryStore.class, false, false)) {
            testStore = beans.getBean(name, TemporaryStore.class).address();
            beans.registerDependentBean(name, NividAutoConfiguration.OWNER);
        }
        nivid = new SpringSettings(environment, testStore).toNivid();
        if (testStore != null) {
            nivid.init();
        }
        for (String name : Generators.names(nivid)) {
            RootBeanDefinition bean =
                    new RootBeanDefinition(Generator.class, () -> nivid.generator(name));
            bean.setLazyInit(true);
            bean.addQualifier(new AutowireCandidateQualifier(Qualifier.class, name));
            registry.registerBeanDefinition(
                    beans.containsBean(name) ? "nivid.generators." + name : name, bean);
        }
    }

    @Override
    public void destroy() {
        if (nivid != null) {
            nivid.close();
        }
    }
}

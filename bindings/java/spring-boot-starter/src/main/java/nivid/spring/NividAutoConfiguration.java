package nivid.spring;

import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import nivid.Nivid;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.actuate.endpoint.SanitizingFunction;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.data.relational.core.mapping.RelationalMappingContext;

/** Declares Nivid's beans, and those for each library that the application has. */
// Under Spring Cloud, that one would declare MyBatis-Plus's own Snowflake first.
@AutoConfiguration(
        beforeName = "com.baomidou.mybatisplus.autoconfigure.IdentifierGeneratorAutoConfiguration")
public class NividAutoConfiguration {
    static final String OWNER = "nividBeans";
    private static final String HEALTH_IS_ON =
            "${management.health.nivid.enabled:${management.health.defaults.enabled:true}}";

    /** A store that cannot be used stops the start, not the first insert. */
    @Bean
    SmartInitializingSingleton nividOpener(ObjectProvider<Nivid> nivid) {
        return () -> Generators.open(nivid.getObject());
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnMissingBean(Nivid.class)
    static class FromProperties {
        @Bean(OWNER)
        static NividBeans nividBeans(ConfigurableEnvironment environment) {
            return new NividBeans(environment);
        }

        @Bean(destroyMethod = "")
        Nivid nivid(NividBeans owner) {
            return owner.nivid();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = {"org.hibernate.Session", "org.springframework.orm.jpa.JpaVendorAdapter"})
    static class ForHibernate {
        @Bean
        static JpaSetup nividJpaSetup(ObjectProvider<Nivid> nivid) {
            return new JpaSetup(nivid);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.apache.ibatis.session.SqlSessionFactory")
    static class ForMyBatis {
        @Bean
        static MyBatisSetup nividMyBatisSetup(ObjectProvider<Nivid> nivid) {
            return new MyBatisSetup(nivid);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator")
    static class ForMyBatisPlus {
        @Bean
        @ConditionalOnMissingBean(IdentifierGenerator.class)
        MyBatisPlusIds nividIdentifierGenerator(Nivid nivid) {
            return new MyBatisPlusIds(nivid);
        }

        @Bean
        static MyBatisPlusSetup nividMyBatisPlusSetup(
                ObjectProvider<IdentifierGenerator> generator) {
            return new MyBatisPlusSetup(generator);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = "org.springframework.data.relational.core.mapping.event.BeforeConvertCallback")
    static class ForDataJdbc {
        @Bean
        DataJdbcIds nividDataJdbcIds(
                Nivid nivid, ObjectProvider<RelationalMappingContext> mappings) {
            return new DataJdbcIds(nivid, mappings);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.binder.MeterBinder")
    static class ForMicrometer {
        @Bean
        NividMeters nividMeters(Nivid nivid) {
            return new NividMeters(nivid);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.actuate.endpoint.SanitizingFunction")
    static class ForActuator {
        /** Actuator's {@code env} does not know that these hold passwords. */
        @Bean
        SanitizingFunction nividSanitizer() {
            return data ->
                    data.getKey().matches("(?i)nivid[._](store|token|.*[._](url|token))")
                            ? data.withValue("******")
                            : data;
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
    @ConditionalOnExpression(HEALTH_IS_ON)
    static class ForHealthBeforeBoot4 {
        @Bean
        @ConditionalOnMissingBean(name = "nividHealthIndicator")
        org.springframework.boot.actuate.health.HealthIndicator nividHealthIndicator(Nivid nivid) {
            return () -> {
                HealthReport report = new HealthReport(nivid);
                return org.springframework.boot.actuate.health.Health.status(report.status())
                        .withDetails(report.details())
                        .build();
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
    @ConditionalOnExpression(HEALTH_IS_ON)
    static class ForHealth {
        @Bean
        @ConditionalOnMissingBean(name = "nividHealthIndicator")
        org.springframework.boot.health.contributor.HealthIndicator nividHealthIndicator(
                Nivid nivid) {
            return () -> {
                HealthReport report = new HealthReport(nivid);
                return org.springframework.boot.health.contributor.Health.status(report.status())
                        .withDetails(report.details())
                        .build();
            };
        }
    }
}

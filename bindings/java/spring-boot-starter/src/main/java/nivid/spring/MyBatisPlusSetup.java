package nivid.spring;

import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.config.GlobalConfig;
import com.baomidou.mybatisplus.core.incrementer.DefaultIdentifierGenerator;
import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.baomidou.mybatisplus.core.toolkit.GlobalConfigUtils;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.beans.factory.ObjectProvider;

/**
 * Gives the context's generator to a factory that the application has built without one.
 * MyBatis-Plus has then installed its own Snowflake, both there and behind its static {@code
 * IdWorker}.
 */
final class MyBatisPlusSetup extends EarlyPostProcessor {
    private final ObjectProvider<IdentifierGenerator> generator;

    MyBatisPlusSetup(ObjectProvider<IdentifierGenerator> generator) {
        this.generator = generator;
        // A bean may call IdWorker before any factory is built.
        IdWorker.setIdentifierGenerator(entity -> generator.getObject().nextId(entity));
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        Configuration factory =
                bean instanceof SqlSessionFactory
                        ? ((SqlSessionFactory) bean).getConfiguration()
                        : null;
        if (factory instanceof MybatisConfiguration) {
            GlobalConfig global = GlobalConfigUtils.getGlobalConfig(factory);
            IdentifierGenerator installed = global.getIdentifierGenerator();
            if (installed == null || installed.getClass() == DefaultIdentifierGenerator.class) {
                global.setIdentifierGenerator(generator.getObject());
                IdWorker.setIdentifierGenerator(global.getIdentifierGenerator());
            }
        }
        return bean;
    }
}

package nivid.spring;

import nivid.Nivid;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.beans.factory.ObjectProvider;

/** Adds {@link MyBatisIds} to each MyBatis factory, also to those that the application declares. */
final class MyBatisSetup extends EarlyPostProcessor {
    private final ObjectProvider<Nivid> nivid;

    MyBatisSetup(ObjectProvider<Nivid> nivid) {
        this.nivid = nivid;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof SqlSessionFactory) {
            ((SqlSessionFactory) bean)
                    .getConfiguration()
                    .addInterceptor(new MyBatisIds(nivid.getObject()));
        }
        return bean;
    }
}

package nivid.spring;

import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;

/** Also sees the factories that other post-processors depend on, which Spring makes early. */
abstract class EarlyPostProcessor implements BeanPostProcessor, PriorityOrdered {
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }
}

package nivid.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Import;

/**
 * On a test class: gives its context a new, empty store in place of the configured one, and deletes
 * that afterwards. It also adds Nivid to a slice test, such as {@code @DataJpaTest}.
 *
 * <p>This is no property, so that no slip in a deployment's settings can turn it on.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@Import(TemporaryStore.class)
@ImportAutoConfiguration(NividAutoConfiguration.class)
public @interface NividTestStore { }

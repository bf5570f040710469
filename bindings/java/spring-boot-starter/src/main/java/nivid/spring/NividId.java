package nivid.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.hibernate.annotations.IdGeneratorType;

/**
 * Gives an entity its ID when Hibernate, MyBatis or Spring Data JDBC inserts it, unless it has one.
 *
 * <p>It goes on the ID's field or getter, whose type is {@code Long}, {@code long}, {@code String}
 * or {@code UUID}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.FIELD, ElementType.METHOD})
// The JVM skips an annotation whose class is missing, so Hibernate stays optional.
@IdGeneratorType(HibernateIds.class)
public @interface NividId {
    /** The generator's name. */
    String value() default Generators.DEFAULT;

    /** The entity's property that holds the shard key or the tenant, if the generator takes one. */
    String key() default "";
}

package nivid.spring;

import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.baomidou.mybatisplus.core.metadata.TableInfo;
import com.baomidou.mybatisplus.core.metadata.TableInfoHelper;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import nivid.Nivid;
import org.springframework.beans.factory.DisposableBean;

/** Takes the place of MyBatis-Plus's Snowflake, for keys that have no {@link NividId}. */
final class MyBatisPlusIds implements IdentifierGenerator, DisposableBean {
    private static final AtomicInteger CONTEXTS = new AtomicInteger();
    private static final List<Class<?>> WIDE_ENOUGH =
            Arrays.asList(Long.class, String.class, BigInteger.class, BigDecimal.class);

    private final Nivid nivid;
    private final boolean hasDefault;

    MyBatisPlusIds(Nivid nivid) {
        this.nivid = nivid;
        hasDefault = Generators.names(nivid).contains(Generators.DEFAULT);
        CONTEXTS.incrementAndGet();
    }

    @Override
    public Long nextId(Object entity) {
        TableInfo table = entity == null ? null : TableInfoHelper.getTableInfo(entity.getClass());
        // IdWorker keeps the generator of the context that started last, whoever calls it.
        if (table == null && CONTEXTS.get() > 1) {
            throw new SetupException(
                    "IdWorker is static, and this JVM has several application contexts, each with "
                            + "its own Nivid; inject a Generator instead");
        }
        String caller =
                table == null
                        ? "IdWorker"
                        : entity.getClass().getName() + "." + table.getKeyProperty();
        if (table != null) {
            checkKey(table, entity, caller);
        }
        if (!hasDefault) {
            throw new SetupException(
                    caller
                            + " takes its IDs from the generator \""
                            + Generators.DEFAULT
                            + "\", which the settings lack; add it to them, or "
                            + (table == null
                                    ? "inject a Generator"
                                    : "name another with @NividId"));
        }
        return nivid.generator(Generators.DEFAULT).nextLong();
    }

    private static void checkKey(TableInfo table, Object entity, String key) {
        MarkedId.of(entity.getClass())
                .filter(id -> id.name().equals(table.getKeyProperty()))
                .ifPresent(
                        id -> {
                            throw id.refusal(
                                    "Nivid was not asked for it; make the SqlSessionFactory a bean,"
                                            + " and leave the ID null");
                        });
        // MyBatis-Plus would cut the number down to the key's type.
        if (!WIDE_ENOUGH.contains(table.getKeyType())) {
            throw new SetupException(
                    key
                            + " has a type that cannot hold every ID of \""
                            + Generators.DEFAULT
                            + "\"; make it Long or String, or use IdType.AUTO");
        }
    }

    @Override
    public void destroy() {
        CONTEXTS.decrementAndGet();
    }
}

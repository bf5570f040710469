package nivid.spring;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import nivid.Nivid;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;

/**
 * Fills each {@link NividId} among the parameters of an insert.
 *
 * <p>MyBatis-Plus's own hook gives only numbers, and is not asked for a {@code long}, so this runs
 * before it.
 */
@Intercepts(
        @Signature(
                type = Executor.class,
                method = "update",
                args = {MappedStatement.class, Object.class}))
final class MyBatisIds implements Interceptor {
    private final Nivid nivid;

    MyBatisIds(Nivid nivid) {
        this.nivid = nivid;
    }

    @Override
    public Object intercept(Invocation call) throws Throwable {
        MappedStatement statement = (MappedStatement) call.getArgs()[0];
        if (statement.getSqlCommandType() == SqlCommandType.INSERT) {
            fill(statement, call.getArgs()[1], Collections.newSetFromMap(new IdentityHashMap<>()));
        }
        return call.proceed();
    }

    private void fill(MappedStatement insert, Object parameter, Set<Object> seen) {
        if (parameter == null || !seen.add(parameter)) {
            return;
        }
        if (parameter instanceof Map) {
            ((Map<?, ?>) parameter).values().forEach(each -> fill(insert, each, seen));
        } else if (parameter instanceof Collection) {
            ((Collection<?>) parameter).forEach(each -> fill(insert, each, seen));
        } else if (parameter instanceof Object[]) {
            Arrays.asList((Object[]) parameter).forEach(each -> fill(insert, each, seen));
        } else {
            MarkedId.of(parameter.getClass()).ifPresent(id -> fillEntity(insert, parameter, id));
        }
    }

    private void fillEntity(MappedStatement insert, Object entity, MarkedId id) {
        if (id.current(entity) != null) {
            return;
        }
        // With several parameters, a key's name is qualified, as in "order.id".
        String[] generated = insert.getKeyProperties();
        if (!(insert.getKeyGenerator() instanceof NoKeyGenerator)
                && generated != null
                && Arrays.stream(generated).anyMatch(it -> ("." + it).endsWith("." + id.name()))) {
            throw id.refusal(
                    insert.getId()
                            + " takes it from the database; use IdType.ASSIGN_ID in place of "
                            + "IdType.AUTO, or remove useGeneratedKeys or selectKey");
        }
        insert.getConfiguration().newMetaObject(entity).setValue(id.name(), id.next(nivid, entity));
    }
}

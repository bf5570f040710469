package nivid.shardingsphere;

import java.util.Arrays;
import java.util.Collection;
import java.util.Properties;
import java.util.stream.Collectors;
import nivid.Generator;
import org.apache.shardingsphere.infra.algorithm.core.context.AlgorithmSQLContext;
import org.apache.shardingsphere.infra.algorithm.keygen.core.KeyGenerateAlgorithm;

/** The key generator of type {@code NIVID}. Integers come as {@code Long}, and the rest as text. */
public final class NividKeyGenerateAlgorithm implements KeyGenerateAlgorithm {
    private Generator generator;

    @Override
    public String getType() {
        return "NIVID";
    }

    @Override
    public void init(Properties properties) {
        Props props = new Props(properties);
        generator = props.nivid().generator(props.generator());
        if (generator.needsKey()) {
            throw new IllegalArgumentException("each ID of `" + generator.name() + "` needs a key, "
                    + "and ShardingSphere does not show a key generator the row; remove this key "
                    + "generator, take the ID with Generator.nextLong(key) or @NividId, and put it "
                    + "in the INSERT");
        }
    }

    @Override
    public Collection<? extends Comparable<?>> generateKeys(AlgorithmSQLContext sql, int count) {
        if (!generator.isInteger()) {
            return generator.take(count);
        }
        long[] ids = new long[count];
        generator.fill(ids);
        return Arrays.stream(ids).boxed().collect(Collectors.toList());
    }

    @Override
    public boolean isSupportAutoIncrement() {
        return generator.isInteger();
    }
}

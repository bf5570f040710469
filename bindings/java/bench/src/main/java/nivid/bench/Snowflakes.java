package nivid.bench;

import cn.hutool.core.lang.Snowflake;

import com.baomidou.mybatisplus.core.toolkit.Sequence;
import com.github.yitter.contract.IdGeneratorOptions;
import com.github.yitter.idgen.DefaultIdGenerator;

import me.ahoo.cosid.snowflake.MillisecondSnowflakeId;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;

/** A Snowflake, beside those that Java programs use. */
@State(Scope.Benchmark)
public class Snowflakes extends Bursts {
    private final MillisecondSnowflakeId cosId = new MillisecondSnowflakeId(1);
    private final Snowflake hutool = new Snowflake(1, 1);
    private final Sequence myBatisPlus = new Sequence(1, 1);
    private final DefaultIdGenerator yitter = new DefaultIdGenerator(twelveSequenceBits());

    /** A burst would overrun yitter's default of 6. */
    private static IdGeneratorOptions twelveSequenceBits() {
        IdGeneratorOptions options = new IdGeneratorOptions((short) 1);
        options.SeqBitLength = 12;
        return options;
    }

    @Benchmark
    public void nivid(Store store, Part part, Blackhole sink) {
        for (int i = 0; i < part.ids(); i++) {
            sink.consume(store.snowflake().nextLong());
        }
    }

    @Benchmark
    public void nividTicker(Store store, Part part, Blackhole sink) {
        for (int i = 0; i < part.ids(); i++) {
            sink.consume(store.ticker().nextLong());
        }
    }

    @Benchmark
    public void cosId(Part part, Blackhole sink) {
        for (int i = 0; i < part.ids(); i++) {
            sink.consume(cosId.generate());
        }
    }

    @Benchmark
    public void hutool(Part part, Blackhole sink) {
        for (int i = 0; i < part.ids(); i++) {
            sink.consume(hutool.nextId());
        }
    }

    @Benchmark
    public void myBatisPlus(Part part, Blackhole sink) {
        for (int i = 0; i < part.ids(); i++) {
            sink.consume(myBatisPlus.nextId());
        }
    }

    @Benchmark
    public void yitter(Part part, Blackhole sink) {
        for (int i = 0; i < part.ids(); i++) {
            sink.consume(yitter.newLong());
        }
    }
}

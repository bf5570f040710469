package nivid.bench;

import me.ahoo.cosid.segment.IdSegmentDistributor;
import me.ahoo.cosid.segment.SegmentChainId;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;

import java.util.concurrent.atomic.AtomicLong;

/** A counter, beside CosId's segment chain. */
@State(Scope.Benchmark)
public class Counters extends Bursts {
    private final SegmentChainId cosId = new SegmentChainId(new SegmentsInMemory());

    @Benchmark
    public void nivid(Store store, Part part, Blackhole sink) {
        for (int i = 0; i < part.ids(); i++) {
            sink.consume(store.counter().nextLong());
        }
    }

    @Benchmark
    public void cosId(Part part, Blackhole sink) {
        for (int i = 0; i < part.ids(); i++) {
            sink.consume(cosId.generate());
        }
    }

    /** The best case for CosId: long segments, and no store to wait for. */
    private static final class SegmentsInMemory implements IdSegmentDistributor {
        private final AtomicLong highest = new AtomicLong();

        @Override
        public String getNamespace() {
            return "bench";
        }

        @Override
        public String getName() {
            return "users";
        }

        @Override
        public long getStep() {
            return 100_000;
        }

        @Override
        public long nextMaxId(long step) {
            return highest.addAndGet(step);
        }
    }
}

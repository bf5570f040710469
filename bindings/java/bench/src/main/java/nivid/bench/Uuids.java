package nivid.bench;

import com.fasterxml.uuid.Generators;
import com.fasterxml.uuid.NoArgGenerator;
import com.github.f4b6a3.uuid.UuidCreator;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;

/** A UUIDv7, beside those of two libraries. */
@State(Scope.Benchmark)
public class Uuids extends Bursts {
    private final NoArgGenerator javaUuidGenerator = Generators.timeBasedEpochGenerator();

    @Benchmark
    public void nivid(Store store, Part part, Blackhole sink) {
        for (int i = 0; i < part.ids(); i++) {
            sink.consume(store.uuid7().nextUuid());
        }
    }

    @Benchmark
    public void uuidCreator(Part part, Blackhole sink) {
        for (int i = 0; i < part.ids(); i++) {
            sink.consume(UuidCreator.getTimeOrderedEpoch());
        }
    }

    @Benchmark
    public void uuidCreatorFast(Part part, Blackhole sink) {
        for (int i = 0; i < part.ids(); i++) {
            sink.consume(UuidCreator.getTimeOrderedEpochFast());
        }
    }

    @Benchmark
    public void javaUuidGenerator(Part part, Blackhole sink) {
        for (int i = 0; i < part.ids(); i++) {
            sink.consume(javaUuidGenerator.generate());
        }
    }
}

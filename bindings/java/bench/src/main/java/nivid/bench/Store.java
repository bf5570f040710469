package nivid.bench;

import nivid.Generator;
import nivid.Nivid;

import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Generators on a new durable store in the working directory. */
@State(Scope.Benchmark)
public class Store {
    private Generator snowflake;
    private Generator ticker;
    private Generator counter;
    private Generator uuid7;
    private Nivid nivid;

    @Setup
    public void open() throws IOException {
        Path directory = Files.createTempDirectory(Path.of("."), "store-").toAbsolutePath();
        Map<String, ?> generators =
                Map.of(
                        "orders", Map.of(),
                        "events", Map.of("clock", "ticker"),
                        "users", Map.of("kind", "counter"));
        nivid = Nivid.fromValues(Map.of("store", directory, "generators", generators));
        nivid.init();
        snowflake = nivid.generator("orders");
        ticker = nivid.generator("events");
        counter = nivid.generator("users");
        uuid7 = nivid.generator("uuid7");
    }

    Generator snowflake() {
        return snowflake;
    }

    Generator ticker() {
        return ticker;
    }

    Generator counter() {
        return counter;
    }

    Generator uuid7() {
        return uuid7;
    }

    @TearDown
    public void close() {
        nivid.close();
    }
}

package nivid;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BooleanSupplier;

/** Gives each test a new store in a directory, with a generator of each sort. */
@Timeout(120)
abstract class OnAStore {
    private static final String SETTINGS =
            String.join(
                    "\n",
                    "store = 'ids'",
                    "[generators]",
                    "orders = { public_prefix = 'ord_' }",
                    "payments = { layout = 'sharded', shards = { count = '4x8', database ="
                            + " 'shop_{database}', table = 'payments_{table}' } }",
                    "logs = { shards = { every = 'month', zone = 'UTC', table = 'log_{date:%Y%m}' }"
                            + " }",
                    "slow = { layout = 'time:41,node:4,sequence:1', tick = '10ms', epoch ="
                            + " 2026-01-01, max_ahead = '0s' }",
                    "events = { clock = 'ticker' }",
                    "users = { kind = 'counter' }",
                    "evens = { kind = 'counter', step = 2, offset = 2, block = 50000 }",
                    "seats = { kind = 'counter' }",
                    "last = { kind = 'counter', start = " + (Long.MAX_VALUE - 2) + " }",
                    "tenants = { kind = 'counter', per_key = true }",
                    "invoices = { kind = 'serial', template = '票\"-{seq:1}' }",
                    "bills = { kind = 'serial', template = '{key}-{seq:4}', per_key = true }");

    private Path settings;
    private Nivid nivid;

    @BeforeEach
    void createStore(@TempDir Path directory) throws IOException {
        settings =
                Files.write(
                        directory.resolve("nivid.toml"), SETTINGS.getBytes(StandardCharsets.UTF_8));
        nivid = Nivid.open(settings);
        nivid.init();
    }

    @AfterEach
    void close() {
        nivid.close();
    }

    Path settings() {
        return settings;
    }

    Nivid nivid() {
        return nivid;
    }

    Generator generator(String name) {
        return nivid.generator(name);
    }

    static NividException assertFails(ErrorKind kind, String words, Executable call) {
        NividException error = assertThrows(NividException.class, call);
        assertEquals(kind, error.kind(), error.getMessage());
        assertTrue(error.getMessage().contains(words), error.getMessage());
        return error;
    }

    /** The class's time-out ends the wait. */
    static void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(5);
        }
    }
}

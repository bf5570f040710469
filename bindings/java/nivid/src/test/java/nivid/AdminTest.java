package nivid;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import static java.util.Arrays.asList;

import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Optional;
import java.util.function.Consumer;

class AdminTest extends OnAStore {
    @Test
    void aRaiseReachesNumbersThatThisJvmHasReserved() {
        Generator evens = generator("evens");
        assertEquals(asList(2L, 4L), asList(evens.nextLong(), evens.nextLong()));
        assertEquals("5000", nivid().raise("evens", "5000").get("above"));
        assertEquals(5002, evens.nextLong());
        nivid().generatorAdmin("seats").raiseAll(asList(1, 3, 2));
        assertEquals(4, generator("seats").nextLong());
        nivid().generatorAdmin("tenants").key("a").raise("9");
        assertEquals(
                asList(10L, 1L),
                asList(generator("tenants").nextLong("a"), generator("tenants").nextLong("b")));
    }

    @Test
    void aRemedyIsAJavaMethodThatWorks() {
        String future =
                generator("logs")
                        .make(Instant.now().plus(Duration.ofDays(30)), Collections.emptyMap());
        nivid().close();
        try (Nivid again = Nivid.open(settings())) {
            GeneratorAdmin logs = again.generatorAdmin("logs");
            NividException refusal =
                    assertFails(ErrorKind.INVALID_INPUT, "add force()", () -> logs.raise(future));
            assertEquals(
                    Optional.of("check the layout and its epoch, or add force()"),
                    refusal.remedy());
            assertEquals(future, logs.force().raise(future).get("above"));
        }
    }

    @Test
    void aStoreThatWasNotCreatedIsRefused() {
        try (Nivid other =
                Nivid.fromValues(Json.object("store", settings().resolveSibling("other")))) {
            NividException error =
                    assertFails(
                            ErrorKind.NOT_INITIALISED,
                            "Nivid.init()",
                            () -> other.generator("counter"));
            assertFalse(error.retryAfter().isPresent());
            assertEquals(other.init(), JsonReader.asMap(other.status().get("store")).get("id"));
            assertEquals(1, other.generator("counter").nextLong());
        }
    }

    @Test
    void aRestoredStoreWaitsForASkip() throws Exception {
        onACopyOfTheStore(
                restored -> {
                    assertFails(
                            ErrorKind.STORE_WENT_BACK,
                            "Nivid.storeAdmin()",
                            () -> restored.generator("users").nextLong());
                    assertEquals(true, restored.storeAdmin().recovery().get("needs_action"));
                    assertFails(ErrorKind.INVALID_INPUT, "-1", () -> restored.recover(-1));
                    assertEquals(true, restored.recover(100).get("was_paused"));
                    assertEquals(102, restored.generator("users").nextLong());

                    assertFails(
                            ErrorKind.STORE_WENT_BACK,
                            "seats",
                            () -> restored.generator("seats").nextLong());
                    restored.storeAdmin().declareNew("seats");
                    assertEquals(1, restored.generator("seats").nextLong());
                    restored.storeAdmin().declareAllNew();
                    assertEquals("票\"-1", restored.generator("invoices").next());

                    restored.storeAdmin().declareNew("tenants", "c");
                    assertEquals(
                            asList("tenants"),
                            restored.storeAdmin().recovery().get("doubts_new_keys"));
                    restored.storeAdmin().declareNewKeys("tenants");
                    assertEquals(1, restored.generator("tenants").nextLong("d"));
                });
    }

    @Test
    void aMovedStoreGoesOnWithoutAGap() throws Exception {
        onACopyOfTheStore(
                moved -> {
                    moved.storeAdmin().nothingLost();
                    assertEquals(2, moved.generator("users").nextLong());
                });
    }

    private void onACopyOfTheStore(Consumer<Nivid> test) throws Exception {
        generator("users").nextLong();
        generator("tenants").nextLong("a");
        nivid().close();
        Process copying =
                new ProcessBuilder("sh", "-c", "cp -R ids copy && mv ids old && mv copy ids")
                        .directory(settings().getParent().toFile())
                        .start();
        assertEquals(0, copying.waitFor());
        try (Nivid copy = Nivid.open(settings())) {
            test.accept(copy);
        }
    }
}

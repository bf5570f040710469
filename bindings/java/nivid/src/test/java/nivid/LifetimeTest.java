package nivid;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import static java.util.Arrays.asList;

import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;

class LifetimeTest extends OnAStore {
    private static long privateThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(it -> it.getName().startsWith("nivid-"))
                .count();
    }

    private static void collectUntil(BooleanSupplier condition) throws InterruptedException {
        await(
                () -> {
                    System.gc();
                    return condition.getAsBoolean();
                });
    }

    @Test
    void aCloseThatRacesWithCallsIsAnException() throws Exception {
        Set<String> seen = ConcurrentHashMap.newKeySet();
        ExecutorService threads = Executors.newCachedThreadPool();
        for (int round = 0; round < 10; round++) {
            Nivid racing = Nivid.open(settings());
            CountDownLatch running = new CountDownLatch(4);
            List<Future<?>> callers = new ArrayList<>();
            for (String name : asList("orders", "users", "users", "slow")) {
                Generator ids = racing.generator(name);
                callers.add(
                        threads.submit(
                                () ->
                                        assertFails(
                                                ErrorKind.CLOSED,
                                                "closed",
                                                () -> {
                                                    for (int count = 0; ; count++) {
                                                        long id = ids.nextLong();
                                                        // Only so many, to bound the memory.
                                                        assertTrue(
                                                                count > 20_000
                                                                        || seen.add(name + id));
                                                        if (count == 0) {
                                                            running.countDown();
                                                        }
                                                    }
                                                })));
            }
            running.await();
            racing.close();
            System.gc();
            for (Future<?> caller : callers) {
                caller.get();
            }
            racing.close();
            assertFails(ErrorKind.CLOSED, "closed", () -> racing.generator("orders"));
        }
        threads.shutdown();
    }

    @Test
    void aGeneratorKeepsItsEngineAndAForgottenOneGivesBack() throws InterruptedException {
        nivid().close();
        Generator[] kept = {Nivid.open(settings()).generator("users")};
        kept[0].take(999);
        System.gc();
        assertEquals(1000, kept[0].nextLong());
        assertEquals(3, privateThreads());

        kept[0] = null;
        collectUntil(() -> privateThreads() == 0);
        try (Nivid again = Nivid.open(settings())) {
            assertEquals(1001, again.generator("users").nextLong());
        }
    }

    @Test
    void classLoadersWorkSideBySideAndCanGo() throws Exception {
        List<Reference<ClassLoader>> loaders = takeInTwoLoaders();
        collectUntil(() -> loaders.stream().allMatch(it -> it.get() == null));
        assertTrue(generator("users").nextLong() > 2);
    }

    private List<Reference<ClassLoader>> takeInTwoLoaders() throws Exception {
        try (OtherLoader first = new OtherLoader(settings());
                OtherLoader second = new OtherLoader(settings())) {
            assertEquals(asList("1", "2"), asList(first.next("users"), second.next("users")));
            Generator orders = generator("orders");
            assertNotEquals(
                    orders.decode(first.next("orders")).fields().get("node"),
                    orders.decode(second.next("orders")).fields().get("node"));
            return asList(first.loader(), second.loader());
        }
    }

    @Test
    void childProcessesDoNotDisturbIt() throws Exception {
        long node = generator("orders").health().get().node().getAsLong();
        for (int i = 1; i <= 20; i++) {
            Process child = new ProcessBuilder("true").start();
            assertEquals(i, generator("users").nextLong());
            assertEquals(0, child.waitFor());
            assertThrows(IOException.class, () -> new ProcessBuilder("./no such program").start());
        }
        assertEquals(
                node,
                generator("orders").decode(generator("orders").nextLong()).fields().get("node"));
    }
}

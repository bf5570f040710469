package nivid;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.function.Executable;

import java.io.IOException;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;

class WaitingTest extends OnAStore {
    /** Takes connections, and never answers. */
    private static ServerSocket silentServer() throws IOException {
        return new ServerSocket(0, 50, InetAddress.getByName("127.0.0.1"));
    }

    private static Nivid onRedis(ServerSocket server) {
        return Nivid.fromText("store = 'redis://127.0.0.1:" + server.getLocalPort() + "'");
    }

    @Test
    void aFullTickIsWaitedOut() {
        Generator slow = generator("slow");
        long last = 0;
        // Twenty waits. If wakes were lost, each would take ten seconds, and the test would time
        // out.
        for (int i = 0; i < 40; i++) {
            long id = slow.nextLong();
            assertTrue(id > last);
            last = id;
        }
        assertTrue(slow.health().get().waits() > 0);
    }

    @Test
    void anInterruptEndsAWaitAndStaysMarked() throws Exception {
        try (ServerSocket server = silentServer();
                Nivid stuck = onRedis(server)) {
            for (Executable call :
                    Arrays.<Executable>asList(() -> stuck.generator("snowflake"), stuck::status)) {
                FutureTask<Boolean> outcome =
                        new FutureTask<>(
                                () -> {
                                    assertFails(ErrorKind.INTERRUPTED, "interrupted", call);
                                    return Thread.interrupted();
                                });
                Thread waiter = new Thread(outcome);
                waiter.start();
                await(() -> LockSupport.getBlocker(waiter) == Call.class);
                waiter.interrupt();
                assertTrue(outcome.get());
            }
        }
    }

    @Test
    void anInterruptedThreadTakesWhatIsInHandAndCanClose() {
        Generator slow = generator("slow");
        generator("users").take(3);
        Thread.currentThread().interrupt();
        assertEquals(7, generator("uuid7").nextUuid().version());
        assertFails(ErrorKind.INTERRUPTED, "interrupted", () -> slow.take(1000));
        nivid().close();
        assertTrue(Thread.interrupted());
        try (Nivid again = Nivid.open(settings())) {
            assertEquals(4, again.generator("users").nextLong());
        }
    }

    @Test
    void aServerThatNeverAnswersGivesAnErrorToRetry() throws IOException {
        try (ServerSocket server = silentServer();
                Nivid stuck =
                        Nivid.fromText(
                                "servers = '127.0.0.1:"
                                        + server.getLocalPort()
                                        + "'\nclient.timeout = '200ms'")) {
            NividException error =
                    assertFails(
                            ErrorKind.SERVER_UNAVAILABLE,
                            "127.0.0.1",
                            () -> stuck.generator("orders").nextLong());
            assertTrue(error.retryAfter().isPresent());
        }
    }

    /** A virtual thread that held its carrier would keep all others from reaching their wait. */
    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void virtualThreadsWaitWithoutTheirCarriers() throws Exception {
        Method startVirtualThread = Thread.class.getMethod("startVirtualThread", Runnable.class);
        try (ServerSocket server = silentServer();
                Nivid stuck = onRedis(server)) {
            Map<Thread, Future<?>> waiters = new HashMap<>();
            for (int i = 0; i < 1000; i++) {
                FutureTask<?> outcome =
                        new FutureTask<>(
                                () -> {
                                    assertEquals(7, generator("uuid7").nextUuid().version());
                                    return assertFails(
                                            ErrorKind.INTERRUPTED,
                                            "",
                                            () -> stuck.generator("snowflake"));
                                });
                waiters.put((Thread) startVirtualThread.invoke(null, outcome), outcome);
            }
            await(
                    () ->
                            waiters.keySet().stream()
                                    .allMatch(it -> LockSupport.getBlocker(it) == Call.class));
            waiters.keySet().forEach(Thread::interrupt);
            for (Future<?> outcome : waiters.values()) {
                outcome.get();
            }
        }
    }
}

package nivid;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import static java.util.Arrays.asList;

import org.junit.jupiter.api.Test;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

class IssuingTest extends OnAStore {
    @Test
    void integersRiseThroughEveryCall() {
        for (String name : asList("orders", "events", "users")) {
            Generator ids = generator(name);
            long[] batch = new long[5000];
            List<Long> all = new ArrayList<>(asList(ids.nextLong(), Long.valueOf(ids.next())));
            ids.fill(batch);
            Arrays.stream(batch).forEach(all::add);
            ids.take(3).forEach(id -> all.add(Long.valueOf(id)));
            all.add(ids.nextLong());
            assertEquals(new ArrayList<>(new TreeSet<>(all)), all);
            assertEquals(5006, all.size());
        }
        assertEquals(5007, generator("users").nextLong());
    }

    /** Java draws from the window itself for nextLong, and Rust does for next. */
    @Test
    void javaAndRustShareACounterWithoutARepeatOrAGap() throws Exception {
        Generator evens = generator("evens");
        Set<Long> seen = ConcurrentHashMap.newKeySet();
        Callable<Void> take =
                () -> {
                    for (int i = 0; i < 20_000; i++) {
                        assertTrue(
                                seen.add(
                                        i % 10 == 0
                                                ? Long.parseLong(evens.next())
                                                : evens.nextLong()));
                    }
                    return null;
                };
        inThreads(4, take);
        assertTrue(seen.stream().allMatch(id -> id > 0 && id % 2 == 0));
        assertEquals(160_000, Collections.max(seen));
    }

    @Test
    void drawsFromATickersWindowNeverRepeatFollowTheClockAndEndAtClose() throws Exception {
        Generator events = generator("events");
        Set<Long> seen = ConcurrentHashMap.newKeySet();
        inThreads(
                4,
                () -> {
                    for (int i = 0; i < 20_000; i++) {
                        assertTrue(seen.add(events.nextLong()));
                        assertTrue(i % 10 != 0 || seen.add(Long.valueOf(events.next())));
                    }
                    return null;
                });
        Instant later = events.decode(Collections.max(seen)).time().get().plusMillis(50);
        await(() -> events.decode(events.nextLong()).time().get().isAfter(later));
        assertTrue(Instant.now().isAfter(later));
        nivid().close();
        assertFails(ErrorKind.CLOSED, "closed", events::nextLong);
    }

    private static void inThreads(int count, Callable<Void> work) throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        for (Future<Void> outcome : threads.invokeAll(Collections.nCopies(count, work))) {
            outcome.get();
        }
        threads.shutdown();
    }

    @Test
    void aGeneratorIsSharedAndDescribesItself() {
        Generator payments = generator("payments");
        assertSame(payments, generator("payments"));
        assertEquals(
                asList("payments", "snowflake", true, true),
                asList(
                        payments.name(),
                        payments.kind(),
                        payments.isInteger(),
                        payments.needsKey()));
        Generator invoices = generator("invoices");
        assertEquals(
                asList("serial", false, false),
                asList(invoices.kind(), invoices.isInteger(), invoices.needsKey()));
        assertEquals(asList(invoices, payments), nivid().openGenerators());
        assertFails(ErrorKind.UNKNOWN_GENERATOR, "orders", () -> generator("ordres"));
    }

    @Test
    void everyFormOfAKeyMeansTheSame() {
        Generator tenants = generator("tenants");
        long[] two = new long[2];
        assertEquals(
                asList(1L, 2L, 1L),
                asList(tenants.nextLong(42), tenants.nextLong("42"), tenants.nextLong(7)));
        tenants.fill(two, "42");
        assertArrayEquals(new long[] {3, 4}, two);
        assertEquals("5", tenants.next("42"));
        assertEquals(asList("t7-0001", "t7-0002"), generator("bills").take(2, "t7"));
        assertEquals(1001 % 256, generator("payments").nextLong(1001) % 256);
        assertEquals(1001 % 256, generator("payments").nextLong("1001") % 256);
    }

    @Test
    void textCrossesIntact() {
        assertEquals("票\"-1", generator("invoices").take(1).get(0));
        assertEquals("票\"-2", generator("invoices").next());
    }

    @Test
    void badArgumentsUseUpNothing() {
        Generator users = generator("users");
        assertFails(ErrorKind.INVALID_INPUT, "key", () -> users.nextLong("a"));
        assertFails(ErrorKind.INVALID_INPUT, "not UUIDs", users::nextUuid);
        assertFails(ErrorKind.INVALID_INPUT, "-1", () -> users.take(-1));
        assertFails(ErrorKind.INVALID_INPUT, "at most", () -> users.take(Integer.MAX_VALUE));
        assertThrows(NullPointerException.class, () -> users.nextLong(null));
        assertThrows(NullPointerException.class, () -> users.fill(null));
        users.fill(new long[0]);
        assertEquals(1, users.nextLong());

        assertFails(ErrorKind.INVALID_INPUT, "text", generator("invoices")::nextLong);
        assertEquals("票\"-1", generator("invoices").next());
        assertFails(ErrorKind.INVALID_INPUT, "key", generator("payments")::nextLong);
        assertFails(ErrorKind.INVALID_INPUT, "empty", () -> generator("payments").nextLong(""));
        assertFails(
                ErrorKind.INVALID_INPUT,
                "surrogate",
                () -> generator("tenants").nextLong("\ud83d"));
        assertFails(
                ErrorKind.INVALID_INPUT,
                "surrogate",
                () -> nivid().shards("payments").routeKey("\ud83d"));
    }

    @Test
    void aBatchThatFailsKeepsWhatWasIssued() {
        long[] ids = new long[4];
        assertEquals(
                3,
                assertFails(ErrorKind.EXHAUSTED, "last", () -> generator("last").fill(ids))
                        .filled());
        assertArrayEquals(
                new long[] {Long.MAX_VALUE - 2, Long.MAX_VALUE - 1, Long.MAX_VALUE, 0}, ids);
        assertFails(ErrorKind.EXHAUSTED, "last", generator("last")::nextLong);
        List<String> taken =
                assertFails(ErrorKind.EXHAUSTED, "", () -> generator("invoices").take(20)).taken();
        assertEquals(asList(9, "票\"-9"), asList(taken.size(), taken.get(8)));
    }

    @Test
    void theKindsWithoutAStoreHaveTheirForms() {
        long before = System.currentTimeMillis();
        UUID id = generator("uuid7").nextUuid();
        long time = id.getMostSignificantBits() >>> 16;
        assertTrue(before - 10 <= time && time <= System.currentTimeMillis(), id.toString());
        assertEquals(asList(7, 2), asList(id.version(), id.variant()));
        assertTrue(id.toString().compareTo(generator("uuid7").next()) < 0);
        assertEquals(4, generator("uuid4").nextUuid().version());
        assertTrue(generator("ulid").nextUuid().getMostSignificantBits() >>> 16 >= time);
        assertTrue(generator("objectid").next().matches("[0-9a-f]{24}"));
        assertTrue(generator("typeid").next().matches("[0-9a-z]{26}"));
        assertFails(ErrorKind.INVALID_INPUT, "not UUIDs", generator("objectid")::nextUuid);
    }

    @Test
    void threadsGetWholeUuidsThatRise() throws Exception {
        Generator uuids = generator("uuid7");
        Set<Long> lowHalves = ConcurrentHashMap.newKeySet();
        Callable<Void> take =
                () -> {
                    String last = "";
                    for (int i = 0; i < 5000; i++) {
                        UUID id = uuids.nextUuid();
                        assertTrue(
                                last.compareTo(id.toString()) < 0
                                        && lowHalves.add(id.getLeastSignificantBits()));
                        last = id.toString();
                    }
                    return null;
                };
        inThreads(8, take);
    }

    @Test
    void healthCountsAndStopsWithTheGenerator() {
        long id = generator("orders").nextLong();
        Health health = generator("orders").health().get();
        assertTrue(health.canIssue() && !health.reservedFor().get().isZero());
        assertEquals(
                generator("orders").decode(id).fields().get("node"), health.node().getAsLong());
        assertEquals(
                asList(1L, 0L, 0L, 0L, 0L),
                asList(
                        health.issued(),
                        health.clockSteps(),
                        health.nodeChanges(),
                        health.orderBreaks(),
                        health.storeAlarms()));
        assertEquals(Optional.of(nivid().init()), health.storeId());
        assertFalse(
                health.trouble().isPresent()
                        || health.pause().isPresent()
                        || health.openKeys().isPresent());
        assertTrue(generator("last").health().get().reservesOnDemand());
        generator("last").nextLong();
        assertEquals(OptionalLong.of(2), generator("last").health().get().remainingIds());
        assertFalse(generator("uuid7").health().isPresent());

        Generator orders = generator("orders");
        nivid().close();
        assertFalse(orders.health().get().canIssue());
    }
}

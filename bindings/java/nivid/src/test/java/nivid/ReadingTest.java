package nivid;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import static java.util.Arrays.asList;

import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

class ReadingTest extends OnAStore {
    private static final Instant NOON = Instant.parse("2026-06-30T12:00:00Z");

    @Test
    void whatIsMadeDecodes() {
        Generator orders = generator("orders");
        String id = orders.make(NOON, Collections.singletonMap("node", 5L));
        Decoded decoded = orders.decode(Long.parseLong(id));
        assertEquals(
                asList(id, NOON, 5L),
                asList(decoded.id(), decoded.time().get(), decoded.fields().get("node")));
        assertEquals("orders", decoded.asMap().get("generator"));
        assertFalse(decoded.isGuess());
        assertEquals(
                Long.MAX_VALUE, generator("users").decode(Long.MAX_VALUE).fields().get("number"));
        assertFails(ErrorKind.INVALID_INPUT, "twelve", () -> orders.decode("twelve"));
        assertFails(
                ErrorKind.INVALID_INPUT,
                "time",
                () -> orders.make(Instant.MAX, Collections.emptyMap()));
    }

    @Test
    void anyIdDecodesAndAnIntegerIsAGuess() {
        Decoded uuid = nivid().decode("017f22e2-79b0-7cc3-98c4-dc0c0c07398f");
        assertEquals(Optional.of(Instant.parse("2022-02-22T19:22:22Z")), uuid.time());
        assertFalse(uuid.isGuess());
        String id = generator("orders").next();
        assertTrue(nivid().decode(id).isGuess());
        assertEquals(generator("orders").decode(id).time(), nivid().decode(id).time());
    }

    @Test
    void aRangeHasEveryMillisecondThatIsPartlyInside() {
        Generator orders = generator("orders");
        IdRange range = orders.range(NOON, NOON.plusNanos(1_000_001));
        assertEquals(NOON, orders.decode(range.first()).time().get());
        assertEquals(
                orders.make(NOON.plusMillis(2), Collections.emptyMap()),
                Long.toString(Long.parseLong(range.last()) + 1));
    }

    @Test
    void anIdGoesWhereItsKeyDoes() {
        ShardPlan plan = nivid().shards("payments");
        Destination place = plan.route(generator("payments").nextLong(1001));
        assertEquals(asList("shop_1", "payments_1"), asList(place.database().get(), place.table()));
        assertEquals(
                asList(9L, 1L, 1L),
                asList(
                        place.shard().getAsLong(),
                        place.databaseNumber().getAsLong(),
                        place.tableNumber().getAsLong()));
        assertEquals(place, plan.routeKey("1001"));
        assertEquals(asList(32, 9), asList(plan.all().size(), plan.all().indexOf(place)));
        assertFails(ErrorKind.INVALID_INPUT, "shards", () -> nivid().shards("users"));
    }

    @Test
    void tablesByTimeFollowASpan() {
        List<Destination> tables =
                nivid().shards("logs").between(NOON, NOON.plus(Duration.ofDays(1)));
        assertEquals("[log_202606, log_202607]", tables.toString());
    }

    @Test
    void publicTextGoesBackToItsId() {
        PublicIds publicIds = nivid().publicIds("orders");
        long id = generator("orders").nextLong();
        String text = publicIds.encode(id);
        assertTrue(text.startsWith("ord_"), text);
        assertEquals(id, publicIds.decode(text));
        assertFails(ErrorKind.INVALID_INPUT, "", () -> publicIds.decode(text + "0"));
        assertFails(ErrorKind.INVALID_INPUT, "text", () -> nivid().publicIds("invoices"));
    }
}

package shop.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import nivid.spring.NividId;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.data.annotation.Id;
import org.springframework.data.jdbc.core.JdbcAggregateTemplate;
import shop.RunningShop;

class DataJdbcTest extends RunningShop {
    @Autowired private Payments payments;
    @Autowired private JdbcAggregateTemplate aggregates;

    /** Is mutable, and has children that are not. */
    static class Basket {
        @Id @NividId private long id;
        private String note;
        private List<Item> items = List.of(new Item(null, "new"), new Item(7L, "preset"));
    }

    record Item(@Id @NividId Long id, String note) { }

    record Narrow(@Id @NividId Integer id) { }

    record NumberForSerial(@Id @NividId("invoices") Long id) { }

    record UuidForSnowflake(@Id @NividId UUID id) { }

    record Keyless(@Id @NividId("orders") Long id) { }

    record Misspelt(@Id @NividId(value = "orders", key = "user") Long id, Long userId) { }

    record Vague(@Id @NividId(value = "orders", key = "user") Long id, Double user) { }

    record Shared(@Id @NividId(value = "places", key = "tenant") Long id, String tenant) { }

    record Twice(@Id @NividId Long id, @NividId Long other) { }

    record Unknown(@Id @NividId("ordres") Long id) { }

    @Test
    void aRecordIsCopiedWithItsId() {
        Payment payment = payments.save(new Payment(null, 1001L));
        assertStoredInShard("payment", payment.id(), 1001);
        assertThat(payments.save(payment)).isEqualTo(payment);
        assertThat(aggregates.insert(new Payment(7L, 1L)).id()).isEqualTo(7);
        assertThat(payments.count()).isEqualTo(2);
    }

    @Test
    void childrenGetIdsToo() {
        Basket basket = aggregates.save(new Basket());
        assertThat(basket.id).isGreaterThan(1L << 53);
        assertThat(basket.items.get(0).id()).isGreaterThan(basket.id);
        assertThat(basket.items.get(1).id()).isEqualTo(7);
        assertThat(aggregates.findById(basket.id, Basket.class).items).isEqualTo(basket.items);
    }

    @Test
    void whatCannotWorkIsRefused() {
        Map.of(
                        new Payment(null, null), "userId, is null",
                        new Narrow(null),
                                "Integer, cannot hold every ID of \"snowflake\"; make it Long or"
                                        + " String",
                        new NumberForSerial(null),
                                "Long, cannot hold every ID of \"invoices\"; make it String",
                        new UuidForSnowflake(null), "UUID, cannot hold",
                        new Keyless(null), "\"orders\" needs a key",
                        new Misspelt(null, 1L), "\"user\", is no property",
                        new Vague(null, 1.0), "user, is a Double",
                        new Shared(null, "a"), "gives different keys the same IDs",
                        new Twice(null, null), "on each of [id, other]",
                        new Unknown(null), "no generator is called \"ordres\"")
                .forEach(
                        (entity, words) ->
                                assertThatThrownBy(() -> aggregates.save(entity))
                                        .hasStackTraceContaining(words));
    }
}

package shop.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import jakarta.persistence.MappedSuperclass;
import jakarta.persistence.PersistenceContext;
import java.util.List;
import java.util.UUID;
import nivid.spring.NividId;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.transaction.support.TransactionTemplate;
import shop.RunningShop;

class HibernateTest extends RunningShop {
    @Autowired private Orders orders;
    @Autowired private TransactionTemplate transaction;
    @PersistenceContext private EntityManager entities;

    /** Leaves the ID's type to its subclass. */
    @MappedSuperclass
    abstract static class Numbered<T> {
        @Id
        @NividId("invoices")
        private T id;

        T id() {
            return id;
        }
    }

    /** Has a serial. */
    @Entity(name = "invoice")
    static class Invoice extends Numbered<String> { }

    /** Is mapped by its getters. */
    @Entity(name = "visit")
    static class Visit {
        private UUID id;

        @Id
        @NividId("uuid7")
        protected UUID getId() {
            return id;
        }

        protected void setId(UUID id) {
            this.id = id;
        }
    }

    /** Has a primitive ID from the default generator. */
    @Entity(name = "note")
    static class Note {
        @Id @NividId private long id;
    }

    /** Leaves the key to its subclass. */
    @Entity(name = "parcel")
    abstract static class Parcel {
        @Id
        @NividId(value = "orders", key = "owner")
        private Long id;
    }

    /** Has a key that is only a getter. */
    @Entity(name = "letter")
    static class Letter extends Parcel {
        private long userId = 1003;

        long getOwner() {
            return userId;
        }
    }

    @Test
    void aSubclassMayHaveTheKey() {
        Parcel letter = new Letter();
        transaction.executeWithoutResult(status -> entities.persist(letter));
        assertStoredInShard("parcel", letter.id, 1003);
    }

    @Test
    void anIdHasItsKeysShardAndOutlastsUpdates() {
        Order order = orders.save(new Order(null, 1001L));
        assertStoredInShard("orders", order.getId(), 1001);
        assertThat(orders.save(order).getId()).isEqualTo(order.getId());

        Order merged = transaction.execute(status -> entities.merge(new Order(null, 1002L)));
        assertStoredInShard("orders", merged.getId(), 1002);
    }

    @Test
    void aPresetIdIsKept() {
        assertThat(orders.save(new Order(7L, 1L)).getId()).isEqualTo(7);
        transaction.executeWithoutResult(status -> entities.persist(new Order(8L, null)));
        assertThat(database().queryForList("SELECT id FROM orders WHERE id < 100", Long.class))
                .containsExactlyInAnyOrder(7L, 8L);
    }

    @Test
    void anIdHasItsFieldsType() {
        var invoice = new Invoice();
        var visit = new Visit();
        var note = new Note();
        transaction.executeWithoutResult(
                status -> List.of(invoice, visit, note).forEach(entities::persist));
        assertThat(invoice.id()).startsWith("INV-");
        assertThat(visit.getId().version()).isEqualTo(7);
        assertThat(note.id).isGreaterThan(1L << 53);
        assertThat(database().queryForList("SELECT id FROM invoice", String.class))
                .contains(invoice.id());
        assertThat(database().queryForList("SELECT id FROM visit", UUID.class))
                .contains(visit.getId());
        assertThat(database().queryForList("SELECT id FROM note", Long.class)).contains(note.id);
    }

    @Test
    void aNullKeyIsRefused() {
        assertThatThrownBy(() -> orders.save(new Order(null, null)))
                .hasStackTraceContaining("Order.id has @NividId, but its key, userId, is null");
    }
}

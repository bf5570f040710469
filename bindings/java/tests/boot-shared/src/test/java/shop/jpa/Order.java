package shop.jpa;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import nivid.spring.NividId;

/** An entity for Hibernate. */
@Entity
@Table(name = "orders")
public class Order {
    @Id
    @NividId(value = "orders", key = "userId")
    private Long id;

    private Long userId;

    protected Order() { }

    Order(Long id, Long userId) {
        this.id = id;
        this.userId = userId;
    }

    Long getId() {
        return id;
    }
}

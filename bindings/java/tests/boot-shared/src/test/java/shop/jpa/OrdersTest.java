package shop.jpa;

import static org.assertj.core.api.Assertions.assertThat;

import nivid.spring.NividTestStore;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.autoconfigure.orm.jpa.DataJpaTest;

@DataJpaTest
@NividTestStore
class OrdersTest {
    @Autowired private Orders orders;

    @Test
    void aSavedOrderHasAnId() {
        assertThat(orders.saveAndFlush(new Order(null, 1001L)).getId()).isPositive();
    }
}

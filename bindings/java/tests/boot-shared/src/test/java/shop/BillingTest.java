package shop;

import static org.assertj.core.api.Assertions.assertThat;

import nivid.spring.NividTestStore;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.annotation.DirtiesContext;

@SpringBootTest(properties = "nivid.store=never-made")
@NividTestStore
@DirtiesContext
class BillingTest {
    @Autowired private Billing billing;

    @Test
    void aWholeApplicationRunsOnATestStore() {
        assertThat(billing.nextInvoiceNumber()).endsWith("-000001");
    }
}

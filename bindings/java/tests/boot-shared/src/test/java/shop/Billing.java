package shop;

import nivid.Generator;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.stereotype.Service;

/** Takes numbers without an entity. */
@Service
public class Billing {
    private final Generator numbers;

    public Billing(@Qualifier("invoices") Generator numbers) {
        this.numbers = numbers;
    }

    public String nextInvoiceNumber() {
        return numbers.next();
    }
}

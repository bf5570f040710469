package shop;

import java.util.List;
import nivid.spring.JsonString;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** An application with every library that the starter knows. */
@SpringBootApplication
@RestController
public class Shop {
    record Receipt(@JsonString long id, @JsonString List<Long> items, long cents) { }

    /** Has the kinds of property that a record lacks. */
    static class Refund {
        @JsonString private Long id;

        public Long getId() {
            return id;
        }

        public void setId(Long id) {
            this.id = id;
        }
    }

    @PostMapping("/receipts")
    Receipt echo(@RequestBody Receipt receipt) {
        return receipt;
    }

    @PostMapping("/refunds")
    Refund echo(@RequestBody Refund refund) {
        return refund;
    }
}

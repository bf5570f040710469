package starter.generated;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import nivid.spring.NividId;

/** Would take its ID from two places. */
@Entity
public class Row {
    @Id @GeneratedValue @NividId private Long id;
}

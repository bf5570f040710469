package starter.misplaced;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import nivid.spring.NividId;

/** Has the mark beside its ID. */
@Entity
public class Row {
    @Id private Long id;
    @NividId private Long number;
}

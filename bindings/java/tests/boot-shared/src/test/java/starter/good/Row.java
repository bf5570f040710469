package starter.good;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import nivid.spring.NividId;

/** Takes its ID from the default generator. */
@Entity
public class Row {
    @Id @NividId private Long id;
}

package starter.narrow;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import nivid.spring.NividId;

/** Has too small an ID. */
@Entity
public class Row {
    @Id @NividId private int id;
}

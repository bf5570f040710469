package shop.jdbc;

import nivid.spring.NividId;
import org.springframework.data.annotation.Id;
import org.springframework.data.relational.core.mapping.Table;

/** An entity for Spring Data JDBC. */
@Table
public record Payment(@Id @NividId(value = "orders", key = "userId") Long id, Long userId) { }

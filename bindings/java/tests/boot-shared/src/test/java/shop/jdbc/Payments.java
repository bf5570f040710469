package shop.jdbc;

import org.springframework.data.repository.CrudRepository;

/** Stores payments. */
interface Payments extends CrudRepository<Payment, Long> { }

package shop.jpa;

import org.springframework.data.jpa.repository.JpaRepository;

/** Its bean has the name of a generator. */
interface Orders extends JpaRepository<Order, Long> { }

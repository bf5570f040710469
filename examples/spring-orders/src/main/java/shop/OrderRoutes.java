package shop;

import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class OrderRoutes {
    private final Orders orders;

    OrderRoutes(Orders orders) {
        this.orders = orders;
    }

    record NewOrder(Long userId, String item) {
    }

    @PostMapping("/orders")
    @ResponseStatus(HttpStatus.CREATED)
    Order create(@RequestBody NewOrder order) {
        if (order.userId() == null || order.item() == null
                || order.item().length() > Orders.MAX_ITEM_LENGTH) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST,
                    "give a user_id, and an item of up to " + Orders.MAX_ITEM_LENGTH + " letters");
        }
        return orders.create(order.userId(), order.item());
    }

    @GetMapping("/orders/{id}")
    Order find(@PathVariable long id) {
        return orders.find(id).orElseThrow(
                () -> new ResponseStatusException(HttpStatus.NOT_FOUND, "there is no order " + id));
    }

    @GetMapping("/users/{userId}/orders")
    List<Order> ofUser(@PathVariable long userId, @RequestParam(defaultValue = "0") long after) {
        return orders.ofUser(userId, after);
    }
}

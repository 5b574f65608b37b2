package shop;

import java.util.List;
import org.springframework.http.ResponseEntity;
import org.springframework.util.MultiValueMap;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class OrderController {
    private final Orders orders;

    OrderController(Orders orders) {
        this.orders = orders;
    }

    /** Places one order for each item, in JDBC batches. A {@code List} parameter would split an item at its commas. */
    @PostMapping("/orders")
    List<Order> place(@RequestParam MultiValueMap<String, String> form) {
        return orders.saveAll(form.getOrDefault("item", List.of()).stream().map(Order::new).toList());
    }

    @GetMapping("/orders/{id}")
    ResponseEntity<Order> find(@PathVariable("id") long id) {
        return ResponseEntity.of(orders.findById(id));
    }
}

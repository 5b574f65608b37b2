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
    List<Order> place(
            @RequestParam MultiValueMap<String, String> form,
            @RequestParam(name = "replaces", required = false) Long replaces) {
        List<String> items = form.getOrDefault("item", List.of());
        return orders.saveAll(items.stream().map(item -> new Order(item, replaces)).toList());
    }

    @GetMapping("/orders/{id}")
    ResponseEntity<Order> find(@PathVariable("id") long id) {
        return ResponseEntity.of(orders.findById(id));
    }
}

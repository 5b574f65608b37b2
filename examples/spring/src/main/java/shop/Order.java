package shop;

import io.idgen.hibernate.GeneratedId;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

@Entity
@Table(name = "orders")
public class Order {
    @Id
    @GeneratedId("orders")
    private Long id;

    @GeneratedId("order-numbers")
    private String number;

    private String item;

    protected Order() {}

    Order(String item) {
        this.item = item;
    }

    public Long getId() {
        return id;
    }

    public String getNumber() {
        return number;
    }

    public String getItem() {
        return item;
    }
}

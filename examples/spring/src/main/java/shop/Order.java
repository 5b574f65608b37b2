package shop;

import com.fasterxml.jackson.annotation.JsonFormat;
import io.idgen.hibernate.GeneratedId;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

@Entity
@Table(name = "orders")
public class Order {
    // Keys go out as strings, since JavaScript rounds a number above 2^53.
    @Id
    @GeneratedId("orders")
    @JsonFormat(shape = JsonFormat.Shape.STRING)
    private Long id;

    @GeneratedId("order-numbers")
    private String number;

    private String item;

    @JsonFormat(shape = JsonFormat.Shape.STRING)
    private Long replaces;

    protected Order() {}

    Order(String item, Long replaces) {
        this.item = item;
        this.replaces = replaces;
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

    public Long getReplaces() {
        return replaces;
    }
}

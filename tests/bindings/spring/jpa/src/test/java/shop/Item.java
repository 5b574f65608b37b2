package shop;

import io.idgen.hibernate.GeneratedId;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
public class Item {
    @Id
    @GeneratedId("items")
    public Long id;
}

package shop;

import static org.assertj.core.api.Assertions.assertThat;

import io.idgen.hibernate.GeneratedId;
import io.idgen.spring.IdgenTest;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import java.util.ArrayList;
import java.util.List;
import org.hibernate.resource.jdbc.spi.StatementInspector;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.transaction.annotation.Transactional;

/** Each version of Boot has {@code @DataJpaTest} in another package, so a subclass adds it. */
@IdgenTest(now = "2031-12-25")
abstract class DataJpaSlice {
    @SpringBootApplication
    @EnableJpaRepositories(considerNestedRepositories = true)
    static class Application {}

    @Entity(name = "Primitive")
    static class Primitive {
        @Id
        @GeneratedId("primitives")
        long id;
    }

    @Entity(name = "Receipt")
    static class Receipt {
        @Id
        @GeneratedId("receipts")
        String id;
    }

    interface Items extends JpaRepository<Item, Long> {}

    interface Primitives extends JpaRepository<Primitive, Long> {}

    interface Receipts extends JpaRepository<Receipt, String> {}

    private static final List<String> STATEMENTS = new ArrayList<>();

    @DynamicPropertySource
    static void properties(DynamicPropertyRegistry properties) {
        properties.add("idgen.config", () -> """
                store = mysql://app:${A_PASSWORD_THAT_IS_NOT_SET}@127.0.0.1:1/shop
                [items] start=40
                [receipts] format=R-{date:%Y}-{n:3} reset=year
                """);
        properties.add("spring.main.banner-mode", () -> "off");
        properties.add("spring.jpa.properties.hibernate.session_factory.statement_inspector", Recorder.class::getName);
    }

    public static class Recorder implements StatementInspector {
        private static final long serialVersionUID = 1;

        @Override
        public String inspect(String sql) {
            STATEMENTS.add(sql);
            return sql;
        }
    }

    @Test
    @Transactional
    void saveDrawsAnIdAndOnlyInserts(
            @Autowired Items items, @Autowired Primitives primitives, @Autowired Receipts receipts,
            @Autowired EntityManager entities) {
        assertThat(items.save(new Item()).id).isEqualTo(40);
        assertThat(primitives.save(new Primitive()).id).isEqualTo(1);
        assertThat(receipts.save(new Receipt()).id).isEqualTo("R-2031-001");
        entities.flush();
        assertThat(STATEMENTS).hasSize(3).allMatch(sql -> sql.startsWith("insert"));
    }
}

package jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.idgen.hibernate.GeneratedId;
import io.idgen.spring.IdgenMappersAutoConfiguration;
import io.idgen.spring.IdgenTest;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.data.annotation.Id;
import org.springframework.data.annotation.Transient;
import org.springframework.data.jdbc.core.JdbcAggregateTemplate;
import org.springframework.data.jdbc.core.mapping.JdbcMappingContext;
import org.springframework.data.jdbc.repository.config.EnableJdbcRepositories;
import org.springframework.data.relational.core.mapping.RelationalMappingContext;
import org.springframework.data.relational.core.mapping.Table;
import org.springframework.data.repository.ListCrudRepository;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

/** Each version of Boot has {@code @DataJdbcTest} in another package, so a subclass adds it. */
@IdgenTest
@Transactional
abstract class DataJdbcSlice {
    @SpringBootApplication
    @EnableJdbcRepositories(considerNestedRepositories = true)
    static class Application {}

    @Table("orders")
    record Order(@Id @GeneratedId("orders") Long id, @GeneratedId("numbers") String number, List<Line> lines) {}

    record Line(@Id @GeneratedId("small") Integer id, String item) {}

    static class Happening {
        @Id @GeneratedId("events") UUID id;
        String note;
    }

    interface Orders extends ListCrudRepository<Order, Long> {}

    interface Happenings extends ListCrudRepository<Happening, UUID> {}

    @Autowired JdbcTemplate sql;

    @Test
    void recordsAndTheirPartsAreFilledOnceAndKeepWhatIsSet(
            @Autowired Orders orders, @Autowired JdbcAggregateTemplate template) {
        Order saved = orders.save(new Order(null, null, List.of(new Line(null, "tea"), new Line(null, "rice"))));
        assertThat(saved).isEqualTo(new Order(1L, "N-001", List.of(new Line(1, "tea"), new Line(2, "rice"))));
        orders.save(saved);
        assertThat(orders.findById(1L)).contains(saved);

        orders.saveAll(List.of(new Order(null, null, List.of()), new Order(null, null, List.of())));
        template.insertAll(List.of(new Order(70L, "old", List.of()), new Order(71L, null, List.of())));
        assertThat(sql.queryForList("SELECT CONCAT(id, ' ', number) FROM orders ORDER BY id", String.class))
                .containsExactly("1 N-001", "2 N-002", "3 N-003", "70 old", "71 N-004");
    }

    @Test
    void aKeyMayBeAUuid(@Autowired Happenings happenings) {
        var happening = new Happening();
        happenings.save(happening);
        assertThat(happening.id.version()).isEqualTo(7);
        assertThat(happenings.findById(happening.id)).isPresent();
    }

    record TooWide(@Id @GeneratedId("orders") Integer id) {}

    static class NotStored {
        @Id Long id;
        @Transient @GeneratedId("orders") Long number;
    }

    @IdgenTest
    static class InMemory {}

    @Test
    void whatCannotWorkStopsTheStart() {
        Map.of(TooWide.class, "is an Integer", NotStored.class, "is not stored").forEach((entity, why) -> {
            var entities = new JdbcMappingContext();
            entities.getPersistentEntity(entity);
            new ApplicationContextRunner().withUserConfiguration(InMemory.class)
                    .withPropertyValues("idgen.config=file:unused")
                    .withBean(JdbcMappingContext.class, () -> entities)
                    .run(context -> assertThat(context).getFailure().hasMessageContaining(why));
        });
    }

    @Test
    void anEntityOfAnotherSpringDataModuleGetsAWarning() {
        var lines = new StringBuilder();
        var logger = Logger.getLogger("io.idgen");
        logger.setFilter(line -> lines.append(line.getMessage()).isEmpty());
        // R2DBC's context is one of these too.
        var entities = new RelationalMappingContext();
        entities.getPersistentEntity(TooWide.class);
        new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(IdgenMappersAutoConfiguration.class))
                .withBean(RelationalMappingContext.class, () -> entities)
                .run(context -> assertThat(lines).contains("TooWide.id has no effect under RelationalMappingContext"));
        logger.setFilter(null);
    }
}

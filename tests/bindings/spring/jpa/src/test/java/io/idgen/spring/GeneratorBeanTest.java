package io.idgen.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idgen.Generator;
import jakarta.persistence.EntityManagerFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.hibernate.SessionFactory;
import org.hibernate.SessionFactoryObserver;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import shop.Item;

class GeneratorBeanTest {
    @TempDir
    Path folder;

    private final ApplicationContextRunner bare = new ApplicationContextRunner()
            .withConfiguration(
                    AutoConfigurations.of(IdgenAutoConfiguration.class, IdgenActuatorAutoConfiguration.class));

    private ApplicationContextRunner startingAt(long start) {
        return bare.withPropertyValues("idgen.config=" + config(start));
    }

    private String config(long start) {
        return "file:" + folder.resolve("from" + start) + " start=" + start;
    }

    private static ApplicationContextRunner withJpa(ApplicationContextRunner runner, Class<?>... entities) {
        return runner.withBean(LocalContainerEntityManagerFactoryBean.class, () -> {
            var factory = new LocalContainerEntityManagerFactoryBean();
            factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            factory.setManagedTypes(PersistenceManagedTypes.of(
                    List.of(entities).stream().map(Class::getName).toArray(String[]::new)));
            factory.setJpaPropertyMap(Map.of("hibernate.connection.url", "jdbc:h2:mem:" + UUID.randomUUID()));
            return factory;
        });
    }

    private static long idOfANewItem(ApplicationContext context) {
        try (var entities = context.getBean(EntityManagerFactory.class).createEntityManager()) {
            var item = new Item();
            entities.persist(item);
            return item.id;
        }
    }

    @Test
    void aMissingOrEmptyConfigStopsEvenALazyStart() {
        var lazy = bare.withInitializer(
                context -> context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor()));
        Map.of("idgen.config.store=file:ids", "is not set", "idgen.config=", "is empty").forEach((property, state) ->
                lazy.withPropertyValues(property).run(context ->
                        assertThat(context).getFailure()
                                .hasRootCauseMessage("idgen cannot start: idgen.config " + state)));
    }

    @Test
    void theApplicationsOwnGeneratorWinsAndNeedsNoProperty() {
        withJpa(bare, Item.class).withBean(Generator.class, () -> Generator.open(config(700))).run(context -> {
            assertThat(context).hasSingleBean(Generator.class).hasSingleBean(IdgenMetrics.class);
            assertThat(idOfANewItem(context)).isEqualTo(700);
        });
    }

    @Test
    void metersThatAreTurnedOffTakeNoSnapshots() {
        startingAt(1).withPropertyValues("management.metrics.enable.idgen=false")
                .run(context -> assertThat(context).hasSingleBean(Generator.class).doesNotHaveBean(IdgenMetrics.class));
    }

    @Test
    void ofSeveralGeneratorsAnEntityTakesThePrimaryOneAndNeverGuesses() {
        var two = bare.withBean("a", Generator.class, () -> Generator.open(config(100)))
                .withBean("b", Generator.class, () -> Generator.open(config(200)));
        withJpa(two).run(context -> assertThat(context).hasNotFailed());
        withJpa(two, Item.class)
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("found 2: a,b"));
        withJpa(two, Item.class)
                .withBean("c", Generator.class, () -> Generator.open(config(300)), bean -> bean.setPrimary(true))
                .run(context -> assertThat(idOfANewItem(context)).isEqualTo(300));
    }

    @Test
    void eachContextKeepsToItsOwnGenerator() {
        withJpa(startingAt(100), Item.class).run(first -> {
            withJpa(startingAt(200), Item.class).run(second -> {
                assertThat(idOfANewItem(first)).isEqualTo(100);
                assertThat(idOfANewItem(second)).isEqualTo(200);
            });
            assertThat(idOfANewItem(first)).isEqualTo(101);
        });
    }

    private static long buffered(Generator ids) {
        return ids.statistics().sequences().get(0).buffered();
    }

    @Test
    void aStoppedContextHoldsNoIdsEvenAfterADraw() {
        var two = bare.withBean("a", Generator.class, () -> Generator.open(config(100)))
                .withBean("b", Generator.class, () -> Generator.open(config(200)));
        two.run(context -> {
            var generators = context.getBeansOfType(Generator.class).values();
            generators.forEach(Generator::next);
            context.stop();
            generators.forEach(Generator::next);
            assertThat(generators).hasSize(2).allMatch(ids -> buffered(ids) == 0);
            context.start();
            generators.forEach(Generator::next);
            assertThat(generators).allMatch(ids -> buffered(ids) > 0);
        });
    }

    @Test
    void aContextThatClosesKeepsItsBuffersForTheLastDraws() {
        var drawn = new ArrayList<Long>();
        startingAt(1).withBean(User.class).run(context -> {
            context.getBean(User.class).drawn = drawn;
            context.getBean(Generator.class).next("last");
        });
        assertThat(drawn).containsExactly(2L);
    }

    @IdgenTest
    static class InMemory {}

    @Test
    void aTestIsToldIfItsAnnotationMissesTheApplicationsOwnGenerator() {
        new ApplicationContextRunner().withUserConfiguration(InMemory.class)
                .withBean(Generator.class, () -> Generator.open(config(1)))
                .run(context -> assertThat(context).getFailure().hasMessageContaining("@IdgenTest has no effect"));
    }

    /** Draws as the session factory closes. */
    record LastDraw(Generator ids, List<Long> drawn) implements SessionFactoryObserver {
        @Override
        public void sessionFactoryClosed(SessionFactory factory) {
            drawn.add(ids.next("last"));
        }
    }

    @Test
    void theGeneratorClosesAfterTheFactoryAndTheBeansThatUseIt() {
        var drawn = new ArrayList<Long>();
        var generators = new ArrayList<Generator>();
        withJpa(startingAt(1).withBean(User.class), Item.class).run(context -> {
            generators.add(context.getBean(Generator.class));
            context.getBean(User.class).drawn = drawn;
            var factory = context.getBean(EntityManagerFactory.class);
            factory.unwrap(SessionFactoryImplementor.class).addObserver(new LastDraw(generators.get(0), drawn));
            // Destroying one bean takes along only those that Spring knows to depend on it.
            context.getSourceApplicationContext(GenericApplicationContext.class)
                    .getDefaultListableBeanFactory().destroySingleton("idgenGenerator");
            assertThat(drawn).containsExactly(1L, 2L);
        });
        assertThatThrownBy(generators.get(0)::next).hasMessageContaining("closed");
    }

    static class User implements AutoCloseable {
        private final Generator ids;
        List<Long> drawn;

        User(Generator ids) {
            this.ids = ids;
        }

        @Override
        public void close() {
            drawn.add(ids.next("last"));
        }
    }
}

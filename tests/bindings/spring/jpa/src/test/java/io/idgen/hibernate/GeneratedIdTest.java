package io.idgen.hibernate;

import static io.idgen.hibernate.Factories.factory;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idgen.Generator;
import jakarta.persistence.Column;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import jakarta.persistence.IdClass;
import jakarta.persistence.MappedSuperclass;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.hibernate.SessionEventListener;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GeneratedIdTest {
    @Entity(name = "Boxed")
    static class Boxed {
        @Id
        @GeneratedId("boxed")
        Long id;

        String note;
    }

    @Entity(name = "Primitive")
    static class Primitive {
        @Id
        @GeneratedId("primitive")
        long id;
    }

    @Entity(name = "ByGetter")
    static class ByGetter {
        private String id;

        @Id
        @GeneratedId("text")
        String getId() {
            return id;
        }

        void setId(String id) {
            this.id = id;
        }
    }

    @MappedSuperclass
    static class Base<T> {
        @Id
        @GeneratedId("text")
        T id;
    }

    @Entity(name = "NumberChild")
    static class NumberChild extends Base<Long> {}

    @Entity(name = "TextChild")
    static class TextChild extends Base<String> {}

    record LineKey(Long id, String shop) implements Serializable {}

    @Entity(name = "Line")
    @IdClass(LineKey.class)
    static class Line {
        @Id
        @GeneratedId("boxed")
        Long id;

        @Id
        String shop = "north";
    }

    @Embeddable
    static class Part {
        @GeneratedId("boxed")
        Long number;

        String shop = "north";
    }

    @Entity(name = "WithPart")
    static class WithPart {
        @Id
        Long id = 1L;

        Part part = new Part();

        @Column(nullable = false)
        @GeneratedId("text")
        String required;
    }

    @Entity(name = "Narrow")
    static class Narrow {
        @Id
        @GeneratedId("narrow")
        Short id;
    }

    @Entity(name = "Nameless")
    static class Nameless {
        @Id
        @GeneratedId("")
        Long id;
    }

    @Entity(name = "NotAKey")
    static class NotAKey {
        @Id
        Long id = 1L;

        @GeneratedId("text")
        String number;

        String note;
    }

    @Entity(name = "Leftover")
    static class Both {
        @Id
        @GeneratedValue
        @GeneratedId("boxed")
        Long id;
    }

    private Generator ids;

    @BeforeEach
    void open(@TempDir Path folder) {
        ids = Generator.open("file:" + folder + " [boxed] start=500 [text] format=T-{n:3}");
    }

    @AfterEach
    void close() {
        ids.close();
    }

    @Test
    void everyTypeAndPlaceGetsItsId() {
        Object[] entities = {new Boxed(), new Primitive(), new ByGetter(), new NumberChild(), new TextChild()};
        try (var factory = factory(ids, Stream.of(entities).map(Object::getClass).toArray(Class<?>[]::new))) {
            factory.inTransaction(session -> {
                Stream.of(entities).forEach(session::persist);
                assertThat(Stream.of(entities).map(session::getIdentifier))
                        .containsExactly(500L, 1L, "T-001", 2L, "T-003");
            });
        }
        assertThat(ids.next("boxed")).as("the factory leaves a given generator open").isEqualTo(501);
    }

    @Test
    void aPartOfACompositeKeyGetsItsId() {
        try (var factory = factory(ids, Line.class)) {
            var line = new Line();
            factory.inTransaction(session -> session.persist(line));
            assertThat(line.id).isEqualTo(500);
            factory.inTransaction(session ->
                    assertThat(session.find(Line.class, new LineKey(500L, "north"))).isNotNull());
        }
    }

    @Test
    void mergeDrawsForANewEntityAndNotForADetachedOne() {
        try (var factory = factory(ids, Boxed.class, Primitive.class)) {
            Boxed detached = factory.fromTransaction(session -> session.merge(new Boxed()));
            detached.note = "changed";
            factory.inTransaction(session -> {
                session.merge(detached);
                assertThat(session.merge(new Primitive()).id).isEqualTo(1);
            });
            factory.inTransaction(session -> assertThat(session.find(Boxed.class, 500L).note).isEqualTo("changed"));
            assertThat(ids.next("boxed")).isEqualTo(501);
        }
    }

    @Test
    void aStatelessSessionDrawsToo() {
        try (var factory = factory(ids, Boxed.class)) {
            factory.inStatelessTransaction(session -> assertThat(session.insert(new Boxed())).isEqualTo(500L));
            var copy = new Boxed();
            copy.id = 500L;
            factory.inStatelessTransaction(session -> assertThat(session.insert(copy)).isEqualTo(501L));
            factory.inTransaction(session -> assertThat(session.find(Boxed.class, 500L)).isNotNull());
        }
    }

    static class RoundTrips implements SessionEventListener {
        private static final long serialVersionUID = 1;

        int batches;
        int statements;

        @Override
        public void jdbcExecuteBatchStart() {
            batches++;
        }

        @Override
        public void jdbcExecuteStatementStart() {
            statements++;
        }
    }

    @Test
    void insertsGoInJdbcBatches() {
        var trips = new RoundTrips();
        try (var factory = factory(ids, Boxed.class)) {
            factory.inTransaction(session -> {
                session.addEventListeners(trips);
                Stream.generate(Boxed::new).limit(120).forEach(session::persist);
            });
            assertThat(new int[] {trips.batches, trips.statements}).containsExactly(3, 0);
            factory.inTransaction(session -> assertThat(session.find(Boxed.class, 619L)).isNotNull());
        }
    }

    @Test
    void aWrongTypeOrNameStopsTheStart() {
        assertThatThrownBy(() -> factory(ids, Narrow.class)).hasStackTraceContaining(
                "Narrow.id needs a Long, an Integer, a String or a UUID, not java.lang.Short");
        assertThatThrownBy(() -> factory(ids, Nameless.class)).hasStackTraceContaining("Nameless.id: ");
    }

    @Test
    void aFieldThatIsNotTheKeyIsFilledOnce() {
        try (var factory = factory(ids, NotAKey.class)) {
            var entity = new NotAKey();
            entity.number = "replaced";
            factory.inTransaction(session -> session.persist(entity));
            assertThat(entity.number).isEqualTo("T-001");
            entity.note = "changed";
            factory.inTransaction(session -> session.merge(entity));
            factory.inTransaction(session -> assertThat(session.find(NotAKey.class, 1L).number).isEqualTo("T-001"));
        }
    }

    @Test
    void noUpdateErasesAFieldThatWasFilled() {
        try (var factory = factory(ids, NotAKey.class)) {
            factory.inTransaction(session -> {
                var entity = new NotAKey();
                session.persist(entity);
                entity.note = "changed before the INSERT";
            });
            factory.inTransaction(session -> assertThat(session.find(NotAKey.class, 1L).number).isEqualTo("T-001"));
            factory.inTransaction(session -> session.merge(new NotAKey()));
            NotAKey stored = factory.fromTransaction(session -> session.find(NotAKey.class, 1L));
            assertThat(new String[] {stored.number, stored.note}).containsExactly("T-001", null);
        }
    }

    @Test
    void anEmbeddedOrRequiredFieldIsFilledAndKept() {
        try (var factory = factory(ids, WithPart.class)) {
            factory.inTransaction(session -> {
                var entity = new WithPart();
                session.persist(entity);
                entity.part.shop = "south";
            });
            WithPart stored = factory.fromTransaction(session -> session.find(WithPart.class, 1L));
            assertThat(new Object[] {stored.part.number, stored.part.shop, stored.required})
                    .containsExactly(500L, "south", "T-001");
        }
    }

    @Test
    void aLeftoverGeneratedValueChangesNothing() {
        try (var factory = factory(ids, Both.class)) {
            var both = new Both();
            factory.inTransaction(session -> session.persist(both));
            assertThat(both.id).isEqualTo(500);
        }
    }

    @Test
    void aMissingGeneratorOrTextInItsPlaceStopsTheStart() {
        assertThatThrownBy(() -> factory(null, Boxed.class)).hasStackTraceContaining("IDGEN_CONFIG");
        assertThatThrownBy(() -> factory("file:ids", Boxed.class))
                .hasStackTraceContaining("must be an io.idgen.Generator");
    }
}

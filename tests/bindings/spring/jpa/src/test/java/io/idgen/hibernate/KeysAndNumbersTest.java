package io.idgen.hibernate;

import static io.idgen.hibernate.Factories.factory;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idgen.Generator;
import jakarta.persistence.Cacheable;
import jakarta.persistence.CascadeType;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.EmbeddedId;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.OneToMany;
import jakarta.persistence.Transient;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.hibernate.annotations.Cache;
import org.hibernate.annotations.CacheConcurrencyStrategy;
import org.hibernate.annotations.NaturalId;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The types of key, imports, and fields that are not keys beside Hibernate's caches. */
class KeysAndNumbersTest {
    private final Generator ids = Generator.forTest("""
            [small] max_id=2147483647
            [events] kind=time format={uuid7}
            [text] format=T-{n:3}
            [days] reset=day format=D{date:%F}-{n}
            """);

    @AfterEach
    void close() {
        ids.close();
    }

    @Entity(name = "Small")
    static class Small {
        @Id @GeneratedId("small") Integer id;
        @GeneratedId("small") int number;
    }

    @Entity(name = "Happening")
    static class Happening {
        @Id @GeneratedId("events") UUID id;
    }

    @Test
    void aKeyMayBeAnIntegerOrAUuid() {
        try (var factory = factory(ids, Small.class, Happening.class)) {
            var happening = new Happening();
            factory.inTransaction(session -> List.of(new Small(), happening).forEach(session::persist));
            assertThat(happening.id.version()).isEqualTo(7);
            factory.inTransaction(session -> {
                assertThat(session.find(Small.class, 1).number).isEqualTo(2);
                assertThat(session.find(Happening.class, happening.id)).isNotNull();
            });
        }
    }

    @Entity(name = "Cached")
    @Cacheable
    @Cache(usage = CacheConcurrencyStrategy.READ_WRITE)
    static class Cached {
        @Id @GeneratedId("cached") Long id;
        @GeneratedId("text") String number;
        String note;
    }

    @Entity(name = "CachedChild")
    static class CachedChild extends Cached {}

    @Entity(name = "Natural_")
    @Cacheable
    @Cache(usage = CacheConcurrencyStrategy.READ_WRITE)
    static class Natural {
        @Id @GeneratedId("natural") Long id;
        @NaturalId @GeneratedId("text") String number;
        String note;

        @OneToMany(cascade = CascadeType.ALL)
        List<Cached> parts = new ArrayList<>();
    }

    @Test
    void aNumberIsThereFromPersistOrMergeOnAndReachesTheCache() {
        try (var factory = factory(ids, Cached.class, CachedChild.class)) {
            factory.inTransaction(session -> {
                var persisted = new CachedChild();
                session.persist(persisted);
                Cached merged = session.merge(new Cached());
                assertThat(List.of(persisted.number, merged.number)).containsExactly("T-001", "T-002");
                persisted.note = merged.note = "changed";
            });
            assertThat(factory.getCache().containsEntity(Cached.class, 2L)).isTrue();
            factory.inTransaction(session -> {
                assertThat(session.find(Cached.class, 1L).number).isEqualTo("T-001");
                assertThat(session.find(Cached.class, 2L).number).isEqualTo("T-002");
            });
        }
    }

    @Test
    @SuppressWarnings({"deprecation", "removal"}) // bySimpleNaturalId, in Hibernate 7.
    void aNumberMayBeANaturalIdAndIsDrawnInACascade() {
        try (var factory = factory(ids, Natural.class, Cached.class)) {
            var entity = new Natural();
            factory.inTransaction(session -> {
                session.persist(entity);
                entity.note = "changed";
                entity.parts.add(new Cached());
            });
            factory.inTransaction(session -> {
                Natural found = session.bySimpleNaturalId(Natural.class).load("T-001");
                assertThat(found.parts).singleElement().matches(part -> part.number.equals("T-002"));
            });
        }
    }

    @Test
    void aStatelessInsertDrawsOneNumberAndAnUpsertIsRefused() {
        try (var factory = factory(ids, Cached.class, Happening.class)) {
            var entity = new Cached();
            entity.number = "replaced";
            factory.inStatelessTransaction(session -> session.insert(entity));
            factory.inTransaction(session -> assertThat(session.find(Cached.class, 1L).number).isEqualTo("T-001"));
            entity.id = 50L;
            assertThatThrownBy(() -> factory.inStatelessTransaction(session -> session.upsert(entity)))
                    .hasMessageContaining("Cached.number gets no value from upsert");
            var keyOnly = new Happening();
            keyOnly.id = ids.nextUuid("events");
            factory.inStatelessTransaction(session -> session.upsert(keyOnly));
        }
    }

    @Entity(name = "Imported")
    static class Imported {
        @Id @GeneratedId(value = "imported", keepAssigned = true) Long id;
        @GeneratedId(value = "text", keepAssigned = true) String number;

        Imported() {}

        Imported(Long id, String number) {
            this.id = id;
            this.number = number;
        }
    }

    @Test
    void anImportKeepsItsKeysAndNumbersAndDrawsThoseThatAreMissing() {
        try (var factory = factory(ids, Imported.class)) {
            factory.inTransaction(session -> {
                session.persist(new Imported(70L, "old-70"));
                session.merge(new Imported(71L, "old-71"));
                session.merge(new Imported(72L, null));
                session.persist(new Imported());
                session.merge(new Imported());
            });
            factory.inStatelessTransaction(session -> session.insert(new Imported(73L, "old-73")));
            var rows = factory.fromTransaction(session -> session.createSelectionQuery(
                    "select concat(cast(id as String), ' ', number) from Imported order by id", String.class).list());
            assertThat(rows).containsExactly("1 T-002", "2 T-003", "70 old-70", "71 old-71", "72 T-001", "73 old-73");
        }
    }

    @Entity(name = "TooWide")
    static class TooWide {
        @Id @GeneratedId("wide") Integer id;
    }

    @Entity(name = "NoUuid")
    static class NoUuid {
        @Id @GeneratedId("wide") UUID id;
    }

    @Entity(name = "NoNumber")
    static class NoNumber {
        @Id Long id;
        @GeneratedId("days") Long number;
    }

    @Embeddable
    static class Part implements Serializable {
        private static final long serialVersionUID = 1;

        @GeneratedId("wide") Long number;
    }

    @Entity(name = "Elements")
    static class Elements {
        @Id Long id;
        @ElementCollection List<Part> parts;
    }

    @Entity(name = "EmbeddedKey")
    static class EmbeddedKey {
        @EmbeddedId Part key;
    }

    @Entity(name = "NotStored")
    static class NotStored {
        @Id Long id;
        @Transient @GeneratedId("wide") Long number;
    }

    @Entity(name = "WrongMember")
    static class WrongMember {
        @Id Long id;
        Long number;

        @GeneratedId("wide")
        Long getNumber() {
            return number;
        }
    }

    @Test
    void whatCannotWorkStopsTheStart() {
        Map.of(
                TooWide.class, "TooWide.id is an Integer, but its IDs can reach 9223372036854775807",
                NoUuid.class, "NoUuid.id is a UUID, so the section [wide] needs kind=time format={uuid7}",
                NoNumber.class, "NoNumber.number needs a String",
                Elements.class, "Part.number has no effect in an @ElementCollection",
                EmbeddedKey.class, "Part.number has no effect in an @EmbeddedId",
                NotStored.class, "NotStored.number has no effect on a property that is not stored",
                WrongMember.class, "WrongMember.getNumber has no effect there; put it on number")
                .forEach((entity, why) -> assertThatThrownBy(() -> factory(ids, entity)).hasStackTraceContaining(why));
    }
}

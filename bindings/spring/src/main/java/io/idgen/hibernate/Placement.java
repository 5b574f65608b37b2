package io.idgen.hibernate;

import io.idgen.entity.GeneratedField;
import jakarta.persistence.Id;
import java.lang.reflect.AnnotatedElement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.hibernate.MappingException;
import org.hibernate.Version;
import org.hibernate.mapping.Collection;
import org.hibernate.mapping.Component;
import org.hibernate.mapping.IndexedCollection;
import org.hibernate.mapping.PersistentClass;
import org.hibernate.mapping.Property;
import org.hibernate.mapping.Value;
import org.hibernate.property.access.spi.Getter;

/**
 * Where an entity has a {@link GeneratedId} field that is not its key.
 *
 * @param path leads from the entity through embedded objects to {@code owner}
 */
record Placement(GeneratedField field, List<Getter> path, Class<?> owner, Property property) {
    /** Also refuses each annotation that Hibernate would pass over. */
    static List<Placement> allIn(PersistentClass entity) {
        var found = new ArrayList<Placement>();
        if (entity.getClassName() != null) {
            var properties = new ArrayList<>(entity.getPropertyClosure());
            properties.removeIf(property -> property.isSynthetic() || property.getValue() == entity.getIdentifierMapper());
            var fields = GeneratedField.of(entity.getMappedClass()).stream().filter(field -> !isKey(field, entity));
            collect(entity.getMappedClass(), fields.toList(), properties, List.of(), found);
            if (entity.getIdentifier() instanceof Component key && !key.isEmbedded()) {
                refuseAnyIn(key, "an @EmbeddedId; use an @IdClass");
            }
        }
        return found;
    }

    private static boolean isKey(GeneratedField field, PersistentClass entity) {
        Property key = entity.getIdentifierProperty();
        boolean isWholeKey = key != null && key.getName().equals(field.name());
        if (isWholeKey) {
            requireOnMappedMember(field, key, entity.getMappedClass());
        } else if (!((AnnotatedElement) field.member()).isAnnotationPresent(Id.class)) {
            return false;
        }
        if ((!isWholeKey || field.annotation().keepAssigned()) && !HibernateVersion.isAtLeast(6, 6)) {
            throw new MappingException(field + ": " + (isWholeKey ? "keepAssigned" : "a composite key")
                    + " needs Hibernate 6.6 (Spring Boot 3.4) or later, not " + Version.getVersionString());
        }
        return true;
    }

    private static void collect(Class<?> owner, List<GeneratedField> fields, List<Property> properties,
            List<Getter> path, List<Placement> found) {
        for (var field : fields) {
            Property property = properties.stream()
                    .filter(each -> each.getName().equals(field.name()))
                    .findFirst()
                    .orElseThrow(() -> noEffect(field, "on a property that is not stored"));
            requireOnMappedMember(field, property, owner);
            found.add(new Placement(field, path, owner, property));
        }
        for (Property property : properties) {
            if (property.getValue() instanceof Collection elements) {
                refuseAnyIn(elements.getElement(), "an @ElementCollection; make the element an entity");
                if (elements instanceof IndexedCollection indexed) {
                    refuseAnyIn(indexed.getIndex(), "the key of a map");
                }
            } else if (property.getValue() instanceof Component part && fieldsIn(part).findAny().isPresent()) {
                Class<?> type = part.getComponentClass();
                var longer = Stream.concat(path.stream(), Stream.of(property.getGetter(owner))).toList();
                collect(type, GeneratedField.of(type), part.getProperties(), longer, found);
            }
        }
    }

    private static void requireOnMappedMember(GeneratedField field, Property property, Class<?> owner) {
        var mapped = property.getGetter(owner).getMember();
        if (!GeneratedField.isOn(mapped)) {
            throw noEffect(field, "there; put it on " + mapped.getName() + ", where Hibernate reads the mapping");
        }
    }

    private static void refuseAnyIn(Value value, String place) {
        fieldsIn(value).findFirst().ifPresent(field -> {
            throw noEffect(field, "in " + place);
        });
    }

    private static Stream<GeneratedField> fieldsIn(Value value) {
        if (value instanceof Collection elements) {
            return fieldsIn(elements.getElement());
        }
        if (!(value instanceof Component part) || part.getComponentClassName() == null) {
            return Stream.empty();
        }
        var deeper = part.getProperties().stream().map(Property::getValue).flatMap(Placement::fieldsIn);
        return Stream.concat(GeneratedField.of(part.getComponentClass()).stream(), deeper);
    }

    private static MappingException noEffect(GeneratedField field, String where) {
        return new MappingException(field + " has no effect " + where);
    }
}

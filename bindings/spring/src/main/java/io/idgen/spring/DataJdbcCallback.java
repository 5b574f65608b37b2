package io.idgen.spring;

import io.idgen.Generator;
import io.idgen.entity.GeneratedField;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.core.CollectionFactory;
import org.springframework.data.jdbc.core.mapping.JdbcMappingContext;
import org.springframework.data.mapping.PersistentPropertyAccessor;
import org.springframework.data.relational.core.mapping.RelationalPersistentEntity;
import org.springframework.data.relational.core.mapping.RelationalPersistentProperty;
import org.springframework.data.relational.core.mapping.event.BeforeConvertCallback;

/**
 * Fills the empty {@code @GeneratedId} properties of an aggregate, for Spring Data JDBC. That has by then chosen between
 * INSERT and UPDATE, so a new entity with a key is still inserted.
 */
final class DataJdbcCallback implements BeforeConvertCallback<Object>, SmartInitializingSingleton {
    private record Slot(RelationalPersistentProperty property, Supplier<Object> source) {}

    /** What to do for one class: its own properties to fill, and those that hold further entities. */
    private record Plan(RelationalPersistentEntity<?> entity, List<Slot> slots, List<RelationalPersistentProperty> parts) {}

    private final Supplier<Generator> generator;
    private final ObjectProvider<JdbcMappingContext> contexts;
    private final Map<Class<?>, Plan> plans = new ConcurrentHashMap<>();

    DataJdbcCallback(Supplier<Generator> generator, ObjectProvider<JdbcMappingContext> contexts) {
        this.generator = generator;
        this.contexts = contexts;
    }

    /** The repositories have made their entities known, so a wrong annotation stops the start. */
    @Override
    public void afterSingletonsInstantiated() {
        contexts.forEach(context -> context.getPersistentEntities().forEach(entity -> plan(entity.getType())));
    }

    @Override
    public Object onBeforeConvert(Object aggregate) {
        return fill(aggregate);
    }

    /** Returns a copy if the entity, such as a record, cannot be changed. */
    private Object fill(Object entity) {
        Plan plan = entity == null ? null : plan(entity.getClass());
        if (plan == null) {
            return entity;
        }
        PersistentPropertyAccessor<Object> accessor = plan.entity().getPropertyAccessor(entity);
        for (Slot slot : plan.slots()) {
            if (GeneratedField.isEmpty(accessor.getProperty(slot.property()))) {
                accessor.setProperty(slot.property(), slot.source().get());
            }
        }
        for (var part : plan.parts()) {
            Object before = accessor.getProperty(part);
            Object after = fillAll(before, part.getType());
            if (after != before) {
                accessor.setProperty(part, after);
            }
        }
        return accessor.getBean();
    }

    /** Returns a new collection or map only if one of its entities had to be copied. */
    private Object fillAll(Object value, Class<?> type) {
        boolean anyCopied = false;
        if (value instanceof Map<?, ?> entities) {
            var filled = new LinkedHashMap<Object, Object>(entities);
            for (var entry : filled.entrySet()) {
                Object after = fill(entry.getValue());
                anyCopied |= entry.setValue(after) != after;
            }
            return anyCopied ? filled : value;
        }
        if (value instanceof Collection<?> entities) {
            Collection<Object> filled = CollectionFactory.createCollection(type, entities.size());
            for (Object before : entities) {
                Object after = fill(before);
                anyCopied |= after != before;
                filled.add(after);
            }
            return anyCopied ? filled : value;
        }
        return fill(value);
    }

    /** Null for a class that is no entity. */
    private Plan plan(Class<?> type) {
        Plan known = plans.get(type);
        if (known != null) {
            return known;
        }
        // Contexts for several databases differ in their names, which do not matter here.
        var entity = contexts.stream().findFirst().map(context -> context.getPersistentEntity(type)).orElse(null);
        if (entity == null) {
            return null;
        }
        var plan = new Plan(entity, new ArrayList<>(), new ArrayList<>());
        for (var field : GeneratedField.of(type)) {
            var property = entity.getPersistentProperty(field.name());
            if (property == null || !property.isWritable()) {
                throw field.refusal("has no effect on a property that is not stored");
            }
            plan.slots().add(new Slot(property, field.source(generator, property.getType())));
        }
        entity.forEach(property -> {
            if (property.isEntity()) {
                plan.parts().add(property);
            }
        });
        plans.put(type, plan);
        return plan;
    }
}

package io.idgen.hibernate;

import org.hibernate.binder.AttributeBinder;
import org.hibernate.boot.spi.MetadataBuildingContext;
import org.hibernate.mapping.PersistentClass;
import org.hibernate.mapping.Property;

/**
 * Leaves a {@link GeneratedId} column out of every UPDATE. Otherwise merging an object that lacks the value, such as one
 * from a form, would write null over it.
 */
public final class NeverUpdated implements AttributeBinder<GeneratedId> {
    @Override
    public void bind(GeneratedId annotation, MetadataBuildingContext context, PersistentClass entity, Property field) {
        field.setUpdateable(false);
    }
}

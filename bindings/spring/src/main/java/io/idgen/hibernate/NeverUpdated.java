package io.idgen.hibernate;

import org.hibernate.binder.AttributeBinder;
import org.hibernate.boot.spi.MetadataBuildingContext;
import org.hibernate.mapping.PersistentClass;
import org.hibernate.mapping.Property;

/**
 * Leaves a {@link GeneratedId} column out of every UPDATE. If a new entity changes before the flush, Hibernate prepares
 * its UPDATE before the INSERT has drawn the ID, and would write null over it.
 */
public final class NeverUpdated implements AttributeBinder<GeneratedId> {
    @Override
    public void bind(GeneratedId annotation, MetadataBuildingContext context, PersistentClass entity, Property field) {
        field.setUpdateable(false);
    }
}

package io.idgen.hibernate;

import io.idgen.entity.GeneratedField;
import java.util.HashMap;
import java.util.Map;
import org.hibernate.HibernateException;
import org.hibernate.boot.Metadata;
import org.hibernate.boot.spi.BootstrapContext;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.event.service.spi.EventListenerRegistry;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.PreUpsertEvent;
import org.hibernate.event.spi.PreUpsertEventListener;
import org.hibernate.integrator.spi.Integrator;
import org.hibernate.service.spi.SessionFactoryServiceRegistry;

/**
 * Refuses {@code StatelessSession.upsert} for an entity with a {@link GeneratedId} field that is not its key. An upsert
 * cannot tell whether the row is new, so it would leave a new row's value NULL or replace an old row's.
 * Hibernate finds this in META-INF/services.
 */
public final class UpsertGuard implements Integrator {
    @Override
    public void integrate(Metadata metadata, BootstrapContext context, SessionFactoryImplementor factory) {
        if (!HibernateVersion.isAtLeast(6, 6)) {
            return;
        }
        var fields = new HashMap<String, GeneratedField>();
        for (var entity : metadata.getEntityBindings()) {
            Placement.allIn(entity).forEach(placement -> fields.put(entity.getEntityName(), placement.field()));
        }
        if (!fields.isEmpty()) {
            Listener.add(factory, fields);
        }
    }

    @Override
    public void disintegrate(SessionFactoryImplementor factory, SessionFactoryServiceRegistry services) {}

    /** A class of its own, since older versions of Hibernate lack its interface. */
    private record Listener(Map<String, GeneratedField> fieldOfEntity) implements PreUpsertEventListener {
        static void add(SessionFactoryImplementor factory, Map<String, GeneratedField> fields) {
            factory.getServiceRegistry().requireService(EventListenerRegistry.class)
                    .appendListeners(EventType.PRE_UPSERT, new Listener(fields));
        }

        @Override
        public boolean onPreUpsert(PreUpsertEvent event) {
            GeneratedField field = fieldOfEntity.get(event.getPersister().getEntityName());
            if (field != null) {
                throw new HibernateException(field + " gets no value from upsert; use insert, update or merge");
            }
            return false;
        }
    }
}

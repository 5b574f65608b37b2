package io.idgen.hibernate;

import io.idgen.entity.GeneratedField;
import jakarta.persistence.Id;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.util.EnumSet;
import java.util.function.Supplier;
import org.hibernate.HibernateException;
import org.hibernate.MappingException;
import org.hibernate.StatelessSession;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.generator.AnnotationBasedGenerator;
import org.hibernate.generator.BeforeExecutionGenerator;
import org.hibernate.generator.EventType;
import org.hibernate.generator.GeneratorCreationContext;

/** Hibernate's side of {@link GeneratedId}. The key is known before the INSERT, so inserts can be batched. */
public final class SequenceIdGenerator implements BeforeExecutionGenerator, AnnotationBasedGenerator<GeneratedId> {
    private static final long serialVersionUID = 1;
    private static final boolean STATELESS_RUNS_CALLBACKS = HibernateVersion.isAtLeast(7, 0);

    private transient Supplier<Object> source;
    private transient Member member;
    private boolean isKey;
    private boolean keepsAssigned;

    // Hibernate 6 and 7 look for different constructors, but both call this.
    @Override
    public void initialize(GeneratedId annotation, Member member, GeneratorCreationContext context) {
        this.member = member;
        isKey = ((AnnotatedElement) member).isAnnotationPresent(Id.class);
        keepsAssigned = annotation.keepAssigned();
        var service = context.getServiceRegistry().requireService(GeneratorService.class);
        try {
            source = new GeneratedField(member).source(service::generator, typeOf(member, context));
        } catch (IllegalArgumentException failure) {
            throw new MappingException(failure.getMessage(), failure);
        }
    }

    /** The property knows what a mapped superclass's type variable stands for. A part of a composite key has none. */
    private static Class<?> typeOf(Member member, GeneratorCreationContext context) {
        if (context.getProperty() != null) {
            return context.getProperty().getType().getReturnedClass();
        }
        return member instanceof Field field ? field.getType() : ((Method) member).getReturnType();
    }

    @Override
    public Object generate(SharedSessionContractImplementor session, Object entity, Object current, EventType event) {
        // A key has a value if it was assigned and may be kept, or if Hibernate asks again for a part of an @IdClass.
        Object kept = isKey ? current : keptAtInsert(session, entity, current);
        // The first releases of Hibernate 6.6 do not pass an assigned key on.
        if (kept == null && isKey && keepsAssigned && member.getDeclaringClass().isInstance(entity)) {
            kept = valueIn(entity);
        }
        return GeneratedField.isEmpty(kept) ? source.get() : kept;
    }

    /** {@link NonKeyFields} has filled the field already, wherever Hibernate ran its callback. */
    private Object keptAtInsert(SharedSessionContractImplementor session, Object entity, Object current) {
        boolean isStateless = session instanceof StatelessSession;
        if (member.getDeclaringClass().isRecord() || isStateless && !STATELESS_RUNS_CALLBACKS) {
            return keepsAssigned ? current : null;
        }
        // A stateless session reads the entity before the callback.
        return isStateless && member.getDeclaringClass().isInstance(entity) ? valueIn(entity) : current;
    }

    private Object valueIn(Object entity) {
        try {
            ((AccessibleObject) member).setAccessible(true);
            return member instanceof Field field ? field.get(entity) : ((Method) member).invoke(entity);
        } catch (ReflectiveOperationException cause) {
            throw new HibernateException("cannot read " + member, cause);
        }
    }

    @Override
    public boolean allowAssignedIdentifiers() {
        return isKey && keepsAssigned;
    }

    @Override
    public EnumSet<EventType> getEventTypes() {
        return EnumSet.of(EventType.INSERT);
    }
}

package io.idgen.hibernate;

import io.idgen.IdgenException;
import io.idgen.Sequence;
import jakarta.persistence.Id;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.util.EnumSet;
import org.hibernate.MappingException;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.generator.AnnotationBasedGenerator;
import org.hibernate.generator.BeforeExecutionGenerator;
import org.hibernate.generator.EventType;
import org.hibernate.generator.GeneratorCreationContext;

/** Hibernate's side of {@link GeneratedId}. The key is known before the INSERT, so inserts can be batched. */
public final class SequenceIdGenerator implements BeforeExecutionGenerator, AnnotationBasedGenerator<GeneratedId> {
    private static final long serialVersionUID = 1;

    private transient Sequence sequence;
    private boolean isText;
    private boolean isKey;

    // Hibernate 6 and 7 look for different constructors, but both call this.
    @Override
    public void initialize(GeneratedId annotation, Member member, GeneratorCreationContext context) {
        String place = "@GeneratedId on " + member.getDeclaringClass().getName() + "." + member.getName();
        Class<?> type = typeOf(member, context);
        isKey = ((AnnotatedElement) member).isAnnotationPresent(Id.class);
        isText = type == String.class;
        if (!isText && type != Long.class && type != long.class) {
            throw new MappingException(place + " needs a Long, a long or a String, not " + type.getName());
        }
        try {
            sequence = context.getServiceRegistry().requireService(GeneratorService.class).generator()
                    .sequence(annotation.value());
        } catch (IdgenException | IllegalArgumentException failure) {
            throw new MappingException(place + ": " + failure.getMessage(), failure);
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
        // For a part of an @IdClass key Hibernate asks again at the INSERT, and puts the answer in the entity alone.
        if (isKey && current != null && !current.equals(0L)) {
            return current;
        }
        return isText ? sequence.nextText() : sequence.next();
    }

    @Override
    public EnumSet<EventType> getEventTypes() {
        return EnumSet.of(EventType.INSERT);
    }
}

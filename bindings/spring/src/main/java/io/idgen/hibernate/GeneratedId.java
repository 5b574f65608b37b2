package io.idgen.hibernate;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.hibernate.annotations.AttributeBinderType;
import org.hibernate.annotations.IdGeneratorType;
import org.hibernate.annotations.ValueGenerationType;

/**
 * Draws an entity's {@code @Id} from a sequence, in place of {@code @GeneratedValue}. A {@code Long} or {@code long}
 * gets the number, and a {@code String} the text by the sequence's {@code format}. A field that is not the key,
 * such as an order number, is filled as the row is inserted, and is never updated.
 *
 * <p>In Spring Boot the IDs come from the {@link io.idgen.Generator} bean. Elsewhere they come from the Hibernate
 * setting {@link #GENERATOR}, or else from the config in {@code $IDGEN_CONFIG}.
 */
@Documented
@IdGeneratorType(SequenceIdGenerator.class)
@ValueGenerationType(generatedBy = SequenceIdGenerator.class)
@AttributeBinderType(binder = NeverUpdated.class)
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.FIELD, ElementType.METHOD})
public @interface GeneratedId {
    /** The Hibernate setting that holds a {@link io.idgen.Generator}, or a supplier of one. Its owner closes it. */
    String GENERATOR = "idgen.generator";

    /** {@return the sequence's name} */
    String value();
}

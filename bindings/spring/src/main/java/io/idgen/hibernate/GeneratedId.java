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
 * Draws an entity's key from a sequence, in JPA, MyBatis, MyBatis-Plus and Spring Data JDBC. Only JPA needs Hibernate's
 * jars. A {@code Long} or an {@code Integer} gets the number, a {@code String} the text by the sequence's
 * {@code format}, and a {@code UUID} the ID of a sequence with <code>format={uuid7}</code>. A field that is not the
 * key, such as an order number, is filled in the same way.
 *
 * <p>In Spring Boot the IDs come from the {@link io.idgen.Generator} bean. Elsewhere Hibernate takes them from its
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

    /**
     * {@return whether JPA keeps a value that the caller has set, as for an import} The other frameworks always do. It
     * is not the default, since {@code merge} then inserts a row again that another transaction has deleted.
     */
    boolean keepAssigned() default false;
}

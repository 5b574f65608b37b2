package io.idgen.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Import;

/**
 * Gives a Spring Boot test, or any test slice, a generator with the sections of {@code idgen.config} that keeps its
 * marks in memory. The config's stores are ignored, and their passwords need not be set. It is an annotation and no
 * property, so that no setting can turn it on in production.
 */
@Documented
@Inherited
@Import(TestMode.Registrar.class)
@ImportAutoConfiguration({IdgenAutoConfiguration.class, IdgenMappersAutoConfiguration.class})
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface IdgenTest {
    /** {@return a fixed time, such as "2026-12-25" or "2026-12-25T12:00:00Z", or "" for the real clock} */
    String now() default "";
}

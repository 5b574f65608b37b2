package io.idgen.spring;

import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Explains the class that is missing when Hibernate 6.1 or older reads a {@code @GeneratedId}. */
final class OldHibernate extends AbstractFailureAnalyzer<NoClassDefFoundError> {
    @Override
    protected FailureAnalysis analyze(Throwable root, NoClassDefFoundError missing) {
        if (!String.valueOf(missing.getMessage()).matches("org/hibernate/generator/(BeforeExecution|AnnotationBased).*")) {
            return null;
        }
        return new FailureAnalysis(
                "@GeneratedId does not work on this version of Hibernate, which lacks " + missing.getMessage(),
                "Use Spring Boot 3.4 with Hibernate 6.6, or later.",
                missing);
    }
}

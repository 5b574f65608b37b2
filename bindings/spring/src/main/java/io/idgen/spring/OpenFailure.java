package io.idgen.spring;

import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Why the generator did not open. It never quotes the config, which may hold passwords. */
final class OpenFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String action;

    OpenFailure(String reason, String action, Throwable cause) {
        super("idgen cannot start: " + reason, cause);
        this.action = action;
    }

    /** Has Boot print the reason and the action in place of a stack trace. */
    static final class Analyzer extends AbstractFailureAnalyzer<OpenFailure> {
        @Override
        protected FailureAnalysis analyze(Throwable root, OpenFailure failure) {
            return new FailureAnalysis(failure.getMessage(), failure.action, failure);
        }
    }
}

package io.idgen.spring;

import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.springframework.boot.actuate.endpoint.SanitizableData;
import org.springframework.boot.actuate.endpoint.SanitizingFunction;

/** Hides the config and what it refers to from the actuator's endpoints, even with {@code show-values=always}. */
final class ConfigSanitizer implements SanitizingFunction {
    /** Any of their names, in any of Spring's spellings. */
    private final Pattern name;
    /** One of them inside another value, such as the JVM's command line or $SPRING_APPLICATION_JSON. */
    private final Pattern assignment;

    ConfigSanitizer(ConfigProperty config) {
        String names = config.sources().stream()
                .map(source -> source.replaceAll("[\\W_]+", "[\\\\W_]*"))
                .collect(Collectors.joining("|", "(?i)(?:", ")"));
        name = Pattern.compile(names);
        assignment = Pattern.compile(names + "\"?\\s*[=:]");
    }

    @Override
    public SanitizableData apply(SanitizableData data) {
        boolean hide = name.matcher(data.getKey()).matches()
                || data.getValue() instanceof String text && assignment.matcher(text).find();
        return hide ? data.withValue(SanitizableData.SANITIZED_VALUE) : data;
    }
}

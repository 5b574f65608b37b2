package io.idgen.spring;

import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.springframework.boot.actuate.endpoint.SanitizableData;
import org.springframework.boot.actuate.endpoint.SanitizingFunction;

/** Hides the config and what it refers to from the actuator's endpoints, even with {@code show-values=always}. */
final class ConfigSanitizer implements SanitizingFunction {
    /** The config inside another value: the JVM's command line, or $SPRING_APPLICATION_JSON. */
    private static final Pattern EMBEDDED = Pattern.compile("idgen\\W+config\"?\\s*[=:]", Pattern.CASE_INSENSITIVE);

    private final Set<String> hidden;

    ConfigSanitizer(ConfigProperty config) {
        hidden = config.sources().stream().map(ConfigSanitizer::relaxed).collect(Collectors.toSet());
    }

    @Override
    public SanitizableData apply(SanitizableData data) {
        boolean hide = hidden.contains(relaxed(data.getKey()))
                || data.getValue() instanceof String text && EMBEDDED.matcher(text).find();
        return hide ? data.withValue(SanitizableData.SANITIZED_VALUE) : data;
    }

    private static String relaxed(String name) {
        return name.replaceAll("[._-]", "").toLowerCase(Locale.ROOT);
    }
}

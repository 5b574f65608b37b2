package io.idgen.spring;

import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.core.env.ConfigurableEnvironment;

/**
 * Reads {@code idgen.config}. Spring would paste a placeholder's value into the text, where a password's {@code /} or
 * space changes the meaning. So idgen gets the text unresolved, and asks for each value that it needs.
 */
final class ConfigProperty {
    static final String NAME = "idgen.config";

    /** Anything that might name a secret, even in a comment or a default that idgen never reads. */
    private static final Pattern REFERENCE = Pattern.compile("(?:\\$\\{|password_env=)([\\w.\\[\\]-]+)");

    private final ConfigurableEnvironment environment;

    ConfigProperty(ConfigurableEnvironment environment) {
        this.environment = environment;
    }

    /** The text for {@link io.idgen.Generator#open}. */
    String text() {
        String text = unresolved(NAME);
        if (text == null || text.isBlank()) {
            throw new OpenFailure(
                    NAME + (text == null ? " is not set" : " is empty"),
                    "Set " + NAME + " or $IDGEN_CONFIG to config text, such as file:/var/lib/shop/ids. In YAML it is"
                            + " one string, not a map or a list: start several lines with \"config: |\".",
                    null);
        }
        return text;
    }

    /** This property's name, and those of the properties and variables that it is made from. */
    Set<String> sources() {
        var names = new HashSet<String>();
        addSources(NAME, names);
        return names;
    }

    private void addSources(String name, Set<String> names) {
        if (names.add(name)) {
            var references = REFERENCE.matcher(Objects.toString(unresolved(name), "")).results();
            references.forEach(reference -> addSources(reference.group(1), names));
        }
    }

    /** A property as it was written, or null. */
    String unresolved(String name) {
        var values = environment.getPropertySources().stream().map(source -> source.getProperty(name));
        return values.filter(Objects::nonNull).findFirst().map(Object::toString).orElse(null);
    }
}

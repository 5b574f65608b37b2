package io.idgen.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.regex.Matcher.quoteReplacement;

import java.net.URLEncoder;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.springframework.core.env.ConfigurableEnvironment;

/**
 * Reads {@code idgen.config}. Spring would paste a placeholder's value into the text, where a password's {@code /} or
 * space changes the meaning. So the text is read unresolved: idgen fills in the environment's variables, and Spring's
 * own properties are filled in here by the same rule.
 */
final class ConfigProperty {
    static final String NAME = "idgen.config";

    /** Its groups are the name and the default, which may hold another placeholder. */
    private static final Pattern PLACEHOLDER =
            Pattern.compile("(?<!\\$)\\$\\{([^{}:]++)(?::((?:[^{}]|\\{[^{}]*+})*+))?}");
    /** A comment, a section, or a value with any key before it. The first two groups are the key and the value. */
    private static final Pattern WORD = Pattern.compile("#.*|\\[.*?]|((?:\\w++\\h*+=\\h*+)?+)"
            + "('(?:\\\\.|[^'\\n])*+'|\"(?:\\\\.|[^\"\\n])*+\"|(?!#)(?:" + PLACEHOLDER + "|\\S)++)");
    private static final Pattern REFERENCE = Pattern.compile("(?:\\$\\{|password_env=)([\\w.-]+)");
    private static final int MOST_STEPS = 100;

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
        String withoutByteOrderMark = text.replaceFirst("^\uFEFF", "");
        return WORD.matcher(followAliases(withoutByteOrderMark)).replaceAll(word -> quoteReplacement(fillWord(word)));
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

    /** A config that is one placeholder, such as {@code ${ORDER_IDS:file:/ids}}, stands for a whole config. */
    private String followAliases(String text) {
        var alias = PLACEHOLDER.matcher(text.strip());
        for (int steps = 0; alias.matches(); steps++) {
            text = lookUp(alias, steps);
            alias.reset(text.strip());
        }
        return text;
    }

    private String fillWord(MatchResult word) {
        if (word.group(2) == null) {
            return word.group();
        }
        String value = unquote(word.group(2));
        String filled = fill(value);
        return filled.equals(value) ? word.group() : word.group(1) + quote(filled);
    }

    private String fill(String word) {
        String filled = "";
        String rest = word;
        var placeholder = PLACEHOLDER.matcher(rest);
        for (int steps = 0; placeholder.reset(rest).find(); steps++) {
            filled += rest.substring(0, placeholder.start());
            rest = rest.substring(placeholder.end());
            String name = placeholder.group(1);
            String value = lookUp(placeholder, steps);
            if (name.matches("\\w+") && value.equals(System.getenv(name))) {
                filled += "${" + name + "}"; // Left to idgen.
            } else if (isCredentialOrParameter(filled, rest)) {
                String exact = environment.resolvePlaceholders(value);
                filled += URLEncoder.encode(exact, UTF_8).replace("+", "%20").replace("%3A", ":");
            } else {
                // It may be a URL with a placeholder for its password.
                rest = value.replaceFirst("[\r\n]+$", "") + rest;
            }
        }
        return filled + rest;
    }

    private String lookUp(MatchResult placeholder, int steps) {
        String name = placeholder.group(1);
        String value = Objects.toString(unresolved(name), placeholder.group(2));
        if (value == null || steps > MOST_STEPS) {
            throw new OpenFailure(
                    NAME + " refers to ${" + name + "}, which " + (value == null ? "is not set" : "refers to itself"),
                    "Give that property or environment variable a value. Write a plain ${ as $${.",
                    null);
        }
        return value;
    }

    /** Where a placeholder stands for its exact text. The rule must match the core's, in src/config/env.rs. */
    private static boolean isCredentialOrParameter(String before, String after) {
        return before.contains("://") && (before.contains("?") ? before.endsWith("=") : after.matches("[^?]*@.*"));
    }

    private static String quote(String value) {
        return '"' + value.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }

    private static String unquote(String value) {
        if (!value.matches("(['\"]).*\\1")) {
            return value;
        }
        return value.substring(1, value.length() - 1).replaceAll("\\\\([\\\\" + value.charAt(0) + "])", "$1");
    }

    private String unresolved(String name) {
        var values = environment.getPropertySources().stream().map(source -> source.getProperty(name));
        return values.filter(Objects::nonNull).findFirst().map(Object::toString).orElse(null);
    }
}

package io.idgen;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.function.Function;

/** An object of the library's own JSON, which is valid and has no white space. The JDK has no parser. */
record Json(Map<String, Object> fields) {
    static Json parse(String text) {
        return (Json) new Reader(text).value();
    }

    String text(String name) {
        return (String) fields.get(name);
    }

    boolean flag(String name) {
        return (Boolean) fields.get(name);
    }

    OptionalLong integer(String name) {
        return fields.get(name) instanceof BigDecimal number
                ? OptionalLong.of(number.longValue())
                : OptionalLong.empty();
    }

    OptionalDouble real(String name) {
        return fields.get(name) instanceof BigDecimal number
                ? OptionalDouble.of(number.doubleValue())
                : OptionalDouble.empty();
    }

    Optional<Json> object(String name) {
        return Optional.ofNullable((Json) fields.get(name));
    }

    <T> List<T> list(String name, Function<Json, T> view) {
        return ((List<?>) fields.get(name)).stream().map(Json.class::cast).map(view).toList();
    }

    private static final class Reader {
        private final String text;
        private int at;

        Reader(String text) {
            this.text = text;
        }

        Object value() {
            if (skip("{")) {
                var fields = new HashMap<String, Object>();
                while (!skip("}")) {
                    String name = (String) value();
                    skip(":");
                    fields.put(name, value());
                    skip(",");
                }
                return new Json(fields);
            }
            if (skip("[")) {
                var items = new ArrayList<>();
                while (!skip("]")) {
                    items.add(value());
                    skip(",");
                }
                return items;
            }
            return skip("\"") ? restOfString() : literal();
        }

        private String restOfString() {
            var string = new StringBuilder();
            while (!skip("\"")) {
                if (skip("\\u")) {
                    string.append((char) Integer.parseInt(text, at, at + 4, 16));
                    at += 4;
                } else if (skip("\\")) {
                    string.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(text.charAt(at++))));
                } else {
                    string.append(text.charAt(at++));
                }
            }
            return string.toString();
        }

        private Object literal() {
            int start = at;
            while (",]}".indexOf(text.charAt(at)) < 0) {
                at++;
            }
            String word = text.substring(start, at);
            return switch (word) {
                case "null" -> null;
                case "true", "false" -> Boolean.valueOf(word);
                default -> new BigDecimal(word);
            };
        }

        private boolean skip(String expected) {
            boolean found = text.startsWith(expected, at);
            at += found ? expected.length() : 0;
            return found;
        }
    }
}

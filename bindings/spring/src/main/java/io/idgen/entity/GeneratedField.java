package io.idgen.entity;

import io.idgen.Generator;
import io.idgen.IdgenException;
import io.idgen.Sequence;
import io.idgen.hibernate.GeneratedId;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A field or getter that has {@link GeneratedId}, with the rules that hold in every framework. It is public for the
 * starter's other packages, not for applications.
 *
 * @param member the field or getter
 */
public record GeneratedField(Member member) {
    /** {@return those of a class and its superclasses, one for each name} */
    public static List<GeneratedField> of(Class<?> type) {
        var found = new LinkedHashMap<String, GeneratedField>();
        for (Class<?> each = type; each != null && each.getClassLoader() != null; each = each.getSuperclass()) {
            Stream.<Member>concat(Stream.of(each.getDeclaredFields()), Stream.of(each.getDeclaredMethods()))
                    .filter(member -> !member.isSynthetic() && isOn(member))
                    .map(GeneratedField::new)
                    .forEach(field -> found.putIfAbsent(field.name(), field));
        }
        return List.copyOf(found.values());
    }

    /** {@return whether a field or getter has the annotation} */
    public static boolean isOn(Member member) {
        return member instanceof AnnotatedElement element && element.isAnnotationPresent(GeneratedId.class);
    }

    /** {@return whether the caller has left a value unset} No ID is 0, and a primitive starts as that. */
    public static boolean isEmpty(Object value) {
        return value == null || "".equals(value) || value instanceof Number number && number.longValue() == 0;
    }

    /** {@return the annotation} */
    public GeneratedId annotation() {
        return ((AnnotatedElement) member).getAnnotation(GeneratedId.class);
    }

    /** {@return the property's name} */
    public String name() {
        String name = member.getName();
        if (member instanceof Field || !name.matches("get.+")) {
            return name;
        }
        // By the rule of JavaBeans, getId is "id" and getID is "ID".
        boolean isAcronym = name.length() > 4 && Character.isUpperCase(name.charAt(4));
        return isAcronym ? name.substring(3) : Character.toLowerCase(name.charAt(3)) + name.substring(4);
    }

    /** {@return what draws the values, for a property of this type} Fails if the type does not suit the sequence. */
    public Supplier<Object> source(Supplier<Generator> generator, Class<?> type) {
        if (Modifier.isStatic(member.getModifiers())) {
            throw refusal("has no effect on a static member");
        }
        Sequence sequence = sequence(generator);
        String section = "the section [" + sequence.name() + "]";
        if (type == String.class) {
            return sequence::nextText;
        }
        if (type == UUID.class) {
            if (!sequence.givesUuids()) {
                throw refusal("is a UUID, so " + section + " needs kind=time format={uuid7}");
            }
            return sequence::nextUuid;
        }
        boolean isInt = type == Integer.class || type == int.class;
        if (!isInt && type != Long.class && type != long.class) {
            throw refusal("needs a Long, an Integer, a String or a UUID, not " + type.getName());
        }
        long maxId = sequence.maxId().orElseThrow(() -> refusal("needs a String, since " + section + " gives texts"));
        if (!isInt) {
            return sequence::next;
        }
        if (maxId > Integer.MAX_VALUE) {
            throw refusal("is an Integer, but its IDs can reach " + maxId + "; make it a Long, or give " + section
                    + " max_id=" + Integer.MAX_VALUE);
        }
        return () -> Math.toIntExact(sequence.next());
    }

    private Sequence sequence(Supplier<Generator> generator) {
        try {
            return generator.get().sequence(annotation().value());
        } catch (IdgenException | IllegalArgumentException failure) {
            throw new IllegalArgumentException(this + ": " + failure.getMessage(), failure);
        }
    }

    /** {@return an error that names this field, and goes on with {@code reason}} */
    public IllegalArgumentException refusal(String reason) {
        return new IllegalArgumentException(this + " " + reason);
    }

    @Override
    public String toString() {
        return "@GeneratedId on " + member.getDeclaringClass().getName() + "." + member.getName();
    }
}

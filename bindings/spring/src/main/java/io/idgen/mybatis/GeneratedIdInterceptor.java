package io.idgen.mybatis;

import io.idgen.Generator;
import io.idgen.entity.GeneratedField;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.apache.ibatis.executor.keygen.SelectKeyGenerator;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.reflection.MetaClass;
import org.apache.ibatis.session.Configuration;

/**
 * Fills the empty {@link io.idgen.hibernate.GeneratedId} properties of what an INSERT statement is given, for MyBatis
 * and MyBatis-Plus. It runs before the SQL is built, so dynamic SQL sees the values, and MyBatis-Plus draws no ID of its
 * own. Spring Boot adds it by itself; elsewhere, pass one to {@code Configuration.addInterceptor}.
 */
@Intercepts(@Signature(type = Executor.class, method = "update", args = {MappedStatement.class, Object.class}))
public final class GeneratedIdInterceptor implements Interceptor {
    private record Slot(GeneratedField field, String property, Supplier<Object> source) {}

    private final Supplier<Generator> generator;
    private final Map<Class<?>, List<Slot>> slotsOfClass = new ConcurrentHashMap<>();

    /**
     * Makes an interceptor.
     *
     * @param generator asked only once an annotated class is met; its owner closes it
     */
    public GeneratedIdInterceptor(Supplier<Generator> generator) {
        this.generator = generator;
    }

    /**
     * Fails now for what would fail at an insert, as far as the statements name their parameter's class.
     *
     * @param configuration one whose mappers have been added
     */
    public void check(Configuration configuration) {
        // The collection also holds markers of another class, for short names that are ambiguous.
        for (Object each : List.<Object>copyOf(configuration.getMappedStatements())) {
            if (each instanceof MappedStatement statement && isInsert(statement)
                    && statement.getParameterMap().getType() != null) {
                slots(statement, statement.getParameterMap().getType());
            }
        }
    }

    @Override
    public Object intercept(Invocation invocation) throws Throwable {
        var statement = (MappedStatement) invocation.getArgs()[0];
        if (isInsert(statement)) {
            fill(statement, invocation.getArgs()[1]);
        }
        return invocation.proceed();
    }

    private static boolean isInsert(MappedStatement statement) {
        return statement.getSqlCommandType() == SqlCommandType.INSERT;
    }

    /** MyBatis lists a parameter under several names. Only the first visit finds it empty. */
    private void fill(MappedStatement statement, Object parameter) {
        if (parameter instanceof Map<?, ?> named) {
            named.values().forEach(value -> fill(statement, value));
        } else if (parameter instanceof Collection<?> several) {
            several.forEach(value -> fill(statement, value));
        } else if (parameter instanceof Object[] several) {
            fill(statement, Arrays.asList(several));
        } else if (parameter != null) {
            for (Slot slot : slots(statement, parameter.getClass())) {
                var entity = statement.getConfiguration().newMetaObject(parameter);
                if (GeneratedField.isEmpty(entity.getValue(slot.property()))) {
                    entity.setValue(slot.property(), slot.source().get());
                }
            }
        }
    }

    private List<Slot> slots(MappedStatement statement, Class<?> type) {
        List<Slot> slots = slotsOfClass.computeIfAbsent(type, key ->
                GeneratedField.of(type).stream().map(field -> slot(field, type, statement.getConfiguration())).toList());
        for (Slot slot : slots) {
            if (takesFromDatabase(statement, slot.property())) {
                throw slot.field().refusal("has no effect in " + statement.getId() + ", which takes that key from the"
                        + " database; remove its useGeneratedKeys, selectKey, @KeySequence or IdType.AUTO");
            }
        }
        return slots;
    }

    private Slot slot(GeneratedField field, Class<?> type, Configuration configuration) {
        var properties = MetaClass.forClass(type, configuration.getReflectorFactory());
        if (type.isRecord() || !properties.hasSetter(field.name())) {
            throw field.refusal("cannot be set by MyBatis; use a class with a field or a setter for it");
        }
        return new Slot(field, field.name(), field.source(generator, properties.getSetterType(field.name())));
    }

    private static boolean takesFromDatabase(MappedStatement statement, String property) {
        if (statement.getKeyGenerator() instanceof NoKeyGenerator) {
            return false;
        }
        String selectKey = statement.getId() + SelectKeyGenerator.SELECT_KEY_SUFFIX;
        Configuration configuration = statement.getConfiguration();
        String[] keys = configuration.hasStatement(selectKey, false)
                ? configuration.getMappedStatement(selectKey, false).getKeyProperties()
                : statement.getKeyProperties();
        // A key is written "id", or "order.id" after its parameter's name.
        return keys != null && Arrays.stream(keys).anyMatch(key -> key.equals(property) || key.endsWith("." + property));
    }
}

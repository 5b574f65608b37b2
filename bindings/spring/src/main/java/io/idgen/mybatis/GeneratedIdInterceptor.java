package io.idgen.mybatis;

import io.idgen.Generator;
import io.idgen.entity.GeneratedField;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.keygen.NoKeyGenerator;
import org.apache.ibatis.executor.keygen.SelectKeyGenerator;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.reflection.MetaClass;
import org.apache.ibatis.reflection.MetaObject;
import org.apache.ibatis.session.Configuration;

/**
 * Fills the empty {@link io.idgen.hibernate.GeneratedId} properties of what an INSERT statement is given, for MyBatis
 * and MyBatis-Plus. It runs before the SQL is built, so dynamic SQL sees the values, and MyBatis-Plus draws no ID of its
 * own. Spring Boot adds it by itself; elsewhere, pass one to {@code Configuration.addInterceptor}.
 */
@Intercepts(@Signature(type = Executor.class, method = "update", args = {MappedStatement.class, Object.class}))
public final class GeneratedIdInterceptor implements Interceptor {
    private record Slot(GeneratedField field, String property, Supplier<Object> source) {}

    /** A value that was drawn for one statement, and the empty one that it replaced. */
    private record Drawn(MetaObject entity, String property, Object value, Object before) {}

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
                for (String key : keysFromDatabase(statement)) {
                    refuseKey(statement, statement.getParameterMap().getType(), key.substring(key.indexOf('.') + 1));
                }
                slots(statement, statement.getParameterMap().getType());
            }
        }
    }

    @Override
    public Object intercept(Invocation invocation) throws Throwable {
        var statement = (MappedStatement) invocation.getArgs()[0];
        if (isInsert(statement)) {
            refuseKeysFromDatabase(statement, invocation.getArgs()[1]);
            takeBackUnused(statement, invocation.getArgs()[1], fill(statement, invocation.getArgs()[1]));
        }
        return invocation.proceed();
    }

    private static boolean isInsert(MappedStatement statement) {
        return statement.getSqlCommandType() == SqlCommandType.INSERT;
    }

    private static Stream<Object> objectsIn(Object parameter) {
        if (parameter instanceof Map<?, ?> named) {
            return objectsIn(named.values());
        }
        if (parameter instanceof Object[] several) {
            return objectsIn(Arrays.asList(several));
        }
        return parameter instanceof Collection<?> several
                ? several.stream().flatMap(GeneratedIdInterceptor::objectsIn)
                : Stream.ofNullable(parameter);
    }

    /** MyBatis lists a parameter under several names. Only the first visit finds it empty. */
    private List<Drawn> fill(MappedStatement statement, Object parameter) {
        var drawn = new ArrayList<Drawn>();
        for (Object each : objectsIn(parameter).toList()) {
            for (Slot slot : slots(statement, each.getClass())) {
                MetaObject entity = statement.getConfiguration().newMetaObject(each);
                Object before = entity.getValue(slot.property());
                if (GeneratedField.isEmpty(before)) {
                    entity.setValue(slot.property(), slot.source().get());
                    drawn.add(new Drawn(entity, slot.property(), entity.getValue(slot.property()), before));
                }
            }
        }
        return drawn;
    }

    /**
     * An INSERT into another table may only refer to an entity. That must not keep a value that no row has, which a
     * later UPDATE would write over its row's.
     */
    private static void takeBackUnused(MappedStatement statement, Object parameter, List<Drawn> drawn) {
        if (drawn.isEmpty()) {
            return;
        }
        BoundSql sql = statement.getBoundSql(parameter);
        MetaObject parameters = statement.getConfiguration().newMetaObject(parameter);
        var sent = new HashSet<Object>();
        for (ParameterMapping mapping : sql.getParameterMappings()) {
            String name = mapping.getProperty();
            sent.add(sql.hasAdditionalParameter(name) ? sql.getAdditionalParameter(name) : parameters.getValue(name));
        }
        for (Drawn each : drawn) {
            // ${...} pastes a value into the text.
            if (!sent.contains(each.value()) && !sql.getSql().contains(each.value().toString())) {
                each.entity().setValue(each.property(), each.before());
            }
        }
    }

    private List<Slot> slots(MappedStatement statement, Class<?> type) {
        return slotsOfClass.computeIfAbsent(type, key ->
                GeneratedField.of(type).stream().map(field -> slot(field, type, statement.getConfiguration())).toList());
    }

    private Slot slot(GeneratedField field, Class<?> type, Configuration configuration) {
        var properties = MetaClass.forClass(type, configuration.getReflectorFactory());
        if (type.isRecord() || !properties.hasSetter(field.name())) {
            throw field.refusal("cannot be set by MyBatis; use a class with a field or a setter for it");
        }
        return new Slot(field, field.name(), field.source(generator, properties.getSetterType(field.name())));
    }

    /** A key is written "id", or "order.id" after its parameter's name. */
    private void refuseKeysFromDatabase(MappedStatement statement, Object parameter) {
        for (String key : keysFromDatabase(statement)) {
            int dot = key.indexOf('.');
            Object owner = dot >= 0 && parameter instanceof Map<?, ?> named && named.containsKey(key.substring(0, dot))
                    ? named.get(key.substring(0, dot))
                    : parameter;
            objectsIn(owner).forEach(each -> refuseKey(statement, each.getClass(), key.substring(dot + 1)));
        }
    }

    private void refuseKey(MappedStatement statement, Class<?> type, String property) {
        for (Slot slot : slots(statement, type)) {
            if (slot.property().equals(property)) {
                throw slot.field().refusal("has no effect in " + statement.getId() + ", which takes that key from the"
                        + " database; remove its useGeneratedKeys, selectKey, @KeySequence or IdType.AUTO");
            }
        }
    }

    private static List<String> keysFromDatabase(MappedStatement statement) {
        if (statement.getKeyGenerator() instanceof NoKeyGenerator) {
            return List.of();
        }
        String selectKey = statement.getId() + SelectKeyGenerator.SELECT_KEY_SUFFIX;
        Configuration configuration = statement.getConfiguration();
        String[] keys = configuration.hasStatement(selectKey, false)
                ? configuration.getMappedStatement(selectKey, false).getKeyProperties()
                : statement.getKeyProperties();
        return keys == null ? List.of() : List.of(keys);
    }
}

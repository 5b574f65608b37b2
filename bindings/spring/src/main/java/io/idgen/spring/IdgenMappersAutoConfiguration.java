package io.idgen.spring;

import io.idgen.Generator;
import io.idgen.entity.GeneratedField;
import java.lang.System.Logger.Level;
import java.util.function.Supplier;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.jdbc.core.mapping.JdbcMappingContext;
import org.springframework.data.mapping.context.MappingContext;
import org.springframework.util.ClassUtils;

/**
 * Makes {@code @GeneratedId} work in MyBatis, MyBatis-Plus and Spring Data JDBC. Their test slices include this but no
 * generator, so a test opens no store unless it asks for one.
 */
@AutoConfiguration
public final class IdgenMappersAutoConfiguration {
    /** Having no generator, or several and no primary one, is an error only once an entity asks for it. */
    private static Supplier<Generator> whenNeeded(ObjectProvider<Generator> generators) {
        return () -> generators.getIfAvailable(() -> {
            throw new IllegalArgumentException("there is no Generator bean; in a test slice, add @IdgenTest");
        });
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.apache.ibatis.session.SqlSessionFactory")
    static class MyBatis {
        @Bean
        static MyBatisSetter idgenMyBatisSetter(ObjectProvider<Generator> generators) {
            return new MyBatisSetter(whenNeeded(generators));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.data.jdbc.core.mapping.JdbcMappingContext")
    static class DataJdbc {
        @Bean
        DataJdbcCallback idgenDataJdbcCallback(
                ObjectProvider<Generator> generators, ObjectProvider<JdbcMappingContext> contexts) {
            return new DataJdbcCallback(whenNeeded(generators), contexts);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.data.mapping.context.MappingContext")
    static class OtherData {
        /** A warning and no error, since the class may also be an entity of JPA. */
        @Bean
        SmartInitializingSingleton idgenUnservedWarning(ObjectProvider<MappingContext<?, ?>> contexts) {
            return () -> contexts.stream().filter(context -> !isServed(context)).forEach(context ->
                    context.getPersistentEntities().stream()
                            .flatMap(entity -> GeneratedField.of(entity.getType()).stream())
                            .forEach(field -> System.getLogger("io.idgen").log(Level.WARNING,
                                    field + " has no effect under " + context.getClass().getSimpleName())));
        }

        /** By name, since either library may be absent. */
        private static boolean isServed(MappingContext<?, ?> context) {
            for (Class<?> type = context.getClass(); type != null; type = type.getSuperclass()) {
                if (ClassUtils.getShortName(type).matches("(Jdbc|JpaMetamodel)MappingContext")) {
                    return true;
                }
            }
            return false;
        }
    }
}

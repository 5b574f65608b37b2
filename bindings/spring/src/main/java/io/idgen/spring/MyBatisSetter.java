package io.idgen.spring;

import io.idgen.Generator;
import io.idgen.mybatis.GeneratedIdInterceptor;
import io.idgen.mybatis.UuidTypeHandler;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;

/** Gives each SqlSessionFactory an interceptor. An Interceptor bean would miss those that an application builds itself. */
final class MyBatisSetter implements BeanPostProcessor, SmartInitializingSingleton {
    private final Supplier<Generator> generator;
    private final Map<Configuration, GeneratedIdInterceptor> added = new ConcurrentHashMap<>();

    MyBatisSetter(Supplier<Generator> generator) {
        this.generator = generator;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        // An interceptor that the application has added, as for another generator, stands.
        if (bean instanceof SqlSessionFactory factory && factory.getConfiguration() != null
                && factory.getConfiguration().getInterceptors().stream()
                        .noneMatch(GeneratedIdInterceptor.class::isInstance)) {
            var interceptor = new GeneratedIdInterceptor(generator);
            factory.getConfiguration().addInterceptor(interceptor);
            added.put(factory.getConfiguration(), interceptor);
            var handlers = factory.getConfiguration().getTypeHandlerRegistry();
            if (!handlers.hasTypeHandler(UUID.class)) {
                handlers.register(UUID.class, new UuidTypeHandler());
            }
        }
        return bean;
    }

    /** By now the mappers have added their statements. */
    @Override
    public void afterSingletonsInstantiated() {
        added.forEach((configuration, interceptor) -> interceptor.check(configuration));
    }
}

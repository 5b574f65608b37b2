package io.idgen.spring;

import io.idgen.Generator;
import io.idgen.IdgenException;
import io.idgen.Status;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.ConfigurableEnvironment;

/** Opens a {@link Generator} from the property {@code idgen.config}, and hands it to Hibernate. */
@AutoConfiguration
public final class IdgenAutoConfiguration {
    @Bean
    @ConditionalOnMissingBean
    @Lazy(false) // A wrong config must stop the start, even with spring.main.lazy-initialization.
    Generator idgenGenerator(ConfigurableEnvironment environment, ObjectProvider<TestMode> testMode) {
        var config = new ConfigProperty(environment);
        TestMode test = testMode.getIfAvailable();
        try {
            return test != null ? test.open(config) : Generator.open(config.text(), config::unresolved);
        } catch (IdgenException failure) {
            String action = failure.status() == Status.UNAVAILABLE
                    ? "Start the store, or correct its address in idgen.config or $IDGEN_CONFIG."
                    : "Correct idgen.config. If $IDGEN_CONFIG is set, it takes the place of application.yml's value.";
            throw new OpenFailure(failure.getMessage(), action, failure);
        }
    }

    @Bean
    Suspender idgenSuspender(ApplicationContext context) {
        return new Suspender(context);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = {"org.hibernate.Session", "org.springframework.orm.jpa.AbstractEntityManagerFactoryBean"})
    static class Jpa {
        @Bean
        static JpaGeneratorSetter idgenJpaGeneratorSetter(ConfigurableListableBeanFactory beans) {
            return new JpaGeneratorSetter(beans);
        }
    }
}

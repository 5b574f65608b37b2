package io.idgen.spring;

import io.idgen.Generator;
import io.idgen.hibernate.GeneratedId;
import java.util.function.Supplier;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;

/**
 * Gives each EntityManagerFactory its own context's generator. Boot's HibernatePropertiesCustomizer would miss the
 * factories that an application builds itself.
 */
final class JpaGeneratorSetter implements BeanPostProcessor {
    private final ConfigurableListableBeanFactory beans;

    JpaGeneratorSetter(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof AbstractEntityManagerFactoryBean factory) {
            factory.getJpaPropertyMap().computeIfAbsent(GeneratedId.GENERATOR, key -> generator());
            for (String generator : beans.getBeanNamesForType(Generator.class)) {
                beans.registerDependentBean(generator, name); // So the factory closes first.
            }
        }
        return bean;
    }

    /** Having several generators and no primary one is an error only once an entity asks for it. */
    private Object generator() {
        ObjectProvider<Generator> candidates = beans.getBeanProvider(Generator.class);
        Generator only = candidates.getIfUnique();
        return only != null ? only : (Supplier<Generator>) candidates::getObject;
    }
}

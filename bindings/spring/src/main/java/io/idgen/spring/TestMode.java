package io.idgen.spring;

import io.idgen.Generator;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.type.AnnotationMetadata;

/** The bean by which {@link IdgenTest} has the generator opened in memory. */
final class TestMode implements SmartInitializingSingleton {
    private static final String BEAN = "idgenTestMode";

    private final String now;
    private volatile boolean isUsed;

    private TestMode(String now) {
        this.now = now.isEmpty() ? null : now;
    }

    Generator open(ConfigProperty config) {
        isUsed = true;
        return Generator.forTest(config.text(), now, config::unresolved);
    }

    /** Otherwise the test would draw from a real store without a word. */
    @Override
    public void afterSingletonsInstantiated() {
        if (!isUsed) {
            throw new IllegalStateException("@IdgenTest has no effect on the application's own Generator bean;"
                    + " give the test one from Generator.forTest instead");
        }
    }

    static final class Registrar implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata test, BeanDefinitionRegistry beans) {
            String now = test.getAnnotations().get(IdgenTest.class).getString("now");
            var definition = new RootBeanDefinition(TestMode.class, () -> new TestMode(now));
            definition.setLazyInit(false);
            if (!beans.containsBeanDefinition(BEAN)) {
                beans.registerBeanDefinition(BEAN, definition);
            }
        }
    }
}

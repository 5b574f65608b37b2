package io.idgen.spring;

import io.idgen.Generator;
import org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.ConfigurableEnvironment;

/** Adds a health indicator and meters, and hides the config from the endpoints, each if its library is present. */
@AutoConfiguration(after = IdgenAutoConfiguration.class)
public final class IdgenActuatorAutoConfiguration {
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.actuate.endpoint.SanitizingFunction")
    static class Secrets {
        @Bean
        ConfigSanitizer idgenConfigSanitizer(ConfigurableEnvironment environment) {
            return new ConfigSanitizer(new ConfigProperty(environment));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.MeterRegistry")
    @ConditionalOnSingleCandidate(Generator.class)
    // By itself Boot would drop the meters, and the search for new sequences would go on taking snapshots.
    @ConditionalOnProperty(name = "management.metrics.enable.idgen", matchIfMissing = true)
    static class Meters {
        @Bean
        @ConditionalOnMissingBean
        IdgenMetrics idgenMetrics(Generator generator) {
            return new IdgenMetrics(generator::statistics);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
    @ConditionalOnSingleCandidate(Generator.class)
    @ConditionalOnEnabledHealthIndicator("idgen")
    static class Boot3Health {
        @Bean
        @ConditionalOnMissingBean(name = "idgenHealthIndicator")
        HealthIndicator idgenHealthIndicator(Generator generator) {
            var check = new HealthCheck(generator, System::nanoTime);
            return () -> {
                var report = check.report();
                return Health.status(report.status()).withDetails(report.details()).build();
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
    @ConditionalOnSingleCandidate(Generator.class)
    @org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator("idgen")
    static class Boot4Health {
        @Bean
        @ConditionalOnMissingBean(name = "idgenHealthIndicator")
        org.springframework.boot.health.contributor.HealthIndicator idgenHealthIndicator(Generator generator) {
            var check = new HealthCheck(generator, System::nanoTime);
            return () -> {
                var report = check.report();
                var health = org.springframework.boot.health.contributor.Health.status(report.status());
                return health.withDetails(report.details()).build();
            };
        }
    }
}

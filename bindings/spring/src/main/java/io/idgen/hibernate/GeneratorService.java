package io.idgen.hibernate;

import io.idgen.Generator;
import java.util.Map;
import java.util.function.Supplier;
import org.hibernate.boot.registry.StandardServiceInitiator;
import org.hibernate.boot.registry.StandardServiceRegistryBuilder;
import org.hibernate.service.Service;
import org.hibernate.service.spi.ServiceContributor;
import org.hibernate.service.spi.ServiceRegistryImplementor;
import org.hibernate.service.spi.Stoppable;

/**
 * The generator of one session factory. No setting holds config text, since Hibernate would log its passwords and
 * replace each {@code ${VAR}} in it.
 */
public final class GeneratorService implements Service, Stoppable {
    private static final long serialVersionUID = 1;

    private final transient Object setting;
    private transient Generator opened;

    private GeneratorService(Object setting) {
        this.setting = setting;
    }

    synchronized Generator generator() {
        if (setting == null) {
            if (opened == null) {
                opened = Generator.fromEnvironment();
            }
            return opened;
        }
        if ((setting instanceof Supplier<?> supplier ? supplier.get() : setting) instanceof Generator given) {
            return given;
        }
        throw new IllegalArgumentException("the Hibernate setting " + GeneratedId.GENERATOR
                + " must be an io.idgen.Generator object; give config text in $IDGEN_CONFIG");
    }

    @Override
    public synchronized void stop() {
        if (opened != null) {
            opened.close();
            opened = null;
        }
    }

    /** Hibernate finds this in META-INF/services. */
    public static final class Contributor implements ServiceContributor, StandardServiceInitiator<GeneratorService> {
        @Override
        public void contribute(StandardServiceRegistryBuilder registry) {
            registry.addInitiator(this);
        }

        @Override
        public Class<GeneratorService> getServiceInitiated() {
            return GeneratorService.class;
        }

        @Override
        public GeneratorService initiateService(Map<String, Object> settings, ServiceRegistryImplementor registry) {
            return new GeneratorService(settings.get(GeneratedId.GENERATOR));
        }
    }
}

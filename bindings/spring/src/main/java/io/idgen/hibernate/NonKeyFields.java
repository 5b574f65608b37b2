package io.idgen.hibernate;

import io.idgen.entity.GeneratedField;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.hibernate.boot.ResourceStreamLocator;
import org.hibernate.boot.spi.AdditionalMappingContributions;
import org.hibernate.boot.spi.AdditionalMappingContributor;
import org.hibernate.boot.spi.InFlightMetadataCollector;
import org.hibernate.boot.spi.MetadataBuildingContext;
import org.hibernate.jpa.event.spi.Callback;
import org.hibernate.jpa.event.spi.CallbackDefinition;
import org.hibernate.jpa.event.spi.CallbackType;
import org.hibernate.property.access.spi.Getter;
import org.hibernate.property.access.spi.Setter;

/**
 * Fills the {@link GeneratedId} fields that are not keys as a {@code @PrePersist} method would. Hibernate asks their
 * generator only at the INSERT, when it has already given null to its caches and its index of natural IDs.
 * Hibernate finds this in META-INF/services.
 */
public final class NonKeyFields implements AdditionalMappingContributor {
    @Override
    public void contribute(AdditionalMappingContributions contributions, InFlightMetadataCollector metadata,
            ResourceStreamLocator resources, MetadataBuildingContext context) {
        var service = context.getBootstrapContext().getServiceRegistry().requireService(GeneratorService.class);
        for (var entity : metadata.getEntityBindings()) {
            for (var placement : Placement.allIn(entity)) {
                // A record cannot be changed, and is made anew at the INSERT.
                if (!placement.owner().isRecord()) {
                    CallbackDefinition definition = beans -> prePersist(filler(placement, service));
                    entity.addCallbackDefinitions(List.of(definition));
                }
            }
        }
    }

    private static Consumer<Object> filler(Placement placement, GeneratorService service) {
        var property = placement.property();
        Supplier<Object> source = placement.field().source(service::generator, property.getType().getReturnedClass());
        Getter getter = property.getGetter(placement.owner());
        Setter setter = property.getSetter(placement.owner());
        boolean keepsAssigned = placement.field().annotation().keepAssigned();
        return entity -> {
            Object owner = entity;
            for (Getter step : placement.path()) {
                owner = owner == null ? null : step.get(owner);
            }
            if (owner != null && (!keepsAssigned || GeneratedField.isEmpty(getter.get(owner)))) {
                setter.set(owner, source.get());
            }
        };
    }

    /** A proxy, since {@code performCallback} returns a boolean in Hibernate 6 and nothing in 7. */
    private static Callback prePersist(Consumer<Object> action) {
        InvocationHandler handler = (proxy, method, arguments) -> switch (method.getName()) {
            case "getCallbackType" -> CallbackType.PRE_PERSIST;
            case "performCallback" -> {
                action.accept(arguments[0]);
                yield true;
            }
            default -> method.invoke(action, arguments);
        };
        return (Callback) Proxy.newProxyInstance(
                Callback.class.getClassLoader(), new Class<?>[] {Callback.class}, handler);
    }
}

package io.idgen;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;

/**
 * Suspends a generator for each checkpoint of CRaC or Lambda SnapStart, whose copies would otherwise issue the same
 * IDs. It uses reflection, so that the jar depends on nothing.
 */
final class Checkpoints implements InvocationHandler {
    /** The portable API, which finds whatever the JVM offers, and that of a CRaC JDK itself. */
    private static final List<String> PACKAGES = List.of("org.crac", "jdk.crac");

    private final Generator generator;

    private Checkpoints(Generator generator) {
        this.generator = generator;
    }

    /** Returns the registered resource, or null if there is no API. CRaC holds it weakly, so the generator must. */
    static Object watch(Generator generator) {
        ClassLoader[] loaders = {Checkpoints.class.getClassLoader(), Thread.currentThread().getContextClassLoader()};
        for (String api : PACKAGES) {
            for (ClassLoader loader : loaders) {
                try {
                    return register(generator, api, loader);
                } catch (ClassNotFoundException absent) {
                    continue;
                } catch (ReflectiveOperationException cause) {
                    // Without the resource, a checkpoint would repeat IDs.
                    generator.close();
                    throw new IllegalStateException("idgen cannot register with " + api, cause);
                }
            }
        }
        return null;
    }

    private static Object register(Generator generator, String api, ClassLoader loader)
            throws ReflectiveOperationException {
        Class<?> type = Class.forName(api + ".Resource", true, loader);
        Class<?> core = Class.forName(api + ".Core", true, loader);
        Method register = Class.forName(api + ".Context", true, loader).getMethod("register", type);
        Object resource = Proxy.newProxyInstance(loader, new Class<?>[] {type}, new Checkpoints(generator));
        // org.crac keeps its resources in a map that has no lock.
        synchronized (core) {
            register.invoke(core.getMethod("getGlobalContext").invoke(null), resource);
        }
        return resource;
    }

    @Override
    public Object invoke(Object resource, Method method, Object[] arguments) {
        return switch (method.getName()) {
            case "beforeCheckpoint" -> unlessClosed(generator::suspend);
            case "afterRestore" -> unlessClosed(generator::resume);
            case "equals" -> resource == arguments[0];
            case "hashCode" -> System.identityHashCode(resource);
            case "toString" -> "an idgen generator";
            default -> null;
        };
    }

    /** Any other failure stops the checkpoint. */
    private static Void unlessClosed(Runnable call) {
        try {
            call.run();
        } catch (IdgenException failure) {
            if (failure.status() != Status.CLOSED) {
                throw failure;
            }
        }
        return null;
    }
}

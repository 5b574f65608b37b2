package io.idgen.spring;

import io.idgen.Generator;
import io.idgen.IdgenException;
import io.idgen.Status;
import java.util.ArrayList;
import java.util.List;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;

/** Suspends the context's generators while it is stopped, as it is for a checkpoint, so that copies share no IDs. */
final class Suspender implements SmartLifecycle, ApplicationListener<ContextClosedEvent> {
    private final ApplicationContext context;
    private final List<Generator> suspended = new ArrayList<>();
    private volatile boolean isRunning;
    private volatile boolean isClosing;

    Suspender(ApplicationContext context) {
        this.context = context;
    }

    /** Stops last and starts first, so that requests that are still being served have buffers. */
    @Override
    public int getPhase() {
        return Integer.MIN_VALUE;
    }

    /** A context also stops as it closes. Its beans' last draws should then not depend on the store. */
    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        isClosing |= event.getApplicationContext() == context;
    }

    @Override
    public void stop() {
        isRunning = false;
        if (!isClosing) {
            suspended.addAll(context.getBeansOfType(Generator.class, false, false).values());
            suspended.forEach(generator -> unlessClosed(generator::suspend));
        }
    }

    @Override
    public void start() {
        suspended.forEach(generator -> unlessClosed(generator::resume));
        suspended.clear();
        isRunning = true;
    }

    @Override
    public boolean isRunning() {
        return isRunning;
    }

    private static void unlessClosed(Runnable call) {
        try {
            call.run();
        } catch (IdgenException failure) {
            if (failure.status() != Status.CLOSED) {
                throw failure;
            }
        }
    }
}

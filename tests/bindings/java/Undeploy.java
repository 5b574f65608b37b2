import java.io.File;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.LongSupplier;
import javax.management.ObjectName;

/**
 * Deploys {@link Application}, undeploys it, and waits until its native generator and its threads are gone.
 * Arguments: the jar; the application's classes; "own" or "shared", for the jar's loader; "close" or "forget".
 */
public final class Undeploy {
    private Undeploy() {}

    public static void main(String[] args) throws Exception {
        URL[] jar = {new File(args[0]).toURI().toURL()};
        URL[] jarAndClasses = {jar[0], new File(args[1]).toURI().toURL()};
        var jdk = ClassLoader.getPlatformClassLoader();
        try (var container = new URLClassLoader(args[2].equals("shared") ? jar : new URL[0], jdk)) {
            int before = weakJniReferences();
            var loader = deploy(new URLClassLoader(jarAndClasses, container), args[3].equals("close"), before);
            while (!loader.refersTo(null) || weakJniReferences() > before || hasIdgenThread()) {
                System.gc();
                Thread.sleep(10);
            }
            System.out.println("freed");
        }
    }

    private static WeakReference<ClassLoader> deploy(URLClassLoader loader, boolean close, int before)
            throws Exception {
        try (loader) {
            Object application = loader.loadClass("Application").getConstructor().newInstance();
            ((LongSupplier) application).getAsLong();
            if (close) {
                ((Runnable) application).run();
            }
            System.out.println("allocated " + (weakJniReferences() - before));
        }
        return new WeakReference<>(loader);
    }

    private static boolean hasIdgenThread() {
        return Thread.getAllStackTraces().keySet().stream().anyMatch(thread -> thread.getName().startsWith("idgen"));
    }

    /** Each native generator has one, which is deleted just after {@code idgen_free}. A thread dump counts them. */
    private static int weakJniReferences() throws Exception {
        var commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
        String dump = (String) ManagementFactory.getPlatformMBeanServer()
                .invoke(commands, "threadPrint", new Object[] {null}, new String[] {String[].class.getName()});
        return Integer.parseInt(dump.split("weak refs: ")[1].lines().findFirst().orElseThrow());
    }
}

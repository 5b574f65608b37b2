import java.io.File;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/** Deploys {@link Application} as a servlet container would. Its arguments are the application's class path. */
public final class Container {
    private Container() {}

    public static void main(String[] args) throws Exception {
        var classPath = new URL[args.length];
        for (int i = 0; i < args.length; i++) {
            classPath[i] = new File(args[i]).toURI().toURL();
        }
        for (int deployment = 0; deployment < 2; deployment++) {
            var loaders = runThreeAtOnce(classPath);
            while (loaders.stream().anyMatch(loader -> !loader.refersTo(null))) {
                System.gc();
                Thread.sleep(10);
            }
            System.out.println("unloaded");
        }
    }

    private static List<WeakReference<ClassLoader>> runThreeAtOnce(URL[] classPath) throws Exception {
        var parent = ClassLoader.getPlatformClassLoader();
        var loaders = Stream.generate(() -> new URLClassLoader(classPath, parent)).limit(3).toList();
        var applications = new ArrayList<Object>();
        for (var loader : loaders) {
            applications.add(loader.loadClass("Application").getConstructor().newInstance());
        }
        for (var application : applications) {
            System.out.println(((LongSupplier) application).getAsLong());
            ((Runnable) application).run();
        }
        for (var loader : loaders) {
            loader.close();
        }
        return loaders.stream().map(WeakReference<ClassLoader>::new).toList();
    }
}

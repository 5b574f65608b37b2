package jdk.crac;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** Stands in for a CRaC JDK, which org.crac finds by this name. It notifies resources as one does, but saves nothing. */
public final class Core {
    /** Runs at the moment at which the image would be written. */
    public static volatile Runnable atSnapshot = () -> {};

    private static final Deque<Resource> LATEST_FIRST = new ArrayDeque<>();
    private static final Context GLOBAL = LATEST_FIRST::push;

    private Core() {}

    public static Context getGlobalContext() {
        return GLOBAL;
    }

    public static void checkpointRestore() throws Exception {
        List<Resource> resources = List.copyOf(LATEST_FIRST);
        for (Resource resource : resources) {
            resource.beforeCheckpoint(GLOBAL);
        }
        atSnapshot.run();
        for (int i = resources.size() - 1; i >= 0; i--) {
            resources.get(i).afterRestore(GLOBAL);
        }
    }
}

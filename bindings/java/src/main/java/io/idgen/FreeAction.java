package io.idgen;

/** Frees a native generator. {@link Lifetime} loads it apart from this package, so it may use only the JDK. */
final class FreeAction implements Runnable {
    private final long handle;

    /** Called from C. */
    FreeAction(long handle) {
        this.handle = handle;
    }

    @Override
    public void run() {
        free(handle);
    }

    private static native void free(long generator);
}

package io.idgen;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;

/** Finds and loads the JNI library. */
@SuppressWarnings("restricted") // System.load, from Java 24 on.
final class NativeLibrary {
    private static final String OVERRIDE = "idgen.library.path";
    private static final String FILE = "libidgen_jni.so";
    private static final String FIX =
            "Set -D" + OVERRIDE + " to a " + FILE + " for this platform, in a folder that allows execution.";

    private static boolean loaded;

    private NativeLibrary() {}

    /** Loads the library once. A static initializer would report a failure only once, and never try again. */
    static synchronized void load() {
        if (loaded) {
            return;
        }
        String override = System.getProperty(OVERRIDE, "");
        try {
            if (override.isEmpty()) {
                loadCopy(bundled());
            } else {
                loadInPlace(Path.of(override).toAbsolutePath());
            }
        } catch (IOException | InvalidPathException | UnsatisfiedLinkError cause) {
            var error = new UnsatisfiedLinkError(
                    "idgen cannot load its native library: " + cause.getMessage() + "\n" + FIX);
            error.initCause(cause);
            throw error;
        }
        loaded = true;
    }

    private static byte[] bundled() throws IOException {
        String platform = System.getProperty("os.name").toLowerCase(Locale.ROOT) + "-" + System.getProperty("os.arch");
        try (InputStream library = NativeLibrary.class.getResourceAsStream(platform + "/" + FILE)) {
            if (library == null) {
                throw new IOException("this jar has none for " + platform);
            }
            return library.readAllBytes();
        }
    }

    private static void loadInPlace(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw new IOException(file + " is not a file");
        }
        try {
            System.load(file.toString());
        } catch (UnsatisfiedLinkError error) {
            // The JVM lets only one class loader load a given file, so later ones load a copy. Only the
            // message tells this refusal from others.
            if (!String.valueOf(error.getMessage()).contains("another classloader")) {
                throw error;
            }
            loadCopy(Files.readAllBytes(file));
        }
    }

    /** Loads a temporary copy. It is new and private, so no other user, JVM or class loader can have touched it. */
    private static void loadCopy(byte[] library) throws IOException {
        var failures = new StringBuilder("no folder would take and run a copy");
        for (String folder : folders()) {
            try {
                Path copy = Files.createTempFile(Path.of(folder).toAbsolutePath(), "libidgen_jni-", ".so");
                try {
                    System.load(Files.write(copy, library).toString());
                    return;
                } finally {
                    // Files.delete could throw, and the loop would then load the library a second time.
                    copy.toFile().delete();
                }
            } catch (IOException | InvalidPathException | UnsatisfiedLinkError error) {
                failures.append("\n  ").append(folder).append(": ").append(error);
            }
        }
        throw new IOException(failures.toString());
    }

    /** Where to try a copy. Hardened hosts mount the temp folder noexec, and containers make it read-only. */
    private static List<String> folders() {
        return Stream.of(
                        System.getProperty("java.io.tmpdir"),
                        System.getenv("XDG_RUNTIME_DIR"),
                        System.getProperty("user.home"),
                        "/var/tmp",
                        "/dev/shm")
                .filter(Objects::nonNull)
                .filter(folder -> !folder.isEmpty())
                .distinct()
                .toList();
    }
}

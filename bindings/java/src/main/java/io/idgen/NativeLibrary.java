package io.idgen;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds and loads the JNI library. */
@SuppressWarnings("restricted") // System.load, from Java 24 on.
final class NativeLibrary {
    private static final String OVERRIDE = "idgen.library.path";
    private static final String NAME = "libidgen_jni";
    /** The file is libc.so.6 from glibc 2.34 on, and named like libc-2.17.so before that. */
    private static final Pattern GLIBC = Pattern.compile("/libc(\\.so\\.6|-[0-9.]+\\.so)");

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
                    "idgen cannot load its native library: " + cause.getMessage() + "\nSet -D" + OVERRIDE + " to a "
                            + NAME + extension() + " for this platform, in a folder that allows execution.");
            error.initCause(cause);
            throw error;
        }
        loaded = true;
    }

    private static byte[] bundled() throws IOException {
        String platform = platform();
        try (InputStream library = NativeLibrary.class.getResourceAsStream(platform + "/" + NAME + extension())) {
            if (library == null) {
                throw new IOException("this jar has none for " + platform + " (it lacks io/idgen/" + platform + "/"
                        + NAME + extension() + ")");
            }
            return library.readAllBytes();
        }
    }

    /** Such as linux-x86_64, linux-x86_64-musl or macos-aarch64. */
    private static String platform() {
        String architecture = System.getProperty("os.arch").replace("amd64", "x86_64");
        return system() + "-" + architecture + (system().equals("linux") && runsOnMusl() ? "-musl" : "");
    }

    private static String system() {
        String name = System.getProperty("os.name").toLowerCase(Locale.ROOT).replace(" ", "");
        return name.startsWith("mac") ? "macos" : name;
    }

    private static String extension() {
        return system().equals("macos") ? ".dylib" : ".so";
    }

    /** Asks what this JVM has mapped, since a machine can have both C libraries installed. */
    private static boolean runsOnMusl() {
        // Unlike a channel, this stream can be read by a thread that has been interrupted.
        try (var maps = new FileInputStream("/proc/self/maps")) {
            return !GLIBC.matcher(new String(maps.readAllBytes(), StandardCharsets.ISO_8859_1)).find();
        } catch (IOException withoutProc) {
            return false;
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
                Path copy = Files.createTempFile(Path.of(folder).toAbsolutePath(), NAME + "-", extension());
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

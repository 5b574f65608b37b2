package io.idgen;

import java.io.File;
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
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds and loads the JNI library. */
@SuppressWarnings("restricted") // System.load, from Java 24 on.
final class NativeLibrary {
    private static final String OVERRIDE = "idgen.library.path";
    private static final String NAME = "libidgen_jni";
    /** The file is libc.so.6 from glibc 2.34 on, and named like libc-2.17.so before that. */
    private static final Pattern GLIBC = Pattern.compile("/libc(\\.so\\.6|-[0-9.]+\\.so)");
    /** The first number is the ID of the process that made it. */
    private static final Pattern WINDOWS_COPY = Pattern.compile(NAME + "-([0-9]{1,10})-[0-9]+\\.dll");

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

    /** Such as linux-x86_64, linux-x86_64-musl or windows-x86_64. */
    private static String platform() {
        String architecture = System.getProperty("os.arch").replace("amd64", "x86_64");
        return system() + "-" + architecture + (system().equals("linux") && runsOnMusl() ? "-musl" : "");
    }

    private static String system() {
        String name = System.getProperty("os.name").toLowerCase(Locale.ROOT).replace(" ", "");
        return name.startsWith("mac") ? "macos" : name.startsWith("windows") ? "windows" : name;
    }

    private static String extension() {
        return switch (system()) {
            case "macos" -> ".dylib";
            case "windows" -> ".dll";
            default -> ".so";
        };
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
        boolean windows = system().equals("windows");
        for (String name : windows ? windowsFolders() : unixFolders()) {
            try {
                Path folder = Path.of(name).toAbsolutePath();
                String prefix = NAME + "-";
                if (windows) {
                    folder.toFile().mkdir();
                    removeLeftCopies(folder);
                    prefix += ProcessHandle.current().pid() + "-";
                }
                Path copy = Files.createTempFile(folder, prefix, extension());
                try {
                    System.load(Files.write(copy, library).toString());
                    return;
                } finally {
                    // Files.delete could throw, and the loop would then load the library a second time.
                    copy.toFile().delete();
                }
            } catch (IOException | InvalidPathException | UnsatisfiedLinkError error) {
                failures.append("\n  ").append(name).append(": ").append(error);
            }
        }
        throw new IOException(failures.toString());
    }

    /** Windows deletes no DLL that is loaded, so each JVM removes the copies of those that have ended. */
    private static void removeLeftCopies(Path folder) {
        for (File file : Objects.requireNonNullElse(folder.toFile().listFiles(), new File[0])) {
            Matcher copy = WINDOWS_COPY.matcher(file.getName());
            if (copy.matches() && ProcessHandle.of(Long.parseLong(copy.group(1))).isEmpty()) {
                file.delete();
            }
        }
    }

    /** Hardened hosts mount the temp folder noexec, and containers make it read-only. */
    private static List<String> unixFolders() {
        return present(
                System.getProperty("java.io.tmpdir"),
                System.getenv("XDG_RUNTIME_DIR"),
                System.getProperty("user.home"),
                "/var/tmp",
                "/dev/shm");
    }

    /**
     * A file there has the permissions that its folder hands down, so java.io.tmpdir will not do: in one such as
     * C:\temp, every user may change it. The first of these is the user's own. In ProgramData only a file's creator
     * may change it, and its path is ASCII, for a JVM that cannot load from a path outside the system's code page.
     */
    private static List<String> windowsFolders() {
        String local = System.getenv("LOCALAPPDATA");
        if (local == null || local.isEmpty()) {
            local = System.getProperty("user.home") + "\\AppData\\Local";
        }
        return present(local + "\\idgen", System.getenv("ProgramData"));
    }

    private static List<String> present(String... folders) {
        return Stream.of(folders)
                .filter(folder -> folder != null && !folder.isEmpty())
                .distinct()
                .toList();
    }
}

package app;

import io.idgen.Generator;
import io.idgen.IdgenException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Draws, fails, and prints what it ran on. */
public final class Main {
    private Main() {}

    public static void main(String[] args) throws Exception {
        try (var ids = Generator.open("file:ids timeout=60s")) {
            System.out.println(ids.next("orders") + " " + ids.sequence("orders").next());
        }
        try {
            Generator.open("no such config").close();
        } catch (IdgenException error) {
            System.out.println(error.status());
        }
        boolean oldGlibc = Files.readString(Path.of("/proc/self/maps")).contains("libc-2.17.so");
        System.out.println(System.getProperty("os.arch") + (oldGlibc ? " glibc 2.17" : ""));
    }
}

import io.idgen.Generator;

/** Forks the JVM, as a host that embeds one may, and prints an ID before that, in the child and in the parent. */
public final class Forking {
    private Forking() {}

    private static native boolean forkAndWait();

    private static native void exitAtOnce();

    @SuppressWarnings("restricted") // System.load, from Java 24 on.
    public static void main(String[] args) {
        System.load(args[0]);
        var orders = Generator.fromEnvironment().sequence("orders");
        System.out.println(orders.next());
        boolean isChild = forkAndWait();
        System.out.println(orders.next());
        if (isChild) {
            exitAtOnce();
        }
    }
}

import io.idgen.Generator;
import java.util.function.LongSupplier;

/** Forks the JVM, as a host that embeds one may, and prints an ID before that, in the child and in the parent. */
public final class Forking {
    private Forking() {}

    private static native boolean forkAndWait();

    private static native void exitAtOnce();

    @SuppressWarnings("restricted") // System.load, from Java 24 on.
    public static void main(String[] args) {
        System.load(args[0]);
        var sequence = Generator.fromEnvironment().sequence("orders");
        LongSupplier orders = args[1].equals("cursor") ? sequence.cursor() : sequence;
        // A cursor's first block is one ID.
        orders.getAsLong();
        System.out.println(orders.getAsLong());
        boolean isChild = forkAndWait();
        System.out.println(orders.getAsLong());
        if (isChild) {
            exitAtOnce();
        }
    }
}

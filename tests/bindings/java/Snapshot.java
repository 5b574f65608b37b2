import io.idgen.Generator;
import io.idgen.SequenceStatistics;
import jdk.crac.Core;

/** Takes a checkpoint with no call to idgen, and prints what a restored copy would hold. */
public final class Snapshot {
    private Snapshot() {}

    public static void main(String[] args) throws Exception {
        Generator.open("file:other").close();
        var ids = Generator.fromEnvironment();
        var cursor = ids.sequence("orders").cursor();
        for (int i = 0; i < 100; i++) {
            cursor.next();
        }
        System.gc();
        Core.atSnapshot = () -> {
            for (int i = 0; i < 3; i++) {
                System.out.println(cursor.next() + " " + orders(ids).mark().orElseThrow() + " " + orders(ids).buffered());
            }
        };
        Core.checkpointRestore();
        cursor.next();
        System.out.println(orders(ids).buffered() > 0 ? "buffers again" : "still suspended");
    }

    private static SequenceStatistics orders(Generator ids) {
        return ids.statistics().sequences().get(0);
    }
}

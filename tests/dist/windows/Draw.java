import io.idgen.Generator;

/** Prints an ID, and ends when its input does. */
public final class Draw {
    private Draw() {}

    public static void main(String[] args) throws Exception {
        try (var ids = Generator.open("file:ids step=1 max_step=1 timeout=60s")) {
            System.out.println(ids.next("orders") > 0 ? "drawn" : "wrong");
        }
        System.in.read();
    }
}

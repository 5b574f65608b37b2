import io.idgen.Generator;
import java.io.IOException;
import java.util.StringJoiner;
import java.util.stream.LongStream;

/** For each line of input, prints one line of IDs, drawn in every way that Java has. */
final class Draw {
    private static final int DRAWS = 200;
    private static final int BATCH = 5;

    // Escaped, since Java 17 reads a source file in the locale's encoding.
    private static final String NAME = "\u8ba2\u5355\ud83d\ude00";

    public static void main(String[] args) throws IOException {
        try (var ids = Generator.fromEnvironment()) {
            var orders = ids.sequence(NAME);
            var cursor = orders.cursor();
            while (System.in.read() != -1) {
                var line = new StringJoiner(" ");
                for (int draw = 0; draw < DRAWS; draw++) {
                    line.add(ids.next(NAME) + " " + orders.next() + " " + cursor.next());
                    long first = orders.reserve(BATCH);
                    LongStream.range(first, first + BATCH).forEach(id -> line.add(Long.toString(id)));
                }
                System.out.println(line);
            }
        }
    }
}

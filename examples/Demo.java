import io.idgen.Generator;

/** After `make java`: java -cp target/java/idgen-*.jar examples/Demo.java file:./ids */
final class Demo {
    public static void main(String[] args) {
        try (var ids = Generator.open(args.length > 0 ? args[0] : "file:./ids")) {
            System.out.println("order " + ids.next("orders"));

            var orders = ids.sequence("orders");
            long first = orders.reserve(100);
            System.out.println("batch " + first + " to " + (first + 99));

            var cursor = orders.cursor();
            for (int i = 0; i < 3; i++) {
                System.out.println("order " + cursor.next());
            }
        }
    }
}

import io.idgen.Generator;
import java.util.function.LongSupplier;

/** Keeps its generator in a static field, as many do. {@link #run} shuts it down. */
public final class Application implements LongSupplier, Runnable {
    private static final Generator IDS = Generator.fromEnvironment();

    public Application() {
        IDS.setListener(event -> Generator.version());
    }

    @Override
    public long getAsLong() {
        return IDS.sequence("orders").nextAsync().join();
    }

    @Override
    public void run() {
        IDS.close();
    }
}

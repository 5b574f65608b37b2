import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.function.Function;
import me.ahoo.cosid.jdbc.JdbcIdSegmentDistributor;
import me.ahoo.cosid.jdbc.JdbcIdSegmentInitializer;
import me.ahoo.cosid.segment.DefaultSegmentId;
import me.ahoo.cosid.segment.IdSegmentDistributor;
import me.ahoo.cosid.spring.redis.SpringRedisIdSegmentDistributor;
import me.ahoo.cosid.zookeeper.ZookeeperIdSegmentDistributor;
import org.apache.curator.RetryPolicy;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.atomic.AtomicValue;
import org.apache.curator.framework.recipes.atomic.DistributedAtomicLong;
import org.apache.curator.retry.RetryNTimes;
import org.mariadb.jdbc.MariaDbPoolDataSource;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.support.atomic.RedisAtomicLong;

/**
 * Draws IDs with another library: {@code Peer KIND ADDRESS}. For each count on its input it prints
 * a line of that many IDs.
 */
public final class Peer {
    private static final String NAMESPACE = "shop";
    private static final String NAME = "orders";
    private static final int STEP = 7;
    private static final RetryPolicy RETRY = new RetryNTimes(1000, 1);

    private Peer() {}

    public static void main(String[] args) throws Exception {
        Callable<Long> source = open(args[0], args[1]);
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            var ids = new StringJoiner(" ");
            for (int left = Integer.parseInt(line); left > 0; left--) {
                ids.add(source.call().toString());
            }
            System.out.println(ids);
        }
        System.exit(0);
    }

    private static Callable<Long> open(String kind, String address) throws Exception {
        return switch (kind) {
            case "curator" -> curator(address, AtomicValue::postValue);
            case "curator-pre" -> curator(address, AtomicValue::preValue);
            case "spring" -> new RedisAtomicLong(NAME, redis(address))::incrementAndGet;
            case "spring-pre" -> new RedisAtomicLong(NAME, redis(address))::getAndIncrement;
            case "cosid-jdbc" -> cosid(jdbc(address));
            case "cosid-redis" -> cosid(new SpringRedisIdSegmentDistributor(
                    NAMESPACE, NAME, 0, STEP, new StringRedisTemplate(redis(address))));
            case "cosid-zookeeper" -> cosid(new ZookeeperIdSegmentDistributor(
                    NAMESPACE, NAME, 0, STEP, zookeeper(address), RETRY));
            default -> throw new IllegalArgumentException("unknown kind " + kind);
        };
    }

    private static Callable<Long> curator(String address, Function<AtomicValue<Long>, Long> idOf) {
        var counter = new DistributedAtomicLong(zookeeper(address), "/ids/" + NAME, RETRY);
        return () -> {
            AtomicValue<Long> result = counter.increment();
            if (!result.succeeded()) {
                throw new IllegalStateException("Curator lost every race");
            }
            return idOf.apply(result);
        };
    }

    private static Callable<Long> cosid(IdSegmentDistributor distributor) {
        return new DefaultSegmentId(distributor)::generate;
    }

    private static IdSegmentDistributor jdbc(String url) throws Exception {
        var database = new MariaDbPoolDataSource(url);
        var initializer = new JdbcIdSegmentInitializer(database);
        initializer.initCosIdTable();
        initializer.initIdSegment(NAMESPACE + "." + NAME, 0);
        return new JdbcIdSegmentDistributor(NAMESPACE, NAME, STEP, database);
    }

    private static CuratorFramework zookeeper(String address) {
        CuratorFramework client = CuratorFrameworkFactory.newClient(address, RETRY);
        client.start();
        return client;
    }

    private static LettuceConnectionFactory redis(String url) {
        var factory = new LettuceConnectionFactory(LettuceConnectionFactory.createRedisConfiguration(url));
        factory.start();
        return factory;
    }
}

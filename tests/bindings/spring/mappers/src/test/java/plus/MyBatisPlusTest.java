package plus;

import static org.assertj.core.api.Assertions.assertThat;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.core.incrementer.DefaultIdentifierGenerator;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.test.autoconfigure.AutoConfigureMybatisPlus;
import io.idgen.Generator;
import io.idgen.hibernate.GeneratedId;
import io.idgen.spring.IdgenTest;
import java.util.HashSet;
import java.util.List;
import java.util.UUID;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.transaction.annotation.Transactional;

/** A whole application, whose marks are in MariaDB. $TEST_PLUS_SECTION is the section that the manual gives. */
@SpringBootTest(properties = "idgen.config=mysql://admin:secret@${TEST_DB_ADDRESS}/ids"
        + " [plus] start=500 [numbers] format=N-{n:3} [events] kind=time format={uuid7}")
@Transactional
class MyBatisPlusTest {
    @SpringBootApplication(excludeName = "org.mybatis.spring.boot.autoconfigure.MybatisAutoConfiguration")
    static class Application {}

    @TableName("orders")
    static class Order {
        @TableId @GeneratedId("plus") Long id;
        @GeneratedId("numbers") String number;
    }

    @TableName("orders")
    static class OldOrder {
        @TableId Long id;
        String note = "old";
    }

    @TableName("happening")
    static class Happening {
        @TableId @GeneratedId("events") UUID id;
        String note = "new";
    }

    @Mapper
    interface Orders extends BaseMapper<Order> {}

    @Mapper
    interface OldOrders extends BaseMapper<OldOrder> {}

    @Mapper
    interface Happenings extends BaseMapper<Happening> {}

    @Autowired JdbcTemplate sql;

    @Test
    void everyWayOfInsertingDrawsOnceAndKeepsWhatIsSet(@Autowired Orders orders) {
        var imported = new Order();
        imported.id = 70L;
        imported.number = "old";
        orders.insert(new Order());
        orders.insert(List.of(new Order(), imported, new Order()));
        orders.insertOrUpdate(new Order());
        orders.insertOrUpdate(List.of(new Order(), imported));
        assertThat(sql.queryForList("SELECT CONCAT(id, ' ', number) FROM orders ORDER BY id", String.class))
                .containsExactly("70 old", "500 N-001", "501 N-002", "502 N-003", "503 N-004", "504 N-005");
    }

    @Test
    void aKeyMayBeAUuid(@Autowired Happenings happenings) {
        var happening = new Happening();
        happenings.insert(happening);
        assertThat(happening.id.version()).isEqualTo(7);
        assertThat(happenings.selectById(happening.id).id).isEqualTo(happening.id);
        assertThat(sql.queryForObject("SELECT id FROM happening", String.class)).isEqualTo(happening.id.toString());
    }

    @Test
    void anEntityWithoutTheAnnotationKeepsMyBatisPlussOwnIds(@Autowired OldOrders orders) {
        var order = new OldOrder();
        long before = System.currentTimeMillis();
        orders.insert(order);
        assertThat((order.id >> 22) + 1288834974657L).isBetween(before - 1000, System.currentTimeMillis() + 1000);
    }

    private static Generator open(String section) {
        return Generator.open("mysql://admin:secret@" + System.getenv("TEST_DB_ADDRESS") + "/ids " + section);
    }

    @Test
    void theManualsLayoutNeverMeetsTheOldNodesAndSortsAboveTheirIds() {
        String section = System.getenv("TEST_PLUS_SECTION");
        var seen = new HashSet<Long>();
        long highestOld = 0;
        try (var ids = open(section)) {
            var orders = ids.sequence("orders");
            for (int worker = 0; worker < 32; worker++) {
                var old = new DefaultIdentifierGenerator(worker, worker % 16);
                for (int i = 0; i < 500; i++) {
                    long oldId = old.nextId(null), newId = orders.next();
                    assertThat(seen.add(oldId) && seen.add(newId)).isTrue();
                    assertThat(orders.decode(oldId).slot().orElseThrow()).isEqualTo(worker % 16 * 32 + worker);
                    assertThat(orders.decode(newId).slot().orElseThrow()).isGreaterThanOrEqualTo(512);
                    highestOld = Math.max(highestOld, oldId);
                }
            }
        }
        // The last step, after an old node whose clock was ten seconds ahead.
        highestOld += 10_000L << 22;
        try (var ids = open(section.replaceFirst(" slots=\\S+", ""))) {
            ids.sequence("orders").advance(highestOld);
            assertThat(ids.next("orders")).isGreaterThan(highestOld);
        }
    }

    @TableName("orders")
    static class Auto {
        @TableId(type = IdType.AUTO) @GeneratedId("plus") Long id;
        String note;
    }

    interface Autos extends BaseMapper<Auto> {}

    @AutoConfigureMybatisPlus
    static class Slice {
        @Bean
        MapperFactoryBean<Autos> autos(SqlSessionFactory factory) {
            var mapper = new MapperFactoryBean<>(Autos.class);
            mapper.setSqlSessionFactory(factory);
            return mapper;
        }
    }

    @IdgenTest
    static class InMemory {}

    @Test
    void aSliceStopsForAMissingGeneratorAndForAKeyThatTheDatabaseGives(@Autowired DataSource database) {
        var slice = new ApplicationContextRunner().withUserConfiguration(Slice.class)
                .withBean(DataSource.class, () -> new DelegatingDataSource(database))
                .withPropertyValues("idgen.config=file:unused", "mybatis-plus.global-config.banner=false");
        slice.run(context -> assertThat(context).getFailure().hasMessageContaining("add @IdgenTest"));
        slice.withUserConfiguration(InMemory.class)
                .run(context -> assertThat(context).getFailure().hasMessageContaining("IdType.AUTO"));
    }
}

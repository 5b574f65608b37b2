package mybatis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idgen.Generator;
import io.idgen.hibernate.GeneratedId;
import io.idgen.mybatis.GeneratedIdInterceptor;
import io.idgen.spring.IdgenTest;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.SelectKey;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.boot.test.autoconfigure.MybatisTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.annotation.DirtiesContext.ClassMode;
import org.springframework.util.ClassUtils;

@MybatisTest
@IdgenTest
@DirtiesContext(classMode = ClassMode.AFTER_EACH_TEST_METHOD)
class MyBatisTest {
    @SpringBootApplication
    static class Application {}

    static class Base<T> {
        @GeneratedId("orders") T id;
    }

    static class Order extends Base<Long> {
        private String number;

        @GeneratedId("numbers")
        public String getNumber() {
            return number;
        }
    }

    static class Line {
        @GeneratedId("small") int id;
    }

    static class Plain {
        Long id;
    }

    @Mapper
    interface Orders {
        @Insert("""
                <script>INSERT INTO orders (id<if test="number != null">, number</if>)
                VALUES (#{id}<if test="number != null">, #{number}</if>)</script>""")
        void insert(Order order);

        @Insert("""
                <script>INSERT INTO orders (id, number, note) VALUES
                <foreach collection="all" item="each" separator=",">(#{each.id}, #{each.number}, #{note})</foreach>
                </script>""")
        void insertAll(@Param("all") List<Order> orders, @Param("note") String note);

        @Insert("""
                <script>INSERT INTO line (id) VALUES
                <foreach collection="array" item="each" separator=",">(#{each.id})</foreach></script>""")
        void insertLines(Line[] lines);

        @Insert("INSERT INTO orders (id) VALUES (COALESCE(#{id}, -1))")
        void insertPlain(Plain plain);

        @Insert("INSERT INTO remark (orders) VALUES (#{order.id})")
        @Options(useGeneratedKeys = true, keyProperty = "remark.id")
        void remarkOn(@Param("order") Order order, @Param("remark") Plain remark);

        @Update("UPDATE orders SET note = 'x' WHERE id = #{id}")
        void update(Order order);

        @Select("SELECT CONCAT(id, ' ', COALESCE(number, '-')) FROM orders ORDER BY id")
        List<String> rows();
    }

    @Autowired Orders orders;

    @Test
    void hibernateIsAbsent() {
        assertThat(List.of("org.hibernate.Version", "jakarta.persistence.Id"))
                .noneMatch(name -> ClassUtils.isPresent(name, null));
    }

    @Test
    void everyWayOfInsertingDrawsOnceAndKeepsWhatIsSet() {
        orders.insert(new Order());
        var imported = new Order();
        imported.id = 70L;
        imported.number = "old";
        orders.insertAll(List.of(new Order(), imported, new Order()), "note");
        orders.insertPlain(new Plain());
        var updated = new Order();
        orders.update(updated);
        assertThat(updated.id).isNull();
        assertThat(orders.rows()).containsExactly("-1 -", "1 N-001", "2 N-002", "3 N-003", "70 old");
    }

    @Test
    void anEntityThatAnotherTablesInsertRefersToIsLeftAsItWas() {
        var order = new Order();
        order.id = 70L;
        var remark = new Plain();
        orders.remarkOn(order, remark);
        assertThat(order.number).isNull();
        assertThat(remark.id).isEqualTo(1);
    }

    @Test
    void aBatchHasItsIdsBeforeItIsFlushed(@Autowired SqlSessionFactory factory) {
        Line[] lines = {new Line(), new Line()};
        try (var batch = factory.openSession(ExecutorType.BATCH)) {
            batch.getMapper(Orders.class).insertLines(lines);
            assertThat(lines).extracting(line -> line.id).containsExactly(1, 2);
            assertThat(batch.flushStatements().get(0).getUpdateCounts()).containsExactly(2);
        }
    }

    static class TooWide {
        @GeneratedId("orders") Integer id;
    }

    record Fixed(@GeneratedId("orders") Long id) {}

    interface TooWides {
        @Insert("INSERT INTO orders (id) VALUES (#{id})")
        void insert(TooWide entity);
    }

    interface Fixeds {
        @Insert("INSERT INTO orders (id) VALUES (#{id})")
        void insert(Fixed entity);
    }

    interface GeneratedKeys {
        @Insert("INSERT INTO orders () VALUES ()")
        @Options(useGeneratedKeys = true, keyProperty = "id")
        void insert(Order order);
    }

    interface SelectedKeys {
        @Insert("INSERT INTO orders (id) VALUES (#{id})")
        @SelectKey(statement = "SELECT 5", keyProperty = "id", before = true, resultType = Long.class)
        void insert(Order order);
    }

    @Test
    void whatCannotWorkIsFoundBeforeAnyInsert(@Autowired Generator ids) {
        Map.of(
                TooWides.class, "TooWide.id is an Integer, but its IDs can reach",
                Fixeds.class, "Fixed.id cannot be set by MyBatis",
                GeneratedKeys.class, "has no effect in mybatis.MyBatisTest$GeneratedKeys.insert",
                SelectedKeys.class, "has no effect in mybatis.MyBatisTest$SelectedKeys.insert")
                .forEach((mapper, why) -> {
                    var configuration = new Configuration();
                    configuration.addMapper(mapper);
                    assertThatThrownBy(() -> new GeneratedIdInterceptor(() -> ids).check(configuration))
                            .hasMessageContaining(why);
                });
    }
}

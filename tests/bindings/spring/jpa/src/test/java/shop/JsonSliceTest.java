package shop;

import static org.assertj.core.api.Assertions.assertThat;

import io.idgen.Generator;
import io.idgen.spring.IdgenTest;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.autoconfigure.json.JsonTest;
import org.springframework.context.annotation.Configuration;
import org.springframework.test.context.ContextConfiguration;

/** A slice that knows nothing of idgen. Its two classes differ only in their dates, and so must not share a context. */
@JsonTest(properties = {"idgen.config=redis://127.0.0.1:1 format={date:%Y}-{n}", "spring.main.banner-mode=off"})
@ContextConfiguration(classes = JsonSliceTest.Empty.class)
class JsonSliceTest {
    @Configuration(proxyBeanMethods = false)
    static class Empty {}

    @Nested
    @IdgenTest(now = "2030-01-01")
    class In2030 {
        @Test
        void theAnnotationBringsAGenerator(@Autowired Generator ids) {
            assertThat(ids.nextText()).isEqualTo("2030-1");
        }
    }

    @Nested
    @IdgenTest(now = "2040-01-01")
    class In2040 {
        @Test
        void theAnnotationBringsAGenerator(@Autowired Generator ids) {
            assertThat(ids.nextText()).isEqualTo("2040-1");
        }
    }
}

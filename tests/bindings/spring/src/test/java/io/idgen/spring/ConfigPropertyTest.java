package io.idgen.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idgen.Generator;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.core.env.StandardEnvironment;

/** pom.xml sets the variables TEST_PASSWORD and TEST_PAIRS. */
class ConfigPropertyTest {
    private static ConfigProperty property(String config, String... more) {
        var environment = new StandardEnvironment();
        TestPropertyValues.of("idgen.config=" + config, "db.password=a@/%$# +&?b", "db.host=db:3306", "loop=x${loop}")
                .and("db.url=mysql://app:${db.password}@db/ids", "jdbc.url=jdbc:mysql://db/ids", "via=${TEST_PASSWORD}")
                .and(more)
                .applyTo(environment);
        return new ConfigProperty(environment);
    }

    @ParameterizedTest
    @ValueSource(strings = {
        "file:./ids",
        "mysql://app:${TEST_PASSWORD}@db/ids timeout=2s",
        "\"store=mysql://app:${TEST_PASSWORD}@db/ids step=5\"",
        "store = 'file:/a b\\'#c'  # was ${gone}\r\n# it's ${gone}\n[\"${a}\"] format='$${n}-\\{n:6}'\n[b]#${gone}",
    })
    void textThatIdgenUnderstandsIsLeftAlone(String config) {
        assertThat(property(config).text()).isEqualTo(config);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " -> ", quoteCharacter = '`', textBlock = """
        mysql://app:${db.password}@${db.host}/ids step=5 -> "mysql://app:a%40%2F%25%24%23%20%2B%26%3Fb@db:3306/ids" step=5
        store = ${db.url}                                -> store = "mysql://app:a%40%2F%25%24%23%20%2B%26%3Fb@db/ids"
        store=${jdbc.url}?password=${db.password}        -> store="jdbc:mysql://db/ids?password=a%40%2F%25%24%23%20%2B%26%3Fb"
        mysql://app:${via}@db/ids                        -> "mysql://app:p%40%2F%25%24%23%24%7Bx%7D%20%22w@db/ids"
        mysql://app:${TEST_PASSWORD:none}@db/ids         -> "mysql://app:${TEST_PASSWORD}@db/ids"
        mysql://app:${unset:a b}@${unset:${db.host}}/ids -> "mysql://app:a%20b@db:3306/ids"
        file:ids [a]key='${db.password}\\'"'             -> file:ids [a]key="a@/%$# +&?b'\\""
        file:ids [a]format=go?to=${db.password}{n}       -> file:ids [a]format="go?to=a@/%$# +&?b{n}"
        ${TEST_PAIRS:file:ids}                           -> file:from-variable start=70
        ${unset:file:ids step=5}                         -> file:ids step=5
        """)
    void springsOwnPropertiesAreFilledInAsVariablesWouldBe(String config, String expected) {
        assertThat(property(config).text()).isEqualTo(expected);
    }

    @Test
    void aByteOrderMarkIsNoPartOfTheFirstWord() {
        assertThat(property("\uFEFFstore=zk://${db.host}").text()).isEqualTo("store=\"zk://db:3306\"");
    }

    @Test
    void aPropertyThatOverridesAVariableWins() {
        assertThat(property("redis://:${TEST_PASSWORD}@db", "TEST_PASSWORD=x").text()).isEqualTo("\"redis://:x@db\"");
    }

    @Test
    void idgenReadsAFilledValueBackExactly(@TempDir Path folder) {
        Path odd = folder.resolve("a \"b\" \\'c #d");
        var config = property("file:${odd}/ids [a] format=${prefix}{n}", "odd=" + odd, "prefix=No. \"");
        try (var ids = Generator.open(config.text())) {
            assertThat(ids.nextText("a")).isEqualTo("No. \"1");
        }
        assertThat(odd.resolve("ids")).isDirectory();
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " -> ", textBlock = """
        mysql://app:hunter2@${db.hots}/ids -> refers to ${db.hots}, which is not set
        mysql://app:hunter2@db/${loop}     -> refers to ${loop}, which refers to itself
        ${idgen.config}                    -> refers to ${idgen.config}, which refers to itself
        """)
    void aPlaceholderWithoutAValueIsNamedAndTheTextIsNot(String config, String message) {
        assertThatThrownBy(property(config)::text).hasMessage("idgen cannot start: idgen.config " + message);
    }

    @Test
    void theSourcesAreFollowedThroughOtherProperties() {
        assertThat(property("store=${db.url} mirror=redis://db?password_env=REDIS").sources())
                .containsExactlyInAnyOrder("idgen.config", "db.url", "db.password", "REDIS");
    }
}

package io.idgen.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.idgen.Generator;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.UUID;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.actuate.endpoint.SanitizableData;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** Logs in to MariaDB with passwords that a paste would spoil. pom.xml sets TEST_PASSWORD and TEST_PAIRS. */
class ConfigPropertyTest {
    private static final String ADDRESS = System.getenv("TEST_DB_ADDRESS");
    private static final String PASSWORD = "a@/%$# +&?b";

    @BeforeAll
    static void makeUsers() throws SQLException {
        try (var admin = DriverManager.getConnection("jdbc:mariadb://" + ADDRESS, "admin", "secret");
                var sql = admin.createStatement()) {
            sql.execute("GRANT ALL ON ids.* TO prop IDENTIFIED BY '" + PASSWORD + "'");
            sql.execute("GRANT ALL ON ids.* TO env IDENTIFIED BY '" + System.getenv("TEST_PASSWORD") + "'");
        }
    }

    private static ApplicationContextRunner with(String config, String... more) {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(IdgenAutoConfiguration.class))
                .withPropertyValues("idgen.config=" + config, "db.password=" + PASSWORD, "db.host=" + ADDRESS)
                .withPropertyValues("db.url=mysql://prop:${db.password}@${db.host}/ids", "via=${TEST_PASSWORD}")
                .withPropertyValues("jdbc.url=jdbc:mysql://${db.host}/ids", "loop=x${loop}")
                .withPropertyValues(more);
    }

    private static void assertDraws(String expected, ApplicationContextRunner runner) {
        runner.run(context ->
                assertThat(context.getBean(Generator.class).nextText("s" + UUID.randomUUID())).isEqualTo(expected));
    }

    @ParameterizedTest
    @ValueSource(strings = {
        "mysql://prop:${db.password}@${db.host}/ids start=70",
        "store = ${db.url} start=70",
        "\uFEFFstore=${db.url} start=70",
        "\"store=${db.url} start=70\"",
        "store=${jdbc.url}?user=prop&password=${db.password} start=70",
        "mysql://prop@${db.host}/ids?password_env=db.password start=70",
        "mysql://env:${TEST_PASSWORD}@${db.host}/ids start=70",
        "mysql://env:${via}@${db.host}/ids start=70",
        "mysql://env:${TEST_PASSWORD:none}@${unset:${db.host}}/ids start=${unset:70}",
        "store=${db.url} # was ${gone}\r\n# it's ${gone}\nstart=70 [b]#${gone}",
        "${TEST_PAIRS:file:ids}",
        "${unset:file:ids start=70}",
    })
    void aPlaceholderStandsForAPropertyOrAVariable(String config) {
        assertDraws("70", with(config));
    }

    @Test
    void aPropertyThatOverridesAVariableWins() {
        assertDraws("1", with("mysql://prop:${TEST_PASSWORD}@${db.host}/ids", "TEST_PASSWORD=" + PASSWORD));
    }

    @Test
    void aValueArrivesExactly(@TempDir Path folder) {
        Path odd = folder.resolve("a \"b\" \\'c #d");
        assertDraws("No. \"1", with("file:${odd}/ids format=${prefix}{n}", "odd=" + odd, "prefix=No. \""));
        assertThat(odd.resolve("ids")).isDirectory();
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " -> ", textBlock = """
        mysql://app:hunter2@${db.hots}/ids   -> db.hots is not set
        mysql://app:hunter2@${db.host}/${loop} -> loop refers to itself
        ${idgen.config}                      -> idgen.config refers to itself
        """)
    void aPlaceholderWithoutAValueIsNamedAndTheTextIsNot(String config, String message) {
        with(config).run(context ->
                assertThat(context).getFailure().hasMessageContaining(message).hasMessageNotContaining("hunter2"));
    }

    @Test
    void theSourcesAreFollowedThroughOtherProperties() {
        var runner = with("store=${db.url} # mirror=redis://db?password_env=REDIS");
        runner.run(context -> assertThat(new ConfigProperty(context.getEnvironment()).sources())
                .containsExactlyInAnyOrder("idgen.config", "db.url", "db.password", "db.host", "REDIS"));
    }

    @Test
    void aSecretInAListIsHiddenInEachSpelling() {
        with("memory: kind=scrambled key=${vault.dbs[0].pw}", "vault.dbs[0].pw=an-example-key-do-not-use").run(context -> {
            var sanitizer = new ConfigSanitizer(new ConfigProperty(context.getEnvironment()));
            assertThat(new String[] {"vault.dbs[0].pw", "VAULT_DBS_0_PW", "vault.dbs[1].pw"})
                    .extracting(key -> sanitizer.apply(new SanitizableData(null, key, "shown")).getValue())
                    .containsExactly("******", "******", "shown");
        });
    }
}

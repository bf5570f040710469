package starter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import nivid.Generator;
import nivid.Nivid;
import nivid.spring.NividTestStore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;

@ExtendWith(OutputCaptureExtension.class)
class SettingsTest extends SmallApplications {
    private static final String STORE = "nivid.store: ${STORE}\n";

    /** Has a bean with a generator's name. */
    static class Clash {
        @Bean
        String users() {
            return "the application's";
        }

        @Bean
        Long firstUser(@Qualifier("users") Generator generator, Generator bills) {
            return generator.nextLong() + bills.nextLong();
        }
    }

    /** Asks for a store of its own. */
    @NividTestStore
    static class InTest { }

    /** Makes its Nivid by itself. */
    static class OwnNivid {
        @Bean
        Nivid ids(@Value("${STORE}") String store) {
            return Nivid.fromProperties(Map.of("store", store));
        }
    }

    @Test
    void namesStayAsTheyAreWrittenAndSettingsAreRelaxed() throws IOException {
        try (var context =
                start(
                        STORE
                                + """
                                nivid.generators:
                                  userIds: {kind: counter, maxBlock: 10, start: 5}
                                  Order_Lines: {kind: counter, max-block: 10}
                                  eu-bills: {kind: serial, template: "B-${REGION:eu}-{seq:2}"}
                                  "[eu.seats]": {kind: counter, max_block: 10}
                                  "010": {kind: counter}
                                  events:
                                """)) {
            assertThat(context.getBeansOfType(Generator.class))
                    .containsOnlyKeys(
                            "userIds", "Order_Lines", "eu-bills", "eu.seats", "010", "events")
                    .allSatisfy((name, generator) -> assertThat(generator.name()).isEqualTo(name));
            assertThat(context.getBean("userIds", Generator.class).nextLong()).isEqualTo(5);
            assertThat(context.getBean("eu-bills", Generator.class).next()).isEqualTo("B-eu-01");
        }
    }

    @Test
    void aProfileOverridesASettingAndReplacesAList() throws IOException {
        try (var context =
                start(
                        STORE
                                + """
                                spring.profiles.active: eu
                                nivid.servers: ["127.0.0.1:1"]
                                nivid.generators:
                                  users: {kind: counter, start: 1, maxBlock: 10}
                                  events: {node: ["9-10", "1-2"]}
                                ---
                                spring.config.activate.on-profile: eu
                                nivid.servers: []
                                nivid.generators:
                                  users: {start: 500, max-block: 20}
                                  events: {node: ["30-30"]}
                                """)) {
            assertThat(context.getBean("users", Generator.class).nextLong()).isEqualTo(500);
            Generator events = context.getBean("events", Generator.class);
            assertThat(events.decode(events.nextLong()).fields()).containsEntry("node", 30L);
        }
    }

    @Test
    void variablesMeanWhatTheyMeanToTheCommand() throws IOException {
        String counter = "nivid.generators.users.kind: counter\n";
        for (String name :
                List.of(
                        "TOKEN",
                        "PORT",
                        "SERVICE_HOST",
                        "SERVERS",
                        "STORE_ID",
                        "GENERATORS_USERS_START")) {
            setVariable("NIVID_" + name, "900");
        }
        setVariable("NIVID_STORE", "");
        setVariable("NIVID_CONFIG", "");
        assertThat(nextUser(STORE + counter)).isEqualTo(1);
        setVariable("NIVID_STORE", newStore("other"));
        assertThat(nextUser(STORE + counter)).isEqualTo(1);
        setVariable(
                "NIVID_CONFIG",
                write("ids.toml", "[generators.users]\nkind = 'counter'").toString());
        assertThat(nextUser("nivid.config: missing.toml")).isEqualTo(2);
    }

    @Test
    void theStoreMayBeGivenBesideAFile() throws IOException {
        Path file = write("ids.toml", "store = 'never-made'\n[generators.users]\nkind = 'counter'");
        assertThat(nextUser(STORE + "nivid.config: " + file)).isEqualTo(1);
    }

    @Test
    void aBeanOfTheApplicationKeepsItsName() throws IOException {
        String yaml =
                "nivid.generators: {users: {kind: counter}, bills: {kind: counter, start: 10}}";
        try (var context = start(STORE + yaml, Clash.class)) {
            assertThat(context.getBean("users")).isEqualTo("the application's");
            assertThat(context.getBean("firstUser")).isEqualTo(11L);
        }
    }

    @Test
    void anApplicationMayDeclareItsOwnNivid() throws IOException {
        try (var context = start("nivid.store: never-made", OwnNivid.class)) {
            assertThat(context.getBeansOfType(Nivid.class)).containsOnlyKeys("ids");
            assertThat(context.getBean(Nivid.class).openGenerators()).hasSize(1);
        }
    }

    @Test
    void aTestStoreTakesThePlaceOfTheStoreAndTheServers() throws IOException {
        String yaml =
                """
                nivid:
                  store: postgres://app:${ONLY_IN_PRODUCTION}@127.0.0.1:1/app
                  store-id: ${ONLY_IN_PRODUCTION}
                  servers: ["127.0.0.1:1"]
                  client.token: ${ONLY_IN_PRODUCTION}
                  generators.users.kind: counter
                """;
        assertThat(nextUser(yaml, InTest.class)).isEqualTo(1);
        assertThat(nextUser(yaml, InTest.class)).isEqualTo(1);
    }

    @Test
    void aPasswordMayHaveAnyCharacters() throws IOException {
        setVariable("HOST", System.getenv("DB_HOST"));
        setVariable("PASSWORD", System.getenv("ODD_PASSWORD"));
        try (var context =
                start(
                        "nivid.store: postgres://odd:${PASSWORD}@${HOST}/nivid\n"
                                + "nivid.generators.odd.kind: counter")) {
            assertThat(context.getBean(Generator.class).nextLong()).isOne();
        }
    }

    @Test
    void aMistakeStopsTheStartWithItsRemedyAndNoSecret(CapturedOutput output) {
        Map.of(
                        "nivid.store: ${STORE}/new",
                        "nivid init --store ADDRESS",
                        "nivid.store: ${UNSET:}",
                        "invalid-input",
                        "nivid.store: postgres://app:hunter2@${NO_HOST}/app",
                        "no value, ${NO_HOST}",
                        "nivid.store: postgres://app:hunter2@127.0.0.1:port/app",
                        "invalid-input",
                        STORE + "nivid.generators.users.max-ahaed: 1s",
                        "did you mean \"max_ahead\"",
                        STORE + "nivid.generators: {userIds.kind: counter, user-ids.start: 5}",
                        "both \"userIds\" and \"user-ids\"",
                        STORE + "nivid.generators: {010: {kind: counter}}",
                        "put the name in quotes",
                        STORE + "nivid: {storeId: a, store-id: b}",
                        "another spelling",
                        STORE + "nivid: {config: ids.toml, client.token: hunter2}",
                        "in one place")
                .forEach(
                        (yaml, words) -> {
                            int from = output.length();
                            assertThatThrownBy(() -> start(yaml))
                                    .satisfies(
                                            error ->
                                                    assertThat(traceOf(error))
                                                            .doesNotContain("hunter2"));
                            assertThat(output.toString().substring(from))
                                    .contains("Nivid cannot start", words)
                                    .doesNotContain("hunter2");
                        });
    }

    private static String traceOf(Throwable error) {
        return error == null ? "" : error + traceOf(error.getCause());
    }

    private long nextUser(String yaml, Class<?>... beans) throws IOException {
        try (var context = start(yaml, beans)) {
            return context.getBean("users", Generator.class).nextLong();
        }
    }
}

package nivid;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;

import static java.util.Arrays.asList;

import org.junit.jupiter.api.Test;

import java.math.BigInteger;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

class SettingsTest extends OnAStore {
    @Test
    void everyFormOfTheSettingsReachesOneStore() {
        Path store = settings().resolveSibling("ids");
        Map<String, Object> users =
                Json.object("kind", "counter", "block", 10, "timeout", Duration.ofSeconds(20));
        Map<String, String> flat = new HashMap<>();
        flat.put("store", store.toString());
        flat.put("generators.users.kind", "counter");
        flat.put("generators.users.block", "10");
        long expected = 1;
        for (Nivid each :
                asList(
                        Nivid.fromText(
                                "store = '" + store + "'\ngenerators.users.kind = 'counter'"),
                        Nivid.fromValues(
                                Json.object(
                                        "store",
                                        store,
                                        "store_id",
                                        null,
                                        "generators",
                                        Json.object("users", users))),
                        Nivid.fromProperties(flat))) {
            assertEquals(asList("users"), each.generatorNames());
            assertEquals(expected++, each.generator("users").nextLong());
            assertSame(each.generator("users"), each.generator(""));
            each.close();
        }
    }

    @Test
    void badSettingsAreNamed() {
        Map<String, Object> circle = new HashMap<>();
        circle.put("generators", circle);
        assertFails(ErrorKind.INVALID_INPUT, "itself", () -> Nivid.fromValues(circle));
        assertFails(
                ErrorKind.INVALID_INPUT,
                "store has no value",
                () -> Nivid.fromValues(Json.object("store", null)));
        assertFails(
                ErrorKind.INVALID_INPUT,
                "java.lang.Object",
                () -> Nivid.fromValues(Json.object("store", new Object())));
        assertFails(
                ErrorKind.INVALID_INPUT,
                "did you mean \"store\"",
                () -> Nivid.fromText("stoer = 'x'"));
        assertFails(
                ErrorKind.INVALID_INPUT,
                "gone.toml",
                () -> Nivid.open(settings().resolveSibling("gone.toml")));
    }

    @Test
    void jsonKeepsEveryCharacterAndNumber() {
        List<Object> values =
                asList(
                        "\"\\\u0000\n\u001f😀",
                        Long.MIN_VALUE,
                        BigInteger.ONE.shiftLeft(63),
                        0.5,
                        true,
                        null,
                        Collections.emptyMap(),
                        Collections.emptyList());
        assertEquals(values, JsonReader.read(Json.write(values)));
        assertEquals("\b\f\n\r\t", JsonReader.read("\"\\b\\f\\n\\r\\t\""));
    }

    @Test
    void platformsAreNamedAsTheirFolders() {
        assertEquals("linux-x86_64", Platform.name("Linux", "amd64", "/usr/lib/libc.so.6"));
        assertEquals(
                "linux-aarch64-musl",
                Platform.name("Linux", "aarch64", "r-xp /lib/ld-musl-aarch64.so.1"));
        assertEquals("macos-aarch64", Platform.name("Mac OS X", "aarch64", ""));
        assertEquals("windows-x86_64", Platform.name("Windows Server 2022", "amd64", ""));
    }
}

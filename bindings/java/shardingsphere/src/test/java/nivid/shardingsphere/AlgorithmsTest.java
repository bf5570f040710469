package nivid.shardingsphere;

import static java.util.Arrays.asList;
import static java.util.Collections.emptyMap;
import static java.util.Collections.singleton;
import static java.util.Collections.singletonMap;
import static nivid.shardingsphere.Shop.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;

import com.google.common.collect.Range;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.UUID;
import nivid.Generator;
import nivid.Nivid;
import org.apache.shardingsphere.infra.algorithm.keygen.core.KeyGenerateAlgorithm;
import org.apache.shardingsphere.infra.spi.type.typed.TypedSPILoader;
import org.apache.shardingsphere.sharding.api.sharding.complex.ComplexKeysShardingValue;
import org.apache.shardingsphere.sharding.api.sharding.standard.RangeShardingValue;
import org.apache.shardingsphere.sharding.spi.ShardingAlgorithm;
import org.junit.jupiter.api.Test;

/** The algorithms as ShardingSphere loads them, without a database. */
class AlgorithmsTest {
    private static final String ORDERS = "config=nivid.toml generator=orders ";
    private static final String LOGS = "config=nivid.toml generator=logs ";

    private static Properties props(String pairs) {
        Properties props = new Properties();
        for (String pair : pairs.split(" ")) {
            props.setProperty(pair.split("=")[0], pair.split("=")[1]);
        }
        return props;
    }

    private static KeyGenerateAlgorithm keys(String pairs) {
        return TypedSPILoader.getService(KeyGenerateAlgorithm.class, "NIVID", props(pairs));
    }

    private static NividShardingAlgorithm sharding(String pairs) {
        return (NividShardingAlgorithm)
                TypedSPILoader.getService(ShardingAlgorithm.class, "NIVID", props(pairs));
    }

    private static Collection<String> route(
            NividShardingAlgorithm by, List<String> targets, String column, Comparable<?> value) {
        return by.doSharding(targets, new ComplexKeysShardingValue<Comparable<?>>(
                "it", singletonMap(column, singleton(value)), emptyMap()));
    }

    @Test
    void badPropsAreRefusedWithTheRemedy() {
        assertRefused("put it in the INSERT", () -> keys(ORDERS));
        assertRefused("no prop `id-column`", () -> keys(LOGS + "id-column=id"));
        assertRefused("`generator`", () -> keys("config=nivid.toml"));
        assertRefused("no settings", () -> keys("generator=logs"));
        assertRefused("one place", () -> keys(LOGS + "nivid.store=ids"));
        assertRefused("working directory", () -> keys("config=absent.toml generator=logs"));
        assertRefused("needs the prop `id-column`", () -> sharding(ORDERS));
        assertRefused("keep one", () -> sharding(ORDERS + "id-column=id key-column=ID"));
        assertRefused("`every`", () -> sharding(ORDERS + "id-column=id time-column=at"));
        assertRefused("go by time", () -> sharding(LOGS + "key-column=user_id"));
        assertRefused("Mars", () -> sharding(LOGS + "id-column=id time-zone=Mars"));
        assertRefused("-1", () -> sharding(LOGS + "id-column=id time-margin-seconds=-1"));
        assertRefused("true or false", () -> sharding(LOGS + "id-column=id trust-between=1"));
        assertRefused("no names",
                () -> sharding("generator=a id-column=id nivid.generators.a.shards.count=4x8"));
        assertRefused("`user_id` is a sharding column", () -> route(
                sharding(ORDERS + "id-column=id"), asList("shop_0", "shop_1"), "user_id", 1));
    }

    @Test
    void onlyTheKeyGeneratorNeedsTheStore() throws Exception {
        Shop.write("storeless.toml", Shop.read("nivid.toml").replace("\"ids\"", "\"absent\""));
        String logs = "config=storeless.toml generator=logs";
        assertRefused("init", () -> keys(logs));
        NividShardingAlgorithm by = sharding(logs + " id-column=id trust-between=true");
        List<String> tables = asList("log_202601", "log_202602");
        long id = 2006515713438646272L;
        assertEquals(singleton("log_202601"), route(by, tables, "id", id));
        assertEquals(tables, by.doSharding(tables,
                new RangeShardingValue<Comparable<?>>("it", "id", null, Range.closed(id, id + 1))));
    }

    @Test
    void aCountsTargetsMustBeExactlyItsOwn() {
        NividShardingAlgorithm by = sharding(ORDERS + "key-column=user_id");
        assertEquals(singleton("shop_1"), route(by, asList("shop_1", "shop_0"), "user_id", 1));
        for (List<String> targets : asList(
                asList("shop_1"), asList("shop_0", "shop_1", "shop_2"), asList("ds_0", "ds_1"))) {
            assertRefused("--generator orders --all", () -> route(by, targets, "user_id", 1));
        }
    }

    @Test
    void textIdsRouteByTimeToDatabasesAndTables() {
        String settings = "generator=a nivid.generators.a.kind=uuid7 "
                + "nivid.generators.a.shards.every=month "
                + "nivid.generators.a.shards.database=y{date:%Y} "
                + "nivid.generators.a.shards.table=m{date:%m}";
        Object generated = keys(settings).generateKeys(null, 1).iterator().next();
        assertEquals(7, UUID.fromString((String) generated).version());

        NividShardingAlgorithm by = sharding(settings + " id-column=id trust-between=true");
        Generator ids = new Props(props(settings)).nivid().generator("a");
        String december = ids.make(Instant.parse("2025-12-31T23:59:59.999Z"), emptyMap());
        String january = ids.make(Instant.parse("2026-01-01T00:00:00Z"), emptyMap());
        List<String> years = asList("y2024", "y2025", "y2026");
        List<String> months = asList("m01", "m02", "m12");
        assertEquals(singleton("y2025"), route(by, years, "id", UUID.fromString(december)));
        assertEquals(singleton("m01"), route(by, months, "id", january));
        RangeShardingValue<Comparable<?>> both = new RangeShardingValue<Comparable<?>>(
                "it", "id", null, Range.closed(december, january));
        assertEquals(new HashSet<>(asList("y2025", "y2026")), by.doSharding(years, both));
        assertEquals(new HashSet<>(asList("m12", "m01")), by.doSharding(months, both));
    }

    @Test
    void aTimeIsTheSameInEveryType() {
        Instant time = Instant.parse("2026-03-31T16:00:00Z");
        Optional<ZoneId> zone = Optional.of(ZoneId.of("Asia/Shanghai"));
        LocalDateTime local = LocalDateTime.parse("2026-04-01T00:00");
        for (Object it : asList(time, Timestamp.from(time), time.atOffset(ZoneOffset.UTC), local,
                local.toLocalDate(), "2026-04-01", "2026-04-01 00:00:00.000",
                "2026-03-31T16:00:00Z", "2026-03-31 17:00:00+01", "2026-03-31 21:30+05:30")) {
            assertEquals(time, SqlValues.time("at", it, zone), it::toString);
        }
        assertRefused("`time-zone`", () -> SqlValues.time("at", local, Optional.empty()));
        assertRefused("2026-02-30", () -> SqlValues.time("at", "2026-02-30", zone));
    }

    @Test
    void algorithmsWithTheSameSettingsShareANodeId() {
        Generator logs = SharedNivid.of(Paths.get("./nivid.toml")).generator("logs");
        Set<Object> ids = new HashSet<>();
        for (int i = 0; i < 20; i++) {
            for (Object id : keys(LOGS).generateKeys(null, 50)) {
                ids.add(id);
                assertEquals(logs.decode(logs.nextLong()).fields().get("node").longValue(),
                        logs.decode((Long) id).fields().get("node"));
            }
        }
        assertEquals(1000, ids.size());
    }

    @Test
    void aChangedFileOrACloseGivesAnotherNivid() throws Exception {
        Path file = Shop.write("changing.toml", "[generators.a]\nkind = 'ulid'");
        Nivid first = SharedNivid.of(file);
        assertSame(first, SharedNivid.of(file));
        Shop.write("changing.toml", "[generators.b]\nkind = 'ulid'");
        assertEquals(asList("b"), SharedNivid.of(file).generatorNames());

        KeyGenerateAlgorithm before = keys(LOGS);
        Nivid open = SharedNivid.of(Paths.get("nivid.toml"));
        SharedNivid.closeAll();
        assertRefused("closed", () -> before.generateKeys(null, 1));
        assertNotSame(open, SharedNivid.of(Paths.get("nivid.toml")));
        assertEquals(1, keys(LOGS).generateKeys(null, 1).size());
    }
}

package nivid.shardingsphere;

import static java.util.Arrays.asList;
import static nivid.shardingsphere.Shop.assertRefused;
import static nivid.shardingsphere.Shop.route;
import static nivid.shardingsphere.Shop.sql;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Paths;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDateTime;
import java.time.Year;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A plan by time and the key generator, through the driver. */
class LogTest {
    private static final ZoneId ZONE = ZoneId.of("Asia/Shanghai");
    private static final String INSERT = "INSERT INTO log (id, logged_at, line) VALUES ";

    private static Connection shop;
    private static Connection direct;

    @BeforeAll
    static void connect() throws Exception {
        direct = Shop.direct();
        shop = Shop.sharded("log", rules());
        sql(shop, "CREATE TABLE log (id BIGINT PRIMARY KEY, logged_at DATETIME(3), line TEXT)");
    }

    private static String rules() throws IOException {
        return Shop.read("log.yaml").replace("2026..2028", "2026.." + Year.now(ZONE).plusYears(1));
    }

    @AfterAll
    static void disconnect() throws SQLException {
        shop.close();
        direct.close();
    }

    @BeforeEach
    void empty() throws SQLException {
        sql(shop, "DELETE FROM log");
    }

    private static long idAt(String time) {
        return Long.parseLong(SharedNivid.of(Paths.get("nivid.toml")).generator("logs")
                .make(LocalDateTime.parse(time).atZone(ZONE).toInstant(), Collections.emptyMap()));
    }

    private static List<String> lines(String condition, Object... values) throws SQLException {
        return sql(shop, "SELECT line FROM log WHERE " + condition + " ORDER BY line", values);
    }

    private static List<String> linesOfDays(String first, String end) throws SQLException {
        return lines("logged_at >= '" + first + "' AND logged_at < '" + end + "'");
    }

    @Test
    void generatedIdsAreReturnedAndChooseTheTable() throws Exception {
        List<String> ids = new ArrayList<>();
        try (Statement insert = shop.createStatement()) {
            insert.executeUpdate("INSERT INTO log (logged_at, line) "
                    + "VALUES (NOW(), 'a'), (CURRENT_TIMESTAMP, 'b')",
                    Statement.RETURN_GENERATED_KEYS);
            for (ResultSet keys = insert.getGeneratedKeys(); keys.next();) {
                ids.add(keys.getString(1));
            }
        }
        List<String> tables = route("--generator logs " + String.join(" ", ids));
        List<String> lines = new ArrayList<>();
        for (int i = 0; i < ids.size(); i++) {
            lines.addAll(sql(direct,
                    "SELECT line FROM shop_0." + tables.get(i) + " WHERE id = " + ids.get(i)));
        }
        assertEquals(asList("a", "b"), lines);
    }

    private static void insertMarchToMay() throws SQLException {
        for (String month : asList("03", "04", "05")) {
            String time = "2026-" + month + "-15T12:00";
            sql(shop, INSERT + "(?, ?, ?)", idAt(time), LocalDateTime.parse(time), month);
        }
    }

    @Test
    void notBetweenFindsTheRowsOfOtherTables() throws SQLException {
        insertMarchToMay();
        assertEquals(asList("04"), lines("logged_at BETWEEN '2026-04-02' AND '2026-04-20'"));
        List<String> others = asList("03", "05");
        assertEquals(others, lines("logged_at NOT BETWEEN '2026-04-02' AND '2026-04-20'"));
        assertEquals(others, lines("id NOT BETWEEN ? AND ?",
                idAt("2026-04-02T00:00"), idAt("2026-04-20T00:00")));
    }

    @Test
    void aTrustedBetweenReadsOnlyItsTables() throws Exception {
        insertMarchToMay();
        sql(direct, "INSERT INTO shop_0.log_202602 VALUES (1, '2026-04-10', 'decoy')");
        String rules = rules().replace("time-zone:", "trust-between: true\n          time-zone:");
        try (Connection trusting = Shop.sharded("trusting", rules)) {
            assertEquals(asList("04"), sql(trusting,
                    "SELECT line FROM log WHERE logged_at BETWEEN '2026-04-02' AND '2026-04-20'"));
        }
    }

    @Test
    void aRangeReadsOnlyItsTables() throws SQLException {
        insertMarchToMay();
        for (String table : asList("log_202602", "log_202605")) {
            sql(direct, "INSERT INTO shop_0." + table + " VALUES (?, '2026-04-02', 'decoy')",
                    idAt("2026-04-02T00:00"));
        }
        long first = idAt("2026-03-01T00:00");
        long last = idAt("2026-05-01T00:00") - 1;
        assertEquals(asList("03", "04"), lines("id >= ? AND id < ?", first, last));
        assertEquals(asList("03", "04"), linesOfDays("2026-03-02", "2026-04-30"));
        assertEquals(asList("04"), lines("logged_at = '2026-04-15 12:00:00'"));
        assertEquals(asList(), linesOfDays("2020-01-01", "2020-02-01"));

        List<String> all = asList("03", "04", "05", "decoy", "decoy");
        assertEquals(all, lines("id >= ?", first));
        assertEquals(all, lines("id >= ? AND id < ?", -1L, Long.MAX_VALUE));
        assertEquals(all, linesOfDays("1970-01-01", "9999-12-31"));
    }

    @Test
    void aRowOfMidnightIsFoundByItsIdAndByItsTime() throws SQLException {
        long id = idAt("2026-04-01T00:00:00.002");
        sql(shop, INSERT + "(?, '2026-03-31 23:59:59.999', 'late')", id);
        assertEquals(asList("late"), sql(direct, "SELECT line FROM shop_0.log_202604"));
        assertEquals(asList("late"), lines("id = ?", id));
        // The range ends in March, so only the margin leads to April's table.
        assertEquals(asList("late"),
                lines("logged_at > '2026-03-31' AND logged_at <= '2026-03-31 23:59:59.999'"));
        sql(shop, "UPDATE log SET line = 'read' WHERE id = ?", id);
        assertEquals(asList("read"), lines("id = ?", id));
    }

    @Test
    void aRowThatASearchWouldMissIsRefused() throws SQLException {
        long id = idAt("2026-04-01T00:00");
        assertRefused("would miss", () -> sql(shop, INSERT + "(?, '2026-03-31 23:58:00', '')", id));
        assertRefused("left out", () -> sql(shop, "INSERT INTO log (id) VALUES (?)", id));
        assertRefused("has the row in log_202512", () -> sql(shop,
                INSERT + "(?, '2026-04-01', ''), (?, '2025-12-15', '')",
                id, idAt("2025-12-15T00:00")));
        assertRefused("has the row in log_202512",
                () -> sql(shop, "UPDATE log SET logged_at = '2025-12-15'"));
        assertEquals(asList(), sql(shop, "SELECT id FROM log"));
    }
}

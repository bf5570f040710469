package nivid.shardingsphere;

import static java.util.Arrays.asList;
import static nivid.shardingsphere.Shop.assertRefused;
import static nivid.shardingsphere.Shop.route;
import static nivid.shardingsphere.Shop.sql;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Paths;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import nivid.Generator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A plan with a count, through the driver. */
class OrdersTest {
    private static final String COLUMNS =
            " (id BIGINT PRIMARY KEY, user_id BIGINT, item VARCHAR(20))";
    private static final String INSERT = "INSERT INTO orders (id, user_id, item) VALUES ";
    private static final String SEVERAL = "routing to multiple data nodes";

    private static Connection shop;
    private static Connection direct;

    @BeforeAll
    static void connect() throws Exception {
        direct = Shop.direct();
        shop = Shop.sharded("orders", Shop.read("orders.yaml"));
        sql(shop, "CREATE TABLE orders" + COLUMNS);
    }

    @AfterAll
    static void disconnect() throws SQLException {
        shop.close();
        direct.close();
    }

    @BeforeEach
    void empty() throws SQLException {
        sql(shop, "DELETE FROM orders");
    }

    private static long order(Connection connection, long userId) throws SQLException {
        Generator orders = SharedNivid.of(Paths.get("nivid.toml")).generator("orders");
        long id = orders.nextLong(userId);
        try (PreparedStatement insert = connection.prepareStatement(
                "INSERT INTO orders (id, user_id, item) VALUES (?, ?, 'tea')")) {
            insert.setLong(1, id);
            insert.setLong(2, userId);
            insert.executeUpdate();
        }
        return id;
    }

    private static long idFor(long userId) {
        return SharedNivid.of(Paths.get("nivid.toml")).generator("orders").nextLong(userId);
    }

    @Test
    void eachRowLiesWhereTheCommandRoutesItsIdAndItsKey() throws Exception {
        List<Long> users = asList(0L, 1L, 2L, 3L, 4L, 5L, 6L, 1007L, -5L, Long.MAX_VALUE);
        List<String> ids = new ArrayList<>();
        StringBuilder keys = new StringBuilder();
        for (long user : users) {
            ids.add(Long.toString(order(shop, user)));
            keys.append(" --key ").append(user);
        }
        List<String> tables = route("--generator orders " + String.join(" ", ids));
        assertEquals(tables, route("--generator orders" + keys));
        for (int i = 0; i < users.size(); i++) {
            String byUser = " WHERE user_id = " + users.get(i);
            List<String> id = asList(ids.get(i));
            assertEquals(id, sql(direct, "SELECT id FROM " + tables.get(i) + byUser));
            assertEquals(id, sql(shop, "SELECT id FROM orders" + byUser));
            assertEquals(id, sql(shop, "SELECT id FROM orders WHERE id = " + ids.get(i)));
        }
        assertEquals(asList("10"), sql(shop, "SELECT COUNT(*) FROM orders WHERE id > 0"));
        assertEquals(asList("3"),
                sql(shop, "SELECT COUNT(*) FROM orders WHERE user_id IN (1, 2, 1007)"));
        assertEquals(asList("4"),
                sql(shop, "SELECT COUNT(*) FROM orders WHERE user_id BETWEEN 2 AND 5"));
    }

    @Test
    void aReadLooksInOneTableWhateverTheValuesType() throws Exception {
        long id = order(shop, 1000);
        for (String table : route("--generator orders --all")) {
            sql(direct, "INSERT IGNORE INTO " + table + " VALUES (?, 1000, 'decoy')", id);
        }
        for (Object user : asList(1000, 1000L, "1000", new BigDecimal("1000.00"), 1000.0)) {
            assertEquals(asList("tea"),
                    sql(shop, "SELECT item FROM orders WHERE USER_ID = ?", user));
        }
        for (Object it : asList(id, "" + id, BigInteger.valueOf(id), BigDecimal.valueOf(id))) {
            assertEquals(asList("tea"), sql(shop, "SELECT item FROM orders WHERE id = ?", it));
        }
        assertEquals(asList("tea"),
                sql(shop, "SELECT item FROM orders WHERE id = ? AND user_id = 1000", id));
    }

    @Test
    void aFloatingPointNumberThatMayBeRoundedIsRefused() {
        String read = "SELECT id FROM orders WHERE ";
        assertRefused("rounded", () -> sql(shop, read + "id = ?", 132454656123456789.0));
        assertRefused("rounded", () -> sql(shop, read + "user_id = ?", 0x1p53));
        assertRefused("rounded", () -> sql(shop, read + "user_id = ?", 0x1p24f));
    }

    @Test
    void anotherUsersOrderIsNotFound() throws SQLException {
        long id = order(shop, 0);
        for (int user = 1; user <= 8; user++) {
            assertEquals(asList(),
                    sql(shop, "SELECT id FROM orders WHERE id = ? AND user_id = ?", id, user));
        }
    }

    @Test
    void noWritePartsAnIdFromItsKey() throws SQLException {
        long id = order(shop, 0);
        // These are another database, another table, and both.
        for (int user : new int[] {1, 2, 3}) {
            assertRefused(SEVERAL, () -> sql(shop, INSERT + "(?, ?, '')", idFor(0), user));
            assertRefused(SEVERAL, () ->
                    sql(shop, INSERT + "(?, 0, ''), (?, ?, '')", idFor(0), idFor(0), user));
            assertRefused("sharding value",
                    () -> sql(shop, "UPDATE orders SET user_id = ? WHERE id = ?", user, id));
        }
        assertRefused("left out", () -> sql(shop, "INSERT INTO orders (user_id) VALUES (1)"));
        assertRefused("left out", () -> sql(shop, "INSERT INTO orders (id) VALUES (?)", idFor(1)));
        assertRefused("before the layout", () -> sql(shop, INSERT + "(12345, 1, '')"));
        assertEquals(asList("0"), sql(shop, "SELECT user_id FROM orders"));
    }

    @Test
    void dataNodesThatAreNotThePlansAreRefused() throws Exception {
        String rules = Shop.read("orders.yaml").replace("${0..3}", "${0..1}");
        try (Connection fewer = Shop.sharded("fewer", rules)) {
            assertRefused("actualDataNodes has [orders_0, orders_1]", () -> order(fewer, 0));
        }
        assertEquals(asList(), sql(shop, "SELECT id FROM orders"));
    }

    @Test
    void tablesMayBeNumberedAcrossTheDatabases() throws Exception {
        Shop.write("across.toml", Shop.read("nivid.toml").replace("orders_{table}", "o{shard}"));
        String rules = Shop.read("orders.yaml").replace("nivid.toml", "across.toml").replace(
                "shop_${0..1}.orders_${0..3}", "shop_0.o${[0,2,4,6]},shop_1.o${[1,3,5,7]}");
        try (Connection across = Shop.sharded("across", rules)) {
            sql(across, "CREATE TABLE orders" + COLUMNS);
            long id = idFor(5);
            sql(across, INSERT + "(?, 2, ''), (?, 5, '')", idFor(2), id);
            assertEquals(asList("2"), sql(direct, "SELECT user_id FROM shop_0.o2"));
            assertEquals(asList("5"), sql(direct, "SELECT user_id FROM shop_1.o5"));
            assertEquals(asList("2", "5"), sql(across,
                    "SELECT user_id FROM orders WHERE user_id IN (2, 5) ORDER BY user_id"));
            assertEquals(asList(),
                    sql(across, "SELECT id FROM orders WHERE id = ? AND user_id = 2", id));
            assertRefused(SEVERAL, () -> sql(across, INSERT + "(?, 2, '')", idFor(5)));
        }
        String swapped = rules.replace("shop_0.o", "other.o").replace("shop_1.o", "shop_0.o")
                .replace("other.o", "shop_1.o");
        try (Connection wrong = Shop.sharded("swapped", swapped)) {
            sql(wrong, "CREATE TABLE orders" + COLUMNS);
            assertRefused("has the row in shop_0 o2", () -> order(wrong, 2));
        }
    }

    @Test
    void itemsWithAPlanOfTheirOwnJoinTheirOrders() throws Exception {
        Shop.write("items.toml", Shop.read("nivid.toml")
                .replace("orders_{table}", "item_{table}").replace(".orders]", ".items]"));
        String byOrder = "{ standard: { shardingColumn: order_id, shardingAlgorithmName: items } }";
        String rules = Shop.read("orders.yaml").replace("    shardingAlgorithms:\n", String.join(
                "\n",
                "      item:",
                "        actualDataNodes: shop_${0..1}.item_${0..3}",
                "        databaseStrategy: " + byOrder,
                "        tableStrategy: " + byOrder,
                "    bindingTables: ['orders,item']",
                "    shardingAlgorithms:",
                "      items:",
                "        type: NIVID",
                "        props: { config: items.toml, generator: items, id-column: order_id }\n"));
        try (Connection both = Shop.sharded("items", rules)) {
            sql(both, "CREATE TABLE item (order_id BIGINT)");
            for (int user = 0; user < 8; user++) {
                sql(both, "INSERT INTO item (order_id) VALUES (?)", order(both, user));
            }
            String join = "SELECT COUNT(*) FROM orders o JOIN item i ON o.id = i.order_id";
            assertEquals(asList("8"), sql(both, join));
            assertEquals(asList("1"), sql(both, join + " WHERE o.user_id = 5"));
        }
    }

    @Test
    void aCountersIdsAreGeneratedAndRoutedInABatch() throws Exception {
        Shop.write("tickets.toml", "store = 'ids'\n[generators.tickets]\nkind = 'counter'\n"
                + "shards = { count = '2x3', database = 'shop_{database}', table = 't{table}' }");
        String rules = String.join("\n",
                "rules:",
                "  - !SHARDING",
                "    tables:",
                "      t:",
                "        actualDataNodes: shop_${0..1}.t${0..2}",
                "        keyGenerateStrategy: { column: id, keyGeneratorName: a }",
                "    defaultDatabaseStrategy:",
                "      standard: { shardingColumn: id, shardingAlgorithmName: a }",
                "    defaultTableStrategy:",
                "      standard: { shardingColumn: id, shardingAlgorithmName: a }",
                "    keyGenerators:",
                "      a: { type: NIVID, props: { config: tickets.toml, generator: tickets } }",
                "    shardingAlgorithms:",
                "      a:",
                "        type: NIVID",
                "        props: { config: tickets.toml, generator: tickets, id-column: id }");
        try (Connection tickets = Shop.sharded("tickets", rules)) {
            sql(tickets, "CREATE TABLE t" + COLUMNS);
            PreparedStatement insert = tickets.prepareStatement("INSERT INTO t (item) VALUES (?)");
            for (int i = 0; i < 6; i++) {
                insert.setString(1, "tea");
                insert.addBatch();
            }
            insert.executeBatch();
        }
        List<String> tables = route("--config tickets.toml 1 2 3 4 5 6");
        for (int id = 1; id <= 6; id++) {
            assertEquals(asList("" + id), sql(direct, "SELECT id FROM " + tables.get(id - 1)));
        }
    }

    @Test
    void aStandardStrategyRoutesByOneColumn() throws Exception {
        String rules = Shop.read("orders.yaml")
                .replace("complex: { shardingColumns: \"id,user_id\"",
                        "standard: { shardingColumn: user_id");
        try (Connection byUser = Shop.sharded("standard", rules)) {
            long id = order(byUser, 7);
            order(byUser, 2);
            assertEquals(asList("7"), sql(shop, "SELECT user_id FROM orders WHERE id = ?", id));
            for (String condition : asList("IN (2, 7)", "BETWEEN 1 AND 9")) {
                assertEquals(asList("2"),
                        sql(byUser, "SELECT COUNT(*) FROM orders WHERE user_id " + condition));
            }
        }
    }
}

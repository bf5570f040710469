package nivid.vesta;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.robert.vesta.service.intf.IdService;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import nivid.Nivid;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/** The six bean files, and the machine IDs that they lead to. */
class BeanFilesTest extends Contexts {
    private static final String HOST = System.getenv("VESTA_TEST_DATABASE");
    private static final String PASSWORD = System.getenv("VESTA_TEST_PASSWORD");

    @ParameterizedTest
    @ValueSource(strings = {"property", "property-factory-bean"})
    void theLastContextToCloseGivesTheMachineIdBack(String name) {
        ConfigurableApplicationContext first = context(file(name), "vesta.machine=7");
        ConfigurableApplicationContext second = context(file(name), "vesta.machine=7");
        IdService one = first.getBean(IdService.class);
        IdService other = second.getBean(IdService.class);
        assertEquals(7, machineOf(one));
        assertTrue(one.genId() < other.genId() && other.genId() < one.genId());

        first.close();
        assertRefused("closed", one::genId);
        long last = other.genId();
        second.close();
        assertEquals(7, other.expId(last).getMachine());

        Map<String, String> settings = new HashMap<>();
        settings.put("store", store());
        settings.put("generators.next.layout", "vesta-max-peak");
        settings.put("generators.next.node", "7");
        try (Nivid nivid = Nivid.fromProperties(settings)) {
            // It would be refused if the ID were still held, and later if it had only run out.
            long seconds = (nivid.generator("next").nextLong() >> 30) - (last >> 30);
            assertTrue(seconds >= 0 && seconds < 4, seconds + " s");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"ip-configurable", "ip-configurable-factory-bean"})
    void aHostHasItsPlaceInTheList(String name) {
        String ips = "vesta.ips=10.0.0.1,10.0.0.2,10.0.0.1, 10.0.0.3";
        assertEquals(2, machineOf(service(file(name), ips, "vesta.ip=10.0.0.1")));
        assertEquals(3, machineOf(service(file(name), ips, "vesta.ip=10.0.0.3")));
        assertRefused("10.0.0.9, is not", () -> service(file(name), ips, "vesta.ip=10.0.0.9"));
        assertEquals(600, machineOf(service(file(name), ips, "vesta.machines=600-600")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"db", "db-factory-bean"})
    void aHostKeepsItsRowOrTakesAFreeOne(String name) {
        JdbcTemplate database = MachineIdTable.connect(HOST, "shop", "app", PASSWORD);
        database.execute("DROP TABLE IF EXISTS DB_MACHINE_ID_PROVIDER");
        database.execute(
                "CREATE TABLE DB_MACHINE_ID_PROVIDER"
                        + " (ID BIGINT PRIMARY KEY, IP VARCHAR(64) UNIQUE)");
        database.execute(
                "INSERT INTO DB_MACHINE_ID_PROVIDER"
                        + " VALUES (0, '10.0.0.1'), (1, '10.0.0.2'), (2, NULL)");

        assertRefused("vesta.generation", () -> onHost(name, "10.0.0.9", "vesta.generation"));
        assertEquals(1, machineOf(onHost(name, "10.0.0.2", "unused")));
        assertEquals(2, machineOf(onHost(name, "10.0.0.3", "unused")));
        String query = "SELECT IP FROM DB_MACHINE_ID_PROVIDER WHERE ID = 2";
        assertEquals("10.0.0.3", database.queryForObject(query, String.class));
        assertRefused("no free row for 10.0.0.4", () -> onHost(name, "10.0.0.4", "unused"));
        assertRefused("Access denied", () -> onHost(name, "10.0.0.2", "vesta.db.password=x"));
    }

    private IdService onHost(String name, String address, String more) {
        return service(
                file(name),
                "vesta.db.url=" + HOST,
                "vesta.db.dbname=shop",
                "vesta.db.user=app",
                "vesta.db.password=" + PASSWORD,
                "vesta.ip=" + address,
                more);
    }

    @Test
    void theAddressIsTheLastPrivateOne() throws UnknownHostException {
        List<InetAddress> addresses = new ArrayList<>();
        for (String literal : "127.0.0.1 192.168.0.4 10.0.0.5 192.0.2.1 fe80::1".split(" ")) {
            addresses.add(InetAddress.getByName(literal));
        }
        assertEquals("10.0.0.5", AddressProvider.lastPrivate(addresses));
        assertRefused("vesta.ip", () -> AddressProvider.lastPrivate(addresses.subList(3, 5)));
    }

    @Test
    void whatIsMissingOrWrongStopsTheStart() {
        assertRefused("nivid.store is not set", () -> service(factory(""), "nivid.store"));
        assertRefused("transTime(0)", () -> service(factory(""), "vesta.generation"));
        assertRefused("'SECRET'", () -> service(factory(""), "nivid.store-id=${SECRET}"));
        assertRefused("init", () -> service(factory(""), "nivid.store=" + store() + "2"));
        assertRefused("0123", () -> service(factory(""), "nivid.store-id=0123"));
        assertRefused("vesta.id-type", () -> service(factory("p:type='1'")));
        assertRefused("version", () -> service(factory("p:version='1'")));
        assertRefused("genMethod is -2", () -> service(factory("p:genMethod='-2'")));
        assertRefused("0 to 1023", () -> service(file("property"), "vesta.machine=1024"));
        assertRefused("-1", () -> service(file("property"), "vesta.machine=-1"));
        assertFalse(hasPrivateThreads());
    }

    @Test
    void aPlaceholderWithoutAValueDoesNotShowTheStoresPassword() {
        String store = "nivid.store=mysql://app:hunter2@${db.host}/shop";
        assertRefused("'db.host'", () -> service(factory(""), store));
        StringWriter trace = new StringWriter();
        assertThrows(RuntimeException.class, () -> service(factory(""), store))
                .printStackTrace(new PrintWriter(trace));
        assertFalse(trace.toString().contains("hunter2"), trace::toString);
    }

    /** They would keep a web application's class loader alive. */
    private static boolean hasPrivateThreads() {
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getName().startsWith("nivid-")) {
                try {
                    thread.join(20_000);
                } catch (InterruptedException interrupt) {
                    throw new IllegalStateException(interrupt);
                }
                if (thread.isAlive()) {
                    return true;
                }
            }
        }
        return false;
    }
}

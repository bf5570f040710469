package nivid.vesta;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.robert.vesta.service.bean.Id;
import com.robert.vesta.service.impl.IdServiceImpl;
import com.robert.vesta.service.impl.bean.IdType;
import com.robert.vesta.service.intf.IdService;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.Arrays;
import java.util.Base64;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The service's answers. The expected numbers and bytes are those that Vesta's own code gave. */
class ServiceTest extends Contexts {
    private static final String SERIALIZED =
            "rO0ABXNyACBjb20ucm9iZXJ0LnZlc3RhLnNlcnZpY2UuYmVhbi5JZF9ac4467DJ/AgAGSgAJZ2VuTWV0aG9k"
                + "SgAHbWFjaGluZUoAA3NlcUoABHRpbWVKAAR0eXBlSgAHdmVyc2lvbnhwAAAAAAAAAAQAAAAAAAAAAQAA"
                + "AAAAAAACAAAAAAAAAAMAAAAAAAAABQAAAAAAAAAG";

    @ParameterizedTest
    @CsvSource({
        "2015, 0, 3455784085251686402, 1798908894000, 3455386814180753413 2392537302045818889"
                + " 1239615797438971913 4698380311254275081 -7983756239415803895",
        "2017, 1, 7314800182079523837, 1798908896637, 6917529027721828349 6917529027721827337"
                + " 5764607523114980361 4611686018508133385 -8070450449569803255",
        "2018, 0, 2610971335043582973, 1798908898000, 2305843091891820541 2305843091891819529"
                + " 1152921587284972553 2305843091891819529 5764607605712360457",
        "'', 2, 7053376321752061, 1798908898000, 6755399521802237 6755399521801225"
                + " 5629499614958601 2251799894430729 5629499614958601"
    })
    void eachGenerationAnswersAsItDid(String year, int type, long old, long millis, String made) {
        final long before = System.currentTimeMillis();
        IdService service =
                service(
                        factory("p:genMethod='2' p:type='" + type + "'"),
                        "vesta.generation=" + year,
                        "vesta.id-type=milliseconds");
        Id vestas = service.expId(old);
        assertEquals(1021, vestas.getMachine());
        assertEquals(2, vestas.getSeq());
        assertEquals(millis, service.transTime(vestas.getTime()).getTime());
        assertArrayEquals(
                Arrays.stream(made.split(" ")).mapToLong(Long::parseLong).toArray(),
                new long[] {
                    service.makeId(77, 5),
                    service.makeId(77, 5, 9),
                    service.makeId(1, 77, 5, 9),
                    service.makeId(1, 0, 77, 5, 9),
                    service.makeId(1, 0, 1, 77, 5, 9)
                });

        long id = service.genId();
        Id ours = service.expId(id);
        assertEquals(old, service.makeId(vestas.getTime(), 2));
        assertEquals(id, service.makeId(ours.getTime(), ours.getSeq()));
        long issued = service.transTime(ours.getTime()).getTime();
        assertTrue(before < issued && issued <= System.currentTimeMillis() + 1000);
        assertThrows(IllegalArgumentException.class, () -> service.makeId(1, 1 << 20));
        assertThrows(IllegalArgumentException.class, () -> service.transTime(-1));
    }

    @Test
    void theTickInWhichVestaStoppedIsNotUsed() throws InterruptedException {
        service(factory(""), "vesta.machines=0-0");
        // Early in a second, a start would be over within it.
        Thread.sleep(1000 - System.currentTimeMillis() % 1000);
        long stopped = System.currentTimeMillis();
        IdService service = service(factory(""));
        assertTrue(service.transTime(service.expId(service.genId()).getTime()).getTime() > stopped);
    }

    @Test
    void aStoreKeepsToOneGeneration() {
        service(factory(""));
        assertRefused("epoch", () -> service(factory(""), "vesta.generation=2018"));
    }

    @Test
    void aTypeAndAnEpochCanBeGiven() {
        String xml =
                "<bean id='idService' class='com.robert.vesta.service.impl.IdServiceImpl'"
                        + " init-method='init'><constructor-arg value='min-granularity'/>"
                        + "<property name='machineIdProvider'><bean p:machineId='3' class="
                        + "'com.robert.vesta.service.impl.provider.PropertyMachineIdProvider'/>"
                        + "</property></bean>";
        IdService service = service(beans(xml), "vesta.epoch=1577836800000");
        assertEquals(1, service.expId(service.genId()).getType());
        assertEquals(1_577_836_800_005L, service.transTime(5).getTime());
        assertRefused("had no type", () -> service(beans(xml), "vesta.generation=2018"));
    }

    @Test
    void withoutAContextItReadsSystemProperties() {
        IdServiceImpl service = new IdServiceImpl(IdType.MILLISECONDS);
        service.setMachineIdProvider(() -> 9);
        assertRefused("call init", service::genId);
        System.setProperty("nivid.store", store());
        System.setProperty("vesta.generation", "2018");
        try {
            service.init();
            service.init();
            assertEquals(9, machineOf(service));
            assertEquals(1_514_736_000_001L, service.transTime(1).getTime());
            assertRefused("after init", () -> service.setGenMethod(1));
        } finally {
            System.clearProperty("nivid.store");
            System.clearProperty("vesta.generation");
            service.destroy();
        }
    }

    @Test
    void anIdIsSerializedAsVestas() throws IOException, ClassNotFoundException {
        byte[] vestas = Base64.getDecoder().decode(SERIALIZED);
        Object read = new ObjectInputStream(new ByteArrayInputStream(vestas)).readObject();
        assertEquals("[machine=1,seq=2,time=3,genMethod=4,type=5,version=6]", read.toString());

        ByteArrayOutputStream ours = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(ours)) {
            out.writeObject(new Id(1, 2, 3, 4, 5, 6));
        }
        assertArrayEquals(vestas, ours.toByteArray());
    }
}

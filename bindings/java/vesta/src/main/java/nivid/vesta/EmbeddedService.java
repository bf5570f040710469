package nivid.vesta;

import com.robert.vesta.service.bean.Id;
import com.robert.vesta.service.intf.IdService;
import java.util.Date;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.LongSupplier;
import nivid.ErrorKind;
import nivid.Generator;
import nivid.Health;
import nivid.NividException;
import nivid.VestaRules;

/** Vesta's service on one of Nivid's generators. The engine has the rules about layouts. */
public class EmbeddedService implements IdService {
    /** What the beans say, by the names that {@link VestaRules} takes. */
    private final Map<String, Object> described = new HashMap<>();

    private SharedGenerator shared;
    private volatile VestaRules rules;
    /** Null unless the service is running. */
    private volatile Generator generator;

    /** A service of type 0, unless {@link #useFactoryType} changes that. */
    public EmbeddedService() {
    }

    /** A service of the type with this name, which may rule out a generation. */
    protected EmbeddedService(String type) {
        described.put("type_name", type);
    }

    /** A service of the type with this number. */
    protected EmbeddedService(long type) {
        described.put("type_number", type);
    }

    /** Takes the factory's {@code type}, which early versions of Vesta ignored. */
    public final void useFactoryType(long type) {
        describe("type_number", "type", type);
        described.put("is_from_factory", true);
    }

    /** Sets the method in the IDs, before the service starts. */
    public void setGenMethod(long genMethod) {
        describe("gen_method", "genMethod", genMethod);
    }

    /** Sets the version in the IDs, before the service starts. */
    public void setVersion(long version) {
        describe("version", "version", version);
    }

    private synchronized void describe(String member, String property, long value) {
        if (value < 0) {
            throw new IllegalArgumentException(property + " is " + value + "; use 0 or more");
        }
        if (generator != null && !described.getOrDefault(member, 0L).equals(value)) {
            throw new IllegalStateException(property + " was set after init; set it before");
        }
        described.put(member, value);
    }

    /** Opens the generator, unless it is open. {@code vesta.machines} replaces the machine ID. */
    public final synchronized void start(AddedSettings added, LongSupplier machineId) {
        if (generator != null) {
            return;
        }
        described.put("generation", added.find("vesta.generation"));
        described.put("epoch", added.find("vesta.epoch"));
        described.put("stated_type", added.find("vesta.id-type"));
        try {
            VestaRules stated = new VestaRules(described);
            shared = SharedGenerator.join(settings(stated, added, machineId));
            Generator opened = shared.open(stated);
            rules = stated;
            generator = opened;
        } catch (NividException failure) {
            throw new IllegalStateException(explanation(failure), failure);
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("the ID service's start was interrupted", interrupt);
        } finally {
            if (generator == null) {
                stop();
            }
        }
    }

    private static Map<String, String> settings(
            VestaRules rules, AddedSettings added, LongSupplier machineId) {
        // Before the provider is asked, so that a start that is refused takes no row of its table.
        rules.generatorName();
        String store = added.find("nivid.store");
        if (store == null) {
            throw new IllegalStateException(
                    "nivid.store is not set. Set it, in the file that has Vesta's properties or as"
                            + " a system property, to a store that all your processes share, such"
                            + " as mysql://USER:PASSWORD@HOST/DATABASE");
        }
        String machines = added.find(AddedSettings.MACHINES);
        Map<String, String> settings =
                rules.settings(machines != null ? machines : Long.toString(machineId.getAsLong()));
        settings.put("store", store);
        settings.compute("store_id", (key, none) -> added.find("nivid.store-id"));
        return settings;
    }

    private static String explanation(NividException failure) {
        if (failure.kind() != ErrorKind.NODE_IN_USE) {
            return failure.getMessage();
        }
        return failure.getMessage()
                + ". Under Vesta, two processes with one machine ID repeat each other's IDs. Give"
                + " each its own, or set vesta.machines to a range that no Vesta uses, such as"
                + " 512-1023, and each will take a free one";
    }

    /** Gives the machine ID back, unless another service of this process shares it. */
    public final synchronized void stop() {
        SharedGenerator left = shared;
        generator = null;
        shared = null;
        if (left != null) {
            left.leave();
        }
    }

    @Override
    public long genId() {
        try {
            return running().nextLong();
        } catch (NividException failure) {
            throw new IllegalStateException(failure.getMessage(), failure);
        }
    }

    @Override
    public Id expId(long id) {
        Map<String, Long> fields = ask(it -> it.explain(id));
        return new Id(
                fields.get("machine"),
                fields.get("seq"),
                fields.get("time"),
                fields.get("genMethod"),
                fields.get("type"),
                fields.get("version"));
    }

    @Override
    public long makeId(long time, long seq) {
        OptionalLong machine = running().health().map(Health::node).orElse(OptionalLong.empty());
        if (!machine.isPresent()) {
            throw new IllegalStateException("the service has no machine ID now; give one");
        }
        return ask(it -> it.make(machine.getAsLong(), time, seq));
    }

    @Override
    public long makeId(long time, long seq, long machine) {
        return ask(it -> it.make(null, time, seq, machine));
    }

    @Override
    public long makeId(long genMethod, long time, long seq, long machine) {
        return ask(it -> it.make(null, genMethod, time, seq, machine));
    }

    @Override
    public long makeId(long type, long genMethod, long time, long seq, long machine) {
        return ask(it -> it.make(null, type, genMethod, time, seq, machine));
    }

    @Override
    public long makeId(
            long version, long type, long genMethod, long time, long seq, long machine) {
        return ask(it -> it.make(null, version, type, genMethod, time, seq, machine));
    }

    @Override
    public Date transTime(long time) {
        long unixMillis = ask(it -> it.unixMillis(time));
        return new Date(unixMillis);
    }

    private Generator running() {
        Generator open = generator;
        if (open == null) {
            throw notRunning();
        }
        return open;
    }

    private <T> T ask(Function<VestaRules, T> question) {
        if (rules == null) {
            throw notRunning();
        }
        try {
            return question.apply(rules);
        } catch (NividException failure) {
            throw new IllegalArgumentException(failure.getMessage(), failure);
        }
    }

    private IllegalStateException notRunning() {
        return new IllegalStateException(
                rules == null
                        ? "the ID service has not started; call init, as init-method=\"init\" does"
                        : "the ID service was closed with its context");
    }
}

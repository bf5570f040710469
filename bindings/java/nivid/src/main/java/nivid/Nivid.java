package nivid;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * Opens generators by name, and looks after their store. Make one, and share it between threads.
 *
 * <p>Making one reads the settings, and touches no store. With {@code servers} in the settings, the
 * generators take their IDs from those servers. Every failure is a {@link NividException}, and
 * every call that waits can be interrupted, apart from {@link #close}.
 */
public final class Nivid implements AutoCloseable {
    private final Session session;

    /** By the name that was asked for, which may be empty. */
    private final Map<String, Generator> asked = new ConcurrentHashMap<>();

    private final Map<String, Generator> opened = new ConcurrentSkipListMap<>();
    private volatile boolean isClosed;

    private Nivid(String origin, Object settings) {
        session = new Session(origin, requireNonNull(settings, "settings"));
    }

    /** Finds the settings as the command does: NIVID_CONFIG or ./nivid.toml, and NIVID_STORE. */
    public static Nivid open() {
        return find(null, null);
    }

    /** Reads a settings file. As for the command, NIVID_STORE overrides its store. */
    public static Nivid open(Path settingsFile) {
        return find(settingsFile.toString(), null);
    }

    /** As the command with {@code --config} and {@code --store}. Either may be null. */
    public static Nivid find(String config, String store) {
        return new Nivid("find", Json.object("config", config, "store", store));
    }

    /** Reads what a settings file would hold. */
    public static Nivid fromText(String toml) {
        return new Nivid("text", toml);
    }

    /**
     * Reads nested maps and lists with the keys of a settings file. A null value is left out,
     * unless it is all that is given for {@code store} and {@code servers}.
     */
    public static Nivid fromValues(Map<String, ?> settings) {
        return new Nivid("values", settings);
    }

    /**
     * Reads flat keys, such as {@code generators.orders.layout} or {@code servers[0]}, and their
     * text. A {@code -} stands for {@code _}, except in a generator's name.
     */
    public static Nivid fromProperties(Map<String, String> settings) {
        return new Nivid("properties", settings);
    }

    /** The generator called {@code name}. The first call opens it, and later ones share that. */
    public Generator generator(String name) {
        if (isClosed) {
            throw new NividException(ErrorKind.CLOSED, "this Nivid was closed; make another");
        }
        Generator known = asked.get(requireNonNull(name, "name"));
        if (known != null) {
            return known;
        }
        // Not inside computeIfAbsent, whose lock would pin a virtual thread and ignore interrupts.
        Generator fresh = new Generator(session, session.openIssuer(name));
        Generator shared = opened.computeIfAbsent(fresh.name(), absent -> fresh);
        asked.put(name, shared);
        return shared;
    }

    /** The names in the settings, without the built-in ones. It opens nothing. */
    public List<String> generatorNames() {
        return JsonReader.listOf(
                session.query(Json.object("call", "generator_names")), String.class::cast);
    }

    /** The generators that have been opened so far, by name. */
    public Collection<Generator> openGenerators() {
        return Collections.unmodifiableList(new ArrayList<>(opened.values()));
    }

    /**
     * What an ID of any kind holds. For an integer that is a {@linkplain Decoded#isGuess guess}.
     */
    public Decoded decode(String id) {
        return new Decoded(
                session.query(Json.object("call", "decode", "id", requireNonNull(id, "id"))));
    }

    /** The {@code shards} setting of the generator {@code name}. It needs no store or server. */
    public ShardPlan shards(String name) {
        session.query(Json.object("call", "shards", "generator", requireNonNull(name, "name")));
        return new ShardPlan(session, name);
    }

    /** Turns the IDs of the generator {@code name} into public text, and back. */
    public PublicIds publicIds(String name) {
        session.query(Json.object("call", "public_ids", "generator", requireNonNull(name, "name")));
        return new PublicIds(session, name);
    }

    /**
     * Creates the store, and returns its ID. An existing store loses nothing.
     *
     * <p>Call it once, when the store is new, and never at each start: an emptied store would then
     * pass for a new one, and counters would begin again.
     */
    public String init() {
        return (String) session.command(Json.object("call", "init"));
    }

    /**
     * The store, its generators, and what needs attention, as {@code nivid status --json} has them.
     */
    public Map<String, Object> status() {
        return JsonReader.asMap(session.command(Json.object("call", "status")));
    }

    /** Short for {@code generatorAdmin(name).raise(above)}. */
    public Map<String, Object> raise(String name, String above) {
        return generatorAdmin(name).raise(above);
    }

    /** Short for {@code storeAdmin().skip(skip)}. */
    public Map<String, Object> recover(long skip) {
        return storeAdmin().skip(skip);
    }

    /** The ways to raise the generator {@code name}. */
    public GeneratorAdmin generatorAdmin(String name) {
        return new GeneratorAdmin(new Request(session, "raise").with("generator", name));
    }

    /** The ways out of a pause of the store. */
    public StoreAdmin storeAdmin() {
        return new StoreAdmin(new Request(session, "recover"));
    }

    /**
     * Stops the generators that use the store or servers, and gives back what they have not used.
     * It waits up to their {@code timeout}. After a failure that is left as a gap, and nothing
     * repeats.
     */
    @Override
    public void close() {
        isClosed = true;
        session.close();
    }
}

package nivid;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * Issues IDs of any kind, in this process or from servers. Share it between threads.
 *
 * <p>A call seldom waits. When it must, for the next tick or for the store, it parks for up to the
 * generator's {@code timeout}, and an interrupt ends it with {@link ErrorKind#INTERRUPTED}.
 */
public final class Generator {
    /**
     * Keeps the memory at {@link #issuer} alive. The native methods are not static for that reason.
     */
    private final Session session;

    private final long issuer;
    private final Map<String, Object> description;

    /** Null unless Java can draw from it. */
    private final Window window;

    private final boolean makesUuid7;

    /** Only a guess at the next one's, so any thread may write it. */
    private long lastHighHalf;

    Generator(Session session, long issuer) {
        this.session = session;
        this.issuer = issuer;
        description = JsonReader.asMap(query("call", "describe"));
        window = Window.over(windowMemory(issuer));
        makesUuid7 = "uuid7".equals(kind()) && !(Boolean) description.get("is_remote");
    }

    /** Its name. */
    public String name() {
        return (String) description.get("name");
    }

    /** Its {@code kind} setting, or "remote" if only the servers have its settings. */
    public String kind() {
        Object kind = description.get("kind");
        return kind == null ? "remote" : (String) kind;
    }

    /**
     * Whether its IDs are known to be integers. The kind "remote" may give integers all the same.
     */
    public boolean isInteger() {
        return Boolean.TRUE.equals(description.get("is_integer"));
    }

    /**
     * Whether it is known to issue only for a key: it has a shard field, or a count for each key.
     */
    public boolean needsKey() {
        return (Boolean) description.get("needs_key");
    }

    /**
     * Whether two keys are known to get the same IDs: it has a count for each key, and does not
     * print the key. Such an ID identifies a row only together with its key.
     */
    public boolean repeatsAcrossKeys() {
        return (Boolean) description.get("repeats_across_keys");
    }

    /** The next ID of an integer kind. It is never negative. */
    public long nextLong() {
        long id = window != null ? window.draw(this) : tryLong(issuer);
        return id >= 0 ? id : awaitLong(null);
    }

    long tryAfterMiss(long ticket) {
        return tryAfterMiss(issuer, ticket);
    }

    /** The next ID for {@code key}, which fills the shard field or chooses the count. */
    public long nextLong(String key) {
        long id = tryLongForText(issuer, requireNonNull(key, "key"));
        return id >= 0 ? id : awaitLong(key);
    }

    /** The same as for the key's decimal text. */
    public long nextLong(long key) {
        long id = tryLongForNumber(issuer, key);
        return id >= 0 ? id : awaitLong(Long.toString(key));
    }

    private long awaitLong(String key) {
        long[] id = new long[1];
        fillFor(key, id);
        return id[0];
    }

    /** The next ID of any kind. An integer is in decimal. */
    public String next() {
        return nextFor(null);
    }

    /** The next ID of any kind for {@code key}. */
    public String next(String key) {
        return nextFor(requireNonNull(key, "key"));
    }

    private String nextFor(String key) {
        String id = tryText(issuer, key);
        return id != null ? id : takeFor(key, 1).get(0);
    }

    /** The next ID of the kind uuid7 or uuid4, or the 128 bits of a ulid. */
    public UUID nextUuid() {
        // A native method returns 64 bits cheaply, and in a burst the other 64 seldom change.
        long high = lastHighHalf;
        long low = makesUuid7 ? tryUuid7With(high) : 0;
        return low != 0 ? new UUID(high, low) : nextWholeUuid();
    }

    private UUID nextWholeUuid() {
        long[] halves = new long[2];
        if (!tryUuid(issuer, halves)) {
            Call.await(startUuid(issuer), halves);
        }
        lastHighHalf = halves[0];
        return new UUID(halves[0], halves[1]);
    }

    /**
     * Fills {@code ids}, with up to a million. After a failure, {@link NividException#filled} says
     * how many can be used.
     */
    public void fill(long[] ids) {
        fillFor(null, ids);
    }

    /** {@link #fill(long[])}, for {@code key}. */
    public void fill(long[] ids, String key) {
        fillFor(requireNonNull(key, "key"), ids);
    }

    private void fillFor(String key, long[] ids) {
        Call.await(startLongs(issuer, key, ids.length), ids);
    }

    /**
     * Up to a million IDs of any kind. After a failure, {@link NividException#taken} has those that
     * can be used.
     */
    public List<String> take(int count) {
        return takeFor(null, count);
    }

    /** {@link #take(int)}, for {@code key}. */
    public List<String> take(int count, String key) {
        return takeFor(requireNonNull(key, "key"), count);
    }

    private List<String> takeFor(String key, int count) {
        if (count < 0) {
            throw NividException.invalid("cannot take " + count + " IDs; ask for 0 or more");
        }
        return JsonReader.listOf(Call.await(startTexts(issuer, key, count)), String.class::cast);
    }

    /** The time and the fields of one of its IDs. */
    public Decoded decode(long id) {
        return decode(Long.toString(id));
    }

    /** The time and the fields of one of its IDs. */
    public Decoded decode(String id) {
        return new Decoded(query("call", "decode", "id", requireNonNull(id, "id")));
    }

    /** The ID with this time and these fields. It is not reserved, so use it only in queries. */
    public String make(Instant time, Map<String, Long> fields) {
        return (String) query("call", "make", "unix_ms", UnixMillis.floor(time), "fields", fields);
    }

    /**
     * The smallest and the largest ID of the times from {@code from} up to, and without, {@code
     * to}.
     */
    public IdRange range(Instant from, Instant to) {
        return range(from, to, Collections.emptyMap());
    }

    /** {@link #range(Instant, Instant)}, with values for the fields that stand above the time. */
    public IdRange range(Instant from, Instant to, Map<String, Long> fields) {
        List<?> ends =
                (List<?>)
                        query(
                                "call",
                                "range",
                                "from_unix_ms",
                                UnixMillis.floor(from),
                                "to_unix_ms",
                                UnixMillis.ceiling(to),
                                "fields",
                                fields);
        return new IdRange((String) ends.get(0), (String) ends.get(1));
    }

    /** Its state, if it reserves in a store from this process. It calls no store. */
    public Optional<Health> health() {
        return Optional.ofNullable(JsonReader.asMap(query("call", "health"))).map(Health::new);
    }

    @Override
    public String toString() {
        return "Generator " + name() + " (" + kind() + ")";
    }

    private Object query(Object... members) {
        return NividException.valueOrThrow(answer(issuer, Json.write(Json.object(members))));
    }

    private native long tryLong(long address);

    private native ByteBuffer windowMemory(long address);

    private native long tryAfterMiss(long address, long ticket);

    private static native long tryUuid7With(long high);

    private native long tryLongForText(long address, String key);

    private native long tryLongForNumber(long address, long key);

    private native String tryText(long address, String key);

    private native boolean tryUuid(long address, long[] halves);

    private native long startUuid(long address);

    private native long startLongs(long address, String key, int count);

    private native long startTexts(long address, String key, int count);

    private native String answer(long address, String request);
}

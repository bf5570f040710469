package nivid;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** A generator's state at one moment, and its counts since it was opened. */
public final class Health {
    private final Map<String, Object> members;

    Health(Map<String, Object> members) {
        this.members = members;
    }

    /** The ID of its store. */
    public Optional<String> storeId() {
        return Optional.ofNullable((String) members.get("store_id"));
    }

    /** Whether a call would now succeed. */
    public boolean canIssue() {
        return (Boolean) members.get("can_issue");
    }

    /** Whether a counter or serial holds nothing, and will reserve when it is called. */
    public boolean reservesOnDemand() {
        return (Boolean) members.get("reserves_on_demand");
    }

    /** Why its last attempt to reserve failed, until one succeeds. */
    public Optional<NividException> trouble() {
        return problem("trouble");
    }

    /** Why its store gives no new range. Ranges in hand are still good. */
    public Optional<NividException> pause() {
        return problem("pause");
    }

    /** The node ID that a Snowflake issues from. */
    public OptionalLong node() {
        return JsonReader.optionalLong(members.get("node"));
    }

    /** How many numbers a counter or serial has reserved and not used. */
    public OptionalLong reservedIds() {
        return JsonReader.optionalLong(members.get("reserved_ids"));
    }

    /** How long it can go on without the store, at its recent rate. */
    public Optional<Duration> reservedFor() {
        return span("reserved_for_ms");
    }

    /** How many numbers of a counter, or of a serial's period, lie ahead. */
    public OptionalLong remainingIds() {
        return JsonReader.optionalLong(members.get("remaining_ids"));
    }

    /** How long until it has no IDs left. */
    public Optional<Duration> exhaustedIn() {
        return span("exhausted_in_ms");
    }

    /** How long until the period of a serial with a date ends. */
    public Optional<Duration> periodEndsIn() {
        return span("period_ends_in_ms");
    }

    /** How many keys it holds blocks for, if it has a count for each key. */
    public OptionalLong openKeys() {
        return JsonReader.optionalLong(members.get("open_keys"));
    }

    /** The IDs that it has used up. */
    public long issued() {
        return ((Number) members.get("issued")).longValue();
    }

    /** The calls that had to wait for a tick or for the store. */
    public long waits() {
        return ((Number) members.get("waits")).longValue();
    }

    /** The steps of the wall clock that it noticed. */
    public long clockSteps() {
        return ((Number) members.get("clock_steps")).longValue();
    }

    /** Its moves to another node ID. */
    public long nodeChanges() {
        return ((Number) members.get("node_changes")).longValue();
    }

    /** The times that its IDs stopped rising, and went on from a lower one. */
    public long orderBreaks() {
        return ((Number) members.get("order_breaks")).longValue();
    }

    /** The times that it saw its store paused for a possible loss of writes. */
    public long storeAlarms() {
        return ((Number) members.get("store_alarms")).longValue();
    }

    /** All of the above, with names such as {@code reserved_for_ms}. What is absent is null. */
    public Map<String, Object> asMap() {
        return members;
    }

    @Override
    public String toString() {
        return members.toString();
    }

    private Optional<NividException> problem(String name) {
        return Optional.ofNullable(JsonReader.asMap(members.get(name)))
                .map(
                        problem ->
                                new NividException(
                                        ErrorKind.ofCode((String) problem.get("kind")),
                                        (String) problem.get("message")));
    }

    private Optional<Duration> span(String name) {
        // A slow counter lasts for more milliseconds than a long holds.
        return Optional.ofNullable(members.get(name))
                .map(
                        millis ->
                                Duration.ofMillis(
                                        millis instanceof Long ? (Long) millis : Long.MAX_VALUE));
    }
}

package nivid;

import java.util.Map;

/**
 * The ways out of a pause, after a store has lost writes or may have. The answers are those of
 * {@code nivid recover --json}.
 */
public final class StoreAdmin {
    private final Request request;

    StoreAdmin(Request request) {
        this.request = request;
    }

    /** A new object that does not wait for a dead process: HOST:PID, or a host or a pid alone. */
    public StoreAdmin gone(String holder) {
        return new StoreAdmin(request.withGone(holder));
    }

    /** Says why the store is paused, and the ways on. It changes no count. */
    public Map<String, Object> recovery() {
        return request.send();
    }

    /**
     * Lets each paused count go on {@code numbers} above the highest that is known. That must be
     * more than any of them has reserved since the store's last good state.
     */
    public Map<String, Object> skip(long numbers) {
        if (numbers < 0) {
            throw NividException.invalid("cannot skip " + numbers + " numbers; give 0 or more");
        }
        return request.with("skip", numbers).send();
    }

    /** Ends the pause as a false alarm, after a volume was moved or a clean switchover. */
    public Map<String, Object> nothingLost() {
        return request.with("nothing_lost", true).send();
    }

    /** Says that this counter or serial was never used, or that this Snowflake lost no backfill. */
    public Map<String, Object> declareNew(String name) {
        return request.with("new", name).send();
    }

    /** Says that this key was never used, or for a serial not in the present period. */
    public Map<String, Object> declareNew(String name, String key) {
        return request.with("new", name).with("key", key).send();
    }

    /** Says that each key of this generator without a record is new, now and later. */
    public Map<String, Object> declareNewKeys(String name) {
        return request.with("new_keys", name).send();
    }

    /** Says that each counter and serial without a record is new, now and later. */
    public Map<String, Object> declareAllNew() {
        return request.with("all_new", true).send();
    }
}

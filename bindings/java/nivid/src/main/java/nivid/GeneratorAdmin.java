package nivid;

import java.util.Collection;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Keeps a generator's new IDs above existing ones, for a migration or after a restore. Each option
 * returns a new object. The answers are those of {@code nivid raise --json}.
 */
public final class GeneratorAdmin {
    private final Request request;

    GeneratorAdmin(Request request) {
        this.request = request;
    }

    /** Lets a raise through that looks like a mistake, such as an ID from the future. */
    public GeneratorAdmin force() {
        return new GeneratorAdmin(request.with("force", true));
    }

    /** Stops waiting for a silent process that is dead: HOST:PID, or a host or a pid alone. */
    public GeneratorAdmin gone(String holder) {
        return new GeneratorAdmin(request.withGone(holder));
    }

    /** Under {@code per_key}, raises only this key. */
    public GeneratorAdmin key(String key) {
        return new GeneratorAdmin(request.with("key", key));
    }

    /**
     * Keeps new IDs above {@code latest}, and ends the generator's pause. It returns only when no
     * running process can still issue a lower one.
     */
    public Map<String, Object> raise(String latest) {
        return request.with("above", latest).send();
    }

    /** As {@link #raise}, for every ID that exists, in any order. */
    public Map<String, Object> raiseAll(Collection<?> ids) {
        return request.with(
                        "above_all",
                        ids.stream().map(Object::toString).collect(Collectors.toList()))
                .send();
    }
}

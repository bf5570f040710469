package nivid;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A failure of any call. Its message starts with the kind, and ends with what to do. */
public class NividException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final ErrorKind kind;
    private final Duration retryAfter;
    private final String remedy;
    private final int filled;
    private final String[] taken;

    /** An error that retrying will not cure. */
    public NividException(ErrorKind kind, String message) {
        super(kind.code() + ": " + message);
        this.kind = kind;
        retryAfter = null;
        remedy = null;
        filled = 0;
        taken = new String[0];
    }

    private NividException(Map<String, Object> error, Object partial) {
        super(error.get("kind") + ": " + error.get("message"));
        Long micros = (Long) error.get("retry_after_us");
        kind = ErrorKind.ofCode((String) error.get("kind"));
        retryAfter = micros == null ? null : Duration.of(micros, ChronoUnit.MICROS);
        remedy = (String) error.get("remedy");
        filled = ((Long) error.get("filled")).intValue();
        taken = partial == null ? new String[0] : ((List<?>) partial).toArray(new String[0]);
    }

    static NividException invalid(String message) {
        return new NividException(ErrorKind.INVALID_INPUT, message);
    }

    /** The value in a reply of the native library. It throws the reply's error, if it has one. */
    static Object valueOrThrow(String json) {
        Map<String, Object> reply = JsonReader.asMap(JsonReader.read(json));
        if (reply.containsKey("error")) {
            throw new NividException(JsonReader.asMap(reply.get("error")), reply.get("value"));
        }
        return reply.get("value");
    }

    /** What went wrong. */
    public ErrorKind kind() {
        return kind;
    }

    /** How long to wait before trying again. It is empty if someone has to act first. */
    public Optional<Duration> retryAfter() {
        return Optional.ofNullable(retryAfter);
    }

    /** The remedy, if it involves a method or an argument. Any other is only in the message. */
    public Optional<String> remedy() {
        return Optional.ofNullable(remedy);
    }

    /** After a failed {@code fill}, how many IDs at the start of the array can be used. */
    public int filled() {
        return filled;
    }

    /**
     * After a failed {@code take}, the IDs that were issued before the failure. They can be used.
     */
    public List<String> taken() {
        return Collections.unmodifiableList(Arrays.asList(taken));
    }
}

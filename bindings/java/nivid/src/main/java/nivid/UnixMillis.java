package nivid;

import java.time.Instant;

/** Times as the native library takes them. */
final class UnixMillis {
    private UnixMillis() {
    }

    static long floor(Instant time) {
        try {
            return time.toEpochMilli();
        } catch (ArithmeticException e) {
            throw NividException.invalid("no ID can hold the time " + time + "; give a nearer one");
        }
    }

    /** For the end of a span, so that a millisecond which is partly inside counts. */
    static long ceiling(Instant time) {
        return floor(time) + (time.getNano() % 1_000_000 == 0 ? 0 : 1);
    }
}

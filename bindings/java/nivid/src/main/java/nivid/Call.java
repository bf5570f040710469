package nivid;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Waits for a native call that has been started, and frees it. The wait is a park, so a virtual
 * thread gives up its carrier.
 */
final class Call {
    /**
     * A wake is lost if the heap is full while it is passed on. The call then goes on this late.
     */
    private static final long LONGEST_PARK = TimeUnit.SECONDS.toNanos(10);

    private Call() {
    }

    static Object await(long call) {
        return await(call, null);
    }

    /** Also writes the call's integers in {@code integers}. */
    static Object await(long call, long[] integers) {
        String reply = awaitReply(call, integers, Thread.currentThread()::isInterrupted);
        if (reply == null) {
            throw new NividException(
                    ErrorKind.INTERRUPTED, "the thread was interrupted while it waited");
        }
        return NividException.valueOrThrow(reply);
    }

    /** For a call that must end. An interrupt stays marked. */
    static Object awaitUninterruptibly(long call) {
        boolean[] wasInterrupted = {false};
        try {
            return NividException.valueOrThrow(
                    awaitReply(
                            call,
                            null,
                            () -> {
                                wasInterrupted[0] |= Thread.interrupted();
                                return false;
                            }));
        } finally {
            if (wasInterrupted[0]) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Null if it gave up, which cancels the call. */
    static String awaitReply(long call, long[] integers, BooleanSupplier givesUp) {
        try {
            String reply = poll(call, integers);
            return reply != null ? reply : park(call, integers, givesUp);
        } finally {
            free(call);
        }
    }

    private static String park(long call, long[] integers, BooleanSupplier givesUp) {
        Wakes.subscribe(call);
        try {
            while (true) {
                // It polls after subscribing, and once more before giving up, so no answer is
                // missed.
                boolean isLastPoll = givesUp.getAsBoolean();
                String reply = poll(call, integers);
                if (reply != null || isLastPoll) {
                    return reply;
                }
                LockSupport.parkNanos(Call.class, LONGEST_PARK);
            }
        } finally {
            Wakes.unsubscribe(call);
        }
    }

    private static native String poll(long call, long[] integers);

    private static native void free(long call);
}

package nivid;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Passes the native library's log on to the logger "nivid" of SLF4J, or else of the JDK. */
final class Logs {
    static final Daemon DAEMON = new Daemon("nivid-logs", Logs::passOn, LockSupport::unpark);

    private static final String LOGGER = "nivid";

    private Logs() {
    }

    private static boolean passOn() {
        // A logger may leave the mark behind, and no park would then wait.
        String reply =
                Call.awaitReply(startNext(), null, () -> Thread.interrupted() | DAEMON.isUnused());
        if (reply != null) {
            List<?> record = (List<?>) NividException.valueOrThrow(reply);
            log((String) record.get(0), (String) record.get(1));
        }
        return reply != null;
    }

    private static void log(String level, String message) {
        MethodHandle slf4j;
        try {
            slf4j = slf4jMethod(level);
        } catch (ReflectiveOperationException absent) {
            Level serious = "warn".equals(level) ? Level.WARNING : Level.SEVERE;
            Logger.getLogger(LOGGER)
                    .logp("info".equals(level) ? Level.INFO : serious, LOGGER, null, message);
            return;
        }
        try {
            slf4j.invoke(message);
        } catch (Throwable e) {
            throw new IllegalStateException("the logger failed on: " + message, e);
        }
    }

    /**
     * The levels are named as SLF4J's methods are. A handle leaves this class as the caller in the
     * log.
     */
    private static MethodHandle slf4jMethod(String level) throws ReflectiveOperationException {
        Object logger =
                Class.forName("org.slf4j.LoggerFactory")
                        .getMethod("getLogger", String.class)
                        .invoke(null, LOGGER);
        Method method = Class.forName("org.slf4j.Logger").getMethod(level, String.class);
        return MethodHandles.publicLookup().unreflect(method).bindTo(logger);
    }

    private static native long startNext();
}

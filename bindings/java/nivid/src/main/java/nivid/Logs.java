package nivid;

import java.lang.reflect.InvocationTargetException;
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

    /** The levels are named as SLF4J's methods are. */
    private static void log(String level, String message) {
        try {
            Object logger =
                    Class.forName("org.slf4j.LoggerFactory")
                            .getMethod("getLogger", String.class)
                            .invoke(null, LOGGER);
            Class.forName("org.slf4j.Logger")
                    .getMethod(level, String.class)
                    .invoke(logger, message);
        } catch (InvocationTargetException e) {
            throw new IllegalStateException("the logger failed on: " + message, e.getCause());
        } catch (ReflectiveOperationException noSlf4j) {
            Level own =
                    "info".equals(level)
                            ? Level.INFO
                            : "warn".equals(level) ? Level.WARNING : Level.SEVERE;
            Logger.getLogger(LOGGER).logp(own, LOGGER, null, message);
        }
    }

    private static native long startNext();
}

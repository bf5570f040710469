package nivid;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/** Unparks the threads whose calls can go on. Nivid's own threads never enter the JVM to do so. */
final class Wakes {
    static final Daemon DAEMON = new Daemon("nivid-wakes", Wakes::deliver, thread -> nudge());

    private static final Map<Long, Thread> WAITING = new ConcurrentHashMap<>();

    private Wakes() {
    }

    /** Unparks this thread at each wake of {@code call} from now on. */
    static void subscribe(long call) {
        DAEMON.addUser();
        WAITING.put(call, Thread.currentThread());
    }

    static void unsubscribe(long call) {
        WAITING.remove(call);
        DAEMON.removeUser();
    }

    private static boolean deliver() {
        for (long call : awaitWoken()) {
            LockSupport.unpark(WAITING.get(call));
        }
        return false;
    }

    private static native long[] awaitWoken();

    private static native void nudge();
}

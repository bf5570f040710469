package nivid;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Keeps the private threads running while a session is open, and frees its native memory once it is
 * unreachable. Closing frees nothing, so a call that races with it is safe.
 */
final class Lifetime extends PhantomReference<Session> {
    private static final ReferenceQueue<Session> UNREACHABLE = new ReferenceQueue<>();
    private static final Set<Lifetime> UNFREED = ConcurrentHashMap.newKeySet();
    private static final Daemon CLEANER =
            new Daemon("nivid-cleaner", Lifetime::freeNext, Thread::interrupt);

    private final long number;
    private final AtomicBoolean isOpen = new AtomicBoolean();

    private Lifetime(Session session, long number) {
        super(session, UNREACHABLE);
        this.number = number;
    }

    static Lifetime begin(Session session, long number) {
        Lifetime lifetime = new Lifetime(session, number);
        UNFREED.add(lifetime);
        Wakes.DAEMON.addUser();
        Logs.DAEMON.addUser();
        CLEANER.addUser();
        lifetime.isOpen.set(true);
        return lifetime;
    }

    void releaseThreads() {
        if (isOpen.getAndSet(false)) {
            Logs.DAEMON.removeUser();
            Wakes.DAEMON.removeUser();
            CLEANER.removeUser();
        }
    }

    private static boolean freeNext() {
        try {
            Lifetime ended = (Lifetime) UNREACHABLE.remove();
            UNFREED.remove(ended);
            Session.free(ended.number);
            ended.releaseThreads();
            return true;
        } catch (InterruptedException nudged) {
            return false;
        }
    }
}

package nivid;

import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A private thread that runs only while it has users, so that a class loader can go afterwards. */
final class Daemon {
    private static final long JOIN_MILLIS = 1000;

    private final String name;
    private final BooleanSupplier step;
    private final Consumer<Thread> nudge;
    private volatile int users;
    private Thread thread;

    /**
     * {@code step} waits for work, does it, and says whether more may be due that must not be left
     * undone. {@code nudge} ends its present or next wait.
     */
    Daemon(String name, BooleanSupplier step, Consumer<Thread> nudge) {
        this.name = name;
        this.step = step;
        this.nudge = nudge;
    }

    synchronized void addUser() {
        if (thread == null) {
            Thread started = new Thread(this::run, name);
            started.setDaemon(true);
            started.setContextClassLoader(Daemon.class.getClassLoader());
            started.start();
            thread = started;
        }
        users++;
    }

    /**
     * The last user waits briefly for the thread's end, which a container checks at an undeploy.
     */
    void removeUser() {
        Thread ending;
        synchronized (this) {
            if (--users > 0) {
                return;
            }
            ending = thread;
            nudge.accept(ending);
        }
        long deadline = System.nanoTime() + JOIN_MILLIS * 1_000_000;
        try {
            while (ending != Thread.currentThread()
                    && ending.isAlive()
                    && isUnused()
                    && System.nanoTime() - deadline < 0) {
                ending.join(1);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    boolean isUnused() {
        return users == 0;
    }

    private void run() {
        boolean isDue = true;
        while (isDue || goesOn()) {
            try {
                isDue = step.getAsBoolean();
            } catch (RuntimeException | Error e) {
                // Callers depend on this thread, so it outlives a logger's bug and a full heap.
                isDue = false;
                report(e);
            }
        }
    }

    private static void report(Throwable failure) {
        Thread current = Thread.currentThread();
        try {
            current.getUncaughtExceptionHandler().uncaughtException(current, failure);
        } catch (RuntimeException | Error alsoFailed) {
            // The heap is still full, and nobody else can be told.
        }
    }

    private synchronized boolean goesOn() {
        if (isUnused()) {
            thread = null;
        }
        return thread != null;
    }
}

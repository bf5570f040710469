package nivid.dubbo;

import com.robert.vesta.service.intf.IdService;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Threads that call genId until they are told to finish, or until a call fails. */
final class Load {
  private static final long LONGEST_NANOS = TimeUnit.MINUTES.toNanos(2);
  /** Bounds the memory, and leaves some processor time for other tests. */
  private static final long PAUSE_NANOS = 200_000;

  private final Queue<String> outcomes = new ConcurrentLinkedQueue<>();
  private final Thread[] threads = new Thread[2];
  private volatile boolean finished;

  Load(IdService service) {
    for (int place = 0; place < threads.length; place++) {
      threads[place] = new Thread(() -> call(service));
      threads[place].start();
    }
  }

  private void call(IdService service) {
    long start = System.nanoTime();
    try {
      while (!finished && System.nanoTime() - start < LONGEST_NANOS) {
        outcomes.add(Long.toString(service.genId()));
        LockSupport.parkNanos(PAUSE_NANOS);
      }
    } catch (RuntimeException failure) {
      outcomes.add(failure.toString());
      finished = true;
    }
  }

  /** How many calls have ended. After a failure nobody has to wait for more. */
  int count() {
    return finished ? Integer.MAX_VALUE : outcomes.size();
  }

  /** Each ID or failure, with tabs between. */
  String finish() throws InterruptedException {
    finished = true;
    for (Thread thread : threads) {
      thread.join();
    }
    return String.join("\t", outcomes);
  }
}

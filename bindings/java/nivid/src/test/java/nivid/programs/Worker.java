package nivid.programs;

import nivid.Generator;
import nivid.Nivid;

import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Prints "NAME ID" for the generators in its arguments, from several threads, until stdin ends. */
public final class Worker {
    private Worker() {
    }

    public static void main(String[] names) throws IOException {
        Nivid nivid = Nivid.open();
        for (int i = 0; i < 3; i++) {
            Thread thread = new Thread(() -> work(nivid, names));
            thread.setDaemon(true);
            thread.setUncaughtExceptionHandler(
                    (failed, error) -> {
                        error.printStackTrace();
                        System.exit(1);
                    });
            thread.start();
        }
        System.in.read();
    }

    private static void work(Nivid nivid, String[] names) {
        long[] batch = new long[5];
        while (true) {
            StringBuilder lines = new StringBuilder();
            for (String name : names) {
                Generator ids = nivid.generator(name);
                Consumer<Object> print =
                        id -> lines.append(name).append(' ').append(id).append('\n');
                print.accept(ids.next());
                ids.take(5).forEach(print);
                if (ids.isInteger()) {
                    print.accept(ids.nextLong());
                    ids.fill(batch);
                    Arrays.stream(batch).forEach(print::accept);
                }
            }
            System.out.print(lines);
            LockSupport.parkNanos(2_000_000);
        }
    }
}

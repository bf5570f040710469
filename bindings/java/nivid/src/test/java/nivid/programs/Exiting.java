package nivid.programs;

import nivid.Generator;
import nivid.Nivid;

import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/**
 * Never closes. It takes one ID at once, and one late in a shutdown hook, as a draining server
 * does.
 */
public final class Exiting {
    private Exiting() {
    }

    /** After a line on stdin it returns, or calls exit if that is its argument. */
    public static void main(String[] arguments) throws IOException {
        Generator users = Nivid.open().generator("users");
        Runtime.getRuntime()
                .addShutdownHook(
                        new Thread(
                                () -> {
                                    LockSupport.parkNanos(300_000_000);
                                    System.out.println(users.nextLong());
                                }));
        System.out.println(users.nextLong());
        System.in.read();
        if ("exit".equals(arguments[0])) {
            System.exit(0);
        }
    }
}

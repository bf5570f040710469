package nivid.bench;

import com.sun.management.ThreadMXBean;

import java.io.IOException;
import java.lang.management.ManagementFactory;

/** Prints the bytes that a Snowflake allocates for each ID. JMH's profiler would add its own. */
public final class Allocation {
    private static final int BURSTS = 1000;

    private Allocation() {
    }

    /** Takes no arguments. */
    public static void main(String[] arguments) throws IOException {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        Store store = new Store();
        Bursts.Part part = new Bursts.Part();
        store.open();
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int burst = 0; burst < BURSTS; burst++) {
            part.awaitRound();
            for (int i = 0; i < Bursts.BURST_IDS; i++) {
                store.snowflake().nextLong();
            }
        }
        long bytes = threads.getCurrentThreadAllocatedBytes() - before;
        System.out.println((double) bytes / BURSTS / Bursts.BURST_IDS);
        store.close();
    }
}

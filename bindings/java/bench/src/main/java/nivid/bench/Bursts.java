package nivid.bench;

import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.BenchmarkParams;

import java.util.concurrent.TimeUnit;

/**
 * One operation is a burst of IDs, which the threads share. Flat out, every Snowflake would show
 * only its layout's limit of 4,096 IDs a millisecond.
 */
@BenchmarkMode(Mode.SampleTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 1, time = 1)
@Fork(
        value = 1,
        jvmArgsAppend = {"-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch"})
public abstract class Bursts {
    /** Under half of a tick, so that nobody waits for the next one. */
    static final int BURST_IDS = 2000;

    /**
     * Over a millisecond, so that each burst pays for a new tick, and not a whole number of them.
     */
    private static final long ROUND_NANOS = 1_618_000;

    /** One thread's part of each burst. */
    @State(Scope.Thread)
    public static class Part {
        private int ids;

        int ids() {
            return ids;
        }

        @Setup
        public void share(BenchmarkParams run) {
            ids = BURST_IDS / run.getThreads();
        }

        /** All threads go by one clock, so they start together. JMH does not time this. */
        @Setup(Level.Invocation)
        public void awaitRound() {
            long due = (Math.floorDiv(System.nanoTime(), ROUND_NANOS) + 1) * ROUND_NANOS;
            while (System.nanoTime() < due) {
                Thread.onSpinWait();
            }
        }
    }
}

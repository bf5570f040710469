package nivid.bench;

import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

import java.util.Locale;

/** Runs one class's contestants, each in a JVM of its own, for scripts/bench. */
public final class Race {
    private Race() {
    }

    /**
     * Takes a class and a number of threads. Prints a line for each contestant: its name, and the
     * nanoseconds for each ID in the median burst.
     */
    public static void main(String[] arguments) throws RunnerException {
        int threads = Integer.parseInt(arguments[1]);
        Options options =
                new OptionsBuilder()
                        .include(arguments[0])
                        .threads(threads)
                        .shouldFailOnError(true)
                        .verbosity(VerboseMode.SILENT)
                        .build();
        for (RunResult run : new Runner(options).run()) {
            double nanos = run.getPrimaryResult().getStatistics().getPercentile(50);
            System.out.printf(
                    Locale.ROOT,
                    "%s %f%n",
                    run.getPrimaryResult().getLabel(),
                    nanos / Bursts.BURST_IDS);
        }
    }
}

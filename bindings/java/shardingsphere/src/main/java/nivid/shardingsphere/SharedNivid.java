package nivid.shardingsphere;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import nivid.Nivid;

/**
 * One {@link Nivid} for all algorithms with the same settings.
 *
 * <p>ShardingSphere makes its algorithms anew whenever it checks or changes a rule, and never
 * closes one. If each had a generator of its own, they would use up the node IDs.
 */
public final class SharedNivid {
    private static final Map<Object, Nivid> OPEN = new HashMap<>();

    private SharedNivid() {
    }

    /**
     * The one that algorithms with this {@code config} use. Do not close it.
     *
     * <p>A file that has changed gives another, so that a new data source follows the new plan.
     */
    public static synchronized Nivid of(Path config) {
        Path file = config.toAbsolutePath();
        Object settings;
        try {
            settings = Arrays.asList(file.toRealPath(), ByteBuffer.wrap(Files.readAllBytes(file)));
        } catch (IOException error) {
            throw new UncheckedIOException("cannot read Nivid's settings in " + file + " (" + error
                    + "); a relative `config` starts from the working directory", error);
        }
        return OPEN.computeIfAbsent(settings, unused -> Nivid.open(file));
    }

    static synchronized Nivid of(Map<String, String> settings) {
        return OPEN.computeIfAbsent(settings, unused -> Nivid.fromProperties(settings));
    }

    /**
     * Closes them all, as the JVM's exit does. Call it after closing the data sources, if the JVM
     * outlives the application. A data source that is made later opens its own.
     */
    public static synchronized void closeAll() {
        RuntimeException failure = null;
        for (Iterator<Nivid> each = OPEN.values().iterator(); each.hasNext(); each.remove()) {
            try {
                each.next().close();
            } catch (RuntimeException error) {
                failure = error;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }
}

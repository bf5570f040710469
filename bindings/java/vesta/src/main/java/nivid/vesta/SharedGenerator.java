package nivid.vesta;

import java.util.HashMap;
import java.util.Map;
import nivid.Generator;
import nivid.Nivid;
import nivid.VestaRules;

/**
 * One generator for all services with equal settings. A web application often imports Vesta's bean
 * file into two contexts, and the store would refuse the second the machine ID.
 */
final class SharedGenerator {
    private static final Map<Map<String, String>, SharedGenerator> BY_SETTINGS = new HashMap<>();

    private final Map<String, String> settings;
    /** Guarded by {@link #BY_SETTINGS}. */
    private int users;

    private Nivid nivid;
    private Generator generator;

    private SharedGenerator(Map<String, String> settings) {
        this.settings = settings;
    }

    /** Counts a user, who must {@link #leave}. */
    static SharedGenerator join(Map<String, String> settings) {
        synchronized (BY_SETTINGS) {
            SharedGenerator shared = BY_SETTINGS.computeIfAbsent(settings, SharedGenerator::new);
            shared.users++;
            return shared;
        }
    }

    /** Opens it for the first user who asks. */
    synchronized Generator open(VestaRules rules) throws InterruptedException {
        if (nivid == null) {
            nivid = Nivid.fromProperties(settings);
        }
        if (generator == null) {
            Thread.sleep(rules.handoverMillis());
            generator = nivid.generator(rules.generatorName());
        }
        return generator;
    }

    /** The last user gives the machine ID back. */
    void leave() {
        synchronized (BY_SETTINGS) {
            if (--users > 0) {
                return;
            }
            BY_SETTINGS.remove(settings);
        }
        synchronized (this) {
            if (nivid != null) {
                nivid.close();
            }
        }
    }
}

package nivid.spring;

import java.util.Map;
import java.util.TreeMap;
import nivid.Generator;
import nivid.Nivid;

/** The health of the open generators. Reading it calls no store. */
final class HealthReport {
    private final Map<String, Object> details = new TreeMap<>();
    private boolean allCanIssue = true;

    HealthReport(Nivid nivid) {
        for (Generator generator : nivid.openGenerators()) {
            generator
                    .health()
                    .ifPresent(
                            health -> {
                                details.put(generator.name(), health.asMap());
                                allCanIssue &= health.canIssue();
                            });
        }
    }

    String status() {
        return allCanIssue ? "UP" : "DOWN";
    }

    Map<String, Object> details() {
        return details;
    }
}

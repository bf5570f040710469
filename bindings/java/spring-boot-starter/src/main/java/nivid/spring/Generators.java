package nivid.spring;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import nivid.ErrorKind;
import nivid.Generator;
import nivid.Nivid;
import nivid.NividException;

/** The generators that an application has beans and meters for. */
final class Generators {
    /**
     * Always this name, so that adding a generator never changes where an entity's IDs come from.
     */
    static final String DEFAULT = "snowflake";

    private Generators() { }

    static List<String> names(Nivid nivid) {
        List<String> configured = nivid.generatorNames();
        return configured.isEmpty() ? Collections.singletonList(DEFAULT) : configured;
    }

    static List<Generator> open(Nivid nivid) {
        List<Generator> generators = new ArrayList<>();
        for (String name : names(nivid)) {
            try {
                generators.add(nivid.generator(name));
            } catch (NividException e) {
                // Servers need not offer the default generator.
                boolean isWithheld =
                        e.kind() == ErrorKind.UNKNOWN_GENERATOR || e.kind() == ErrorKind.FORBIDDEN;
                if (!isWithheld || !nivid.generatorNames().isEmpty()) {
                    throw e;
                }
            }
        }
        return generators;
    }
}

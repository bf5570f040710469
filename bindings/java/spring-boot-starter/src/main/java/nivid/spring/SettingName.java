package nivid.spring;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A property's name after {@code nivid.}, in the one spelling that Nivid is given.
 *
 * <p>Spring's binder is not used, because it changes the case and punctuation of a generator's
 * name, and another name is another count in the store.
 */
final class SettingName {
    private static final Pattern STEP = Pattern.compile("\\[[^\\]]*\\]|[^.\\[]+|\\[");
    private static final Pattern INDEX = Pattern.compile("(\\[\\d+\\])+$");

    /**
     * How Spring passes on a key that YAML has read as no text, such as {@code no} or {@code 010}.
     */
    private static final Pattern CONVERTED =
            Pattern.compile("\\[(true|false|null|-?\\d+(\\.\\d+(E-?\\d+)?)?)\\]");

    private final List<String> steps = new ArrayList<>();

    SettingName(String written) {
        for (Matcher step = STEP.matcher(written); step.find(); ) {
            steps.add(respell(step.group()));
        }
    }

    private String respell(String step) {
        if (steps.size() == 1 && isOfGenerators()) {
            if (CONVERTED.matcher(step).matches()) {
                throw new SetupException(
                        "YAML has read the name of a generator under nivid.generators as the value "
                                + step
                                + ", and may have changed it; put the name in quotes");
            }
            return step.startsWith("[") ? step : "[" + step + "]";
        }
        if (step.startsWith("[")) {
            return step;
        }
        boolean isLayoutsField =
                steps.size() == 3 && isOfGenerators() && steps.get(2).equals(".fields");
        String snakeCase =
                step.replaceAll("(?<=[a-z0-9])(?=[A-Z])|-", "_").toLowerCase(Locale.ROOT);
        return (steps.isEmpty() ? "" : ".") + (isLayoutsField ? step : snakeCase);
    }

    private boolean isOfGenerators() {
        return steps.get(0).equals("generators");
    }

    /** The first word, such as {@code store} or {@code generators}. */
    String section() {
        return steps.isEmpty() ? "" : steps.get(0);
    }

    /** The generator that it belongs to, or null. */
    String generator() {
        return steps.size() > 1 && isOfGenerators()
                ? steps.get(1).replaceAll("^\\[|\\]$", "")
                : null;
    }

    /** Whether it names a generator, and none of its settings. */
    boolean isGenerator() {
        return steps.size() == 2 && isOfGenerators();
    }

    /** The name of the whole list, if this is an item of one. */
    String withoutIndex() {
        return isGenerator() ? toString() : INDEX.matcher(toString()).replaceFirst("");
    }

    @Override
    public String toString() {
        return String.join("", steps);
    }
}

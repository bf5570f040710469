package nivid.shardingsphere;

import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;
import nivid.Nivid;

/** The {@code props} of an algorithm. */
final class Props {
    private static final String SETTING = "nivid.";

    private final Map<String, String> own = new TreeMap<>();
    private final Map<String, String> settings = new TreeMap<>();

    /** Refuses a name that is neither common to both algorithms nor among {@code more}. */
    Props(Properties props, String... more) {
        List<String> known = new ArrayList<>(Arrays.asList("generator", "config"));
        known.addAll(Arrays.asList(more));
        for (String name : props.stringPropertyNames()) {
            if (name.startsWith(SETTING)) {
                settings.put(name.substring(SETTING.length()), props.getProperty(name));
            } else if (known.contains(name)) {
                own.put(name, props.getProperty(name).trim());
            } else {
                throw new IllegalArgumentException("NIVID has no prop `" + name + "` here; use "
                        + String.join(", ", known) + ", or a setting such as nivid.store");
            }
        }
    }

    Optional<String> get(String name) {
        return Optional.ofNullable(own.get(name)).filter(value -> !value.isEmpty());
    }

    boolean isOn(String name) {
        String value = get(name).orElse("false");
        if (!value.equals("true") && !value.equals("false")) {
            throw new IllegalArgumentException(
                    "`" + name + "` is " + value + "; write true or false");
        }
        return value.equals("true");
    }

    String generator() {
        return get("generator").orElseThrow(() -> new IllegalArgumentException(
                "NIVID needs the prop `generator`; name one of Nivid's settings"));
    }

    Nivid nivid() {
        Optional<String> file = get("config");
        if (file.isPresent() && !settings.isEmpty()) {
            throw new IllegalArgumentException("NIVID has both `config` and `" + SETTING
                    + settings.keySet().iterator().next() + "`; keep all settings in one place");
        }
        if (file.isPresent()) {
            return SharedNivid.of(Paths.get(file.get()));
        }
        if (settings.isEmpty()) {
            throw new IllegalArgumentException("NIVID has no settings; give the path of a "
                    + "nivid.toml as the prop `config`, or props such as nivid.store");
        }
        return SharedNivid.of(settings);
    }
}

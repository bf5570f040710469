package nivid.spring;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import nivid.Nivid;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.CompositePropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.util.ObjectUtils;

/** The {@code nivid.*} properties of an application, as Nivid's settings. */
final class SpringSettings {
    private static final String PREFIX = "nivid.";
    private static final String STORE = "store";
    private static final String CONFIG = "config";

    /** The jar's own system properties. */
    private static final String NATIVE = "native";

    /** Left empty, these count as not written. */
    private static final List<String> MAY_BE_EMPTY = Arrays.asList(STORE, CONFIG, "generators");

    private final ConfigurableEnvironment environment;
    private final List<String> skipped = new ArrayList<>();
    private final Map<String, String> settings = new LinkedHashMap<>();

    /** The source that each setting came from. A list is never put together from several. */
    private final Map<String, PropertySource<?>> sources = new HashMap<>();

    /** Each generator's name, by what Spring's relaxed binding would make of it. */
    private final Map<String, String> generators = new LinkedHashMap<>();

    /** With a {@code testStore}, the properties that say where IDs come from are not read. */
    SpringSettings(ConfigurableEnvironment environment, String testStore) {
        this.environment = environment;
        skipped.add(NATIVE);
        if (testStore != null) {
            skipped.addAll(Arrays.asList(STORE, "store_id", "servers", "client"));
            settings.put(STORE, testStore);
        }
        environment.getPropertySources().forEach(this::read);
        // An empty list in a profile has switched off the servers of the sources below it.
        settings.remove("servers", "");
        for (String name : generators.values()) {
            settings.putIfAbsent("generators[" + name + "].kind", "snowflake");
        }
    }

    private void read(PropertySource<?> source) {
        if (source instanceof CompositePropertySource) {
            ((CompositePropertySource) source).getPropertySources().forEach(this::read);
        } else if (!ConfigurationPropertySources.isAttachedConfigurationPropertySource(source)) {
            for (String property : propertiesOf(source)) {
                Object value = source.getProperty(property);
                if (value != null) {
                    // Some versions of Spring Boot pass on YAML's [] and {} as objects.
                    read(source, property, ObjectUtils.isEmpty(value) ? "" : value.toString());
                }
            }
        }
    }

    /**
     * Of the environment's variables, this finds only NIVID_STORE and NIVID_CONFIG. The others mean
     * something else, as Kubernetes' NIVID_PORT does, or have lost the spelling of a generator's
     * name.
     */
    private static Set<String> propertiesOf(PropertySource<?> source) {
        Set<String> properties =
                new LinkedHashSet<>(Arrays.asList(PREFIX + STORE, PREFIX + CONFIG));
        if (source instanceof EnumerablePropertySource) {
            properties.addAll(
                    Arrays.asList(((EnumerablePropertySource<?>) source).getPropertyNames()));
            properties.removeIf(property -> !property.startsWith(PREFIX));
        }
        return properties;
    }

    private void read(PropertySource<?> source, String property, String text) {
        SettingName name = new SettingName(property.substring(PREFIX.length()));
        if (name.generator() != null) {
            addGenerator(name.generator());
        }
        boolean isUnset =
                text.isEmpty() && (name.isGenerator() || MAY_BE_EMPTY.contains(name.toString()));
        if (isUnset
                || skipped.contains(name.section())
                || sources.computeIfAbsent(name.withoutIndex(), first -> source) != source) {
            return;
        }
        String value = Placeholders.resolve(environment, property, text);
        if (value.isEmpty() && name.toString().equals(CONFIG)) {
            return;
        }
        // Nivid would fill in variables a second time.
        boolean isReadAsItIs = name.toString().equals(STORE) || name.toString().equals(CONFIG);
        if (settings.put(name.toString(), isReadAsItIs ? value : escape(value)) != null) {
            throw new SetupException(
                    property + " is also written in another spelling; keep only one");
        }
    }

    private static String escape(String value) {
        return value.replace("${", "$${");
    }

    private void addGenerator(String name) {
        String relaxed = name.replaceAll("[-_]", "").toLowerCase(Locale.ROOT);
        String other = generators.putIfAbsent(relaxed, name);
        if (other != null && !other.equals(name)) {
            throw new SetupException(
                    "nivid.generators has both \""
                            + other
                            + "\" and \""
                            + name
                            + "\". Nivid keeps a name as it is written, so these would be two"
                            + " generators, whose IDs can be equal; use the spelling that `nivid"
                            + " status` shows everywhere");
        }
    }

    /** Reads the settings, and touches no store. */
    Nivid toNivid() {
        Map<String, String> others = new LinkedHashMap<>(settings);
        String store = others.remove(STORE);
        String config = others.remove(CONFIG);
        if (others.isEmpty()) {
            return Nivid.find(config, store);
        }
        if (config != null) {
            throw new SetupException(
                    "nivid.config or NIVID_CONFIG names the settings file "
                            + config
                            + ", and there are also properties under nivid: "
                            + new ArrayList<>(others.keySet())
                            + "; keep all settings but the store in one place");
        }
        if (store != null) {
            others.put(STORE, escape(store));
        }
        return Nivid.fromProperties(others);
    }
}

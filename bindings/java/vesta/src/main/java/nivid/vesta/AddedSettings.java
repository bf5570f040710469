package nivid.vesta;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;

/**
 * The settings that Vesta did not have. Users' bean files do not mention them, so they are looked
 * up among the context's placeholders, and then among the system properties.
 */
public final class AddedSettings {
    static final String MACHINES = "vesta.machines";

    private static final Pattern MISSING = Pattern.compile("placeholder '(\\w[\\w.-]*)'");

    private final BeanFactory beans;

    /** {@code beans} is null for an object that Spring did not make. */
    public AddedSettings(BeanFactory beans) {
        this.beans = beans;
    }

    /** The value, or null if there is none or it is blank. */
    String find(String name) {
        String value = placeholder(name);
        value = (value == null ? System.getProperty(name, "") : value).trim();
        return value.isEmpty() ? null : value;
    }

    private String placeholder(String name) {
        if (!(beans instanceof ConfigurableBeanFactory)) {
            return null;
        }
        // With a default, the first of several configurers would answer for all of them.
        String placeholder = "${" + name + "}";
        try {
            String value = ((ConfigurableBeanFactory) beans).resolveEmbeddedValue(placeholder);
            return placeholder.equals(value) ? null : value;
        } catch (IllegalArgumentException unresolved) {
            Matcher missing = MISSING.matcher(String.valueOf(unresolved.getMessage()));
            String lacking = missing.find() ? missing.group(1) : null;
            if (name.equals(lacking)) {
                return null;
            }
            // Spring's message quotes the whole value, which may hold a password.
            throw new IllegalArgumentException(
                    name + " has a placeholder with no value"
                            + (lacking == null ? "" : ", '" + lacking + "'")
                            + "; set that property");
        }
    }
}

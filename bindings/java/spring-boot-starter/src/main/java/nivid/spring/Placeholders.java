package nivid.spring;

import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.core.env.Environment;

/** Fills in Spring's placeholders as a settings file's variables are filled in. */
final class Placeholders {
    private static final Pattern PASSWORD =
            Pattern.compile("(?<=:)\\$\\{[^{}]*\\}(?=@)|(?<=password=)\\$\\{[^{}]*\\}");
    private static final Pattern MISSING = Pattern.compile("placeholder '(\\w[\\w.-]*)'");

    private Placeholders() { }

    static String resolve(Environment environment, String property, String text) {
        try {
            StringBuffer encoded = new StringBuffer();
            Matcher password = PASSWORD.matcher(text);
            while (text.contains("://") && password.find()) {
                String value = environment.resolveRequiredPlaceholders(password.group());
                password.appendReplacement(encoded, percentEncode(value));
            }
            return environment.resolveRequiredPlaceholders(password.appendTail(encoded).toString());
        } catch (IllegalArgumentException e) {
            // Spring's message quotes the whole value, which may hold a password.
            Matcher missing = MISSING.matcher(String.valueOf(e.getMessage()));
            boolean isNamed = missing.find() && text.contains("${" + missing.group(1) + "}");
            throw new SetupException(
                    property
                            + " has a placeholder with no value"
                            + (isNamed ? ", ${" + missing.group(1) + "}" : "")
                            + "; set that property or variable");
        }
    }

    private static String percentEncode(String value) {
        StringBuilder encoded = new StringBuilder();
        for (byte each : value.getBytes(StandardCharsets.UTF_8)) {
            encoded.append(String.format("%%%02X", each));
        }
        return encoded.toString();
    }
}

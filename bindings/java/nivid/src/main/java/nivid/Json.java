package nivid;

import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Writes the JSON that the native library reads. */
final class Json {
    /** Settings are a few levels deep. Anything deeper is a map that holds itself. */
    private static final int MAX_DEPTH = 32;

    private final StringBuilder out = new StringBuilder();
    private final boolean keepsNulls;

    private Json(boolean keepsNulls) {
        this.keepsNulls = keepsNulls;
    }

    /** The JSON of {@code value}. A map's null values are left out. */
    static String write(Object value) {
        return write(value, false);
    }

    static String write(Object value, boolean keepsNulls) {
        Json json = new Json(keepsNulls);
        json.value(value, 0);
        return json.out.toString();
    }

    /** An object of these names and values, in turn. */
    static Map<String, Object> object(Object... members) {
        Map<String, Object> object = new LinkedHashMap<>();
        for (int i = 0; i < members.length; i += 2) {
            object.put((String) members[i], members[i + 1]);
        }
        return object;
    }

    private void value(Object value, int depth) {
        if (depth > MAX_DEPTH) {
            throw NividException.invalid(
                    "the values nest more than " + MAX_DEPTH + " deep; does a map hold itself?");
        }
        if (value == null || value instanceof Boolean) {
            out.append(value);
        } else if (value instanceof Number) {
            number((Number) value);
        } else if (value instanceof CharSequence
                || value instanceof Path
                || value instanceof Instant
                || value instanceof ZoneId) {
            text(value.toString());
        } else if (value instanceof Duration) {
            text(span((Duration) value));
        } else if (value instanceof Map) {
            map((Map<?, ?>) value, depth);
        } else if (value instanceof Iterable) {
            list((Iterable<?>) value, depth);
        } else if (value.getClass().isArray()) {
            List<Object> items = new ArrayList<>();
            for (int i = 0; i < Array.getLength(value); i++) {
                items.add(Array.get(value, i));
            }
            list(items, depth);
        } else {
            throw NividException.invalid(
                    "a setting cannot be a "
                            + value.getClass().getName()
                            + "; give text, a number, a boolean, a list or a map");
        }
    }

    private static String span(Duration span) {
        return BigDecimal.valueOf(span.getSeconds())
                        .add(BigDecimal.valueOf(span.getNano(), 9))
                        .movePointRight(3)
                        .stripTrailingZeros()
                        .toPlainString()
                + "ms";
    }

    private void number(Number number) {
        boolean isExact = number instanceof BigInteger || number instanceof BigDecimal;
        if (!isExact && !Double.isFinite(number.doubleValue())) {
            throw NividException.invalid(
                    "a setting cannot be " + number + "; give a finite number");
        }
        out.append(number);
    }

    private void map(Map<?, ?> map, int depth) {
        String separator = "";
        out.append('{');
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            if (keepsNulls || entry.getValue() != null) {
                out.append(separator);
                text(String.valueOf(entry.getKey()));
                out.append(':');
                value(entry.getValue(), depth + 1);
                separator = ",";
            }
        }
        out.append('}');
    }

    private void list(Iterable<?> items, int depth) {
        String separator = "";
        out.append('[');
        for (Object item : items) {
            out.append(separator);
            value(item, depth + 1);
            separator = ",";
        }
        out.append(']');
    }

    private void text(String text) {
        out.append('"');
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == '"' || c == '\\') {
                out.append('\\').append(c);
            } else if (c < ' ') {
                out.append(String.format("\\u%04x", (int) c));
            } else {
                out.append(c);
            }
        }
        out.append('"');
    }
}

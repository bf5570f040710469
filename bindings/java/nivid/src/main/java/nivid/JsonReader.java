package nivid;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Reads the JSON that the native library writes, which is always valid and has no spaces. */
final class JsonReader {
    private final String json;
    private int at;

    private JsonReader(String json) {
        this.json = json;
    }

    /** A map, list, string, Long, BigInteger, Double, Boolean or null. None can be changed. */
    static Object read(String json) {
        return new JsonReader(json).value();
    }

    @SuppressWarnings("unchecked")
    static Map<String, Object> asMap(Object value) {
        return (Map<String, Object>) value;
    }

    /** The items of a list, each turned by {@code convert}. */
    static <T> List<T> listOf(Object value, Function<Object, T> convert) {
        return Collections.unmodifiableList(
                ((List<?>) value).stream().map(convert).collect(Collectors.toList()));
    }

    static OptionalLong optionalLong(Object value) {
        return value == null ? OptionalLong.empty() : OptionalLong.of(((Number) value).longValue());
    }

    private Object value() {
        if (skip('{')) {
            return map();
        }
        if (skip('[')) {
            return list();
        }
        return skip('"') ? text() : word();
    }

    private boolean skip(char expected) {
        boolean found = json.charAt(at) == expected;
        if (found) {
            at++;
        }
        return found;
    }

    private Map<String, Object> map() {
        Map<String, Object> map = new LinkedHashMap<>();
        while (!skip('}')) {
            String key = (String) value();
            skip(':');
            map.put(key, value());
            skip(',');
        }
        return Collections.unmodifiableMap(map);
    }

    private List<Object> list() {
        List<Object> list = new ArrayList<>();
        while (!skip(']')) {
            list.add(value());
            skip(',');
        }
        return Collections.unmodifiableList(list);
    }

    private String text() {
        StringBuilder text = new StringBuilder();
        while (!skip('"')) {
            if (!skip('\\')) {
                text.append(json.charAt(at++));
            } else if (skip('u')) {
                text.append((char) Integer.parseInt(json.substring(at, at + 4), 16));
                at += 4;
            } else {
                text.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(json.charAt(at++))));
            }
        }
        return text.toString();
    }

    private Object word() {
        int start = at;
        while (at < json.length() && ",]}".indexOf(json.charAt(at)) < 0) {
            at++;
        }
        String word = json.substring(start, at);
        if ("null".equals(word)) {
            return null;
        }
        if ("true".equals(word) || "false".equals(word)) {
            return Boolean.valueOf(word);
        }
        if (word.indexOf('.') >= 0 || word.indexOf('e') >= 0) {
            return Double.valueOf(word);
        }
        BigInteger integer = new BigInteger(word);
        return integer.bitLength() < Long.SIZE ? (Object) integer.longValue() : integer;
    }
}

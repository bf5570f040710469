package nivid;

import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What an ID holds. */
public final class Decoded {
    private final Map<String, Object> answer;

    /** The answer itself, or the likeliest of its candidates, if it has any. */
    private final Map<String, Object> reading;

    Decoded(Object json) {
        answer = JsonReader.asMap(json);
        List<?> candidates = (List<?>) answer.getOrDefault("candidates", Collections.emptyList());
        reading = candidates.isEmpty() ? answer : JsonReader.asMap(candidates.get(0));
    }

    /** The ID. An integer is in decimal. */
    public String id() {
        return (String) answer.get("id");
    }

    /**
     * Whether the layout was guessed. The time and the fields are then those of the likeliest one,
     * if any fits, and {@link #asMap} has all as {@code candidates}.
     */
    public boolean isGuess() {
        return answer.containsKey("candidates");
    }

    /** Its time, which a counter, a random UUID and some serials lack. */
    public Optional<Instant> time() {
        return Optional.ofNullable((Long) reading.get("unix_ms")).map(Instant::ofEpochMilli);
    }

    /**
     * The fields that are numbers, in the ID's order. {@link #asMap} has those that are text too.
     */
    public Map<String, Long> fields() {
        Map<String, Long> numbers = new LinkedHashMap<>();
        JsonReader.asMap(reading.getOrDefault("fields", Collections.emptyMap()))
                .forEach(
                        (name, value) -> {
                            if (value instanceof Number) {
                                numbers.put(name, ((Number) value).longValue());
                            } else if ("number".equals(name)) {
                                // A count's number is text in JSON, where JavaScript would round
                                // it.
                                numbers.put(name, Long.parseUnsignedLong((String) value));
                            }
                        });
        return Collections.unmodifiableMap(numbers);
    }

    /** All that {@code nivid decode --json} prints. */
    public Map<String, Object> asMap() {
        return answer;
    }

    @Override
    public String toString() {
        return answer.toString();
    }
}

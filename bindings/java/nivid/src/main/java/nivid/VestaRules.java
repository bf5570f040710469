package nivid;

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The engine's answers about an embedded Vesta. It is public only for the jar {@code nivid-vesta},
 * and may change in any release.
 */
public final class VestaRules {
    private final Session session = new Session("text", "");
    private final Map<String, Object> service;

    /** {@code service} has the members of Rust's {@code nivid::vesta::Embedded}. */
    public VestaRules(Map<String, ?> service) {
        this.service = new LinkedHashMap<>(service);
        // A closed session still answers what needs no store, and keeps no thread running.
        session.close();
    }

    /** The name of the generator that replaces the service. */
    public String generatorName() {
        return (String) generator("auto").get("name");
    }

    /** That generator's part of the settings for {@link Nivid#fromProperties}. */
    public Map<String, String> settings(String node) {
        Map<String, String> settings = new LinkedHashMap<>();
        JsonReader.asMap(generator(node).get("settings"))
                .forEach((key, text) -> settings.put(key, (String) text));
        return settings;
    }

    /** How long to wait before opening it, so that it cannot use a tick that Vesta has used. */
    public long handoverMillis() {
        return (Long) ask("handover");
    }

    /** Vesta's {@code expId}, by the names of the fields. */
    public Map<String, Long> explain(long id) {
        Map<String, Long> fields = new LinkedHashMap<>();
        JsonReader.asMap(ask(Json.object("explain", id)))
                .forEach((name, value) -> fields.put(name, (Long) value));
        return fields;
    }

    /** Vesta's {@code makeId}. {@code ownMachine} may be null with more than two arguments. */
    public long make(Long ownMachine, long... arguments) {
        Object call = Json.object("arguments", arguments, "own_machine", ownMachine);
        return (Long) ask(Json.object("make", call));
    }

    /** Vesta's {@code transTime}. */
    public long unixMillis(long time) {
        return (Long) ask(Json.object("time", time));
    }

    private Map<String, Object> generator(String node) {
        return JsonReader.asMap(ask(Json.object("generator", node)));
    }

    private Object ask(Object question) {
        return session.query(Json.object("call", "vesta", "service", service, "ask", question));
    }
}

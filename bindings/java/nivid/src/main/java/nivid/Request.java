package nivid;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** An operator's command, which is put together in steps. Each step makes a new one. */
final class Request {
    private final Session session;
    private final Map<String, Object> members;

    Request(Session session, String call) {
        this(session, Json.object("call", call));
    }

    private Request(Session session, Map<String, Object> members) {
        this.session = session;
        this.members = members;
    }

    Request with(String name, Object value) {
        Map<String, Object> more = new LinkedHashMap<>(members);
        more.put(name, requireNonNull(value, name));
        return new Request(session, more);
    }

    Request withGone(String holder) {
        List<Object> gone =
                new ArrayList<>((List<?>) members.getOrDefault("gone", Collections.emptyList()));
        gone.add(requireNonNull(holder, "holder"));
        return with("gone", gone);
    }

    Map<String, Object> send() {
        return JsonReader.asMap(session.command(members));
    }
}

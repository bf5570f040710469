package nivid;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.List;

/**
 * How a generator's rows are spread over databases and tables. It needs no store, and never waits.
 */
public final class ShardPlan {
    private final Session session;
    private final String generator;

    ShardPlan(Session session, String generator) {
        this.session = session;
        this.generator = generator;
    }

    /** Where the row of {@code id} belongs. */
    public Destination route(long id) {
        return route(Long.toString(id));
    }

    /** Where the row of an ID of any kind belongs. */
    public Destination route(String id) {
        return new Destination(ask(Json.object("id", requireNonNull(id, "id"))));
    }

    /** Where the rows belong whose IDs are issued for {@code key}. It needs a shard field. */
    public Destination routeKey(String key) {
        return new Destination(ask(Json.object("key", requireNonNull(key, "key"))));
    }

    /** For tables by time: those of the times from {@code from} up to, and without, {@code to}. */
    public List<Destination> between(Instant from, Instant to) {
        long[] span = {UnixMillis.floor(from), UnixMillis.ceiling(to)};
        return JsonReader.listOf(ask(Json.object("between", span)), Destination::new);
    }

    /** Every shard in order. Tables by time have no end, so they give none. */
    public List<Destination> all() {
        return JsonReader.listOf(ask("all"), Destination::new);
    }

    private Object ask(Object question) {
        return session.query(Json.object("call", "route", "generator", generator, "of", question));
    }
}

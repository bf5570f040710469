package nivid.shardingsphere;

import com.google.common.collect.BoundType;
import com.google.common.collect.Range;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import nivid.Destination;
import nivid.Generator;
import nivid.IdRange;
import nivid.Nivid;
import nivid.NividException;
import nivid.ShardPlan;

/** Asks the plan where the rows are that have a value, or a range of values, in a column. */
final class Columns {
    static final String[] PROPS = {
        "id-column", "key-column", "time-column", "time-zone", "time-margin-seconds",
        "trust-between",
    };

    private enum Role { ID, KEY, TIME }

    private final Map<String, Role> roles = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Nivid nivid;
    private final String generator;
    private final ShardPlan plan;
    private final boolean isByTime;
    private final Optional<ZoneId> zone;
    /** How far a row's time may be from that of its ID. */
    private final Duration margin;
    private final boolean trustsBetween;

    Columns(Props props, Nivid nivid, boolean isByTime) {
        this.nivid = nivid;
        this.isByTime = isByTime;
        generator = props.generator();
        plan = nivid.shards(generator);
        zone = props.get("time-zone").map(Columns::zone);
        margin = margin(props.get("time-margin-seconds").orElse("60"));
        trustsBetween = props.isOn("trust-between");
        props.get("id-column").ifPresent(column -> add(column, Role.ID));
        props.get("key-column").ifPresent(column -> add(column, Role.KEY));
        props.get("time-column").ifPresent(column -> add(column, Role.TIME));
        if (roles.isEmpty()) {
            throw new IllegalArgumentException("NIVID needs the prop `id-column`, `key-column` or "
                    + "both; name the column of the IDs of `" + generator + "`, or of their keys");
        }
        if (roles.containsValue(Role.TIME) && !(isByTime && roles.containsValue(Role.ID))) {
            throw new IllegalArgumentException("`time-column` needs `id-column`, and `every` in "
                    + "the `shards` of `" + generator + "`; add them, or leave it out");
        }
        if (roles.containsValue(Role.KEY)) {
            // A plan that no key decides says so now, instead of at the first statement.
            plan.routeKey("0");
        }
    }

    /** Whether one value of {@code column} leads to one table. */
    boolean decides(String column) {
        return roleOf(column) != Role.TIME;
    }

    Collection<Destination> of(String column, Object value) {
        switch (roleOf(column)) {
            case ID:
                return Collections.singleton(plan.route(SqlValues.text(column, value)));
            case KEY:
                return Collections.singleton(plan.routeKey(SqlValues.text(column, value)));
            default:
                Instant time = SqlValues.time(column, value, zone);
                return around(time, time);
        }
    }

    /** It is empty if the rows may be anywhere. */
    Optional<Collection<Destination>> within(String column, Range<?> range) {
        Role role = roleOf(column);
        if (!isByTime || !range.hasLowerBound() || !range.hasUpperBound()) {
            return Optional.empty();
        }
        // ShardingSphere passes NOT BETWEEN as the same range as BETWEEN.
        boolean mayBeNegated = range.lowerBoundType() == BoundType.CLOSED
                && range.upperBoundType() == BoundType.CLOSED;
        if (mayBeNegated && !trustsBetween) {
            return Optional.empty();
        }
        Object first = range.lowerEndpoint();
        Object last = range.upperEndpoint();
        try {
            if (role == Role.TIME) {
                return Optional.of(around(
                        SqlValues.time(column, first, zone), SqlValues.time(column, last, zone)));
            }
            Optional<Instant> to = timeOf(SqlValues.text(column, last));
            return timeOf(SqlValues.text(column, first))
                    .flatMap(from -> to.map(it -> plan.between(from, it.plusMillis(1))));
        } catch (NividException | ArithmeticException | DateTimeException
                | NumberFormatException error) {
            // Such as a range that leaves the layout. To search every table is never wrong.
            return Optional.empty();
        }
    }

    private Collection<Destination> around(Instant first, Instant last) {
        return plan.between(first.minus(margin), last.plus(margin).plusMillis(1));
    }

    /** The time of {@code id}, if it sorts among the generator's own IDs of that time. */
    private Optional<Instant> timeOf(String id) {
        Generator own = nivid.generator(generator);
        return own.decode(id).time().filter(time -> {
            IdRange ids = own.range(time, time.plusMillis(1));
            return own.isInteger()
                    ? Range.closed(new BigInteger(ids.first()), new BigInteger(ids.last()))
                            .contains(new BigInteger(id))
                    : Range.closed(ids.first(), ids.last()).contains(id);
        });
    }

    private void add(String column, Role role) {
        if (roles.put(column, role) != null) {
            throw new IllegalArgumentException(
                    "two props of NIVID name the column `" + column + "`; keep one");
        }
    }

    private Role roleOf(String column) {
        Role role = roles.get(column);
        if (role == null) {
            throw new IllegalArgumentException("`" + column + "` is a sharding column, and NIVID's "
                    + "props name only " + roles.keySet() + "; give it as `id-column`, "
                    + "`key-column` or `time-column`");
        }
        return role;
    }

    private static ZoneId zone(String name) {
        try {
            return ZoneId.of(name);
        } catch (DateTimeException error) {
            throw new IllegalArgumentException("`time-zone` is " + name + ", which is unknown; use "
                    + "a name such as Asia/Shanghai, or an offset such as +08:00", error);
        }
    }

    private static Duration margin(String seconds) {
        if (!seconds.matches("[0-9]{1,9}")) {
            throw new IllegalArgumentException("`time-margin-seconds` is " + seconds
                    + "; write a whole number of up to 9 digits, such as 60");
        }
        return Duration.ofSeconds(Long.parseLong(seconds));
    }
}

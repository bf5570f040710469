package nivid;

import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;

/** Where a row belongs. Numbers count from 0, and names come from the {@code shards} setting. */
public final class Destination {
    private final Map<String, Object> members;

    Destination(Object json) {
        members = JsonReader.asMap(json);
    }

    /** The database's name, if the plan names databases. */
    public Optional<String> database() {
        return Optional.ofNullable((String) members.get("database_name"));
    }

    /** The table's name. If the plan names no tables, it is the table's number, or the shard's. */
    public String table() {
        Object number = members.getOrDefault("table", members.getOrDefault("shard", 0L));
        return members.getOrDefault("table_name", number).toString();
    }

    /** The shard among all of them, unless the tables go by time. */
    public OptionalLong shard() {
        return JsonReader.optionalLong(members.get("shard"));
    }

    /** The database, if the shards are databases by tables. */
    public OptionalLong databaseNumber() {
        return JsonReader.optionalLong(members.get("database"));
    }

    /** The table in that database. */
    public OptionalLong tableNumber() {
        return JsonReader.optionalLong(members.get("table"));
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Destination
                && toString().equals(other.toString())
                && shard().equals(((Destination) other).shard());
    }

    @Override
    public int hashCode() {
        return Objects.hash(toString(), shard());
    }

    /** Such as {@code shop_1 orders_2}. */
    @Override
    public String toString() {
        return database().map(name -> name + " ").orElse("") + table();
    }
}

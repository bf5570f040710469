package nivid.shardingsphere;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import nivid.Destination;

/** Matches a plan's names with the targets, which are the data sources or one's tables. */
final class DataNodes {
    private static final int NAMES_SHOWN = 4;

    private final String generator;
    /** Each set of targets that a plan with a count allows. It is empty for a plan by time. */
    private final Map<Set<String>, Level> allowed = new HashMap<>();
    private final Set<String> databases = new LinkedHashSet<>();
    private final Set<String> tables = new LinkedHashSet<>();

    DataNodes(String generator, List<Destination> shards) {
        this.generator = generator;
        Map<Optional<String>, Set<String>> tablesByDatabase = new LinkedHashMap<>();
        for (Destination shard : shards) {
            Level.DATABASE.nameOf(shard).ifPresent(databases::add);
            Level.TABLE.nameOf(shard).ifPresent(table -> {
                tables.add(table);
                tablesByDatabase.computeIfAbsent(shard.database(), it -> new HashSet<>())
                        .add(table);
            });
        }
        tablesByDatabase.values().forEach(names -> allowed.put(names, Level.TABLE));
        if (!databases.isEmpty()) {
            allowed.put(databases, Level.DATABASE);
        }
        if (allowed.isEmpty() && !shards.isEmpty()) {
            throw new IllegalArgumentException("the `shards` of `" + generator + "` have no names; "
                    + "add `database` and `table`, with the names in actualDataNodes");
        }
    }

    /** Refuses targets that are more or fewer than a count's: rows there would be missed. */
    void check(Collection<String> targets) {
        if (!allowed.isEmpty() && !allowed.containsKey(new HashSet<>(targets))) {
            throw new IllegalArgumentException("actualDataNodes has " + listed(targets)
                    + ", which are neither the databases of `" + generator + "`, "
                    + listed(databases) + ", nor one database's share of its tables, "
                    + listed(tables) + "; make it list what `nivid route --generator " + generator
                    + " --all` prints");
        }
    }

    /** Those of the checked {@code targets} that hold any of {@code places}. */
    Set<String> holding(Collection<Destination> places, Collection<String> targets) {
        Set<String> names = new HashSet<>();
        Level known = allowed.get(new HashSet<>(targets));
        for (Level level : known == null ? Level.values() : new Level[] {known}) {
            places.forEach(place -> level.nameOf(place).ifPresent(names::add));
        }
        names.retainAll(targets);
        return names;
    }

    IllegalArgumentException missing(Destination place, Collection<String> targets) {
        return new IllegalArgumentException("`" + generator + "` has the row in " + place
                + ", and ShardingSphere offers " + listed(targets) + "; create that table and list "
                + "it in actualDataNodes, and if the databases' tables differ in name, give both "
                + "strategies as `complex`");
    }

    private static String listed(Collection<String> names) {
        String more = names.size() > NAMES_SHOWN ? ", ... " + names.size() + " in all]" : "]";
        return names.stream().limit(NAMES_SHOWN).collect(Collectors.joining(", ", "[", more));
    }
}

package nivid.shardingsphere;

import com.google.common.collect.Range;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Collectors;
import nivid.Destination;
import nivid.Nivid;
import org.apache.shardingsphere.sharding.api.sharding.complex.ComplexKeysShardingAlgorithm;
import org.apache.shardingsphere.sharding.api.sharding.complex.ComplexKeysShardingValue;
import org.apache.shardingsphere.sharding.api.sharding.standard.PreciseShardingValue;
import org.apache.shardingsphere.sharding.api.sharding.standard.RangeShardingValue;
import org.apache.shardingsphere.sharding.api.sharding.standard.StandardShardingAlgorithm;

/**
 * The sharding algorithm of type {@code NIVID}. It follows a generator's {@code shards}, for
 * databases and for tables, in a {@code standard} or a {@code complex} strategy.
 *
 * <p>ShardingSphere does not say whether it routes a read or an INSERT. It refuses to insert a row
 * that has several targets, but puts one that has none beside the statement's other rows. So no
 * answer here is empty.
 */
public final class NividShardingAlgorithm implements
        StandardShardingAlgorithm<Comparable<?>>, ComplexKeysShardingAlgorithm<Comparable<?>> {
    private Columns columns;
    private DataNodes nodes;
    private boolean isByTime;

    @Override
    public String getType() {
        return "NIVID";
    }

    @Override
    public void init(Properties properties) {
        Props props = new Props(properties, Columns.PROPS);
        Nivid nivid = props.nivid();
        List<Destination> shards = nivid.shards(props.generator()).all();
        isByTime = shards.isEmpty();
        nodes = new DataNodes(props.generator(), shards);
        columns = new Columns(props, nivid, isByTime);
    }

    @Override
    public String doSharding(Collection<String> targets, PreciseShardingValue<Comparable<?>> one) {
        String column = one.getColumnName();
        if (!columns.decides(column)) {
            throw new IllegalArgumentException("a row's ID chooses its table, and `" + column
                    + "` does not; use a `complex` strategy with both columns");
        }
        return doSharding(targets, new ComplexKeysShardingValue<>(
                one.getLogicTableName(),
                Collections.singletonMap(column, Collections.singleton(one.getValue())),
                Collections.emptyMap())).iterator().next();
    }

    @Override
    public Collection<String> doSharding(
            Collection<String> targets, RangeShardingValue<Comparable<?>> range) {
        return doSharding(targets, new ComplexKeysShardingValue<>(
                range.getLogicTableName(), Collections.emptyMap(),
                Collections.singletonMap(range.getColumnName(), range.getValueRange())));
    }

    @Override
    public Collection<String> doSharding(
            Collection<String> targets, ComplexKeysShardingValue<Comparable<?>> conditions) {
        nodes.check(targets);
        Map<String, Collection<Comparable<?>>> values =
                conditions.getColumnNameAndShardingValuesMap();
        Map<String, Range<Comparable<?>>> ranges = conditions.getColumnNameAndRangeValuesMap();
        List<Collection<Destination>> byColumn = new ArrayList<>();
        values.forEach((column, each) -> byColumn.add(each.stream()
                .flatMap(value -> columns.of(column, value).stream())
                .collect(Collectors.toSet())));
        ranges.forEach((column, range) -> columns.within(column, range).ifPresent(byColumn::add));
        if (byColumn.isEmpty()) {
            return targets;
        }
        Set<Destination> places = new HashSet<>(byColumn.get(0));
        byColumn.forEach(allowed -> places.retainAll(new HashSet<>(allowed)));

        boolean mayBeWritten =
                ranges.isEmpty() && values.values().stream().allMatch(each -> each.size() == 1);
        if (places.isEmpty() && mayBeWritten && isByTime) {
            throw new IllegalArgumentException("the ID and the time in " + values + " lead to "
                    + "different tables, so a search by time would miss the row; store the ID's "
                    + "own time, or raise NIVID's `time-margin-seconds`");
        }
        if (places.isEmpty()) {
            // No row can match, as when a user asks for another's order. Two targets let that read
            // find nothing, and stop an INSERT.
            return targets.stream().limit(2).collect(Collectors.toList());
        }
        Set<String> found = nodes.holding(places, targets);
        if (found.isEmpty() && mayBeWritten) {
            throw nodes.missing(places.iterator().next(), targets);
        }
        return found.isEmpty() ? targets : found;
    }
}

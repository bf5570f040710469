package shop;

import java.util.List;
import java.util.Optional;
import nivid.Destination;
import nivid.Generator;
import nivid.Nivid;
import nivid.NividException;
import nivid.ShardPlan;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;

/** The orders' tables. Each of the plan's databases is a schema of one embedded database. */
@Repository
class Orders {
    static final int MAX_ITEM_LENGTH = 100;

    private final Generator ids;
    private final ShardPlan plan;
    private final JdbcClient jdbc;

    Orders(@Qualifier("orders") Generator ids, Nivid nivid, JdbcClient jdbc) {
        this.ids = ids;
        this.plan = nivid.shards("orders");
        this.jdbc = jdbc;
        for (Destination shard : plan.all()) {
            jdbc.sql("""
                    CREATE SCHEMA IF NOT EXISTS %s;
                    CREATE TABLE IF NOT EXISTS %s (
                      id BIGINT PRIMARY KEY, user_id BIGINT NOT NULL, item VARCHAR(%s) NOT NULL,
                      UNIQUE (user_id, id)
                    )""".formatted(shard.database().orElseThrow(), table(shard), MAX_ITEM_LENGTH))
                    .update();
        }
    }

    Order create(long userId, String item) {
        // With the user as the key, the ID leads to the same table as the user does.
        long id = ids.nextLong(userId);
        jdbc.sql("INSERT INTO " + table(plan.route(id)) + " VALUES (?, ?, ?)")
                .params(id, userId, item).update();
        return new Order(id, userId, item);
    }

    Optional<Order> find(long id) {
        Destination shard;
        try {
            shard = plan.route(id);
        } catch (NividException notOneOfOurs) {
            return Optional.empty();
        }
        return jdbc.sql("SELECT * FROM " + table(shard) + " WHERE id = ?")
                .param(id).query(Order.class).optional();
    }

    List<Order> ofUser(long userId, long after) {
        return jdbc.sql("SELECT * FROM " + table(plan.routeKey(Long.toString(userId)))
                        + " WHERE user_id = ? AND id > ? ORDER BY id LIMIT 100")
                .params(userId, after).query(Order.class).list();
    }

    /** The names come from the settings, and never from a request. */
    private static String table(Destination shard) {
        return shard.database().orElseThrow() + "." + shard.table();
    }
}

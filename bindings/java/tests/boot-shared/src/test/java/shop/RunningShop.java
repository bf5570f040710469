package shop;

import static org.assertj.core.api.Assertions.assertThat;

import nivid.Nivid;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.jdbc.core.JdbcTemplate;

/** The tests that extend this share one application. */
@SpringBootTest(classes = Shop.class, webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
public abstract class RunningShop {
    @Autowired private Nivid nivid;
    @Autowired private JdbcTemplate database;

    protected Nivid nivid() {
        return nivid;
    }

    protected JdbcTemplate database() {
        return database;
    }

    /** Checks that the row is stored, and that its ID has the user's shard. */
    protected void assertStoredInShard(String table, long id, long user) {
        assertThat(
                        database.queryForObject(
                                "SELECT user_id FROM " + table + " WHERE id = ?", Long.class, id))
                .isEqualTo(user);
        assertThat(nivid.generator("orders").decode(id).fields())
                .containsEntry("shard", user % 256);
    }
}

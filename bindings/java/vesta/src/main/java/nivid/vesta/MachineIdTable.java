package nivid.vesta;

import java.sql.Driver;
import java.sql.SQLException;
import java.util.List;
import java.util.ServiceLoader;
import javax.sql.DataSource;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SimpleDriverDataSource;

/** Vesta's table of machine IDs, which is used as Vesta uses it, so that both can share it. */
public final class MachineIdTable {
    private static final String TABLE = "DB_MACHINE_ID_PROVIDER";
    /** The first lets MariaDB's driver take the URL, and means nothing to MySQL's. */
    private static final String OPTIONS =
            "?permitMysqlScheme=true&connectTimeout=10000&socketTimeout=30000";

    private MachineIdTable() {
    }

    /** A template for {@link #dataSource}. */
    public static JdbcTemplate connect(String host, String database, String user, String password) {
        return new JdbcTemplate(dataSource(host, database, user, password));
    }

    /** The database at {@code host}, which may have a port. It is used once, so has no pool. */
    public static DataSource dataSource(
            String host, String database, String user, String password) {
        if (host == null || database == null) {
            throw new IllegalArgumentException("the DB provider needs dbUrl and dbName; set both");
        }
        String url = "jdbc:mysql://" + host.trim() + "/" + database.trim() + OPTIONS;
        // DriverManager does not find a driver that only a web application has.
        for (Driver driver : ServiceLoader.load(Driver.class)) {
            try {
                if (driver.acceptsURL(url)) {
                    return new SimpleDriverDataSource(driver, url, user, password);
                }
            } catch (SQLException failure) {
                throw new IllegalStateException("dbUrl is not valid; give HOST:PORT", failure);
            }
        }
        throw new IllegalStateException(
                "the DB provider needs a JDBC driver; add MySQL's or MariaDB's to the class path");
    }

    /** The ID of the row that has {@code address}, which is written to a free row if none has. */
    public static long rowOf(String address, JdbcTemplate database) {
        List<Long> rows = find(address, database);
        if (rows.isEmpty()) {
            try {
                database.update(
                        "UPDATE " + TABLE + " SET IP = ? WHERE IP IS NULL LIMIT 1", address);
            } catch (DuplicateKeyException raced) {
                // Another process of this host has just taken a row, which the next query finds.
            }
            rows = find(address, database);
        }
        if (rows.isEmpty()) {
            throw new IllegalStateException(
                    TABLE + " has no free row for " + address + "; set IP to NULL in the rows of"
                            + " hosts that are gone");
        }
        return rows.get(0);
    }

    private static List<Long> find(String address, JdbcTemplate database) {
        String query = "SELECT ID FROM " + TABLE + " WHERE IP = ? ORDER BY ID LIMIT 1";
        return database.queryForList(query, Long.class, address);
    }
}

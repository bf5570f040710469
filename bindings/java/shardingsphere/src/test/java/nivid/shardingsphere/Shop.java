package nivid.shardingsphere;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.function.Executable;

/** The databases, and the guide's files, which are in the working directory. */
final class Shop {
    private Shop() {
    }

    static String read(String file) throws IOException {
        return new String(Files.readAllBytes(Paths.get(file)), UTF_8);
    }

    static Path write(String file, String text) throws IOException {
        return Files.write(Paths.get(file), text.getBytes(UTF_8));
    }

    /** Through ShardingSphere. Its data sources in one JVM each need a {@code name}. */
    static Connection sharded(String name, String rules) throws IOException, SQLException {
        String yaml = "databaseName: " + name + "\n" + read("sources.yaml") + rules;
        Path file = write(name + "-all.yaml", yaml).toAbsolutePath();
        return DriverManager.getConnection("jdbc:shardingsphere:absolutepath:" + file);
    }

    static Connection direct() throws SQLException {
        return DriverManager.getConnection(
                "jdbc:mariadb://" + System.getenv("MARIADB_ADDRESS"), "app", "secret");
    }

    /** The first column of each row, if the statement gives rows. */
    static List<String> sql(Connection connection, String sql, Object... values)
            throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < values.length; i++) {
                statement.setObject(i + 1, values[i]);
            }
            List<String> found = new ArrayList<>();
            if (statement.execute()) {
                for (ResultSet rows = statement.getResultSet(); rows.next();) {
                    found.add(rows.getString(1));
                }
            }
            return found;
        }
    }

    /** What {@code nivid route} prints, with a dot between a database and its table. */
    static List<String> route(String arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(Arrays.asList(System.getenv("COMMAND"), "route"));
        command.addAll(Arrays.asList(arguments.split(" ")));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        try (BufferedReader out =
                new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8))) {
            List<String> lines =
                    out.lines().map(line -> line.replace(' ', '.')).collect(Collectors.toList());
            assertEquals(0, process.waitFor(), lines.toString());
            return lines;
        }
    }

    static void assertRefused(String phrase, Executable action) {
        Exception error = assertThrows(Exception.class, action);
        assertTrue(String.valueOf(error.getMessage()).contains(phrase), error::toString);
    }
}

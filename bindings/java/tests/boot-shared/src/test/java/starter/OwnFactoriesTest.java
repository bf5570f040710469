package starter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.MybatisSqlSessionFactoryBuilder;
import com.baomidou.mybatisplus.core.incrementer.DefaultIdentifierGenerator;
import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import nivid.Generator;
import nivid.Nivid;
import nivid.NividException;

import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;

/** Factories that the application builds, as it does for a second database. */
@Order(1) // Before the shared application starts, which would be another context.
class OwnFactoriesTest extends SmallApplications {
    private static final String SETTINGS =
            """
            entities: starter.good
            nivid:
              store: ${STORE}
              generators.snowflake: {kind: counter, start: "${START:1}"}
            """;

    /** Has no NividId. */
    @TableName("note")
    static class Memo {
        private Long id;
    }

    /** Stores a {@link Memo}. */
    interface Memos extends BaseMapper<Memo> { }

    /** Says nothing of Nivid to either library. */
    static class Factories {
        @Bean
        DataSource database() {
            String url = "jdbc:postgresql://" + System.getenv("DB_HOST") + "/nivid";
            return new DriverManagerDataSource(url, "nivid", System.getenv("DB_PASSWORD"));
        }

        @Bean
        LocalContainerEntityManagerFactoryBean jpa(
                DataSource database, @Value("${entities}") String entities) {
            var factory = new LocalContainerEntityManagerFactoryBean();
            factory.setDataSource(database);
            factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            factory.setPackagesToScan(entities);
            return factory;
        }

        @Bean
        SqlSessionFactory myBatis(DataSource database) {
            var configuration =
                    new MybatisConfiguration(
                            new Environment("own", new JdbcTransactionFactory(), database));
            SqlSessionFactory factory = new MybatisSqlSessionFactoryBuilder().build(configuration);
            configuration.addMapper(Memos.class);
            return factory;
        }
    }

    /** Keeps MyBatis-Plus's Snowflake, as during a migration. */
    static class OwnGenerator {
        @Bean
        IdentifierGenerator identifierGenerator() {
            return new DefaultIdentifierGenerator(3, 1);
        }
    }

    @Test
    void eachContextKeepsToItsOwnNivid() throws IOException {
        try (var first = start(SETTINGS, Factories.class)) {
            setVariable("STORE", newStore("other"));
            setVariable("START", "500");
            try (var second = start(SETTINGS, Factories.class)) {
                assertThat(List.of(persist(first), persist(second), insert(first), insert(second)))
                        .containsExactly(1L, 500L, 2L, 501L);
                assertThatThrownBy(IdWorker::getId)
                        .hasMessageContaining("several application contexts");
            }
            assertThat(List.of(persist(first), insert(first))).containsExactly(3L, 4L);
        }
    }

    @Test
    void idWorkerHasNividsIdsInTheOnlyContext() throws IOException {
        try (var context = start(SETTINGS)) {
            assertThat(IdWorker.getId()).isEqualTo(1);
            assertThat(context.getBean(Generator.class).nextLong()).isEqualTo(2);
        }
    }

    @Test
    void anIdentifierGeneratorOfTheApplicationServesUnmarkedKeys() throws IOException {
        try (var context = start(SETTINGS, Factories.class, OwnGenerator.class)) {
            assertThat(insert(context) >> 12 & 1023).isEqualTo(1 << 5 | 3);
        }
    }

    @Test
    void withoutTheDefaultGeneratorAnUnmarkedKeyIsRefused() throws IOException {
        String settings = SETTINGS.replace("snowflake", "users").replace("starter.good", "none");
        try (var context = start(settings, Factories.class)) {
            assertThatThrownBy(() -> insert(context))
                    .hasStackTraceContaining(
                            "Memo.id takes its IDs from the generator \"snowflake\", which the"
                                    + " settings lack");
        }
    }

    @Test
    void idsMayComeFromServers() throws IOException {
        String settings = "entities: starter.good\nnivid.servers: " + System.getenv("SERVER");
        try (var context = start(settings, Factories.class)) {
            assertThat(List.of(persist(context), insert(context))).containsExactly(7000L, 7001L);
            // Only the server knows that this is a serial, whose zeros a long would lose.
            assertThatThrownBy(() -> context.getBean(Nivid.class).generator("bills").nextLong())
                    .isInstanceOf(NividException.class)
                    .hasMessageNotContaining("unknown");
        }
    }

    @Test
    void hibernateRefusesAWrongMappingAtTheStart() {
        Map.of(
                        "narrow",
                        "int, cannot hold",
                        "generated",
                        "also @GeneratedValue",
                        "misplaced",
                        "not the entity's only @Id")
                .forEach(
                        (entities, words) ->
                                assertThatThrownBy(
                                                () ->
                                                        start(
                                                                SETTINGS.replace("good", entities),
                                                                Factories.class))
                                        .hasStackTraceContaining(words));
    }

    private static long persist(ConfigurableApplicationContext context) {
        EntityManagerFactory factory = context.getBean(EntityManagerFactory.class);
        EntityManager entities = factory.createEntityManager();
        try {
            var row = new starter.good.Row();
            entities.persist(row);
            return (Long) factory.getPersistenceUnitUtil().getIdentifier(row);
        } finally {
            entities.close();
        }
    }

    /** The row is not committed, and its table ends with the session. */
    private static long insert(ConfigurableApplicationContext context) {
        try (var session = context.getBean(SqlSessionFactory.class).openSession()) {
            var connection = new SingleConnectionDataSource(session.getConnection(), true);
            new JdbcTemplate(connection).execute("CREATE TEMPORARY TABLE note (id bigint)");
            var memo = new Memo();
            session.getMapper(Memos.class).insert(memo);
            return memo.id;
        }
    }
}

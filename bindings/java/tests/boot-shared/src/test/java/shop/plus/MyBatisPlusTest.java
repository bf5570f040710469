package shop.plus;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.autoconfigure.IdentifierGeneratorAutoConfiguration;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import java.util.List;
import java.util.stream.Stream;
import nivid.Generator;
import nivid.spring.NividAutoConfiguration;
import nivid.spring.NividId;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.annotation.Configurations;
import shop.RunningShop;

class MyBatisPlusTest extends RunningShop {
    @Autowired private PurchaseMapper purchases;
    @Autowired private InvoiceMapper invoices;
    @Autowired private TicketMapper tickets;
    @Autowired private PlaceMapper places;
    @Autowired private NoteMapper notes;
    @Autowired private NarrowMapper narrow;
    @Autowired private AutomaticMapper automatic;

    /** Also has a statement of plain MyBatis. */
    @Mapper
    interface PurchaseMapper extends BaseMapper<Purchase> {
        @Insert(
                """
                <script>INSERT INTO purchase VALUES
                <foreach collection="all" item="it" separator=",">(#{it.id}, #{it.userId})</foreach>
                </script>\
                """)
        void insertAll(@Param("all") List<Purchase> all);

        @Insert("INSERT INTO purchase VALUES (#{it.id}, #{it.userId})")
        @Options(useGeneratedKeys = true, keyProperty = "it.id")
        void insertWithTheDatabasesKey(@Param("it") Purchase it);
    }

    /** Has a serial, which MyBatis-Plus's own hook cannot give. */
    static class Invoice {
        @NividId("invoices")
        private String id;
    }

    /** Has a count for each tenant. */
    static class Ticket {
        @NividId(value = "tickets", key = "tenant")
        private String id;

        private String tenant;
    }

    /** Would share its ID with the rows of other tenants. */
    @TableName("ticket")
    static class Place {
        @NividId(value = "places", key = "tenant")
        private String id;

        private String tenant = "a";
    }

    /** Names no generator. */
    static class Note {
        private Long id;
    }

    /** Has too small an ID. */
    @TableName("note")
    static class Narrow {
        private Integer id;
    }

    /** Would take its ID from two places. */
    @TableName("note")
    static class Automatic {
        @TableId(type = IdType.AUTO)
        @NividId
        private Long id;
    }

    /** Stores an {@link Invoice}. */
    @Mapper
    interface InvoiceMapper extends BaseMapper<Invoice> { }

    /** Stores a {@link Ticket}. */
    @Mapper
    interface TicketMapper extends BaseMapper<Ticket> { }

    /** Stores a {@link Place}. */
    @Mapper
    interface PlaceMapper extends BaseMapper<Place> { }

    /** Stores a {@link Note}. */
    @Mapper
    interface NoteMapper extends BaseMapper<Note> { }

    /** Stores a {@link Narrow}. */
    @Mapper
    interface NarrowMapper extends BaseMapper<Narrow> { }

    /** Stores an {@link Automatic}. */
    @Mapper
    interface AutomaticMapper extends BaseMapper<Automatic> { }

    @Test
    void eachWayToInsertGivesAnIdInTheKeysShard() {
        var all = Stream.of(1L, 2L, 3L, 4L, 5L).map(user -> new Purchase(null, user)).toList();
        purchases.insert(all.get(0));
        purchases.insert(all.subList(1, 3));
        purchases.insertAll(all.subList(3, 5));
        for (int place = 0; place < all.size(); place++) {
            assertStoredInShard("purchase", all.get(place).getId(), place + 1);
        }
    }

    @Test
    void aPresetIdIsKept() {
        purchases.insert(new Purchase(7L, 1L));
        assertThat(database().queryForList("SELECT id FROM purchase WHERE id < 100", Long.class))
                .containsExactly(7L);
    }

    @Test
    void serialsAndCountsForEachKeyWork() {
        var invoice = new Invoice();
        invoices.insert(invoice);
        assertThat(invoice.id).startsWith("INV-");
        for (String tenant : List.of("a", "b", "a")) {
            var ticket = new Ticket();
            ticket.tenant = tenant;
            tickets.insert(ticket);
        }
        assertThat(database().queryForList("SELECT id FROM ticket", String.class))
                .containsExactlyInAnyOrder("T-a-01", "T-a-02", "T-b-01");
    }

    @Test
    void anUnmarkedKeyComesFromTheDefaultGenerator() {
        Generator snowflake = nivid().generator("snowflake");
        long before = issued(snowflake);
        var note = new Note();
        notes.insert(note);
        assertThat(note.id).isGreaterThan(1L << 53);
        assertThat(issued(snowflake)).isEqualTo(before + 1);
    }

    /** Under Spring Cloud that configuration declares a Snowflake, unless a bean came first. */
    @Test
    void nividIsConfiguredBeforeMyBatisPlussGenerator() {
        var sorted =
                AutoConfigurations.of(
                        IdentifierGeneratorAutoConfiguration.class, NividAutoConfiguration.class);
        assertThat(Configurations.getClasses(sorted))
                .containsExactly(
                        NividAutoConfiguration.class, IdentifierGeneratorAutoConfiguration.class);
    }

    @Test
    void whatCannotWorkIsRefused() {
        assertThatThrownBy(() -> purchases.insert(new Purchase(null, null)))
                .hasStackTraceContaining("userId, is null");
        assertThatThrownBy(() -> narrow.insert(new Narrow()))
                .hasStackTraceContaining("Narrow.id has a type that cannot hold");
        assertThatThrownBy(() -> places.insert(new Place()))
                .hasStackTraceContaining("\"places\" gives different keys the same IDs");
        assertThatThrownBy(() -> automatic.insert(new Automatic()))
                .hasStackTraceContaining("takes it from the database");
        assertThatThrownBy(() -> purchases.insertWithTheDatabasesKey(new Purchase(null, 1L)))
                .hasStackTraceContaining("takes it from the database");
    }

    private static long issued(Generator generator) {
        return generator.health().orElseThrow().issued();
    }
}

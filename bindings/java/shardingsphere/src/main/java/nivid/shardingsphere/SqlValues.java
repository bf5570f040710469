package nivid.shardingsphere;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Date;
import java.util.Optional;
import java.util.UUID;

/** Reads a statement's literals and parameters, so that a value's Java type decides nothing. */
final class SqlValues {
    /** A number such as 1e999999999 is not written out. */
    private static final int MAX_ZEROS = 100;
    private static final DateTimeFormatter TIME = new DateTimeFormatterBuilder()
            .append(DateTimeFormatter.ISO_LOCAL_DATE)
            .optionalStart().appendLiteral('T').append(DateTimeFormatter.ISO_LOCAL_TIME)
            .appendPattern("[XXX][X]")
            .toFormatter().withResolverStyle(ResolverStyle.STRICT);

    private SqlValues() {
    }

    /** An ID or a key, as it would be typed for {@code nivid route}. */
    static String text(String column, Object value) {
        if (mayBeRounded(value)) {
            throw unreadable(column, value, "an integer or a string, since this may be rounded");
        }
        if (value instanceof Number) {
            BigDecimal number = new BigDecimal(value.toString()).stripTrailingZeros();
            return Math.abs(number.scale()) > MAX_ZEROS
                    ? number.toString() : number.toPlainString();
        }
        if (value instanceof String || value instanceof UUID) {
            return value.toString();
        }
        throw unreadable(column, value, "a number, a string or a UUID");
    }

    /** Its text would also name another integer than the database stores, in another table. */
    private static boolean mayBeRounded(Object value) {
        return value instanceof Double && Math.ulp((Double) value) > 1
                || value instanceof Float && Math.ulp((Float) value) > 1;
    }

    /** {@code zone} is that of a time without an offset. */
    static Instant time(String column, Object value, Optional<ZoneId> zone) {
        Object time = value instanceof String ? parse(column, (String) value) : value;
        if (time instanceof Date) {
            return Instant.ofEpochMilli(((Date) time).getTime());
        }
        if (time instanceof TemporalAccessor
                && ((TemporalAccessor) time).isSupported(ChronoField.INSTANT_SECONDS)) {
            return Instant.from((TemporalAccessor) time);
        }
        Object local = time instanceof LocalDate ? ((LocalDate) time).atStartOfDay() : time;
        if (!(local instanceof LocalDateTime)) {
            throw unreadable(column, value, "a time");
        }
        return ((LocalDateTime) local).atZone(zone.orElseThrow(() -> new IllegalArgumentException(
                "`" + column + "` is " + value + ", which has no offset; set NIVID's prop "
                + "`time-zone` to the zone that the database reads it in"))).toInstant();
    }

    private static TemporalAccessor parse(String column, String text) {
        try {
            return TIME.parseBest(
                    text.trim().replace(' ', 'T'), Instant::from, LocalDateTime::from,
                    LocalDate::from);
        } catch (DateTimeParseException error) {
            throw unreadable(column, text, "a time such as 2026-12-25 10:00:00");
        }
    }

    private static IllegalArgumentException unreadable(String column, Object value, String wanted) {
        // ShardingSphere passes null for a column that an INSERT leaves out.
        String found = value == null ? "NULL or left out" : "the " + value.getClass().getName()
                + " " + value;
        return new IllegalArgumentException(
                "`" + column + "` chooses the table, and is " + found + "; give it as " + wanted);
    }
}

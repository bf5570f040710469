package nivid;

import static java.util.Objects.requireNonNull;

/**
 * Turns a generator's IDs into short text that shows no order, time or volume, and back. The first
 * call reads the key from the store. With {@code servers} in the settings, every call asks one.
 *
 * <p>This is not access control: check that whoever sends an ID may see its row.
 */
public final class PublicIds {
    private final Session session;
    private final String generator;

    PublicIds(Session session, String generator) {
        this.session = session;
        this.generator = generator;
    }

    /** The public text of {@code id}, which is always the same. */
    public String encode(long id) {
        return (String)
                session.command(
                        Json.object(
                                "call",
                                "encode_public",
                                "generator",
                                generator,
                                "id",
                                Long.toString(id)));
    }

    /**
     * The ID of {@code text}. One that is mistyped, or is another generator's, is invalid input.
     */
    public long decode(String text) {
        return Long.parseUnsignedLong(
                (String)
                        session.command(
                                Json.object(
                                        "call",
                                        "decode_public",
                                        "generator",
                                        generator,
                                        "text",
                                        requireNonNull(text, "text"))));
    }
}

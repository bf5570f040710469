package nivid;

import java.util.Locale;

/** What went wrong, in a form that a program can act on. Later versions may add kinds. */
public enum ErrorKind {
    /** An argument, a setting or a piece of text is not valid. */
    INVALID_INPUT,
    /** No generator has the name that was asked for. */
    UNKNOWN_GENERATOR,
    /** The store holds another definition under this generator's name. */
    DEFINITION_MISMATCH,
    /** A live process holds the node ID. */
    NODE_IN_USE,
    /** Every node ID that the generator may use is reserved. */
    NO_FREE_NODE,
    /** IDs were issued or reserved for a time that the clock has not reached. */
    CLOCK_BEHIND,
    /** The clock and the store's clock are more than {@code max_skew} apart. */
    CLOCK_SKEW,
    /** The store did not answer, or refused the request. */
    STORE_UNAVAILABLE,
    /** The store has no root record: it was never created, or it was emptied. */
    NOT_INITIALISED,
    /** The store has lost writes that it acknowledged, or may have, and is paused. */
    STORE_WENT_BACK,
    /** The store was copied to another, and gives no more ranges. */
    STORE_MOVED,
    /** A record is damaged, or is in a format that this version does not know. */
    STORE_DAMAGED,
    /** The store's ID is not the one that was asked for. */
    WRONG_STORE,
    /** The store is known to lose acknowledged writes, which this generator cannot survive. */
    VOLATILE_STORE,
    /** The generator has no IDs left. */
    EXHAUSTED,
    /** The store was opened before a {@code fork}, and cannot be used in the child. */
    FORKED,
    /** The generator was closed. */
    CLOSED,
    /** A call that does not wait would have had to. */
    WOULD_BLOCK,
    /** The operating system refused a thread, random bytes or the like. */
    SYSTEM,
    /** No server answered, or those that did are starting or stopping. */
    SERVER_UNAVAILABLE,
    /** The server needs a token, or does not know the one that was sent. */
    UNAUTHENTICATED,
    /** The token may not use the generator. */
    FORBIDDEN,
    /** The key is new, and its generator has as many as {@code max_keys} allows. */
    TOO_MANY_KEYS,
    /** The thread was interrupted while the call waited. It is still marked as interrupted. */
    INTERRUPTED;

    /** The name that messages and protocols use, such as {@code clock-behind}. */
    public String code() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    static ErrorKind ofCode(String code) {
        for (ErrorKind kind : values()) {
            if (kind.code().equals(code)) {
                return kind;
            }
        }
        return SYSTEM;
    }
}

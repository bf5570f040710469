package nivid;

/** The smallest and the largest ID of a span of time, for a query with BETWEEN. */
public final class IdRange {
    private final String first;
    private final String last;

    IdRange(String first, String last) {
        this.first = first;
        this.last = last;
    }

    /** The smallest ID. An integer is in decimal. */
    public String first() {
        return first;
    }

    /** The largest ID, which is inside the range too. */
    public String last() {
        return last;
    }

    @Override
    public String toString() {
        return first + " to " + last;
    }
}

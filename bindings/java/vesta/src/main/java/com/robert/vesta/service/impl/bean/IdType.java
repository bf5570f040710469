package com.robert.vesta.service.impl.bean;

import java.util.Arrays;

/** The kinds of ID, under the names that any version of Vesta had for them. */
public enum IdType {
    /** Counts in seconds, with about a million IDs in each. */
    SECONDS("seconds", 0),
    /** Counts in milliseconds, with 1,024 IDs in each. */
    MILLISECONDS("milliseconds", 1),
    /** Has 53 bits, and 1,024 IDs a second. */
    SHORTID("short_id", 2),
    /** The name of {@link #SECONDS} until March 2018. */
    MAX_PEAK("max-peak", 0),
    /** The name of {@link #MILLISECONDS} until March 2018. */
    MIN_GRANULARITY("min-granularity", 1);

    private final String text;
    private final long number;

    IdType(String text, long number) {
        this.text = text;
        this.number = number;
    }

    /** The type whose {@link #toString} is {@code name}. */
    public static IdType parse(String name) {
        for (IdType type : values()) {
            if (type.text.equals(name)) {
                return type;
            }
        }
        throw new IllegalArgumentException(
                name + " is not a type of ID; use one of " + Arrays.toString(values()));
    }

    /** The type with this {@link #value}, under its later name. */
    public static IdType parse(long value) {
        for (IdType type : values()) {
            if (type.number == value) {
                return type;
            }
        }
        throw new IllegalArgumentException(value + " is not a type of ID; use 0, 1 or 2");
    }

    /** Its number. */
    public long value() {
        return number;
    }

    @Override
    public String toString() {
        return text;
    }
}

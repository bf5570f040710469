package com.robert.vesta.service.intf;

import com.robert.vesta.service.bean.Id;
import java.util.Date;

/**
 * Vesta's service. A value that does not fit its field gives an {@link IllegalArgumentException}.
 *
 * <p>{@code makeId} reserves nothing, and takes the fields that it is not given from the service.
 * With {@code vesta.generation=2015}, its {@code machine} comes directly before {@code time}, as it
 * did then.
 */
public interface IdService {
    /** A new ID, or an {@link IllegalStateException} if none can be issued safely. */
    long genId();

    /** The fields of {@code id}. */
    Id expId(long id);

    /** The ID with these fields. */
    long makeId(long time, long seq);

    /** The ID with these fields. */
    long makeId(long time, long seq, long machine);

    /** The ID with these fields. */
    long makeId(long genMethod, long time, long seq, long machine);

    /** The ID with these fields. */
    long makeId(long type, long genMethod, long time, long seq, long machine);

    /** The ID with these fields. */
    long makeId(long version, long type, long genMethod, long time, long seq, long machine);

    /** The moment that an ID's {@code time} stands for, in the service's own unit. */
    Date transTime(long time);
}

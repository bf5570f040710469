package nivid.shardingsphere;

import java.util.Optional;
import nivid.Destination;

/** Which of its two questions ShardingSphere is asking. It shows only by the names on offer. */
enum Level {
    DATABASE,
    TABLE;

    Optional<String> nameOf(Destination place) {
        if (this == DATABASE) {
            return place.database();
        }
        // A table that has no name comes as its number.
        return Optional.of(place.table()).filter(it -> !it.chars().allMatch(Character::isDigit));
    }
}

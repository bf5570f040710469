package nivid;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The words of a command line. Each is taken once, so that what is left over is a mistake. */
final class Arguments {
    private final List<String> words = new ArrayList<>();

    Arguments(String[] arguments) {
        for (String word : arguments) {
            boolean isJoined = word.startsWith("--") && word.contains("=");
            words.addAll(Arrays.asList(isJoined ? word.split("=", 2) : new String[] {word}));
        }
    }

    boolean flag(String flag) {
        return words.remove(flag);
    }

    /** Null if the flag is absent. */
    String value(String flag) {
        int at = words.indexOf(flag);
        if (at < 0) {
            return null;
        }
        words.remove(at);
        if (at == words.size() || words.get(at).startsWith("--")) {
            throw NividException.invalid(flag + " needs a value; see --help");
        }
        return words.remove(at);
    }

    List<String> values(String flag) {
        List<String> values = new ArrayList<>();
        for (String value = value(flag); value != null; value = value(flag)) {
            values.add(value);
        }
        return values;
    }

    /** The first word that is left. Take the flags with values before it. */
    String word(String what) {
        if (words.isEmpty() || words.get(0).startsWith("-")) {
            throw NividException.invalid(what + " is missing; see --help");
        }
        return words.remove(0);
    }

    /** Messages quote the other arguments, and a URL may hold a password. */
    void refuseUrls() {
        if (words.stream().anyMatch(word -> word.contains("://"))) {
            throw NividException.invalid("only --store takes a URL, and only one; see --help");
        }
    }

    void finish() {
        if (!words.isEmpty()) {
            throw NividException.invalid(
                    "unexpected argument " + Json.write(words.get(0)) + "; see --help");
        }
    }
}

package nivid;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** What {@code java -jar} runs: the commands that look after a store. */
final class Main {
    private static final String USAGE =
            String.join(
                    System.lineSeparator(),
                    "Usage: java -jar JAR COMMAND [--config FILE] [--store URL]",
                    "",
                    "  init       Create the store, once",
                    "  status     Show the store and its generators",
                    "  raise NAME --above ID [--key K] [--force] [--gone HOLDER]",
                    "             Keep new IDs above an existing one",
                    "  recover    Say why the store is paused, and the ways on",
                    "  recover WAY [--gone HOLDER]",
                    "             End the pause, by --skip N, --nothing-lost, --new NAME [--key"
                            + " K],",
                    "             --new-keys NAME or --all-new");

    private Main() {
    }

    /** Exits with 1 after a failure or if something needs attention, and with 2 after bad input. */
    public static void main(String[] arguments) {
        try {
            System.exit(
                    run(new Arguments(arguments.length == 0 ? new String[] {"-h"} : arguments)));
        } catch (NividException e) {
            System.err.println("error: " + e.getMessage());
            System.exit(
                    e.kind() == ErrorKind.INVALID_INPUT || e.kind() == ErrorKind.UNKNOWN_GENERATOR
                            ? 2
                            : 1);
        }
    }

    private static int run(Arguments arguments) {
        if (arguments.flag("--help") || arguments.flag("-h")) {
            System.out.println(USAGE);
            return 0;
        }
        String store = arguments.value("--store");
        arguments.refuseUrls();
        try (Nivid nivid = Nivid.find(arguments.value("--config"), store)) {
            String command = arguments.word("the command");
            switch (command) {
                case "init":
                    arguments.finish();
                    System.out.println("store_id = " + Json.write(nivid.init()));
                    return 0;
                case "status":
                    arguments.finish();
                    return ((List<?>) print(nivid.status()).get("findings")).isEmpty() ? 0 : 1;
                case "raise":
                    print(raise(nivid, arguments));
                    return 0;
                case "recover":
                    return Boolean.TRUE.equals(print(recover(nivid, arguments)).get("needs_action"))
                            ? 1
                            : 0;
                default:
                    throw NividException.invalid(
                            "the jar has no command " + Json.write(command) + "; see --help");
            }
        }
    }

    private static Map<String, Object> raise(Nivid nivid, Arguments arguments) {
        String above = arguments.value("--above");
        if (above == null) {
            throw NividException.invalid(
                    "raise needs --above ID. For a list of IDs, use the nivid command, or "
                            + "Nivid.generatorAdmin(name).raiseAll(ids)");
        }
        String key = arguments.value("--key");
        List<String> gone = arguments.values("--gone");
        boolean isForced = arguments.flag("--force");
        GeneratorAdmin admin = nivid.generatorAdmin(arguments.word("the generator's name"));
        arguments.finish();
        for (String holder : gone) {
            admin = admin.gone(holder);
        }
        admin = isForced ? admin.force() : admin;
        return (key == null ? admin : admin.key(key)).raise(above);
    }

    private static Map<String, Object> recover(Nivid nivid, Arguments arguments) {
        StoreAdmin admin = nivid.storeAdmin();
        for (String holder : arguments.values("--gone")) {
            admin = admin.gone(holder);
        }
        Function<StoreAdmin, Map<String, Object>> way = wayOn(arguments);
        arguments.finish();
        return way.apply(admin);
    }

    /** It takes only one way, so that a second is left over. */
    private static Function<StoreAdmin, Map<String, Object>> wayOn(Arguments arguments) {
        String skip = arguments.value("--skip");
        if (skip != null) {
            if (!skip.matches("[0-9]{1,18}")) {
                throw NividException.invalid(
                        "--skip: " + Json.write(skip) + " is no count; give up to 18 digits");
            }
            return admin -> admin.skip(Long.parseLong(skip));
        }
        String name = arguments.value("--new");
        if (name != null) {
            String key = arguments.value("--key");
            return admin -> key == null ? admin.declareNew(name) : admin.declareNew(name, key);
        }
        String keyed = arguments.value("--new-keys");
        if (keyed != null) {
            return admin -> admin.declareNewKeys(keyed);
        }
        if (arguments.flag("--nothing-lost")) {
            return StoreAdmin::nothingLost;
        }
        return arguments.flag("--all-new") ? StoreAdmin::declareAllNew : StoreAdmin::recovery;
    }

    private static Map<String, Object> print(Map<String, Object> answer) {
        answer.forEach((name, value) -> print("", name + ":", value));
        return answer;
    }

    /** As an outline, without what is absent or empty. */
    private static void print(String indent, String label, Object value) {
        if (value instanceof Map) {
            System.out.println(indent + label);
            JsonReader.asMap(value)
                    .forEach((name, inner) -> print(indent + "  ", name + ":", inner));
        } else if (value instanceof Collection) {
            if (!((Collection<?>) value).isEmpty()) {
                System.out.println(indent + label);
                ((Collection<?>) value).forEach(item -> print(indent + "  ", "-", item));
            }
        } else if (value != null) {
            System.out.println(indent + label + " " + value);
        }
    }
}

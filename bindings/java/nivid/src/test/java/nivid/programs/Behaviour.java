package nivid.programs;

import static java.nio.charset.StandardCharsets.UTF_8;

import nivid.Decoded;
import nivid.Destination;
import nivid.Generator;
import nivid.GeneratorAdmin;
import nivid.Health;
import nivid.IdRange;
import nivid.Nivid;
import nivid.NividException;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Paths;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Answers the calls of bindings/tests/behaviour.txt, which describes them. */
public final class Behaviour {
    private final Map<String, Generator> generators = new HashMap<>();
    private Nivid nivid;
    private String[] words;
    private long[] batch = {};

    private Behaviour() {
    }

    public static void main(String[] arguments) throws IOException {
        Behaviour runner = new Behaviour();
        PrintStream out = new PrintStream(System.out, true, "UTF-8");
        new BufferedReader(new InputStreamReader(System.in, UTF_8))
                .lines()
                .forEach(line -> out.println(runner.answer(line)));
    }

    private Object answer(String line) {
        words = line.split("\t", -1);
        try {
            return call();
        } catch (NividException e) {
            String got = e.taken().isEmpty() ? filled(e.filled()) : join(e.taken().stream());
            return "! " + e.kind().code() + " " + got;
        }
    }

    private Object call() {
        switch (words[0]) {
            case "open":
                nivid = Nivid.open(Paths.get(words[1]));
                generators.clear();
                return "ok";
            case "init":
                nivid.init();
                return "ok";
            case "close":
                nivid.close();
                return "ok";
            case "names":
                return join(nivid.generatorNames().stream());
            case "describe":
                Generator it = ids();
                return join(Stream.of(it.name(), it.kind(), it.isInteger(), it.needsKey()));
            case "repeats":
                return String.valueOf(ids().repeatsAcrossKeys());
            case "health":
                return ids().health().map(Health::canIssue).map(String::valueOf).orElse("-");
            case "int":
                return has(2) ? ids().nextLong(words[2]) : ids().nextLong();
            case "int-for-int":
                return ids().nextLong(Long.parseLong(words[2]));
            case "text":
                return has(2) ? ids().next(words[2]) : ids().next();
            case "uuid":
                return ids().nextUuid();
            case "ints":
                batch = new long[count()];
                if (has(3)) {
                    ids().fill(batch, words[3]);
                } else {
                    ids().fill(batch);
                }
                return filled(batch.length);
            case "texts":
                return join(
                        (has(3) ? ids().take(count(), words[3]) : ids().take(count())).stream());
            case "decode":
                return spell(ids().decode(words[2]));
            case "decode-int":
                return spell(ids().decode(id()));
            case "decode-any":
                return spell(nivid.decode(words[1]));
            case "make":
                return ids().make(time(2), fields());
            case "range":
                IdRange range = ids().range(time(2), time(3));
                return range.first() + " " + range.last();
            case "route":
                return spell(nivid.shards(words[1]).route(words[2]));
            case "route-int":
                return spell(nivid.shards(words[1]).route(id()));
            case "route-key":
                return spell(nivid.shards(words[1]).routeKey(words[2]));
            case "between":
                return spell(nivid.shards(words[1]).between(time(2), time(3)));
            case "all":
                return spell(nivid.shards(words[1]).all());
            case "encode":
                return nivid.publicIds(words[1]).encode(id());
            case "reveal":
                return Long.toUnsignedString(nivid.publicIds(words[1]).decode(words[2]));
            case "raise":
                GeneratorAdmin admin = nivid.generatorAdmin(words[1]);
                (has(3) ? admin.key(words[3]) : admin).raise(words[2]);
                return "ok";
            default:
                throw new IllegalArgumentException(words[0]);
        }
    }

    private Generator ids() {
        return generators.computeIfAbsent(words[1], nivid::generator);
    }

    private boolean has(int word) {
        return word < words.length;
    }

    private int count() {
        return Integer.parseInt(words[2]);
    }

    private long id() {
        return Long.parseUnsignedLong(words[2]);
    }

    private Instant time(int word) {
        return Instant.ofEpochMilli(Long.parseLong(words[word]));
    }

    private Map<String, Long> fields() {
        return Arrays.stream(words, 3, words.length)
                .map(field -> field.split("="))
                .collect(Collectors.toMap(field -> field[0], field -> Long.valueOf(field[1])));
    }

    private String filled(int count) {
        return join(Arrays.stream(batch, 0, count).boxed());
    }

    private static String spell(Decoded decoded) {
        String time = decoded.time().map(Instant::toEpochMilli).map(String::valueOf).orElse("-");
        Map<?, ?> fields = (Map<?, ?>) decoded.asMap().get("fields");
        return decoded.id() + " " + time + " " + join(fields.entrySet().stream());
    }

    private static String spell(Destination place) {
        Object shard = place.shard().isPresent() ? place.shard().getAsLong() : "-";
        return shard + "/" + place.database().orElse("-") + "/" + place.table();
    }

    private static String spell(List<Destination> places) {
        return join(places.stream().map(Behaviour::spell));
    }

    private static String join(Stream<?> parts) {
        return parts.map(String::valueOf).collect(Collectors.joining(" "));
    }
}

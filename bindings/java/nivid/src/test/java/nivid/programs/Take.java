package nivid.programs;

import nivid.Generator;
import nivid.Nivid;
import nivid.NividException;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;

/**
 * Answers each line of stdin, which is UTF-8: "NAME" or "NAME KEY" with an ID, and "long NAME",
 * "uuid NAME" or "public NAME ID" with what those calls give. An error is answered by its kind.
 */
public final class Take {
    private Take() {
    }

    public static void main(String[] arguments) {
        try (Nivid nivid = Nivid.open()) {
            new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
                    .lines()
                    .forEach(line -> System.out.println(answer(nivid, line.split(" "))));
        }
    }

    private static Object answer(Nivid nivid, String[] words) {
        try {
            switch (words[0]) {
                case "init":
                    return nivid.init();
                case "long":
                    return nivid.generator(words[1]).nextLong();
                case "uuid":
                    return nivid.generator(words[1]).nextUuid();
                case "public":
                    return nivid.publicIds(words[1]).encode(Long.parseLong(words[2]));
                default:
                    Generator ids = nivid.generator(words[0]);
                    return words.length == 1 ? ids.next() : ids.next(words[1]);
            }
        } catch (NividException e) {
            e.printStackTrace();
            return e.kind().code();
        }
    }
}

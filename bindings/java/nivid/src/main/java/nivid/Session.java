package nivid;

import java.util.Map;

/**
 * The native side of one {@link Nivid}. It lives as long as this object is reachable, which the JVM
 * ensures during an instance's native method.
 */
final class Session {
    private final long number;
    private final Lifetime lifetime;

    /** {@code origin} is {@code find}, {@code text}, {@code values} or {@code properties}. */
    Session(String origin, Object settings) {
        NativeLibrary.require();
        String json = Json.write(Json.object(origin, settings), true);
        number = (Long) NividException.valueOrThrow(open(json));
        lifetime = Lifetime.begin(this, number);
    }

    /** Answers at once. */
    Object query(Map<String, Object> request) {
        return NividException.valueOrThrow(answer(number, Json.write(request)));
    }

    /** May wait. */
    Object command(Map<String, Object> request) {
        return Call.await(startCommand(number, Json.write(request)));
    }

    /** The address of the generator's native side, which is the same each time. */
    long openIssuer(String name) {
        return (Long) Call.await(startOpening(number, name));
    }

    void close() {
        try {
            Call.awaitUninterruptibly(
                    startCommand(number, Json.write(Json.object("call", "close"))));
        } finally {
            lifetime.releaseThreads();
        }
    }

    private static native String open(String origin);

    private native String answer(long session, String request);

    private native long startCommand(long session, String request);

    private native long startOpening(long session, String name);

    static native void free(long session);
}

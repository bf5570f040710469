package nivid;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Draws from a generator's window in native memory, since a native call alone costs more than the
 * draw. No number is held here, so a raise or a close stops this as it stops every other caller.
 * Rust's {@code SharedWindow} has the steps, and {@code window.rs} why they are safe.
 */
final class Window {
    private static final int END = 0;
    private static final int ORIGIN = 8;
    private static final int STEP = 16;
    private static final int TICKETS = 128;

    private final ByteBuffer memory;
    private final long step;

    private Window(ByteBuffer memory) {
        this.memory = memory;
        step = memory.order(ByteOrder.nativeOrder()).getLong(STEP);
    }

    /** Null without memory, and on Java 8, which has no atomic access to it. */
    static Window over(ByteBuffer memory) {
        return memory == null || Atomics.GET_AND_ADD == null ? null : new Window(memory);
    }

    /**
     * An ID, or a negative number if that would wait or fail. {@code owner} may be needed after the
     * last access, so it is reachable until then, and the memory is not freed.
     */
    long draw(Generator owner) {
        ByteBuffer words = memory;
        long end;
        long origin;
        long ticket;
        try {
            end = (long) Atomics.GET_ACQUIRE.invokeExact(words, END);
            origin = (long) Atomics.GET_ACQUIRE.invokeExact(words, ORIGIN);
            ticket = (long) Atomics.GET_AND_ADD.invokeExact(words, TICKETS, 1L);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
        // The end is never negative, so this compares them as unsigned.
        return ticket >= 0 && ticket < end ? origin + ticket * step : owner.tryAfterMiss(ticket);
    }

    /**
     * The modes of a VarHandle, which Java 8's class files cannot name. They compile to the same.
     */
    private static final class Atomics {
        static final MethodHandle GET_ACQUIRE = find("getAcquire");
        static final MethodHandle GET_AND_ADD = find("getAndAdd");

        private static MethodHandle find(String name) {
            try {
                Class<?> modes = Class.forName("java.lang.invoke.VarHandle$AccessMode");
                Object mode =
                        modes.getMethod("valueFromMethodName", String.class).invoke(null, name);
                Object longs =
                        MethodHandles.class
                                .getMethod("byteBufferViewVarHandle", Class.class, ByteOrder.class)
                                .invoke(null, long[].class, ByteOrder.nativeOrder());
                return (MethodHandle)
                        modes.getEnclosingClass()
                                .getMethod("toMethodHandle", modes)
                                .invoke(longs, mode);
            } catch (ReflectiveOperationException java8) {
                return null;
            }
        }
    }
}

package nivid;

import java.io.Closeable;
import java.io.IOException;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;

/** A Nivid in a class loader of its own, as in a web application. It cannot see SLF4J. */
final class OtherLoader implements Closeable {
    private final URLClassLoader loader;
    private final Object nivid;

    OtherLoader(Path settings) throws ReflectiveOperationException {
        URL[] classes = {Nivid.class.getProtectionDomain().getCodeSource().getLocation()};
        loader = new URLClassLoader(classes, ClassLoader.getSystemClassLoader().getParent());
        nivid =
                loader.loadClass("nivid.Nivid")
                        .getMethod("open", Path.class)
                        .invoke(null, settings);
    }

    String next(String name) throws ReflectiveOperationException {
        Object generator =
                nivid.getClass().getMethod("generator", String.class).invoke(nivid, name);
        return (String) generator.getClass().getMethod("next").invoke(generator);
    }

    Reference<ClassLoader> loader() {
        return new WeakReference<>(loader);
    }

    @Override
    public void close() throws IOException {
        try {
            nivid.getClass().getMethod("close").invoke(nivid);
        } catch (ReflectiveOperationException e) {
            throw new IOException(e);
        }
        loader.close();
    }
}

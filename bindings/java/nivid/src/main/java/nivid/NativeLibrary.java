package nivid;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Properties;

/** Finds the native library, and loads it. */
final class NativeLibrary {
    private static final String LIBRARY_PROPERTY = "nivid.native.library";
    private static final String DIRECTORY_PROPERTY = "nivid.native.directory";
    private static final String FILE_NAME = System.mapLibraryName("nivid_jni");

    private static boolean isLoaded;

    private NativeLibrary() {
    }

    /** Not a static initialiser, whose failure would give only the first caller its reason. */
    static synchronized void require() {
        if (isLoaded) {
            return;
        }
        String given = System.getProperty(LIBRARY_PROPERTY, "");
        if (given.isEmpty()) {
            loadFromJar();
        } else {
            loadGiven(given);
        }
        String jar = jarVersion();
        String library = version();
        if (!library.equals(jar)) {
            throw failure(
                    "the native library is version "
                            + library
                            + ", and the jar is "
                            + jar
                            + "; use the library from this jar, and check -D"
                            + LIBRARY_PROPERTY,
                    null);
        }
        isLoaded = true;
    }

    private static native String version();

    static String jarVersion() {
        try (InputStream file = NativeLibrary.class.getResourceAsStream("version.properties")) {
            if (file == null) {
                throw new IOException("it is missing");
            }
            Properties properties = new Properties();
            properties.load(file);
            return properties.getProperty("version");
        } catch (IOException e) {
            throw failure(
                    "cannot read nivid/version.properties; keep the resources of Nivid's jar", e);
        }
    }

    private static void loadGiven(String file) {
        try {
            System.load(new File(file).getAbsolutePath());
        } catch (UnsatisfiedLinkError e) {
            throw failure(
                    "cannot load "
                            + file
                            + ", which -D"
                            + LIBRARY_PROPERTY
                            + " names ("
                            + e.getMessage()
                            + "); give the file "
                            + resource()
                            + " from the jar",
                    e);
        }
    }

    private static String resource() {
        return "nivid/native/" + Platform.current() + "/" + FILE_NAME;
    }

    private static void loadFromJar() {
        String parent =
                System.getProperty(DIRECTORY_PROPERTY, System.getProperty("java.io.tmpdir"));
        try (InputStream library = NativeLibrary.class.getResourceAsStream("/" + resource())) {
            if (library == null) {
                throw failure(
                        "this jar has no native library for "
                                + Platform.current()
                                + "; run scripts/package "
                                + "on that platform, or build "
                                + FILE_NAME
                                + " for it and name that with -D"
                                + LIBRARY_PROPERTY
                                + "=FILE",
                        null);
            }
            loadCopy(library, Paths.get(parent).toAbsolutePath());
        } catch (IOException | InvalidPathException | UnsatisfiedLinkError e) {
            throw failure(
                    "cannot unpack and load the native library in "
                            + parent
                            + " ("
                            + e
                            + "); name a "
                            + "directory that is writable and not mounted noexec with -D"
                            + DIRECTORY_PROPERTY
                            + "=DIRECTORY, or unpack "
                            + resource()
                            + " from the jar and name it with -D"
                            + LIBRARY_PROPERTY
                            + "=FILE",
                    e);
        }
    }

    /**
     * The directory is new and only its owner can enter it, so no other user or JVM can swap the
     * file.
     */
    private static void loadCopy(InputStream library, Path parent) throws IOException {
        Path directory = Files.createTempDirectory(parent, "nivid-");
        Path file = directory.resolve(FILE_NAME);
        try {
            Files.copy(library, file);
            System.load(file.toString());
        } finally {
            // At once, so that kill -9 leaves nothing behind. Windows refuses while it is loaded.
            file.toFile().delete();
            directory.toFile().delete();
        }
    }

    private static NividException failure(String message, Throwable cause) {
        NividException failure = new NividException(ErrorKind.SYSTEM, message);
        failure.initCause(cause);
        return failure;
    }
}

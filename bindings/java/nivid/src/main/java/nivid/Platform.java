package nivid;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Locale;

/** Names the platform as the jar's folders do: linux-x86_64, linux-aarch64-musl, macos-aarch64. */
final class Platform {
    private Platform() {
    }

    static String current() {
        return name(System.getProperty("os.name"), System.getProperty("os.arch"), mappedFiles());
    }

    /**
     * What is loaded tells musl from glibc. What is installed does not, since a machine can have
     * both.
     */
    static String name(String osName, String osArch, String mappedFiles) {
        String system = osName.toLowerCase(Locale.ROOT).replace(" ", "");
        if (system.startsWith("mac")) {
            system = "macos";
        } else if (system.startsWith("windows")) {
            system = "windows";
        }
        String processor = "amd64".equals(osArch) ? "x86_64" : osArch;
        return system + "-" + processor + (mappedFiles.contains("/ld-musl-") ? "-musl" : "");
    }

    private static String mappedFiles() {
        try {
            return new String(
                    Files.readAllBytes(Paths.get("/proc/self/maps")), StandardCharsets.ISO_8859_1);
        } catch (IOException notLinux) {
            return "";
        }
    }
}

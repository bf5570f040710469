package nivid.spring;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.util.FileSystemUtils;

/** The directory of a {@link NividTestStore}. */
final class TemporaryStore implements DisposableBean {
    private final Path directory;

    TemporaryStore() throws IOException {
        directory = Files.createTempDirectory("nivid-test-store");
    }

    String address() {
        return directory.toString();
    }

    @Override
    public void destroy() throws IOException {
        FileSystemUtils.deleteRecursively(directory);
    }
}

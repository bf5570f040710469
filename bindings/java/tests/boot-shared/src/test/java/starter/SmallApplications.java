package starter;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import nivid.Nivid;
import nivid.spring.NividAutoConfiguration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Starts applications that have only Nivid's beans and those that a test adds. */
abstract class SmallApplications {
    private final Map<String, Object> variables = new HashMap<>();
    @TempDir private Path directory;

    /** Leaves out every other auto-configuration. */
    @ImportAutoConfiguration(NividAutoConfiguration.class)
    static class OnlyNivid { }

    @BeforeEach
    void createTheStore() {
        setVariable("STORE", newStore("store"));
    }

    String newStore(String name) {
        String store = directory.resolve(name).toString();
        try (Nivid nivid = Nivid.fromProperties(Map.of("store", store))) {
            nivid.init();
        }
        return store;
    }

    void setVariable(String name, String value) {
        variables.put(name, value);
    }

    Path write(String name, String text) throws IOException {
        return Files.writeString(directory.resolve(name), text);
    }

    ConfigurableApplicationContext start(String yaml, Class<?>... beans) throws IOException {
        var environment = new StandardEnvironment();
        String name = StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
        environment
                .getPropertySources()
                .replace(name, new SystemEnvironmentPropertySource(name, variables));
        var application = new SpringApplication(OnlyNivid.class);
        application.addPrimarySources(List.of(beans));
        application.setEnvironment(environment);
        application.setWebApplicationType(WebApplicationType.NONE);
        return application.run(
                "--spring.config.location=file:" + write("application.yml", yaml),
                "--spring.main.banner-mode=off",
                "--logging.level.root=warn");
    }
}

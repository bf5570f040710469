package nivid.vesta;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.robert.vesta.service.intf.IdService;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Properties;
import nivid.Nivid;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.support.GenericXmlApplicationContext;
import org.springframework.context.support.PropertySourcesPlaceholderConfigurer;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;

/** Gives each test a store, and Spring contexts on it that are closed afterwards. */
abstract class Contexts {
    private final List<GenericXmlApplicationContext> contexts = new ArrayList<>();
    private String store;

    @BeforeEach
    void createStore(@TempDir Path directory) {
        store = directory.resolve("ids").toString();
        try (Nivid nivid = onStore()) {
            nivid.init();
        }
    }

    @AfterEach
    void closeAll() {
        contexts.forEach(GenericXmlApplicationContext::close);
    }

    Nivid onStore() {
        return Nivid.fromProperties(Collections.singletonMap("store", store));
    }

    String store() {
        return store;
    }

    static Resource file(String name) {
        return new ClassPathResource("spring/vesta-service-" + name + ".xml");
    }

    static Resource beans(String xml) {
        String uri = "http://www.springframework.org/schema/";
        String whole =
                "<beans xmlns='" + uri + "beans' xmlns:p='" + uri + "p'"
                        + " xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'"
                        + " xsi:schemaLocation='" + uri + "beans " + uri
                        + "beans/spring-beans-2.5.xsd'>" + xml + "</beans>";
        return new ByteArrayResource(whole.getBytes(StandardCharsets.UTF_8));
    }

    /** A factory bean for the machine ID 1021, with more {@code attributes}. */
    static Resource factory(String attributes) {
        return beans(
                "<bean id='idService' init-method='init' p:providerType='PROPERTY'"
                        + " class='com.robert.vesta.service.factory.IdServiceFactoryBean'"
                        + " p:machineId='1021' " + attributes + "/>");
    }

    /** Each of {@code settings} is NAME=VALUE, or a NAME to leave out, such as the store. */
    GenericXmlApplicationContext context(Resource xml, String... settings) {
        Properties properties = new Properties();
        properties.setProperty("nivid.store", store);
        properties.setProperty("vesta.generation", "2017");
        for (String setting : settings) {
            String[] parts = setting.split("=", 2);
            properties.remove(parts[0]);
            if (parts.length == 2) {
                properties.setProperty(parts[0], parts[1]);
            }
        }
        PropertySourcesPlaceholderConfigurer placeholders =
                new PropertySourcesPlaceholderConfigurer();
        placeholders.setProperties(properties);
        GenericXmlApplicationContext context = new GenericXmlApplicationContext();
        context.addBeanFactoryPostProcessor(placeholders);
        context.load(xml);
        context.refresh();
        contexts.add(context);
        return context;
    }

    IdService service(Resource xml, String... settings) {
        return context(xml, settings).getBean("idService", IdService.class);
    }

    static long machineOf(IdService service) {
        return service.expId(service.genId()).getMachine();
    }

    /** Checks that {@code start} fails, with {@code words} in the message of its first cause. */
    static void assertRefused(String words, Executable start) {
        Throwable cause = assertThrows(RuntimeException.class, start);
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }
        assertTrue(cause.getMessage().contains(words), cause.toString());
    }
}

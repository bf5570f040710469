package nivid.vesta;

import com.robert.vesta.service.intf.IdService;
import java.io.IOException;
import org.springframework.context.support.FileSystemXmlApplicationContext;

/** Loads context.xml, prints some IDs on one line, and runs until its input ends. */
public final class Application {
    private Application() {
    }

    /** The argument is the number of IDs. */
    public static void main(String[] arguments) throws IOException {
        try (FileSystemXmlApplicationContext context =
                new FileSystemXmlApplicationContext("context.xml")) {
            IdService service = (IdService) context.getBean("idService");
            StringBuilder ids = new StringBuilder();
            for (int left = Integer.parseInt(arguments[0]); left > 0; left--) {
                ids.append(service.genId()).append(' ');
            }
            System.out.println(ids);
            while (System.in.read() >= 0) {
                service.genId();
            }
        }
    }
}

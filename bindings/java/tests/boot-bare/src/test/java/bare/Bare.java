package bare;

import java.io.IOException;
import nivid.Generator;
import nivid.Nivid;
import nivid.spring.NividId;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Prints an ID, waits for a signal or for the end of its input, and prints one as it stops. */
@SpringBootApplication
public class Bare implements DisposableBean {
    private static Nivid nivid;

    /** This compiles and loads without Hibernate. */
    record Row(@NividId Long id) { }

    public static void main(String[] arguments) throws IOException {
        var context = SpringApplication.run(Bare.class, arguments);
        nivid = context.getBean(Nivid.class);
        String name = Row.class.getDeclaredFields()[0].getAnnotation(NividId.class).value();
        System.out.println("ID " + context.getBean(name, Generator.class).next());
        System.in.read();
    }

    /** Spring knows of no dependency on Nivid here. */
    @Override
    public void destroy() throws InterruptedException {
        if (nivid != null) {
            // Gives any other shutdown hook the time to close Nivid too early.
            Thread.sleep(300);
            System.out.println("ID " + nivid.generator("snowflake").next());
        }
    }
}

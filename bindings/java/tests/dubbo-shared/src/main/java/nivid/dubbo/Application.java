package nivid.dubbo;

import java.lang.reflect.Field;
import java.net.InetAddress;
import org.springframework.context.ApplicationContext;
import org.springframework.context.support.GenericXmlApplicationContext;

/** Starts Dubbo from Spring's XML, as Vesta does. Every version of Dubbo reads the same file. */
final class Application {
  private Application() { }

  static ApplicationContext start(String xmlFile) throws ReflectiveOperationException {
    keepToLoopback();
    return new GenericXmlApplicationContext("file:" + xmlFile);
  }

  /** One of Dubbo's classes, by its name below Apache's package or Alibaba's. */
  static Class<?> dubboClass(String name) throws ClassNotFoundException {
    try {
      return Class.forName("org.apache.dubbo." + name);
    } catch (ClassNotFoundException older) {
      return Class.forName("com.alibaba.dubbo." + name);
    }
  }

  /** Dubbo puts this host's address in the place of 127.0.0.1, and no setting stops that. */
  private static void keepToLoopback() throws ReflectiveOperationException {
    for (Field field : dubboClass("common.utils.NetUtils").getDeclaredFields()) {
      field.setAccessible(true);
      if (field.getName().equals("LOCAL_ADDRESS")) {
        field.set(null, InetAddress.getLoopbackAddress());
      } else if (field.getName().equals("HOST_ADDRESS_V6")) {
        field.set(null, "");
      }
    }
  }
}

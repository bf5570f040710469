package nivid.dubbo;

import com.robert.vesta.service.intf.IdService;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collections;
import java.util.Date;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.springframework.context.ApplicationContext;

/**
 * A Vesta client that answers each line of its input with one line. A line has the name of a Dubbo
 * reference, a command, and the command's arguments.
 */
public final class Consumer {
  private final ApplicationContext context;
  private final Map<String, Load> loads = new HashMap<>();

  private Consumer(ApplicationContext context) {
    this.context = context;
  }

  public static void main(String[] arguments) throws Exception {
    PrintStream answers = new PrintStream(System.out, true, "UTF-8");
    System.setOut(System.err);
    // A Dubbo that hangs must fail its test.
    Executors.newSingleThreadScheduledExecutor()
        .schedule(() -> Runtime.getRuntime().halt(1), 4, TimeUnit.MINUTES);
    try {
      Consumer consumer = new Consumer(Application.start(arguments[0]));
      BufferedReader input =
          new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      for (String line = input.readLine(); line != null; line = input.readLine()) {
        answers.println(consumer.answer(line.split(" ")).replace('\n', ' '));
      }
    } catch (Throwable failure) {
      failure.printStackTrace();
    }
    // Dubbo's threads would keep the JVM alive.
    Runtime.getRuntime().halt(0);
  }

  private String answer(String[] words) throws Exception {
    try {
      Object answer = run(words[0], words[1], Arrays.copyOfRange(words, 2, words.length));
      if (answer instanceof Date) {
        return "date " + ((Date) answer).getTime();
      }
      return String.valueOf(answer instanceof Map ? new TreeMap<>((Map<?, ?>) answer) : answer);
    } catch (InvocationTargetException refused) {
      return refused.getCause() + " " + refused.getCause().getCause();
    }
  }

  private Object run(String name, String command, String[] words) throws Exception {
    Object reference = context.getBean(name);
    switch (command) {
      case "start":
        loads.put(name, new Load((IdService) reference));
        return "started";
      case "count":
        return loads.get(name).count();
      case "finish":
        return loads.remove(name).finish();
      case "attach":
        return attach(words[0], words[1], () -> run(name, words[2], new String[0]));
      case "$echo":
        return echo(reference);
      case "$invoke":
        return invoke(reference, words[0], Arrays.copyOfRange(words, 1, words.length));
      default:
        Class<?>[] types = new Class<?>[words.length];
        Arrays.fill(types, long.class);
        Object[] values = Arrays.stream(words).map(Long::valueOf).toArray();
        return IdService.class.getMethod(command, types).invoke(reference, values);
    }
  }

  private static Object attach(String key, String value, Callable<Object> call) throws Exception {
    Class<?> type = Application.dubboClass("rpc.RpcContext");
    Object context = type.getMethod("getContext").invoke(null);
    type.getMethod("setAttachment", String.class, String.class).invoke(context, key, value);
    try {
      return call.call();
    } finally {
      // Some versions keep it for the next call.
      type.getMethod("removeAttachment", String.class).invoke(context, key);
    }
  }

  /** Sends a value of each kind that Hessian has, and says whether they all came back. */
  private static Object echo(Object reference) throws ReflectiveOperationException {
    Map<String, Object> shared = new LinkedHashMap<>(Collections.singletonMap("\u53f7", 1));
    Object[] sent = {
      null, true, -300_000, 1L << 40, 0.0, 12.0, 1200.0, 0.125, Math.PI, "\u00e9\ud83d\ude00",
      new Date(60_000), new Date(1), new byte[9000], new long[9], new BigDecimal("1.5"),
      TimeUnit.DAYS, shared, shared, Arrays.asList("a", "b"),
    };
    Class<?> type = Application.dubboClass("rpc.service.EchoService");
    Object echoed = type.getMethod("$echo", Object.class).invoke(reference, (Object) sent);
    return Arrays.deepEquals(sent, (Object[]) echoed);
  }

  /** The arguments go as a Long, an Integer and a String in turn, as gateways send them. */
  private static Object invoke(Object reference, String method, String[] words)
      throws ReflectiveOperationException {
    String[] types = Collections.nCopies(words.length, "long").toArray(new String[0]);
    Object[] values = new Object[words.length];
    for (int place = 0; place < words.length; place++) {
      long value = Long.parseLong(words[place]);
      values[place] = new Object[] {value, (int) value, words[place]}[place % 3];
    }
    Class<?> type = Application.dubboClass("rpc.service.GenericService");
    Method invoke = type.getMethod("$invoke", String.class, String[].class, Object[].class);
    return invoke.invoke(reference, method, types, values);
  }
}

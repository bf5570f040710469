import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import nivid.NividClient;
import nivid.NividClient.NividException;

/** Run by crates/cli/tests/serve/clients.rs, which starts the servers and names them. */
public final class ClientTest {
  private static final String SERVER = System.getenv("SERVER");
  private static final String IMPOSTOR = System.getenv("IMPOSTOR");
  private static final String CLOSED = System.getenv("CLOSED");
  private static final String TOKEN = System.getenv("TOKEN");

  private ClientTest() {
  }

  public static void main(String[] arguments) throws Exception {
    givesEveryKind();
    keyChoosesTheShard();
    eachTenantGetsItsOwnNumbers();
    servesFromItsBufferUntilThatIsTooOld();
    quietClientWastesNoNumbers();
    threadsGetNoErrorAndNoDuplicateWhenServerIsKilled();
    passesOverWhatIsNoWorkingServer();
    givesUpInTimeAndNamesTheServer();
    reportsTheServersRefusals();
    usesNoIdOfServerOnAnotherStore();
    checksTheServersCertificate();
    refusesBadSettingsWithoutShowingSecrets();
  }

  private static NividClient.Builder client(String generator, String... servers) {
    return NividClient.builder(generator, servers.length == 0 ? new String[] {SERVER} : servers)
        .token(TOKEN).timeout(Duration.ofMinutes(1));
  }

  private static void check(boolean condition, Object seen) {
    if (!condition) {
      throw new AssertionError(seen);
    }
  }

  private static <T extends RuntimeException> T thrown(Class<T> type, Runnable call) {
    try {
      call.run();
    } catch (RuntimeException e) {
      check(type.isInstance(e) && !e.getMessage().contains(TOKEN), e);
      return type.cast(e);
    }
    throw new AssertionError("it was not refused");
  }

  private static void refused(String code, String words, Runnable call) {
    NividException error = thrown(NividException.class, call);
    check(error.code().equals(code) && error.getMessage().contains(words), error);
  }

  private static void givesEveryKind() {
    check(client("orders").build().nextLong() > 1L << 53, "a small ID");
    String invoice = client("invoices").build().next();
    check(invoice.matches("发票-\\d{6}"), invoice);
    NividClient uuids = client("uuid7").build();
    check(Set.copyOf(uuids.take(5000)).size() == 5000, "too few");
    refused("invalid-input", "call next()", uuids::nextLong);
  }

  private static void keyChoosesTheShard() {
    List<String> ids = client("items").build().take(5, "a&count=2 é+");
    long shard = Long.parseLong(System.getenv("SHARD_OF_ODD_KEY"));
    check(ids.stream().filter(id -> Long.parseLong(id) % 256 == shard).count() == 5, ids);
  }

  private static void eachTenantGetsItsOwnNumbers() {
    NividClient seats = client("seats").build();
    for (int number = 1; number <= 5; number++) {
      for (String key : List.of("t1", "T1", "a&count=2 é+", "?")) {
        check(seats.nextLongFor(key) == number, key);
      }
    }
    thrown(IllegalArgumentException.class, () -> seats.nextFor(String.valueOf((char) 0xD800)));
    NividClient bills = client("bills").build();
    List<String> taken = bills.take(2, "发票");
    check(taken.equals(List.of("B-发票-0001", "B-发票-0002")), taken);
    refused("invalid-input", "key", bills::next);
    refused("too-many-keys", "max_keys",
        () -> IntStream.range(0, 99).forEach(key -> seats.nextFor("new" + key)));
  }

  private static boolean servesFromBufferAfter(long pauseMs, Duration maxAge) throws Exception {
    NividClient users = client("users").maxAge(maxAge).build();
    IntStream.range(0, 4).forEach(each -> users.next());
    long above = Long.parseLong(users.take(1).get(0));
    Thread.sleep(pauseMs);
    return users.nextLong() < above;
  }

  private static void servesFromItsBufferUntilThatIsTooOld() throws Exception {
    check(servesFromBufferAfter(0, Duration.ofMinutes(10)), "no buffer");
    check(!servesFromBufferAfter(301, Duration.ofMillis(300)), "an old ID");
  }

  private static void quietClientWastesNoNumbers() {
    NividClient users = client("users").maxAge(Duration.ofNanos(1)).build();
    long first = users.nextLong();
    for (int step = 1; step <= 3; step++) {
      check(users.nextLong() == first + step, "a gap");
    }
  }

  private static void threadsGetNoErrorAndNoDuplicateWhenServerIsKilled() {
    NividClient orders = client("orders", System.getenv("DOOMED"), SERVER).batch(50).build();
    ProcessHandle doomed = ProcessHandle.of(Long.parseLong(System.getenv("DOOMED_PID"))).get();
    AtomicInteger calls = new AtomicInteger();
    Set<Long> ids = IntStream.range(0, 2000).parallel().mapToObj(each -> {
      if (calls.incrementAndGet() == 500) {
        doomed.destroyForcibly();
      }
      return orders.nextLong();
    }).collect(Collectors.toSet());
    check(ids.size() == 2000, ids.size());
    check(ids.stream().map(id -> id >> 12 & 1023).distinct().count() == 2, "not both node IDs");
  }

  private static void passesOverWhatIsNoWorkingServer() {
    NividClient orders = client("orders", CLOSED, IMPOSTOR + "/redirect", IMPOSTOR + "/ok",
        IMPOSTOR + "/huge", IMPOSTOR + "/busy", SERVER).build();
    check(orders.nextLong() > 0, "no ID");
    orders = client("orders", IMPOSTOR + "/hang", SERVER).timeout(Duration.ofSeconds(6)).build();
    check(orders.nextLong() > 0, "no ID");
  }

  private static void givesUpInTimeAndNamesTheServer() {
    for (String url : List.of(CLOSED, IMPOSTOR + "/hang", IMPOSTOR + "/drip")) {
      long start = System.nanoTime();
      refused("server-unavailable", url,
          client("orders", url).timeout(Duration.ofMillis(300)).build()::next);
      check(Duration.ofNanos(System.nanoTime() - start).toSeconds() < 15, url);
    }
  }

  private static void reportsTheServersRefusals() {
    refused("unauthenticated", "token", client("orders").token("wrong").build()::next);
    refused("unknown-generator", "\"no/such name?\"", client("no/such name?").build()::next);
    refused("exhausted", "none left", client("orders", IMPOSTOR + "/busy").build()::next);
  }

  private static void usesNoIdOfServerOnAnotherStore() {
    String stranger = System.getenv("STRANGER");
    String storeId = System.getenv("STORE_ID");
    refused("wrong-store", storeId, client("users", stranger).storeId(storeId).build()::next);
    check(client("orders", stranger, SERVER).storeId(storeId).build().nextLong() > 0, "no ID");
    check(client("uuid7", stranger).storeId(storeId).build().next().length() == 36, "no UUID");
    refused("wrong-store", "names no store",
        client("orders", IMPOSTOR + "/unnamed").storeId(storeId).build()::next);

    NividClient learning =
        client("users", stranger, SERVER).batch(1).timeout(Duration.ofSeconds(4)).build();
    learning.next();
    ProcessHandle.of(Long.parseLong(System.getenv("STRANGER_PID"))).get().destroyForcibly();
    refused("wrong-store", storeId, learning::next);
  }

  private static void checksTheServersCertificate() throws Exception {
    KeyStore keys = KeyStore.getInstance(KeyStore.getDefaultType());
    keys.load(null, null);
    try (InputStream pem = Files.newInputStream(Path.of(System.getenv("AUTHORITY")))) {
      keys.setCertificateEntry("ca",
          CertificateFactory.getInstance("X.509").generateCertificate(pem));
    }
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(keys);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(null, trust.getTrustManagers(), null);
    String secure = System.getenv("SECURE");
    check(client("orders", secure).tls(tls).build().nextLong() > 0, "no ID");
    refused("server-unavailable", "SSLHandshakeException", client("orders", secure).build()::next);
  }

  private static void refusesBadSettingsWithoutShowingSecrets() {
    List<Runnable> mistakes = List.of(
        () -> NividClient.builder("orders"),
        () -> client("orders", "ids-1:7680"),
        () -> client("orders", "http://app:" + TOKEN + "@127.0.0.1"),
        () -> client("orders").token(TOKEN + "\r\nHost: other"),
        () -> client("orders").storeId("redis://:" + TOKEN + "@db"),
        () -> client("orders").batch(0),
        () -> client("orders").timeout(Duration.ZERO));
    mistakes.forEach(mistake -> thrown(IllegalArgumentException.class, mistake));
  }
}

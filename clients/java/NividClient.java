// SPDX-License-Identifier: MIT OR Apache-2.0

package nivid;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;

/**
 * A client for {@code nivid serve}, in one file that needs only Java 11. Threads may share it.
 *
 * <pre>{@code
 * NividClient orders = NividClient.builder("orders", "http://ids-1:7680").token(token).build();
 * long id = orders.nextLong();
 * }</pre>
 */
public final class NividClient {
  /** The most IDs that one request can have. */
  public static final int MAX_COUNT = 100_000;

  private static final int MAX_ID_BYTES = 512;
  private static final int MAX_PROBLEM_BYTES = 16_384;
  private static final long FIRST_PAUSE = MILLISECONDS.toNanos(20);
  private static final long LONGEST_PAUSE = MILLISECONDS.toNanos(500);
  private static final long NEVER = Long.MAX_VALUE;
  private static final String UNAVAILABLE = "server-unavailable";
  private static final Pattern ESCAPE = Pattern.compile("\\\\(?:u(\\p{XDigit}{4})|(.))");

  private final List<String> servers;
  private final String path;
  private final String token;
  private final int batch;
  private final long maxAge;
  private final long timeout;
  private final HttpClient http;
  private final AtomicReference<String> storeId;
  private volatile int preferred;

  private final ReentrantLock lock = new ReentrantLock();
  private final Deque<String> buffer = new ArrayDeque<>();
  private int fetched;
  private long fetchedAt;

  private NividClient(Builder builder) {
    servers = List.copyOf(builder.servers);
    path = "/v1/ids/" + encode(builder.generator);
    token = builder.token;
    storeId = new AtomicReference<>(builder.storeId);
    batch = builder.batch;
    maxAge = builder.maxAge;
    timeout = builder.timeout;
    // With no proxy and no redirects, the token goes only to the servers that were named.
    HttpClient.Builder client = HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .proxy(HttpClient.Builder.NO_PROXY)
        .followRedirects(HttpClient.Redirect.NEVER);
    http = (builder.tls == null ? client : client.sslContext(builder.tls)).build();
  }

  /** Starts a client for one generator, on servers that share a store. */
  public static Builder builder(String generator, String... servers) {
    return new Builder(generator, servers);
  }

  /** Gives one ID of any kind, from the buffer if that is fresh. */
  public String next() {
    long deadline = System.nanoTime() + timeout;
    try {
      if (!lock.tryLock(timeout, NANOSECONDS)) {
        throw gaveUp(Map.of());
      }
      try {
        boolean isFresh = System.nanoTime() - fetchedAt < maxAge;
        if (buffer.isEmpty() || !isFresh) {
          // Following the demand keeps a quiet process from wasting a counter's numbers.
          int used = fetched - buffer.size();
          int count = Math.min(Math.max(isFresh ? 2 * used : used, 1), batch);
          Answer answer = fetch(count, null, deadline);
          buffer.clear();
          buffer.addAll(answer.ids);
          fetched = count;
          fetchedAt = answer.askedAt;
        }
        return buffer.remove();
      } finally {
        lock.unlock();
      }
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  /** Gives one ID of a Snowflake or a counter. */
  public long nextLong() {
    return asLong(next());
  }

  /** Gives one ID for the shard or the tenant {@code key}, straight from a server. */
  public String nextFor(String key) {
    require(key != null, "the key is null; give one, or call next()");
    return take(1, key).get(0);
  }

  /** Gives what {@link #nextFor} does, for a Snowflake or a counter. */
  public long nextLongFor(String key) {
    return asLong(nextFor(key));
  }

  private static long asLong(String id) {
    try {
      return Long.parseLong(id);
    } catch (NumberFormatException e) {
      throw new NividException("invalid-input", "the ID " + id + " is no long; call next()");
    }
  }

  /** Gives {@code count} new IDs, straight from a server. */
  public List<String> take(int count) {
    return take(count, null);
  }

  /** Gives {@code count} new IDs for the shard or the tenant {@code key}, from a server. */
  public List<String> take(int count, String key) {
    // It would be sent with a question mark in that place, which is another tenant's key.
    require(key == null || UTF_8.newEncoder().canEncode(key),
        "the key has half of a surrogate pair; give whole characters");
    try {
      return fetch(checkedCount("count", count), key, System.nanoTime() + timeout).ids;
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  // Asking again only ever leaves a gap.
  private Answer fetch(int count, String key, long deadline) throws InterruptedException {
    String target = path + "?count=" + count + (key == null ? "" : "&key=" + encode(key));
    List<String> turns = new ArrayList<>(servers);
    Collections.rotate(turns, -preferred);
    Map<String, Setback> failures = new LinkedHashMap<>();
    for (long pause = FIRST_PAUSE; ; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
      for (String server : List.copyOf(turns)) {
        // A server that hangs must leave time for the others.
        long patience = Math.min(timeout / servers.size(), deadline - System.nanoTime());
        if (patience <= 0) {
          throw gaveUp(failures);
        }
        try {
          Answer answer = ask(URI.create(server + target), count, patience);
          preferred = servers.indexOf(server);
          return answer;
        } catch (Setback setback) {
          failures.put(server, setback);
          preferred = (servers.indexOf(server) + 1) % servers.size();
          if (setback.retryAfter >= deadline - System.nanoTime()) {
            turns.remove(server);
          }
        }
      }
      if (turns.isEmpty()) {
        throw gaveUp(failures);
      }
      NANOSECONDS.sleep(Math.min(pause, deadline - System.nanoTime()));
    }
  }

  private Answer ask(URI uri, int count, long patience) throws Setback, InterruptedException {
    HttpRequest.Builder request = HttpRequest.newBuilder(uri)
        .POST(HttpRequest.BodyPublishers.noBody())
        .header("Accept", "text/plain")
        .timeout(Duration.ofNanos(patience));
    if (token != null) {
      request.header("Authorization", "Bearer " + token);
    }
    long now = System.nanoTime();
    int limit = count * MAX_ID_BYTES + MAX_PROBLEM_BYTES;
    try {
      HttpResponse<String> response =
          http.send(request.build(), head -> new Body(limit, now + patience));
      List<String> ids = read(response, count);
      admit(header(response, "Nivid-Store-Id"));
      return new Answer(ids, now);
    } catch (IOException e) {
      boolean isLasting = false;
      for (Throwable cause = e; cause != null; cause = cause.getCause()) {
        isLasting |= cause instanceof CertificateException;
      }
      throw new Setback(UNAVAILABLE, e.toString(), isLasting ? NEVER : 0);
    }
  }

  // Refuses an answer from another store, whose IDs could equal those of this one.
  private void admit(String reported) throws Setback {
    if ("none".equals(reported) || reported.isEmpty() && storeId.get() == null) {
      return;
    }
    storeId.compareAndSet(null, reported);
    String known = storeId.get();
    if (!known.equals(reported)) {
      String detail = reported.isEmpty()
          ? "it names no store; upgrade it, or let its proxy pass Nivid-Store-Id on"
          : "its store is " + reported + ", not " + known + "; list only servers that share one";
      throw new Setback("wrong-store", detail, NEVER);
    }
  }

  private static List<String> read(HttpResponse<String> response, int count) throws Setback {
    int status = response.statusCode();
    String body = response.body();
    // Another service's "OK" is plain text too, and must not pass for an ID.
    boolean isOurs = header(response, "Content-Type").startsWith("text/plain")
        && header(response, "Cache-Control").contains("no-store");
    if (status == 200 && isOurs && body.endsWith("\n")) {
      List<String> ids = List.of(body.split("\n"));
      if (ids.size() == count && !ids.contains("")) {
        return ids;
      }
    }
    boolean isPassing = status >= 500 || status == 408 || status == 429;
    String wait = header(response, "Retry-After");
    long retryAfter = wait.matches("[0-9]{1,9}") ? SECONDS.toNanos(Long.parseLong(wait)) : 0;
    String code = member(body, "code");
    if (status < 400 || code.isEmpty()) {
      String detail = "HTTP " + status + ", and not Nivid's answer; check the URL";
      throw new Setback(UNAVAILABLE, detail, isPassing ? retryAfter : NEVER);
    }
    if (isPassing) {
      throw new Setback(code, member(body, "detail"), retryAfter);
    }
    throw new NividException(code, member(body, "detail"));
  }

  private static String header(HttpResponse<?> response, String name) {
    return response.headers().firstValue(name).orElse("");
  }

  // A string in a flat JSON object, or "". Control characters stay escaped, for the sake of logs.
  private static String member(String json, String name) {
    String pattern = "\"" + name + "\"\\s*:\\s*\"((?:[^\"\\\\]++|\\\\.)*+)\"";
    Matcher member = Pattern.compile(pattern).matcher(json);
    if (!member.find()) {
      return "";
    }
    return ESCAPE.matcher(member.group(1)).replaceAll(escape -> {
      String hex = escape.group(1);
      char meant = hex == null ? escape.group(2).charAt(0) : (char) Integer.parseInt(hex, 16);
      boolean isControl = hex == null ? Character.isLetter(meant) : Character.isISOControl(meant);
      return Matcher.quoteReplacement(isControl ? escape.group() : String.valueOf(meant));
    });
  }

  private NividException gaveUp(Map<String, Setback> failures) {
    StringJoiner reasons = new StringJoiner("; ");
    reasons.setEmptyValue("no server answered in " + NANOSECONDS.toMillis(timeout) + " ms");
    failures.forEach((server, setback) -> reasons.add(server + ": " + setback.getMessage()));
    String code = failures.values().stream().map(setback -> setback.code)
        .filter(each -> !UNAVAILABLE.equals(each)).findFirst().orElse(UNAVAILABLE);
    return new NividException(code, reasons.toString());
  }

  private static NividException interrupted() {
    Thread.currentThread().interrupt();
    return new NividException("interrupted", "the thread was interrupted");
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  private static int checkedCount(String name, int count) {
    require(count >= 1 && count <= MAX_COUNT, name + " is " + count + "; use 1 to " + MAX_COUNT);
    return count;
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw new IllegalArgumentException(message);
    }
  }

  /** A client's settings. */
  public static final class Builder {
    private final String generator;
    private final List<String> servers = new ArrayList<>();
    private String token;
    private String storeId;
    private int batch = 100;
    private long maxAge = SECONDS.toNanos(1);
    private long timeout = SECONDS.toNanos(5);
    private SSLContext tls;

    private Builder(String generator, String... urls) {
      require(urls.length > 0 && !generator.isEmpty(), "name a generator, and at least one server");
      this.generator = generator;
      for (String url : urls) {
        require(url.matches("[^@?#]*"), "a server's URL takes no password or query; use token()");
        String server = url.strip().replaceAll("/+$", "");
        URI uri = server.matches("https?://[!-~]+") ? URI.create(server) : null;
        require(uri != null && uri.getHost() != null && uri.getPort() <= 0xffff,
            url + " is no server's URL; write one such as http://ids-1:7680");
        servers.add(server);
      }
    }

    /** Sends a token from the server's settings; {@code null}, the default, sends none. */
    public Builder token(String value) {
      require(value == null || value.matches("[!-~]+"),
          "the token must be visible ASCII; look for a space or a line end");
      token = value;
      return this;
    }

    /** Refuses servers on any other store. With {@code null}, the first answer names the one. */
    public Builder storeId(String value) {
      require(value == null || value.matches("[0-9A-Za-z_-]+"),
          "storeId is no store's ID; give the one that `nivid status` shows");
      storeId = value;
      return this;
    }

    /** Sets the most IDs that {@code next} asks for at once; 100 by default. */
    public Builder batch(int value) {
      batch = checkedCount("batch", value);
      return this;
    }

    /** Drops the IDs that are not used within this time; a second by default. */
    public Builder maxAge(Duration value) {
      maxAge = nanos("maxAge", value);
      return this;
    }

    /** Sets when a call gives up, failover included; after five seconds by default. */
    public Builder timeout(Duration value) {
      timeout = nanos("timeout", value);
      return this;
    }

    /** Replaces the JDK's authorities, or adds a client certificate. */
    public Builder tls(SSLContext value) {
      tls = value;
      return this;
    }

    /** Makes the client, which connects on first use. */
    public NividClient build() {
      return new NividClient(this);
    }

    private static long nanos(String name, Duration span) {
      require(!span.isNegative() && !span.isZero(), name + " is " + span + "; use more than 0");
      return Math.min(NANOSECONDS.convert(span), Long.MAX_VALUE / 2);
    }
  }

  /** A failure to get IDs. */
  public static final class NividException extends RuntimeException {
    private static final long serialVersionUID = 1;
    private final String code;

    private NividException(String code, String detail) {
      super(code + ": " + detail);
      this.code = code;
    }

    /** Gives the server's kind of error, or {@code server-unavailable} if none answered. */
    public String code() {
      return code;
    }
  }

  /** A failure that another server, or this one after some nanoseconds, may not have. */
  private static final class Setback extends Exception {
    private static final long serialVersionUID = 1;
    private final String code;
    private final long retryAfter;

    Setback(String code, String detail, long retryAfter) {
      super(detail);
      this.code = code;
      this.retryAfter = retryAfter;
    }
  }

  private static final class Answer {
    private final List<String> ids;
    private final long askedAt;

    Answer(List<String> ids, long askedAt) {
      this.ids = ids;
      this.askedAt = askedAt;
    }
  }

  /** A body of bounded size and time: a request's own time-out ends with the headers. */
  private static final class Body implements HttpResponse.BodySubscriber<String> {
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    private final CompletableFuture<String> text = new CompletableFuture<>();
    private final int limit;

    Body(int limit, long deadline) {
      this.limit = limit;
      text.orTimeout(deadline - System.nanoTime(), NANOSECONDS);
    }

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
      text.exceptionally(failure -> {
        subscription.cancel();
        return null;
      });
      subscription.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(List<ByteBuffer> pieces) {
      for (ByteBuffer piece : pieces) {
        if (piece.remaining() > limit - bytes.size()) {
          onError(new IOException("the answer is too long"));
          return;
        }
        byte[] copy = new byte[piece.remaining()];
        piece.get(copy);
        bytes.writeBytes(copy);
      }
    }

    @Override
    public void onError(Throwable failure) {
      text.completeExceptionally(failure);
    }

    @Override
    public void onComplete() {
      text.complete(bytes.toString(UTF_8));
    }

    @Override
    public CompletionStage<String> getBody() {
      return text;
    }
  }
}

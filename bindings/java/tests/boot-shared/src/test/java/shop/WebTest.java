package shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;

class WebTest extends RunningShop {
    private final HttpClient http = HttpClient.newHttpClient();

    @Value("http://127.0.0.1:${local.server.port}")
    private String site;

    @Value("${DB_PASSWORD}")
    private String password;

    @Autowired private Billing billing;

    @Test
    void markedIdsAreStringsInJson() throws Exception {
        String receipt =
                """
                {"id":"9007199254740993","items":["9007199254740995"],"cents":250}\
                """;
        assertThat(post("/receipts", receipt)).isEqualTo(receipt);
        assertThat(post("/receipts", receipt.replaceAll("\"(\\d+)\"", "$1"))).isEqualTo(receipt);
        for (String refund : List.of("{\"id\":\"9007199254740993\"}", "{\"id\":null}")) {
            assertThat(post("/refunds", refund)).isEqualTo(refund);
        }
    }

    @Test
    void metersHaveTheServersNames() throws Exception {
        double before = meter("ids_issued_total", "invoices");
        assertThat(billing.nextInvoiceNumber()).matches("INV-\\d{6}-\\d{6}");
        assertThat(meter("ids_issued_total", "invoices")).isEqualTo(before + 1);
        assertThat(meter("can_issue", "orders")).isOne();
        assertThat(meter("reserved_for_seconds", "snowflake")).isBetween(0.0, 5.0);
        assertThat(meter("node_id", "invoices")).isNaN();
        String page = get("/actuator/prometheus");
        assertThat(
                        page.lines()
                                .filter(line -> line.startsWith("nivid_"))
                                .map(line -> line.split("\\{")[0])
                                .distinct())
                .containsExactlyInAnyOrder(System.getenv("SERVER_METRICS").split(" "));
    }

    @Test
    void anOutageShowsInHealthAndNotInLiveness() throws Exception {
        assertThat(get("/actuator/health/nivid"))
                .contains("\"UP\"", "\"orders\"", "\"can_issue\":true");
        database().execute("REVOKE ALL ON nivid_records FROM nivid");
        try {
            await().atMost(Duration.ofSeconds(60))
                    .until(() -> meter("can_issue", "snowflake") == 0);
            assertThat(meter("store_failing", "snowflake")).isOne();
            assertThat(get("/actuator/health/nivid"))
                    .contains("\"DOWN\"", "store-unavailable")
                    .doesNotContain(password);
            assertThat(get("/actuator/health/liveness")).contains("\"UP\"").doesNotContain("nivid");
            assertThat(get("/actuator/prometheus")).doesNotContain(password);
        } finally {
            database().execute("GRANT ALL ON nivid_records TO nivid");
        }
        await().atMost(Duration.ofSeconds(60))
                .until(() -> get("/actuator/health/nivid").contains("\"UP\""));
    }

    @Test
    void actuatorHidesTheStoresAddress() throws Exception {
        assertThat(get("/actuator/env/nivid.store")).contains("******").doesNotContain(password);
    }

    private double meter(String name, String generator) throws Exception {
        String start = "nivid_" + name + "{generator=\"" + generator + "\"";
        String line =
                get("/actuator/prometheus")
                        .lines()
                        .filter(each -> each.startsWith(start))
                        .findAny()
                        .orElseThrow();
        return Double.parseDouble(line.split(" ")[1]);
    }

    private String get(String path) throws Exception {
        return send(HttpRequest.newBuilder(URI.create(site + path)));
    }

    private String post(String path, String json) throws Exception {
        return send(
                HttpRequest.newBuilder(URI.create(site + path))
                        .header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofString(json)));
    }

    private String send(HttpRequest.Builder request) throws Exception {
        return http.send(
                        request.timeout(Duration.ofSeconds(60)).build(),
                        HttpResponse.BodyHandlers.ofString())
                .body();
    }
}

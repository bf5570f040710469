package nivid;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** In these tests SLF4J writes to the JDK's logger too, and names the caller as the source. */
class LogsTest extends OnAStore {
    private final Logger logger = Logger.getLogger("nivid");
    private final BlockingQueue<LogRecord> records = new LinkedBlockingQueue<>();

    @AfterEach
    void stopListening() {
        logger.setFilter(null);
    }

    private LogRecord awaitClaim() throws InterruptedException {
        LogRecord record = records.take();
        return record.getMessage().contains("claimed a node ID") ? record : awaitClaim();
    }

    @Test
    void slf4jIsUsedIfItIsThereAndElseTheJdksLogger() throws Exception {
        logger.setFilter(records::add);
        generator("orders");
        LogRecord record = awaitClaim();
        assertEquals(Level.INFO, record.getLevel());
        assertEquals("nivid.Logs", record.getSourceClassName());
        try (OtherLoader other = new OtherLoader(settings())) {
            other.next("orders");
            assertEquals("nivid", awaitClaim().getSourceClassName());
        }
    }

    @Test
    void aLoggerThatHangsAndThenThrowsDelaysNoCall() throws Exception {
        Semaphore released = new Semaphore(0);
        logger.setFilter(
                record -> {
                    records.add(record);
                    if (record.getMessage().contains("generator=\"orders\"")) {
                        released.acquireUninterruptibly();
                        throw new IllegalStateException("on purpose");
                    }
                    return false;
                });
        generator("orders");
        awaitClaim();
        assertEquals(40, generator("slow").take(40).size());
        released.release(100);
        assertTrue(awaitClaim().getMessage().contains("slow"));
    }
}

package nivid.spring;

import nivid.ErrorKind;
import nivid.NividException;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.diagnostics.FailureAnalyzer;
import org.springframework.core.Ordered;

/** Says why Nivid stopped the start, in place of a stack trace. */
final class NividFailureAnalyzer implements FailureAnalyzer, Ordered {
    private static final String INIT =
            String.format(
                    "If this store is new, create it once, with the address in nivid.store:%n%n   "
                        + " nivid init --store ADDRESS%n%n`java -jar` on Nivid's own jar does the"
                        + " same as `nivid`. If the store has issued IDs before, do not create it"
                        + " again, because they could repeat: check its address, and run `nivid"
                        + " recover`.%n%nIn a test, put @NividTestStore on the test class.");

    @Override
    public FailureAnalysis analyze(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof SetupException) {
                return new FailureAnalysis(
                        "Nivid cannot start: " + cause.getMessage(), null, cause);
            }
            if (cause instanceof NividException) {
                NividException error = (NividException) cause;
                String action = error.kind() == ErrorKind.NOT_INITIALISED ? INIT : null;
                return new FailureAnalysis(
                        "Nivid cannot start: " + error.getMessage(), action, error);
            }
        }
        return null;
    }

    @Override
    public int getOrder() {
        return 0;
    }
}

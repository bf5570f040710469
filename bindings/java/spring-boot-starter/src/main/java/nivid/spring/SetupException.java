package nivid.spring;

/** The application's properties or entities do not suit Nivid. The message has the remedy. */
final class SetupException extends IllegalStateException {
    private static final long serialVersionUID = 1;

    SetupException(String message) {
        super(message);
    }
}

//! Giving the node ID back on Ctrl-C and SIGTERM.

#[cfg(unix)]
pub(crate) use unix::{close_on_signal, exit_if_caught};

#[cfg(not(unix))]
pub(crate) fn close_on_signal(_: impl FnOnce() + Send + 'static) {}

#[cfg(not(unix))]
pub(crate) fn exit_if_caught() {}

#[cfg(unix)]
mod unix {
    use std::sync::{OnceLock, mpsc};
    use std::thread;
    use std::time::Duration;

    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    /// How long the command has to finish its last line, unless it is stuck on a pipe.
    const GRACE: Duration = Duration::from_millis(500);

    static CAUGHT: OnceLock<i32> = OnceLock::new();

    /// On a signal, calls `close`, which makes the command's next request fail.
    pub(crate) fn close_on_signal(close: impl FnOnce() + Send + 'static) {
        let (sender, receiver) = mpsc::channel::<Signals>();
        let listener = thread::Builder::new().spawn(move || {
            if let Ok(mut signals) = receiver.recv()
                && let Some(signal) = signals.forever().next()
            {
                CAUGHT.get_or_init(|| signal);
                close();
                thread::sleep(GRACE);
                exit_if_caught();
            }
        });
        // Without the thread or the handlers a signal is a crash, which is safe: the lease runs out.
        if let Ok(signals) = listener.and_then(|_| Signals::new([SIGINT, SIGTERM])) {
            let _ = sender.send(signals);
        }
    }

    /// Dies of the signal that was caught, if any, so that a calling shell stops too.
    pub(crate) fn exit_if_caught() {
        if let Some(&signal) = CAUGHT.get() {
            crate::log::flush();
            let _ = emulate_default_handler(signal);
        }
    }
}

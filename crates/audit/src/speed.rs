//! Ways to keep an audit of many IDs short.

/// At most `limit` of `items`, evenly spaced.
pub(crate) fn sample<T: Copy>(items: &[T], limit: usize) -> impl Iterator<Item = T> + Clone {
    items
        .iter()
        .copied()
        .step_by(items.len().div_ceil(limit).max(1))
}

/// Runs `first` on another thread while `second` runs on this one.
pub(crate) fn both<A: Send, B>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B,
) -> (A, B) {
    std::thread::scope(|scope| {
        let (first, second) = (scope.spawn(first), second());
        let first = first.join();
        (
            first.unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            second,
        )
    })
}

/// Runs both, at once only if that is worth a thread.
pub(crate) fn both_if(is_worth_it: bool, first: impl FnOnce() + Send, second: impl FnOnce()) {
    if is_worth_it {
        both(first, second);
    } else {
        first();
        second();
    }
}

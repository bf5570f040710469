//! Work on many records, several at a time, so that a server can sync their writes together.

use futures_util::future::try_join_all;

use crate::Result;

const AT_ONCE: usize = 16;

/// What `work` gives for each of `items`, in their order. It stops at the first error.
pub(crate) async fn for_each<'a, T, R, F>(
    items: &'a [T],
    work: impl Fn(&'a T) -> F,
) -> Result<Vec<R>>
where
    F: Future<Output = Result<R>>,
{
    let mut results = Vec::with_capacity(items.len());
    for batch in items.chunks(AT_ONCE) {
        let started = Vec::from_iter(batch.iter().map(&work));
        results.extend(try_join_all(started).await?);
    }
    Ok(results)
}

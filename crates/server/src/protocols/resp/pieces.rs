//! Sends a long reply a piece at a time.

use super::replies::Replies;
use crate::framed::outlet::{End, MAX_UNSENT_BYTES, Outlet};

/// Where a reply is cut. Each piece ends with a whole item, since an error may follow any of them.
#[derive(Default)]
pub(super) struct Pieces {
    ends: Vec<usize>,
}

impl Pieces {
    /// Notes that an item ends at `length`.
    #[inline]
    pub(super) fn may_end_at(&mut self, length: usize) {
        if length >= (self.ends.len() + 1) * MAX_UNSENT_BYTES {
            self.ends.push(length);
        }
    }

    pub(super) async fn send(self, reply: &[u8], outlet: &mut Outlet<'_>) -> Result<(), End> {
        let mut start = 0;
        for end in self.ends {
            outlet.replies.raw(&reply[start..end]);
            outlet.make_room().await?;
            start = end;
        }
        outlet.replies.raw(&reply[start..]);
        Ok(())
    }
}

//! The reserved ranges behind a lock, with their next positions offered through a window.
//!
//! The invariant: the ranges can be reached only by closing the window. So whoever changes them, or
//! reads how far they were used, sees every draw that was made.

use std::collections::VecDeque;

use super::ranges::ReservedRanges;
use super::window::{MissedTicket, Offer, Run, Window};
use crate::sync::{Mutex, MutexGuard, lock};

/// A caller can be descheduled between a missed draw and taking the lock. If more windows than this
/// open meanwhile, its ticket is left as a gap.
const REMEMBERED_OFFERS: usize = 32;

/// `S` is the kind's own state, which shares the lock.
pub(crate) struct Supply<S> {
    window: Window,
    inner: Mutex<Inner<S>>,
}

struct Inner<S> {
    ranges: ReservedRanges,
    /// The latest first.
    offers: VecDeque<Offer>,
    offering: bool,
    state: S,
}

impl<S> Supply<S> {
    /// `step` is the difference between the values of neighbouring positions.
    pub(crate) fn new(step: u64, state: S) -> Self {
        Self {
            window: Window::new(step),
            inner: Mutex::new(Inner {
                ranges: ReservedRanges::default(),
                offers: VecDeque::new(),
                offering: false,
                state,
            }),
        }
    }

    #[inline]
    pub(crate) fn draw(&self, wanted: u64) -> Result<Run, MissedTicket> {
        self.window.draw(wanted)
    }

    pub(crate) fn window_memory(&self) -> *const [u8] {
        std::ptr::slice_from_raw_parts((&raw const self.window).cast(), size_of::<Window>())
    }

    pub(crate) fn lock(&self) -> Locked<'_, S> {
        Locked {
            window: &self.window,
            inner: lock(&self.inner),
        }
    }
}

pub(crate) struct Locked<'a, S> {
    window: &'a Window,
    inner: MutexGuard<'a, Inner<S>>,
}

impl<S> Locked<'_, S> {
    /// The kind's own state. The window stays open, so callers go on drawing.
    pub(crate) fn state(&mut self) -> &mut S {
        &mut self.inner.state
    }

    /// Closes the window, and returns the ranges without the positions that were drawn from it.
    pub(crate) fn close_window(&mut self) -> (&mut ReservedRanges, &mut S) {
        let inner = &mut *self.inner;
        if std::mem::take(&mut inner.offering)
            && let Some(offer) = inner.offers.front()
        {
            inner.ranges.take(self.window.close(offer));
        }
        (&mut inner.ranges, &mut inner.state)
    }

    /// The reserved ranges, after closing the window.
    pub(crate) fn ranges(&mut self) -> &mut ReservedRanges {
        self.close_window().0
    }

    /// Opens a window on the next positions, up to `limit`. `value_of` encodes a position.
    pub(crate) fn offer(&mut self, limit: u64, value_of: impl FnOnce(&S, u64) -> u64) {
        let (ranges, state) = self.close_window();
        let front = ranges.front();
        let count = front.end.min(limit).saturating_sub(front.start);
        if count == 0 {
            return;
        }
        let first = value_of(state, front.start);
        if let Some(offer) = self.window.open(Run { first, count }) {
            self.inner.offers.truncate(REMEMBERED_OFFERS - 1);
            self.inner.offers.push_front(offer);
            self.inner.offering = true;
        }
    }

    /// Draws again, since another thread may have opened a window while this one waited for the
    /// lock. If the missed ticket itself fell in a new window, its values are used, not skipped.
    pub(crate) fn redraw(&mut self, missed: Option<MissedTicket>, wanted: u64) -> Option<Run> {
        let redeemed = missed.and_then(|missed| {
            let mut offers = self.inner.offers.iter();
            offers.find_map(|offer| self.window.redeem(offer, &missed, wanted))
        });
        let offering = self.inner.offering;
        redeemed.or_else(|| offering.then(|| self.window.draw(wanted).ok()).flatten())
    }
}

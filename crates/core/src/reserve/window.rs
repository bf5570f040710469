//! The hot path: one `fetch_add`, and no lock.
//!
//! Each draw takes a ticket from a counter that only rises. A window is a span of tickets that
//! stand for reserved values. Closing the window moves the counter past its end, which gives three
//! guarantees:
//!
//! - A ticket below the `end` that a caller loaded was drawn before that window closed. So the
//!   `origin` that it loaded in between is that window's, since the next is stored after the close.
//! - The thread that closes it learns exactly how many were drawn, and no later draw can succeed.
//! - A draw that misses the window uses up a ticket, but never a value.

use crate::sync::{AtomicU64, Ordering};

/// Small enough that closing windows unused cannot wear out the ticket counter.
pub(crate) const MAX_WINDOW: u64 = 1 << 16;

/// On a cache line of its own, so that drawing does not slow others' loads of `end` and `origin`.
#[repr(align(128))]
struct Tickets(AtomicU64);

/// The jar draws from it too, in `Window.java`. Change the two together.
#[repr(C)]
pub(crate) struct Window {
    end: AtomicU64,
    /// The value that ticket zero would have, wrapping.
    origin: AtomicU64,
    step: u64,
    tickets: Tickets,
}

const _: () = assert!(std::mem::offset_of!(Window, tickets) == 128 && size_of::<Window>() == 256);

/// `count` values from `first`, each one step above the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub(crate) first: u64,
    pub(crate) count: u64,
}

/// A ticket that was past the end of the window that its caller saw.
#[derive(Debug)]
pub(crate) struct MissedTicket(pub(crate) u64);

/// One opening of the window.
#[derive(Clone, Copy)]
pub(crate) struct Offer {
    first_ticket: u64,
    count: u64,
    origin: u64,
}

impl Window {
    pub(crate) fn new(step: u64) -> Self {
        Self {
            end: AtomicU64::new(0),
            origin: AtomicU64::new(0),
            step,
            tickets: Tickets(AtomicU64::new(0)),
        }
    }

    /// Draws at least one value and at most `wanted`, which is from 1 to [`MAX_WINDOW`].
    #[inline]
    pub(crate) fn draw(&self, wanted: u64) -> Result<Run, MissedTicket> {
        let end = self.end.load(Ordering::Acquire);
        let origin = self.origin.load(Ordering::Acquire);
        let ticket = self.tickets.0.fetch_add(wanted, Ordering::Relaxed);
        if ticket < end {
            Ok(self.run(origin, ticket, end, wanted))
        } else {
            Err(MissedTicket(ticket))
        }
    }

    #[inline]
    fn run(&self, origin: u64, ticket: u64, end: u64, wanted: u64) -> Run {
        Run {
            first: origin.wrapping_add(ticket.wrapping_mul(self.step)),
            count: wanted.min(end - ticket),
        }
    }

    /// The values that a missed ticket stands for, if `offer` opened during the draw and includes
    /// it. The close of `offer` counts them as drawn, so they would otherwise be a gap.
    pub(crate) fn redeem(&self, offer: &Offer, missed: &MissedTicket, wanted: u64) -> Option<Run> {
        let tickets = offer.first_ticket..offer.first_ticket + offer.count;
        let inside = tickets.contains(&missed.0);
        inside.then(|| self.run(offer.origin, missed.0, tickets.end, wanted))
    }

    /// Offers `run`. The caller holds the supply's lock, and has closed the last offer.
    pub(crate) fn open(&self, run: Run) -> Option<Offer> {
        let first_ticket = self.tickets.0.load(Ordering::Relaxed);
        // The counter takes centuries to come this far. From then on the window stays closed, so
        // that no open window ever sees the counter wrap.
        if first_ticket > u64::MAX / 2 {
            return None;
        }
        let offer = Offer {
            first_ticket,
            count: run.count.min(MAX_WINDOW),
            origin: run.first.wrapping_sub(first_ticket.wrapping_mul(self.step)),
        };
        self.origin.store(offer.origin, Ordering::Release);
        self.end
            .store(first_ticket + offer.count, Ordering::Release);
        Some(offer)
    }

    /// Ends `offer` for every thread, and returns how many of its values were drawn.
    pub(crate) fn close(&self, offer: &Offer) -> u64 {
        let next_ticket = self.tickets.0.fetch_add(offer.count, Ordering::Relaxed);
        self.end.store(0, Ordering::Release);
        (next_ticket - offer.first_ticket).min(offer.count)
    }
}

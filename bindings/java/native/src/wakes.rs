//! The calls that can go on. One Java thread waits here, and unparks their threads.

use std::collections::BTreeSet;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::{Wake, Waker};

use crate::jvm::{Env, Longs, Receiver};
use crate::lock;

/// A set, so that it has no more entries than there are calls.
static WOKEN: Mutex<BTreeSet<i64>> = Mutex::new(BTreeSet::new());
static GREW: Condvar = Condvar::new();

struct CallWaker(i64);

impl Wake for CallWaker {
    fn wake(self: Arc<Self>) {
        wake(self.0);
    }
}

pub(crate) fn waker(call: i64) -> Waker {
    Arc::new(CallWaker(call)).into()
}

fn wake(call: i64) {
    lock(&WOKEN).insert(call);
    GREW.notify_one();
}

#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Wakes_awaitWoken(env: Env, _: Receiver) -> Longs {
    let woken = {
        let woken = GREW.wait_while(lock(&WOKEN), |it| it.is_empty());
        std::mem::take(&mut *woken.unwrap_or_else(PoisonError::into_inner))
    };
    env.longs(&Vec::from_iter(woken))
}

/// Ends the wait above. No call has the address zero.
#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Wakes_nudge(_: Env, _: Receiver) {
    wake(0);
}

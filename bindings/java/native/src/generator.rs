//! The native methods of `Generator`.
//!
//! Each gets the address of an issuer. Its session frees that only when the receiver is unreachable.
//! A `try` method that fails says no more than that: the slow call that follows waits, or tells why.

use nivid_bridge::nivid::raw::SharedWindow;
use nivid_bridge::nivid::{Id, Result, uuid7};
use nivid_bridge::{Issuer, without_panic};

use crate::call::{Answer, Call};
use crate::jvm::{Buffer, Env, Longs, Receiver, Text};
use crate::reply;

/// Issued IDs are below 2^63.
const NO_ID: i64 = -1;

#[inline(always)]
fn integer(attempt: impl FnOnce() -> Result<Id>) -> i64 {
    without_panic(attempt).map_or(NO_ID, Id::as_i64)
}

#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Generator_tryLong(_: Env, _: Receiver, issuer: &Issuer) -> i64 {
    integer(|| issuer.try_integer(None))
}

#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Generator_windowMemory(
    env: Env,
    _: Receiver,
    issuer: &Issuer,
) -> Buffer {
    SharedWindow::of(issuer.generator()).map_or(Buffer::NULL, |it| env.buffer(it.memory()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Generator_tryAfterMiss(
    _: Env,
    _: Receiver,
    issuer: &Issuer,
    ticket: u64,
) -> i64 {
    SharedWindow::of(issuer.generator()).map_or(NO_ID, |it| integer(|| it.after_miss(ticket)))
}

#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Generator_tryLongForText(
    env: Env,
    _: Receiver,
    issuer: &Issuer,
    key: Text,
) -> i64 {
    integer(|| issuer.try_integer(env.read(&key)?.as_deref()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Generator_tryLongForNumber(
    _: Env,
    _: Receiver,
    issuer: &Issuer,
    key: i64,
) -> i64 {
    integer(|| issuer.try_integer(Some(itoa::Buffer::new().format(key))))
}

#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Generator_tryText(
    env: Env,
    _: Receiver,
    issuer: &Issuer,
    key: Text,
) -> Text {
    let id = without_panic(|| issuer.try_text(env.read(&key)?.as_deref()));
    id.map_or(Text::NULL, |id| env.text(&id))
}

#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Generator_tryUuid(
    env: Env,
    _: Receiver,
    issuer: &Issuer,
    halves: Longs,
) -> bool {
    let id = without_panic(|| issuer.try_uuid()).map(|id| id.as_u64_pair());
    id.map(|(high, low)| env.write(&halves, &[high as i64, low as i64]))
        .is_ok()
}

/// The low half of a new UUIDv7, if its high half is `high`. Otherwise that UUID is dropped, and
/// the answer is zero, which is no UUID's low half.
#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Generator_tryUuid7With(_: Env, _: Receiver, high: u64) -> u64 {
    match without_panic(|| Ok(uuid7()?.as_u64_pair())) {
        Ok((own_high, low)) if own_high == high => low,
        _ => 0,
    }
}

/// The call's integers are the two halves.
#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Generator_startUuid(
    _: Env,
    _: Receiver,
    issuer: &Issuer,
) -> Box<Call> {
    Call::start(|| Ok(issuer.uuid()), Answer::halves)
}

#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Generator_startLongs(
    env: Env,
    _: Receiver,
    issuer: &Issuer,
    key: Text,
    count: i32,
) -> Box<Call> {
    let start = || Ok(issuer.integers(env.read(&key)?, count as usize));
    Call::start(start, Answer::integers)
}

#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Generator_startTexts(
    env: Env,
    _: Receiver,
    issuer: &Issuer,
    key: Text,
    count: i32,
) -> Box<Call> {
    let start = || Ok(issuer.texts(env.read(&key)?, count as usize));
    Call::start(start, Answer::texts)
}

#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Generator_answer(
    env: Env,
    _: Receiver,
    issuer: &Issuer,
    request: Text,
) -> Text {
    reply::to(env, || {
        issuer.query(&env.read(&request)?.unwrap_or_default())
    })
}

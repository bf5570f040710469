//! The native side of each `Nivid`.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use nivid_bridge::nivid::{Error, ErrorKind, Result};
use nivid_bridge::{Engine, Issuer, Pending, without_panic};

use crate::call::{Answer, Call};
use crate::jvm::{Env, Receiver, Text};
use crate::{lock, reply};

static SESSIONS: Mutex<BTreeMap<i64, Arc<Session>>> = Mutex::new(BTreeMap::new());

struct Session {
    engine: Engine,
    /// Java has their addresses, so none is removed or replaced.
    issuers: Mutex<BTreeMap<String, Box<Issuer>>>,
}

fn find(session: i64) -> Result<Arc<Session>> {
    let found = lock(&SESSIONS).get(&session).cloned();
    found.ok_or_else(|| Error::new(ErrorKind::Closed, "this Nivid was closed; make another"))
}

#[unsafe(no_mangle)]
extern "system" fn Java_nivid_NativeLibrary_version(env: Env, _: Receiver) -> Text {
    env.text(env!("CARGO_PKG_VERSION"))
}

#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Session_open(env: Env, _: Receiver, origin: Text) -> Text {
    static LAST: AtomicI64 = AtomicI64::new(0);
    reply::to(env, || {
        let session = Session {
            engine: Engine::open(&env.read(&origin)?.unwrap_or_default())?,
            issuers: Mutex::default(),
        };
        session.engine.close_at_exit();
        let number = LAST.fetch_add(1, Relaxed);
        lock(&SESSIONS).insert(number, Arc::new(session));
        Ok(number.to_string())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Session_answer(
    env: Env,
    _: Receiver,
    session: i64,
    request: Text,
) -> Text {
    reply::to(env, || {
        (find(session)?.engine).query(&env.read(&request)?.unwrap_or_default())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Session_startCommand(
    env: Env,
    _: Receiver,
    session: i64,
    request: Text,
) -> Box<Call> {
    let start = || Ok((find(session)?.engine).command(&env.read(&request)?.unwrap_or_default()));
    Call::start(start, Answer::json)
}

/// The call's value is the address of the issuer.
#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Session_startOpening(
    env: Env,
    _: Receiver,
    session: i64,
    name: Text,
) -> Box<Call> {
    let start = || {
        let (session, name) = (find(session)?, env.read(&name)?.unwrap_or_default());
        Ok(Pending::new(async move {
            let opened = Box::new(session.engine.issuer(name.clone()).await?);
            let mut issuers = lock(&session.issuers);
            let kept: *const Issuer = &**issuers.entry(name).or_insert(opened);
            Ok((kept.expose_provenance() as i64).to_string())
        }))
    };
    Call::start(start, Answer::json)
}

/// Java calls it only when no generator of the session is reachable.
#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Session_free(_: Env, _: Receiver, session: i64) {
    let removed = lock(&SESSIONS).remove(&session);
    release(removed);
}

/// The class loader has gone, and with it whatever would have freed the closed sessions.
#[unsafe(no_mangle)]
extern "system" fn JNI_OnUnload(_: *mut jni_sys::JavaVM, _: *mut std::ffi::c_void) {
    let all = std::mem::take(&mut *lock(&SESSIONS));
    release(all);
}

fn release<T>(sessions: T) {
    let _ = without_panic(|| {
        drop(sessions);
        Ok(())
    });
}

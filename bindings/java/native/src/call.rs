//! A call that may wait. Java polls it, and parks in between.

use std::pin::Pin;
use std::task::{Context, Poll};

use nivid_bridge::nivid::{Error, Id, Result, Uuid};
use nivid_bridge::{Issued, Pending, next_log, without_panic};
use serde_json::json;

use crate::jvm::{Env, Longs, Receiver, Text};
use crate::{reply, wakes};

/// Java holds it as a `long`, on one thread, from its start until it frees it.
pub(crate) struct Call(Pending<Answer>);

const _: () = assert!(size_of::<Box<Call>>() == size_of::<i64>(), "needs 64 bits");

pub(crate) struct Answer {
    json: String,
    integers: Vec<i64>,
    error: Option<Error>,
}

impl Answer {
    pub(crate) fn json(json: String) -> Self {
        Self {
            json,
            integers: Vec::new(),
            error: None,
        }
    }

    pub(crate) fn integers(issued: Issued<Id>) -> Self {
        Self {
            json: "null".to_owned(),
            integers: issued.ids.into_iter().map(Id::as_i64).collect(),
            error: issued.error,
        }
    }

    pub(crate) fn halves(id: Uuid) -> Self {
        let (high, low) = id.as_u64_pair();
        Self {
            integers: vec![high as i64, low as i64],
            ..Self::json("null".to_owned())
        }
    }

    pub(crate) fn texts(issued: Issued<String>) -> Self {
        Self {
            error: issued.error,
            ..Self::json(serde_json::Value::from(issued.ids).to_string())
        }
    }
}

impl Call {
    /// A failure to start comes out of the first poll.
    pub(crate) fn start<T: Send + 'static>(
        start: impl FnOnce() -> Result<Pending<T>>,
        answer: fn(T) -> Answer,
    ) -> Box<Self> {
        let started = without_panic(start);
        Box::new(Self(Pending::new(
            async move { started?.await.map(answer) },
        )))
    }
}

/// Null until the call has ended. It writes the call's integers in `integers`.
#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Call_poll(
    env: Env,
    _: Receiver,
    call: &mut Call,
    integers: Longs,
) -> Text {
    let waker = wakes::waker((&raw const *call).addr() as i64);
    match Pin::new(&mut call.0).poll(&mut Context::from_waker(&waker)) {
        Poll::Pending => Text::NULL,
        Poll::Ready(Err(error)) => reply::with(env, "null", Some(error)),
        Poll::Ready(Ok(answer)) => {
            env.write(&integers, &answer.integers);
            reply::with(env, &answer.json, answer.error)
        }
    }
}

#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Call_free(_: Env, _: Receiver, call: Box<Call>) {
    let _ = without_panic(|| {
        drop(call);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_nivid_Logs_startNext(_: Env, _: Receiver) -> Box<Call> {
    Call::start(
        || Ok(next_log()),
        |it| Answer::json(json!([it.level, it.message]).to_string()),
    )
}

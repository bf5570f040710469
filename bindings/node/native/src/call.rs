//! A call that may wait. JavaScript polls it, at the start and after each wake.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};

use napi::bindgen_prelude::{External, ExternalRef, Object};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode::NonBlocking};
use napi::{Env, Status};
use nivid_bridge::nivid::{Id, Result};
use nivid_bridge::{Issued, Pending};

use crate::failure;
use crate::methods::Methods;

/// It takes a call's number, and does not keep the event loop alive.
type OnWake = ThreadsafeFunction<f64, (), f64, Status, false, true>;

type AddMethods = Box<dyn FnOnce(&mut Methods) -> napi::Result<()> + Send>;

pub(crate) enum Answer {
    Json(String),
    Texts(Issued<String>),
    Integers(Issued<Id>),
    /// It adds the methods of a new object.
    Object(AddMethods),
}

pub(crate) struct Call {
    /// `None` once it has ended.
    pending: Option<Pending<Answer>>,
    waker: Option<Arc<CallWaker>>,
}

impl Call {
    pub(crate) fn start(
        call: impl Future<Output = Result<Answer>> + Send + 'static,
    ) -> napi::Result<External<Self>> {
        Ok(External::new(Self {
            pending: Some(Pending::new(call)),
            waker: None,
        }))
    }

    fn poll(&mut self, on_wake: &Arc<OnWake>, number: f64) -> Option<Result<Answer>> {
        let waker = self.waker.get_or_insert_with(|| {
            Arc::new(CallWaker {
                on_wake: Arc::clone(on_wake),
                number,
                is_queued: AtomicBool::new(false),
            })
        });
        waker.is_queued.store(false, SeqCst);
        let waker = Waker::from(Arc::clone(waker));
        match Pin::new(self.pending.as_mut()?).poll(&mut Context::from_waker(&waker)) {
            Poll::Pending => None,
            Poll::Ready(answer) => {
                self.pending = None;
                Some(answer)
            }
        }
    }
}

struct CallWaker {
    on_wake: Arc<OnWake>,
    number: f64,
    /// So that the queue has no more entries than there are calls.
    is_queued: AtomicBool,
}

impl Wake for CallWaker {
    fn wake(self: Arc<Self>) {
        if !self.is_queued.swap(true, SeqCst) {
            // It fails only when the loop has ended, and the call with it.
            self.on_wake.call(self.number, NonBlocking);
        }
    }
}

pub(crate) fn export(exports: &mut Methods) -> napi::Result<()> {
    exports.add("poller", |given| {
        let on_wake = Arc::new(given.get::<OnWake>(0)?);
        let mut poller = Methods::new(*given.env)?;
        poller.add("poll", move |given| {
            let mut call = given.get::<ExternalRef<Call>>(0)?;
            let answer = call.poll(&on_wake, given.get(1)?);
            answer.map(|it| outcome(*given.env, it)).transpose()
        })?;
        poller.add("cancel", |given| {
            given.get::<ExternalRef<Call>>(0)?.pending = None;
            Ok(())
        })?;
        Ok(poller.object)
    })
}

/// An object with a `value`, a `failure`, or after a partial batch both.
fn outcome(env: Env, answer: Result<Answer>) -> napi::Result<Object<'static>> {
    let mut outcome = Object::new(&env)?;
    let error = match answer {
        Ok(Answer::Json(json)) => outcome.set("value", json).map(|()| None),
        Ok(Answer::Texts(issued)) => outcome.set("value", issued.ids).map(|()| issued.error),
        Ok(Answer::Integers(issued)) => {
            let ids = Vec::from_iter(issued.ids.into_iter().map(Id::as_u64));
            (outcome.set("value", ids)).map(|()| issued.error)
        }
        Ok(Answer::Object(add_methods)) => {
            let mut methods = Methods::new(env)?;
            add_methods(&mut methods)?;
            outcome.set("value", methods.object).map(|()| None)
        }
        Err(error) => Ok(Some(error)),
    };
    if let Some(error) = error? {
        outcome.set("failure", failure::describe(error))?;
    }
    Ok(outcome)
}

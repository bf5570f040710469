//! The native side of each `Nivid`.

use std::sync::Arc;

use nivid_bridge::nivid::Result;
use nivid_bridge::nivid::config::with_variables;
use nivid_bridge::{Engine, Pending};

use crate::call::{Answer, Call};
use crate::failure::throwing;
use crate::methods::Methods;
use crate::{background, generator};

/// It closes the engine when nothing uses that any more.
struct Session(Engine);

impl Drop for Session {
    fn drop(&mut self) {
        let engine = self.0.clone();
        let close = Pending::new(async move { engine.nivid().close_async().await });
        // Without that thread no generator was opened, so there is nothing to close.
        let _ = background::spawn(async { drop(close.await) });
    }
}

pub(crate) fn export(exports: &mut Methods) -> napi::Result<()> {
    exports.add("open", |given| {
        let (origin, variables) = (given.get::<String>(0)?, given.get(1)?);
        Call::start(Pending::on_thread(move || {
            let session = Session(with_variables(variables, || Engine::open(&origin))?);
            session.0.close_at_exit();
            Ok(Answer::Object(Box::new(|it| {
                add_methods(it, session.into())
            })))
        }))
    })
}

fn add_methods(methods: &mut Methods, session: Arc<Session>) -> napi::Result<()> {
    let command = |session: Arc<Session>, request: String| async move {
        session.0.command(&request).await.map(Answer::Json)
    };
    add_call(methods, &session, "command", command)?;
    add_call(
        methods,
        &session,
        "commandInBackground",
        move |session, request| background::run(command(session, request)),
    )?;
    add_call(
        methods,
        &session,
        "queryInBackground",
        |session, request| {
            background::run(async move { session.0.query(&request).map(Answer::Json) })
        },
    )?;
    add_call(methods, &session, "generator", |session, name| {
        background::run(async move {
            let open = generator::Open::new(session.0.issuer(name).await?, session);
            Ok(Answer::Object(Box::new(|it| {
                generator::add_methods(it, open)
            })))
        })
    })?;
    methods.add("query", move |given| {
        let request = given.get::<String>(0)?;
        throwing(|| session.0.query(&request))
    })
}

/// Adds a method that takes a string, and starts a call.
fn add_call<F: Future<Output = Result<Answer>> + Send + 'static>(
    methods: &mut Methods,
    session: &Arc<Session>,
    name: &str,
    call: impl Fn(Arc<Session>, String) -> F + 'static,
) -> napi::Result<()> {
    let session = Arc::clone(session);
    methods.add(name, move |given| {
        Call::start(call(Arc::clone(&session), given.get(0)?))
    })
}

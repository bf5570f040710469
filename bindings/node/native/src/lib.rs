//! The native side of the npm package. `nivid/lib/native-api.d.ts` declares what it exports.
//!
//! No function here blocks the event loop, and no finalizer does. Nivid's own threads reach
//! JavaScript only through a queue that never makes them wait.
//!
//! It does without `napi-derive`, which changes the features of `syn`, so that every dependency
//! with a macro would be compiled a second time.

#![allow(unsafe_code, reason = "Node-API is a C interface")]

mod attempt;
mod background;
mod call;
mod failure;
mod generator;
mod logs;
mod methods;
mod session;

use napi::bindgen_prelude::{Object, register_module_export_hook};
use napi::{Env, sys};

use crate::methods::Methods;

napi::ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn register() {
        register_module_export_hook(export);
    }
}

/// It runs once in each thread that loads the library.
fn export(env: sys::napi_env, exports: sys::napi_value) -> napi::Result<sys::napi_value> {
    let object = Object::from_raw(env, exports);
    let mut methods = Methods::of(Env::from_raw(env), object);
    call::export(&mut methods)?;
    logs::export(&mut methods)?;
    session::export(&mut methods)?;
    Ok(exports)
}

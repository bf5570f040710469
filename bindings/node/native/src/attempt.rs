//! The hot path: functions that give one ID, or `undefined` if they would have to wait.
//!
//! They are Node-API's own callbacks. napi's closures allocate their arguments at each call.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use napi::bindgen_prelude::{FromNapiValue, ToNapiValue};
use napi::{JsError, check_status, sys};
use nivid_bridge::Issuer;
use nivid_bridge::nivid::{ErrorKind, Id, Result};

use crate::failure::throwing;
use crate::methods::Methods;

/// One form of an ID.
pub(crate) trait Form {
    type Value: ToNapiValue;

    fn attempt(issuer: &Issuer, key: Option<&str>) -> Result<Self::Value>;
}

pub(crate) struct Text;
pub(crate) struct Integer;
pub(crate) struct Uuid;
/// The text of an integer, which needs no allocation and no check of its encoding.
pub(crate) struct Digits(u64);

impl Form for Text {
    type Value = String;

    #[inline]
    fn attempt(issuer: &Issuer, key: Option<&str>) -> Result<String> {
        issuer.try_text(key)
    }
}

impl Form for Integer {
    type Value = u64;

    #[inline]
    fn attempt(issuer: &Issuer, key: Option<&str>) -> Result<u64> {
        issuer.try_integer(key).map(Id::as_u64)
    }
}

impl Form for Digits {
    type Value = Self;

    #[inline]
    fn attempt(issuer: &Issuer, key: Option<&str>) -> Result<Self> {
        Integer::attempt(issuer, key).map(Self)
    }
}

impl ToNapiValue for Digits {
    #[inline]
    unsafe fn to_napi_value(env: sys::napi_env, id: Self) -> napi::Result<sys::napi_value> {
        let (mut buffer, mut text) = (itoa::Buffer::new(), null_mut());
        let digits = buffer.format(id.0);
        let (start, length) = (digits.as_ptr().cast(), digits.len().cast_signed());
        // SAFETY: the caller vouches for `env`, and Node copies the digits.
        let status = unsafe { sys::napi_create_string_latin1(env, start, length, &mut text) };
        check_status!(status).map(|()| text)
    }
}

impl Form for Uuid {
    type Value = String;

    fn attempt(issuer: &Issuer, _: Option<&str>) -> Result<String> {
        issuer.try_uuid().map(|id| id.to_string())
    }
}

/// Adds a method that takes a key, or no argument at all. It keeps `owner` until it is collected.
pub(crate) fn add<F: Form, O: AsRef<Issuer>>(
    methods: &mut Methods,
    name: &str,
    owner: Arc<O>,
) -> napi::Result<()> {
    let (env, mut function) = (methods.env.raw(), null_mut());
    let owner = Arc::into_raw(owner).cast_mut().cast();
    // SAFETY: `env` is that of the running call. Both callbacks get the `O` that they expect.
    unsafe {
        let (call, release) = (Some(call::<F, O> as _), Some(release::<O> as _));
        check_status!(sys::napi_create_function(
            env,
            null(),
            0,
            call,
            owner,
            &mut function
        ))?;
        check_status!(sys::napi_add_finalizer(
            env,
            function,
            owner,
            release,
            null_mut(),
            null_mut()
        ))?;
    }
    methods.object.set(name, function)
}

unsafe extern "C" fn release<O>(_: sys::napi_env, owner: *mut c_void, _: *mut c_void) {
    // SAFETY: `add` made the pointer from an `Arc`, and Node finalizes it once.
    drop(unsafe { Arc::from_raw(owner.cast::<O>()) });
}

unsafe extern "C" fn call<F: Form, O: AsRef<Issuer>>(
    env: sys::napi_env,
    info: sys::napi_callback_info,
) -> sys::napi_value {
    let (mut count, mut key, mut owner) = (1, null_mut(), null_mut());
    // SAFETY: Node passed `env` and `info`. `key` has room for one argument, and the function that
    // is running has not been collected, so its owner is alive.
    unsafe {
        let mut answer = || {
            check_status!(sys::napi_get_cb_info(
                env,
                info,
                &mut count,
                &mut key,
                null_mut(),
                &mut owner
            ))?;
            let key = (count > 0)
                .then(|| String::from_napi_value(env, key))
                .transpose()?;
            let issuer = (*owner.cast::<O>()).as_ref();
            let id = throwing(|| match F::attempt(issuer, key.as_deref()) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
                outcome => outcome.map(Some),
            })?;
            id.map_or(Ok(null_mut()), |id| F::Value::to_napi_value(env, id))
        };
        answer().unwrap_or_else(|error| {
            JsError::from(error).throw_into(env);
            null_mut()
        })
    }
}

//! A JavaScript object whose methods are closures.

use napi::Env;
use napi::bindgen_prelude::{FunctionCallContext, Object, ToNapiValue};

pub(crate) struct Methods {
    pub(crate) env: Env,
    pub(crate) object: Object<'static>,
}

impl Methods {
    pub(crate) fn new(env: Env) -> napi::Result<Self> {
        Ok(Self::of(env, Object::new(&env)?))
    }

    pub(crate) fn of(env: Env, object: Object<'static>) -> Self {
        Self { env, object }
    }

    /// `method` is dropped when its function is collected, or its thread ends.
    pub(crate) fn add<T: ToNapiValue>(
        &mut self,
        name: &str,
        method: impl Fn(FunctionCallContext) -> napi::Result<T> + 'static,
    ) -> napi::Result<()> {
        let function = (self.env).create_function_from_closure::<(), _, _>(name, method)?;
        self.object.set(name, function)
    }
}

//! `nivid._native`, on which the Python package is built. Its stub is `_native.pyi`.
//!
//! No call runs Python code, apart from the main thread's signal handlers. Python ends a daemon
//! thread that wants the GIL during its exit, and that must not unwind through Rust.
//!
//! Every lock here is taken only with the GIL, or belongs to one process. So `os.fork` never copies
//! one that is held.

mod call;
mod engine;
mod error;
mod hot;
mod issuer;
mod key;
mod wakes;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        call::{Call, next_log},
        engine::{Engine, close_all},
        issuer::{Issuer, Opened},
        key::key_text,
        wakes::woken,
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::error::look_up_classes(module.py());
        crate::hot::add_methods(&module.py().get_type::<Issuer>())?;
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}

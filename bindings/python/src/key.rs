//! What Python may give as a key.

use nivid_bridge::nivid::Error;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyString};

use crate::error::raised;

/// Calls `call` with the key's text. An integer is in decimal.
#[inline]
pub(crate) fn with_text<T>(key: &Bound<'_, PyAny>, call: impl FnOnce(&str) -> T) -> PyResult<T> {
    if let Ok(number) = key.cast_exact::<PyInt>()
        && let Ok(number) = number.extract::<i64>()
    {
        return Ok(call(itoa::Buffer::new().format(number)));
    }
    match key.cast::<PyString>() {
        Ok(text) => Ok(call(text.to_str().map_err(not_unicode)?)),
        Err(_) => Ok(call(&other_integer(key)?)),
    }
}

/// The text of a key: a `str` as it is, and an integer in decimal.
#[pyfunction]
pub(crate) fn key_text(key: &Bound<'_, PyAny>) -> PyResult<String> {
    with_text(key, str::to_owned)
}

/// A large one, an `IntEnum`, or one of NumPy's.
#[cold]
fn other_integer(key: &Bound<'_, PyAny>) -> PyResult<String> {
    if key.is_instance_of::<PyBool>() || !key.get_type().hasattr("__index__")? {
        let class = key.get_type().name()?;
        let message = format!("a key must be a str or an int, not {class}");
        return Err(PyTypeError::new_err(message));
    }
    let exact = key.py().import("operator")?.call_method1("index", (key,))?;
    exact.str()?.extract()
}

#[cold]
fn not_unicode(_: PyErr) -> PyErr {
    raised(Error::invalid(
        "the key has half of a surrogate pair; give whole characters",
    ))
}

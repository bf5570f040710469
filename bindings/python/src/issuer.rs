//! The calls that take IDs.

use nivid_bridge::nivid::{Error, ErrorKind, Id, Result, StandardKind};
use nivid_bridge::{Issued, Pending, without_panic};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyType};

use crate::call::{Call, wait};
use crate::error::{raised, raised_after};
use crate::key::{self, key_text};

type Key<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// A generator that has been opened, for making an `Issuer` or a subclass of that.
#[pyclass(frozen, module = "nivid._native")]
pub(crate) struct Opened(pub(crate) nivid_bridge::Issuer);

/// The base of `Generator`, with the calls that are too short to go through Python.
#[pyclass(frozen, subclass, module = "nivid._native")]
pub(crate) struct Issuer {
    pub(crate) bridge: nivid_bridge::Issuer,
    pub(crate) standard: Option<StandardKind>,
}

#[pymethods]
impl Issuer {
    #[new]
    fn new(opened: &Opened) -> Self {
        let bridge = opened.0.clone();
        let standard = bridge.generator().standard_kind();
        Self { bridge, standard }
    }

    #[classmethod]
    fn __init_subclass__(class: &Bound<'_, PyType>) -> PyResult<()> {
        crate::hot::add_methods(class)
    }

    fn _next_int(&self, py: Python<'_>, key: Key<'_, '_>) -> PyResult<u64> {
        let id = match self.try_with(key, nivid_bridge::Issuer::try_integer)? {
            Some(id) => id,
            None => only(wait(py, self.bridge.integers(owned(key)?, 1))?)?,
        };
        Ok(id.as_u64())
    }

    fn _next<'py>(&self, py: Python<'py>, key: Key<'_, '_>) -> PyResult<Bound<'py, PyString>> {
        let id = match self.try_with(key, nivid_bridge::Issuer::try_text)? {
            Some(id) => id,
            None => only(wait(py, self.bridge.texts(owned(key)?, 1))?)?,
        };
        Ok(PyString::new(py, &id))
    }

    fn _next_bits(&self, py: Python<'_>) -> PyResult<u128> {
        let id = match self.try_with(None, |issuer, _| issuer.try_uuid())? {
            Some(id) => id,
            None => wait(py, self.bridge.uuid())?,
        };
        Ok(id.as_u128())
    }

    fn _bits(&self) -> Call {
        Call::converting(self.bridge.uuid(), |id, py| id.as_u128().into_py_any(py))
    }

    fn _integers(&self, count: usize, key: Key<'_, '_>) -> PyResult<Call> {
        Ok(batch(self.bridge.integers(owned(key)?, count), Id::as_u64))
    }

    fn _texts(&self, count: usize, key: Key<'_, '_>) -> PyResult<Call> {
        Ok(batch(self.bridge.texts(owned(key)?, count), |text| text))
    }

    fn _query(&self, request: &str) -> PyResult<String> {
        without_panic(|| self.bridge.query(request)).map_err(raised)
    }
}

impl Issuer {
    /// `None` if the call would have to wait.
    #[inline(always)]
    fn try_with<T>(
        &self,
        key: Key<'_, '_>,
        call: impl Fn(&nivid_bridge::Issuer, Option<&str>) -> Result<T>,
    ) -> PyResult<Option<T>> {
        let outcome = match key {
            None => without_panic(|| call(&self.bridge, None)),
            Some(key) => {
                key::with_text(key, |key| without_panic(|| call(&self.bridge, Some(key))))?
            }
        };
        outcome.map(Some).or_else(unless_would_block)
    }
}

#[cold]
fn unless_would_block<T>(error: Error) -> PyResult<Option<T>> {
    match error.kind() {
        ErrorKind::WouldBlock => Ok(None),
        _ => Err(raised(error)),
    }
}

fn owned(key: Key<'_, '_>) -> PyResult<Option<String>> {
    key.map(key_text).transpose()
}

fn only<T>(Issued { mut ids, error }: Issued<T>) -> PyResult<T> {
    error.map_or_else(|| Ok(ids.remove(0)), |error| Err(raised(error)))
}

fn batch<T: Send + 'static, U>(pending: Pending<Issued<T>>, convert: fn(T) -> U) -> Call
where
    U: for<'py> IntoPyObject<'py> + 'static,
{
    Call::converting(pending, move |Issued { ids, error }, py| {
        let ids = Vec::from_iter(ids.into_iter().map(convert)).into_py_any(py)?;
        match error {
            None => Ok(ids),
            Some(error) => Err(raised_after(error, Some(ids))),
        }
    })
}

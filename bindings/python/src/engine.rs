//! One reading of the settings, which gives its ranges back when Python lets go of it or exits.

use nivid_bridge::{Closing, without_panic};
use pyo3::prelude::*;

use crate::call::Call;
use crate::error::raised;
use crate::issuer::Opened;

/// The bridge's engine, whose documentation has the JSON of each call.
#[pyclass(frozen, module = "nivid._native")]
pub(crate) struct Engine(nivid_bridge::Engine);

#[pymethods]
impl Engine {
    #[new]
    fn new(origin: &str) -> PyResult<Self> {
        let engine = without_panic(|| nivid_bridge::Engine::open(origin)).map_err(raised)?;
        engine.close_at_exit();
        Ok(Self(engine))
    }

    fn query(&self, request: &str) -> PyResult<String> {
        without_panic(|| self.0.query(request)).map_err(raised)
    }

    fn command(&self, request: &str) -> Call {
        Call::new(self.0.command(request))
    }

    fn open(&self, name: String) -> Call {
        Call::converting(self.0.issuer(name), |issuer, py| {
            Ok(Py::new(py, Opened(issuer))?.into_any())
        })
    }
}

impl Drop for Engine {
    /// Dropping each generator in turn would wait for each, and with the GIL.
    fn drop(&mut self) {
        let closing = self.0.close_in_background();
        Python::attach(|py| py.detach(|| closing.wait()));
    }
}

/// Closes every engine of this process, and waits only briefly for their stores.
#[pyfunction]
pub(crate) fn close_all(py: Python<'_>) {
    let closing = Closing::of_all();
    py.detach(|| closing.wait());
}

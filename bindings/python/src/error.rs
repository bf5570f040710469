//! Nivid's errors as Python's exceptions.

use nivid_bridge::Spelling;
use nivid_bridge::nivid::Error;
use pyo3::panic::PanicException;
use pyo3::prelude::*;

pyo3::import_exception!(nivid._errors, NividError);

const IN_PYTHON: Spelling = Spelling {
    parameter: |name| format!("`{name}`"),
    language: "Python",
    methods: ["init()", "status()", "recover()", "raise_()"],
    command: "python -m nivid",
};

/// PyO3 would do it at their first use, under a lock that another thread's fork could copy.
pub(crate) fn look_up_classes(py: Python<'_>) {
    py.get_type::<NividError>();
    py.get_type::<PanicException>();
}

#[cold]
pub(crate) fn raised(error: Error) -> PyErr {
    raised_after(error, None)
}

/// `taken` is the list of IDs that a batch had got.
pub(crate) fn raised_after(error: Error, taken: Option<Py<PyAny>>) -> PyErr {
    let retry_after = error.retry_after().map(|wait| wait.as_secs_f64());
    let described = IN_PYTHON.describe(error);
    let text = |member| described[member].as_str().map(str::to_owned);
    NividError::new_err((
        text("kind"),
        text("message"),
        retry_after,
        text("remedy"),
        taken,
    ))
}

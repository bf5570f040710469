//! The text that requests and answers cross the boundary in.

use nivid::{Error, ErrorKind, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) fn read<T: DeserializeOwned>(request: &str) -> Result<T> {
    serde_json::from_str(request)
        .map_err(|error| Error::invalid(format!("an argument is not valid: {error}")))
}

pub(crate) fn write(answer: impl Serialize) -> Result<String> {
    serde_json::to_string(&answer).map_err(|error| Error::new(ErrorKind::System, error.to_string()))
}

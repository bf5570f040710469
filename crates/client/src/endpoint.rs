//! One server: its address, its TLS, and the calls that the client makes to it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use nivid_core::raw::PerProcess;
use nivid_core::{Error, Result};
use nivid_proto::ids_client::IdsClient;
use nivid_proto::{Batch, StatusRequest};
use tonic::Request;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{self, Certificate, Channel, ClientTlsConfig, Identity, Uri};

use crate::call::Call;
use crate::errors::{from_status, root_cause};

const DEFAULT_PORT: u16 = 7681;
const MAX_REPLY_BYTES: usize = 32 << 20;
/// A connection that is not made, or a ping that is not answered, in this time is given up.
const DEAD_AFTER: Duration = Duration::from_secs(5);

/// What the client shows to every server, and whom it trusts.
#[derive(Clone, Default)]
pub(crate) struct Credentials {
    pub(crate) token: Option<String>,
    pub(crate) authorities: Option<PathBuf>,
    pub(crate) identity: Option<(PathBuf, PathBuf)>,
}

impl Credentials {
    fn wants_tls(&self) -> bool {
        self.authorities.is_some() || self.identity.is_some()
    }

    fn tls(&self) -> Result<ClientTlsConfig> {
        let config = ClientTlsConfig::new().timeout(DEAD_AFTER);
        let config = match &self.authorities {
            Some(path) => config.ca_certificate(Certificate::from_pem(read_pem(path)?)),
            None => config.with_native_roots(),
        };
        Ok(match &self.identity {
            Some((cert, key)) => {
                config.identity(Identity::from_pem(read_pem(cert)?, read_pem(key)?))
            }
            None => config,
        })
    }

    fn authorization(&self) -> Result<Option<AsciiMetadataValue>> {
        let Some(token) = self.token.as_deref().map(str::trim) else {
            return Ok(None);
        };
        let is_word = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
        let value = AsciiMetadataValue::try_from(format!("Bearer {token}"));
        let mut value = value.ok().filter(|_| is_word).ok_or_else(|| {
            Error::invalid("the token is empty, or has a space or a character beyond ASCII; give one from the server's settings")
        })?;
        value.set_sensitive(true);
        Ok(Some(value))
    }
}

fn read_pem(path: &Path) -> Result<String> {
    let why = match fs::read_to_string(path) {
        Ok(text) if text.contains("-----BEGIN ") => return Ok(text),
        Ok(_) => "it has no PEM section".to_owned(),
        Err(error) => error.to_string(),
    };
    let path = path.to_string_lossy();
    Err(Error::invalid(match path.contains("-----") {
        // It may be a private key.
        true => "cannot use PEM text as a path; give the path of its file".to_owned(),
        false => format!("cannot use {path}: {why}; give a readable PEM file"),
    }))
}

/// Fills in the scheme and the port.
fn complete(address: &str, wants_tls: bool) -> Result<String> {
    if address.contains(['@', '?']) {
        // Not quoted, since it may hold a secret.
        return Err(Error::invalid(
            "a server's address has a user or parameters; leave them out, and give the token by itself",
        ));
    }
    let malformed = || {
        Error::invalid(format!(
            "{address:?} is not a server's address; write HOST:PORT, http://HOST:PORT or https://HOST:PORT"
        ))
    };
    let (scheme, rest) = match address.trim().split_once("://") {
        Some(("http" | "grpc", _)) if wants_tls => {
            return Err(Error::invalid(format!(
                "{address:?} would not use the TLS files; write https://"
            )));
        }
        Some(("http" | "grpc", rest)) => ("http", rest),
        Some(("https" | "grpcs", rest)) => ("https", rest),
        Some(_) => return Err(malformed()),
        None => (if wants_tls { "https" } else { "http" }, address.trim()),
    };
    let rest = rest.trim_end_matches('/');
    let uri: Uri = format!("{scheme}://{rest}")
        .parse()
        .map_err(|_| malformed())?;
    let host = uri
        .host()
        .filter(|host| !host.is_empty())
        .ok_or_else(malformed)?;
    let port = match rest.strip_prefix(host).ok_or_else(malformed)? {
        "" => DEFAULT_PORT,
        tail => tail
            .strip_prefix(':')
            .and_then(|port| port.parse().ok())
            .ok_or_else(malformed)?,
    };
    Ok(format!("{scheme}://{host}:{port}"))
}

pub(crate) struct Endpoint {
    pub(crate) url: String,
    /// Read once, since a forked child may have given up the right to read the files.
    tls: Option<ClientTlsConfig>,
    authorization: Option<AsciiMetadataValue>,
    /// A forked child makes its own, and neither uses nor closes its parent's connection.
    stub: PerProcess<Mutex<Option<IdsClient<Channel>>>>,
}

impl Endpoint {
    /// Call this, and every method that calls the server, on the network thread.
    pub(crate) fn new(address: &str, credentials: &Credentials) -> Result<Self> {
        let url = complete(address, credentials.wants_tls())?;
        let tls = url.starts_with("https").then(|| credentials.tls());
        let endpoint = Self {
            tls: tls.transpose()?,
            authorization: credentials.authorization()?,
            stub: PerProcess::new(Mutex::default()),
            url,
        };
        endpoint.stub()?;
        Ok(endpoint)
    }

    fn stub(&self) -> Result<IdsClient<Channel>> {
        let mut kept = self.kept_stub();
        let stub = kept.take().map_or_else(|| self.new_stub(), Ok);
        let stub = stub.map_err(|error| {
            Error::invalid(format!(
                "cannot use {}: {}; check the address and the TLS files",
                self.url,
                root_cause(&error)
            ))
        })?;
        Ok(kept.insert(stub).clone())
    }

    fn kept_stub(&self) -> MutexGuard<'_, Option<IdsClient<Channel>>> {
        let stub = self.stub.get_or_make(Mutex::default);
        stub.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The connection ends when the calls on it have. A later call makes another.
    pub(crate) fn disconnect(&self) {
        self.kept_stub().take();
    }

    /// It connects at its first call, and again after a break.
    fn new_stub(&self) -> Result<IdsClient<Channel>, transport::Error> {
        let mut endpoint = transport::Endpoint::from_shared(self.url.clone())?
            .connect_timeout(DEAD_AFTER)
            .http2_keep_alive_interval(DEAD_AFTER)
            .keep_alive_timeout(DEAD_AFTER);
        if let Some(tls) = &self.tls {
            endpoint = endpoint.tls_config(tls.clone())?;
        }
        Ok(IdsClient::new(endpoint.connect_lazy()).max_decoding_message_size(MAX_REPLY_BYTES))
    }

    fn request<T>(&self, message: T) -> Request<T> {
        let mut request = Request::new(message);
        if let Some(value) = &self.authorization {
            request
                .metadata_mut()
                .insert("authorization", value.clone());
        }
        request
    }

    pub(crate) async fn call(&self, call: Call) -> Result<Batch> {
        let mut stub = self.stub()?;
        let reply = match call {
            Call::Next(request) => stub.next(self.request(request)).await,
            Call::EncodePublic(request) => stub.encode_public(self.request(request)).await,
            Call::DecodePublic(request) => stub.decode_public(self.request(request)).await,
        };
        Ok(reply.map_err(from_status)?.into_inner())
    }

    /// Empty if the server has no store, or has not opened it yet.
    pub(crate) async fn store_id(&self) -> Result<String> {
        let request = self.request(StatusRequest {
            store_id_only: true,
        });
        let reply = self.stub()?.status(request).await;
        Ok(reply.map_err(from_status)?.into_inner().store_id)
    }
}

#[cfg(test)]
mod tests {
    use super::complete;

    #[test]
    fn an_address_gets_its_scheme_and_port() {
        assert_eq!(complete("ids", false).unwrap(), "http://ids:7681");
        assert_eq!(complete(" ids:1", true).unwrap(), "https://ids:1");
        assert_eq!(
            complete("grpcs://[::1]:2/", false).unwrap(),
            "https://[::1]:2"
        );
    }

    #[test]
    fn a_bad_address_is_refused_without_its_secret() {
        for bad in [
            "",
            ":1",
            "a b",
            "a:x",
            "a:99999",
            "a:1/v1",
            "redis://a",
            "http://u:secret@a",
        ] {
            assert!(
                !complete(bad, false)
                    .unwrap_err()
                    .message()
                    .contains("secret")
            );
        }
        assert!(complete("http://ids", true).is_err());
    }
}

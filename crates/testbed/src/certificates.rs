//! A throwaway certificate authority, with a server and a client certificate.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tempfile::TempDir;

/// PEM files that anyone can read: `ca.crt`, `server.crt`, `server.key`, `client.crt` and
/// `client.key`. The server's is for `localhost` and 127.0.0.1; the client's is for `nivid`.
pub struct Certificates(TempDir);

impl Certificates {
    /// Makes a set that trusts no other.
    pub fn generate() -> Self {
        let directory = TempDir::new().expect("a directory");
        fs::set_permissions(&directory, fs::Permissions::from_mode(0o755)).expect("permissions");
        let write = |name: String, pem: String| {
            fs::write(directory.path().join(name), pem).expect("a file")
        };
        let parameters = |common_name: &str, names: &[&str]| {
            let names: Vec<String> = names.iter().map(ToString::to_string).collect();
            let mut parameters = CertificateParams::new(names).expect("names");
            parameters
                .distinguished_name
                .push(DnType::CommonName, common_name);
            parameters
        };
        let key = || KeyPair::generate().expect("a key");

        let mut authority = parameters("Nivid test authority", &[]);
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let authority = CertifiedIssuer::self_signed(authority, key()).expect("an authority");
        write("ca.crt".to_owned(), authority.pem());
        for (role, parameters) in [
            (
                "server",
                parameters("localhost", &["localhost", "127.0.0.1"]),
            ),
            ("client", parameters("nivid", &["nivid"])),
        ] {
            let key = key();
            let certificate = parameters
                .signed_by(&key, &authority)
                .expect("a certificate");
            write(format!("{role}.crt"), certificate.pem());
            write(format!("{role}.key"), key.serialize_pem());
        }
        Self(directory)
    }

    /// The path of the file `name`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }
}

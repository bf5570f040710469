//! One question to a server of ours.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

/// What the server at `port` says to `request` before it hangs up; nothing if it is not there.
pub(crate) fn ask(port: u16, request: &str) -> String {
    let mut reply = String::new();
    let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).and_then(|mut stream| {
        stream.set_read_timeout(Some(Duration::from_secs(2)))?;
        stream.write_all(request.as_bytes())?;
        stream.read_to_string(&mut reply)
    });
    reply
}

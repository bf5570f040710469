//! A client that writes frames by hand, for what no real consumer sends.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use super::{INTERFACE, Provider};

pub(super) const CALL: u8 = 0xc2;
pub(super) const READ_ONLY: u8 = 0xa2;

pub(super) struct Frame {
    pub(super) flags: u8,
    pub(super) status: u8,
    pub(super) id: u64,
    pub(super) body: Vec<u8>,
}

impl Frame {
    /// `None` at the end of the connection.
    pub(super) fn read(input: &mut impl Read) -> Option<Self> {
        let mut header = [0; 16];
        input.read_exact(&mut header).ok()?;
        assert_eq!(header[..2], [0xda, 0xbb]);
        let mut body = vec![0; u32::from_be_bytes(header[12..].try_into().unwrap()) as usize];
        input.read_exact(&mut body).unwrap();
        Some(Self {
            flags: header[2],
            status: header[3],
            id: u64::from_be_bytes(header[4..12].try_into().unwrap()),
            body,
        })
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        let length = (self.body.len() as u32).to_be_bytes();
        let start = [0xda, 0xbb, self.flags, self.status];
        [&start[..], &self.id.to_be_bytes(), &length, &self.body].concat()
    }

    #[track_caller]
    pub(super) fn long(&self) -> u64 {
        let body = String::from_utf8_lossy(&self.body);
        assert_eq!((self.flags, self.status), (2, 20), "{body}");
        let value = self.body.strip_prefix(b"\x91L").unwrap();
        u64::from_be_bytes(value.try_into().unwrap())
    }

    #[track_caller]
    pub(super) fn assert_refusal(&self, status: u8, words: &str) {
        let message = String::from_utf8_lossy(&self.body);
        assert_eq!((self.flags, self.status), (2, status), "{message}");
        assert!(message.contains(words), "{message}");
    }
}

pub(super) fn request(flags: u8, id: u64, body: Vec<u8>) -> Vec<u8> {
    let status = 0;
    Frame {
        flags,
        status,
        id,
        body,
    }
    .bytes()
}

pub(super) fn text(ascii: &str) -> Vec<u8> {
    [
        b"S",
        &(ascii.len() as u16).to_be_bytes()[..],
        ascii.as_bytes(),
    ]
    .concat()
}

pub(super) fn body(method: &str, types: &str, arguments: &[u8], attached: &[&str]) -> Vec<u8> {
    let start = ["2.5.3", INTERFACE, "0.0.0", method, types]
        .map(text)
        .concat();
    let attached = Vec::from_iter(attached.iter().flat_map(|word| text(word)));
    [&start[..], arguments, b"H", &attached, b"Z"].concat()
}

pub(super) fn gen_id(attached: &[&str]) -> Vec<u8> {
    body("genId", "", b"", attached)
}

pub(super) struct Connection(TcpStream);

impl Connection {
    pub(super) fn to(provider: &Provider) -> Self {
        let stream = TcpStream::connect(provider.address()).unwrap();
        stream.set_nodelay(true).unwrap();
        (stream.set_read_timeout(Some(Duration::from_mins(1)))).unwrap();
        Self(stream)
    }

    pub(super) fn send(&mut self, bytes: &[u8]) {
        self.0.write_all(bytes).unwrap();
    }

    pub(super) fn next(&mut self) -> Option<Frame> {
        Frame::read(&mut self.0)
    }

    #[track_caller]
    pub(super) fn call(&mut self, body: Vec<u8>) -> Frame {
        self.send(&request(CALL, 7, body));
        let reply = self.next().expect("a reply");
        assert_eq!(reply.id, 7);
        reply
    }

    #[track_caller]
    pub(super) fn assert_closed(&mut self) {
        assert_eq!(self.0.read(&mut [0]).unwrap(), 0);
    }
}

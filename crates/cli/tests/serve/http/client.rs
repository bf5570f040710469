//! A bare HTTP client, for the tests that need only Rust, or need to say each byte.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use nivid_testbed::wait_until;
use serde_json::Value;

use crate::server::Server;

pub(super) struct Client(pub(super) BufReader<TcpStream>);

#[derive(Debug)]
pub(super) struct Reply {
    pub(super) status: u16,
    head: String,
    pub(super) body: String,
}

pub(super) fn request(method: &str, path: &str, headers: &str) -> String {
    format!("{method} {path} HTTP/1.1\r\nhost: localhost\r\n{headers}\r\n")
}

pub(super) fn get(server: &Server, path: &str) -> Reply {
    Client::connect(server).ask("GET", path, "")
}

/// The value of the sample that is written as `name`, labels included.
pub(crate) fn metric(server: &Server, name: &str) -> Option<f64> {
    let page = get(server, "/metrics").body;
    page.lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
}

/// A client whose request for `count` IDs of `slow` is under way.
pub(super) fn waiting(server: &Server, count: usize) -> Client {
    let mut client = Client::connect(server);
    client.send(request("GET", &format!("/v1/ids/slow?count={count}"), ""));
    wait_until("the request waits", || {
        metric(server, r#"nivid_waits_total{generator="slow"}"#) > Some(0.0)
    });
    client
}

impl Client {
    pub(super) fn connect(server: &Server) -> Self {
        let socket = TcpStream::connect(("127.0.0.1", server.http.number())).unwrap();
        socket
            .set_read_timeout(Some(Duration::from_mins(1)))
            .unwrap();
        Self(BufReader::new(socket))
    }

    pub(super) fn send(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.0.get_mut().write_all(text.as_ref()).unwrap();
        self
    }

    pub(super) fn ask(&mut self, method: &str, path: &str, headers: &str) -> Reply {
        self.send(request(method, path, headers));
        if method == "HEAD" {
            self.head()
        } else {
            self.reply()
        }
    }

    fn head(&mut self) -> Reply {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(
                self.0.read_line(&mut head).unwrap(),
                0,
                "closed after {head:?}"
            );
        }
        Reply {
            status: head[9..12].parse().unwrap(),
            head,
            body: String::new(),
        }
    }

    pub(super) fn reply(&mut self) -> Reply {
        let mut reply = self.head();
        let length = reply.header("content-length").unwrap().parse().unwrap();
        (&mut self.0)
            .take(length)
            .read_to_string(&mut reply.body)
            .unwrap();
        reply
    }

    #[track_caller]
    pub(super) fn assert_closed(&mut self) {
        assert_eq!(self.0.fill_buf().unwrap(), b"");
    }
}

impl Reply {
    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.head
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    #[track_caller]
    pub(super) fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{self:?}");
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub(super) fn ids(&self) -> Vec<String> {
        serde_json::from_value(self.json()["ids"].take()).unwrap()
    }

    #[track_caller]
    pub(super) fn assert_problem(&self, status: u16, code: &str) {
        assert_eq!(self.status, status, "{self:?}");
        assert_eq!(
            self.header("content-type"),
            Some("application/problem+json")
        );
        assert_eq!(self.header("retry-after").is_some(), status == 503);
        let problem: Value = serde_json::from_str(&self.body).unwrap();
        assert_eq!(
            (&problem["code"], &problem["status"]),
            (&code.into(), &status.into())
        );
    }
}

//! The Redis protocol.

mod clients;
mod commands;
mod limits;
pub(crate) mod route;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use crate::server::Server;

/// `slow` has two IDs a second.
const SETTINGS: &str = r#"
[generators.orders]
kind = "snowflake"

[generators.sharded]
kind = "snowflake"
layout = "sharded"

[generators.users]
kind = "counter"

[generators.slow]
kind = "snowflake"
layout = "time:41,node:10,sequence:1"
epoch = "2020-01-01"
tick = "1s"
"#;

/// A raw connection.
struct Wire(BufReader<TcpStream>);

impl Wire {
    fn to(server: &Server) -> Self {
        let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, server.resp.number())).unwrap();
        let patience = Some(Duration::from_secs(60));
        socket.set_read_timeout(patience).unwrap();
        socket.set_write_timeout(patience).unwrap();
        Self(BufReader::new(socket))
    }

    fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
    }

    /// The next reply on one line, with a string's length left out: `*2 a :1`.
    #[track_caller]
    fn reply(&mut self) -> String {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        let line = line.strip_suffix("\r\n").expect("a whole line");
        let (mark, size) = line.split_at(1);
        let items = match (mark, size.parse::<usize>()) {
            ("$", Ok(length)) => {
                let mut text = vec![0; length + 2];
                self.0.read_exact(&mut text).unwrap();
                assert_eq!(text.split_off(length), b"\r\n");
                return String::from_utf8(text).unwrap();
            }
            ("*", Ok(items)) => items,
            ("%", Ok(pairs)) => pairs * 2,
            _ => 0,
        };
        (0..items).fold(line.to_owned(), |all, _| all + " " + &self.reply())
    }

    #[track_caller]
    fn ask(&mut self, line: &str) -> String {
        self.send(format!("{line}\r\n"));
        self.reply()
    }

    /// Each command's reply must be the text beside it, where `…` stands for anything.
    #[track_caller]
    fn expect(&mut self, exchanges: &[(&str, &str)]) {
        for (command, pattern) in exchanges {
            let reply = self.ask(command);
            let matches = match pattern.split_once('…') {
                Some((start, end)) => reply.starts_with(start) && reply.ends_with(end),
                None => reply == *pattern,
            };
            assert!(matches, "{command:?} gave {reply:?}, not {pattern:?}");
        }
    }

    /// All that comes before the server closes the connection.
    #[track_caller]
    fn rest(mut self) -> String {
        let mut rest = String::new();
        self.0.read_to_string(&mut rest).unwrap();
        rest
    }
}

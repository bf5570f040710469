//! A blocking HTTP client with one connection, for loads that `wrk` cannot make.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nivid_testbed::Port;

pub struct Client(BufReader<TcpStream>);

impl Client {
    /// It gives up on a reply after `patience` without a byte.
    pub fn connect(port: &Port, patience: Duration) -> Result<Self> {
        let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port.number()))?;
        socket.set_read_timeout(Some(patience))?;
        Ok(Self(BufReader::with_capacity(1 << 16, socket)))
    }

    pub fn ask(&mut self, generator: &str, count: usize) -> Result<()> {
        let request = format!("GET /v1/ids/{generator}?count={count} HTTP/1.1\r\nhost: a\r\n\r\n");
        Ok(self.0.get_mut().write_all(request.as_bytes())?)
    }

    /// Asks, and reads the whole reply. A refusal is an error.
    pub fn get(&mut self, generator: &str, count: usize) -> Result<()> {
        self.ask(generator, count)?;
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            ensure!(self.0.read_line(&mut head)? > 0, "closed after {head:?}");
        }
        ensure!(head.starts_with("HTTP/1.1 200"), "it answered {head:?}");
        let length = (head.lines()).find_map(|line| line.strip_prefix("content-length: "));
        let length = length.context("the reply has no length")?.parse()?;
        let read = io::copy(&mut (&mut self.0).take(length), &mut io::sink())?;
        ensure!(read == length, "closed after {read} of {length} bytes");
        Ok(())
    }
}

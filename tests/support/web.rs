//! An HTTP client for a server's dashboard, small enough to send exactly what it is told.

#![allow(dead_code, reason = "each test target uses a part")]

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use fleetcoord::server::web::ANNOUNCEMENT;

#[derive(Debug, Clone, Copy)]
pub struct Site(pub SocketAddr);

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Site {
    /// The one that a server's log announces.
    #[track_caller]
    pub fn in_log(log: &str) -> Self {
        let url = log.lines().find_map(|line| Some(line.split_once(ANNOUNCEMENT)?.1));
        Self::at(url.unwrap_or_else(|| panic!("no dashboard in {log}")))
    }

    pub fn at(url: &str) -> Self {
        Self(url.trim_start_matches("http://").trim_end_matches('/').parse().unwrap())
    }

    pub fn send(self, request: &str, headers: &[&str]) -> Reply {
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        let (mut stream, mut reply) = (TcpStream::connect(self.0).unwrap(), String::new());
        stream.write_all(format!("{request} HTTP/1.0\r\n{headers}\r\n").as_bytes()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    pub fn get(self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), &[&format!("Host: {}", self.0)])
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    /// What a reader sees: the body without its tags, with single spaces.
    pub fn text(&self) -> String {
        let between_tags = self.body.split('<').filter_map(|it| Some(it.split_once('>')?.1));
        let text = between_tags.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
        ['<', '>', '"', '\'', '&']
            .iter()
            .fold(text, |text, c| text.replace(&format!("&#{};", *c as u8), &c.to_string()))
    }

    /// Where its link to the next page goes.
    pub fn next_page(&self) -> Option<String> {
        let (_, rest) = self.body.split_once(r#"rel="next" href=""#)?;
        Some(rest.split_once('"')?.0.replace("&amp;", "&").replace("&#38;", "&"))
    }
}

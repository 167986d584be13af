//! The dashboard and `/metrics` over HTTP. `tests/browser/` has what needs a browser.

mod access;
mod demo;
#[path = "../support/github.rs"]
mod github;
mod metrics;
mod pages;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/web.rs"]
mod web;

use support::{Fleet, until_some};
use web::{Reply, Site};

const PAGES: [&str; 6] = ["/", "/sessions", "/tasks", "/gates", "/supply", "/arms"];

fn serve(fleet: Fleet) -> (Fleet, Site) {
    serve_with(fleet, "--web 127.0.0.1:0")
}

fn serve_with(fleet: Fleet, flags: &str) -> (Fleet, Site) {
    let fleet = fleet.with_serve_flags(&format!("--config fleet.toml {flags}")).started();
    let site = Site::in_log(&fleet.server().stderr());
    (fleet, site)
}

impl Site {
    /// Waits for a page, which a starved server may at first be too slow to give.
    #[track_caller]
    fn page(self, path: &str) -> Reply {
        self.showing(path, "")
    }

    #[track_caller]
    fn showing(self, path: &str, text: &str) -> Reply {
        until_some(&format!("{path} shows {text:?}"), || {
            let reply = self.get(path);
            assert!([200, 503].contains(&reply.status), "{reply:?}");
            (reply.status == 200 && reply.text().contains(text)).then_some(reply)
        })
    }
}

impl Reply {
    #[track_caller]
    fn shows(&self, texts: &[&str]) {
        let shown = self.text();
        texts.iter().for_each(|text| assert!(shown.contains(text), "no {text:?} in {shown}"));
    }
}

//! Keeps quiet for as long as GitHub asks. The agents share this token's allowance.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::HeaderMap;

use crate::server::core::{limits, time};

/// GitHub asks for at least this after a limit whose end it does not give.
const FIRST_BACKOFF: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct RateLimit(Mutex<State>);

#[derive(Default)]
struct State {
    /// When the pause ends, by the clock that times it and by the one that users read.
    pause: Option<(Instant, Timestamp)>,
    last_backoff: Duration,
}

impl State {
    fn paused_until(&self) -> Option<Timestamp> {
        self.pause.filter(|(end, _)| Instant::now() < *end).map(|(_, shown)| shown)
    }

    fn pause_for(&mut self, length: Duration) {
        let length = length.min(limits::GITHUB_PAUSE);
        let pause = (Instant::now() + length, time::after(Timestamp::now(), length));
        self.pause = self.pause.max(Some(pause));
    }
}

impl RateLimit {
    /// Fails while no request may be sent.
    pub fn check(&self) -> Result<(), String> {
        match self.0.lock().unwrap().paused_until() {
            Some(end) => Err(format!("waiting for GitHub's rate limit, until {end:.0}")),
            None => Ok(()),
        }
    }

    /// Any answer can ask for a pause: a good one may have used the last of the allowance.
    pub fn obey(&self, headers: &HeaderMap) {
        if let Some(length) = pause_asked(headers) {
            // Even a pause of nothing is GitHub's word on the matter, and rules out backing off.
            self.0.lock().unwrap().pause_for(length.max(Duration::from_secs(1)));
        }
    }

    /// A request was limited. If no end was given, wait twice as long as the last time.
    pub fn back_off(&self) {
        let mut state = self.0.lock().unwrap();
        if state.paused_until().is_none() {
            let length = (state.last_backoff * 2).clamp(FIRST_BACKOFF, limits::GITHUB_PAUSE);
            state.last_backoff = length;
            state.pause_for(length);
        }
    }

    pub fn served(&self) {
        self.0.lock().unwrap().last_backoff = Duration::ZERO;
    }
}

fn pause_asked(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let retry_after = text("retry-after").and_then(|seconds| seconds.parse().ok());
    let until_reset = || {
        text("x-ratelimit-remaining").filter(|remaining| *remaining == "0")?;
        let reset = Timestamp::from_second(text("x-ratelimit-reset")?.parse().ok()?).ok()?;
        // The reset is by GitHub's clock, which ours need not agree with.
        let now = text("date").and_then(|date| DateTimeParser::new().parse_timestamp(date).ok());
        Some(time::between(now.unwrap_or_else(Timestamp::now), reset))
    };
    retry_after.map(Duration::from_secs).max(until_reset())
}

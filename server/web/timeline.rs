//! The latest sessions as bars on a time axis, with a band for each category.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use super::charts::Scale;
use super::source::{ENDED_SESSIONS, Snapshot};
use crate::proto::{Session, Timestamp};
use crate::server::words;

/// Past these, bars overlap and the rarest categories share a band.
const MOST_TRACKS: usize = 6;
const MOST_BANDS: usize = 16;
/// In pixels.
const TRACK_HEIGHT: usize = 9;
/// In percent, so that a short session can be seen and pointed at.
const NARROWEST: f64 = 0.6;
/// The axis is four of one of these long, in seconds.
const STEPS: [u64; 20] = [
    1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400,
    172_800, 604_800,
];

pub struct Timeline<'a> {
    pub bands: Vec<Band<'a>>,
    /// From left to right.
    pub ticks: [String; 5],
}

pub struct Band<'a> {
    pub category: &'a str,
    pub height: usize,
    pub bars: Vec<Bar<'a>>,
}

pub struct Bar<'a> {
    pub session: &'a Session,
    pub from: f64,
    pub width: f64,
    pub top: usize,
}

impl Snapshot {
    pub fn timeline(&self) -> Timeline<'_> {
        // A direct claim has no work, category or arm.
        let selected = self.running.iter().filter(|it| it.work.is_some() || it.arm.is_some());
        let cut_off_at = self.ended.get(ENDED_SESSIONS - 1).and_then(|oldest| oldest.ended_at);
        Timeline::new(self.ended.iter().chain(selected).collect(), cut_off_at, self.at)
    }
}

impl<'a> Timeline<'a> {
    /// The axis holds all of `sessions`, unless those that ended before `cut_off_at` are missing.
    /// Then it starts no earlier, or it would show a quiet time that never was.
    fn new(mut sessions: Vec<&'a Session>, cut_off_at: Option<Timestamp>, now: Timestamp) -> Self {
        let first = sessions.iter().filter_map(|it| it.started_at).min().unwrap_or(now);
        let quarter = (seconds(now) - seconds(cut_off_at.unwrap_or(first))) / 4.0;
        let too_short = STEPS.partition_point(|step| (*step as f64) < quarter);
        let step = match cut_off_at {
            Some(_) => STEPS[too_short.saturating_sub(1)],
            None => STEPS[too_short.min(STEPS.len() - 1)],
        };
        let scale = Scale { low: seconds(now) - (step * 4) as f64, high: seconds(now) };
        sessions.retain(|it| it.ended_at.is_none_or(|end| seconds(end) >= scale.low));
        sessions.sort_by_key(|it| it.started_at);

        let tick = |steps| match step * steps {
            0 => "now".into(),
            ago => format!("−{}", words::length(Duration::from_secs(ago))),
        };
        let bands = by_category(sessions).into_iter();
        Self {
            bands: bands.map(|(category, sessions)| Band::new(category, sessions, scale)).collect(),
            ticks: [4, 3, 2, 1, 0].map(tick),
        }
    }
}

fn by_category(sessions: Vec<&Session>) -> BTreeMap<&str, Vec<&Session>> {
    fn category(session: &Session) -> &str {
        session.category.as_deref().unwrap_or("no category")
    }
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    sessions.iter().for_each(|it| *counts.entry(category(it)).or_default() += 1);
    let mut common: Vec<&str> = counts.keys().copied().collect();
    common.sort_by_key(|category| Reverse(counts[category]));
    common.truncate(MOST_BANDS);

    let mut bands: BTreeMap<&str, Vec<&Session>> = BTreeMap::new();
    for session in sessions {
        let band = Some(category(session)).filter(|it| common.contains(it)).unwrap_or("…others");
        bands.entry(band).or_default().push(session);
    }
    bands
}

impl<'a> Band<'a> {
    /// Puts each session, oldest first, on the first track that is free by then.
    fn new(category: &'a str, sessions: Vec<&'a Session>, scale: Scale) -> Self {
        let mut free_from = [0.0; MOST_TRACKS];
        let at = |time: Option<Timestamp>| time.map_or(100.0, |time| scale.at(seconds(time)));
        let place = |session: &'a Session| {
            let from = at(session.started_at).min(100.0 - NARROWEST);
            let width = (at(session.ended_at) - from).max(NARROWEST);
            let start_on = |track: &usize| from.max(free_from[*track]);
            let track = (0..MOST_TRACKS).min_by(|a, b| start_on(a).total_cmp(&start_on(b)));
            let track = track.unwrap_or_default();
            free_from[track] = (from + width).max(free_from[track]);
            Bar { session, from, width, top: track * TRACK_HEIGHT }
        };
        let bars: Vec<Bar> = sessions.into_iter().map(place).collect();
        let height = bars.iter().map(|bar| bar.top).max().unwrap_or(0) + TRACK_HEIGHT;
        Self { category, height, bars }
    }
}

fn seconds(time: Timestamp) -> f64 {
    time.seconds as f64 + f64::from(time.nanos) / 1e9
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64) -> Timestamp {
        Timestamp { seconds, nanos: 0 }
    }

    fn session(category: &str, start: i64, end: Option<i64>) -> Session {
        let (category, started_at) = (Some(category.into()), Some(at(start)));
        Session { category, started_at, ended_at: end.map(at), ..Default::default() }
    }

    #[test]
    fn only_sessions_that_overlap_get_tracks_of_their_own() {
        let sessions =
            [session("code", 0, Some(20)), session("code", 10, None), session("code", 30, None)];
        let timeline = Timeline::new(sessions.iter().collect(), None, at(40));
        let bars = timeline.bands[0].bars.iter().map(|bar| (bar.from, bar.width, bar.top));
        let expected = [(0.0, 50.0, 0), (25.0, 75.0, TRACK_HEIGHT), (75.0, 25.0, 0)];
        assert_eq!(bars.collect::<Vec<_>>(), expected);
        assert_eq!(timeline.ticks, ["−40s", "−30s", "−20s", "−10s", "now"]);
    }

    #[test]
    fn the_axis_does_not_reach_back_to_where_sessions_are_missing() {
        let sessions = [session("code", 0, None), session("code", 500, Some(550))];
        let start = |cut_off_at| {
            Timeline::new(sessions.iter().collect(), cut_off_at, at(600)).ticks[0].clone()
        };
        assert_eq!([start(None), start(Some(at(550)))], ["−20m", "−40s"]);
    }

    #[test]
    fn rare_categories_share_a_band_and_no_session_is_dropped() {
        let sessions: Vec<_> = (0..50).map(|n| session(&format!("c{n}"), n, None)).collect();
        let bands = Timeline::new(sessions.iter().collect(), None, at(60)).bands;
        assert_eq!(bands.len(), MOST_BANDS + 1);
        assert_eq!(bands.iter().map(|band| band.bars.len()).sum::<usize>(), 50);
    }
}

//! Dates, times and recurrences.

use fleetcoord::server::core::tasks::Recurrence;
use fleetcoord::server::core::time::parse_time;
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// Central Europe, without needing a zone database.
fn zone() -> TimeZone {
    TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap()
}

fn at(time: &str) -> Timestamp {
    time.parse().unwrap()
}

fn assert_all_mean(time: &str, spellings: &[&str]) {
    for spelling in spellings {
        assert_eq!(parse_time(spelling, &zone()), Ok(at(time)), "{spelling}");
    }
}

fn refusal(text: &str) -> String {
    parse_time(text, &zone()).expect_err(text).0
}

#[test]
fn a_bare_date_is_local_midnight() {
    assert_all_mean(
        "2026-06-24T22:00:00Z",
        &[
            "2026-06-25",
            " 2026/06/25 ",
            "2026.6.25",
            "20260625",
            "June 25, 2026",
            "JUN 25 2026",
            "Jun. 25th, 2026",
            "25 Jun 2026",
            "25\u{a0}June\u{a0}2026",
            "25th of June 2026",
            "25-Jun-2026",
            "2026-Jun-25",
            "Thursday, June 25, 2026",
            "25/06/2026",
            "6/25/2026",
            "25.06.2026",
        ],
    );
    assert_all_mean("2026-01-04T23:00:00Z", &["2026-1-5"]);
    assert_all_mean("2026-02-01T23:00:00Z", &["02/02/2026"]);
}

#[test]
fn a_time_without_a_zone_is_local() {
    assert_all_mean(
        "2026-06-25T12:00:00Z",
        &[
            "2026-06-25T14:00",
            "2026-06-25 14:00:00",
            "2026-06-25t14:00:00.000",
            "June 25, 2026 at 2pm",
            "25 Jun 2026, 2:00 P.M.",
            "20260625T140000",
        ],
    );
    assert_all_mean("2026-06-24T22:30:00Z", &["2026-06-25 12:30 am"]);
    assert_all_mean("2026-06-25T10:30:00Z", &["2026-06-25 12:30 pm"]);
}

#[test]
fn a_written_zone_is_obeyed() {
    assert_all_mean(
        "2026-06-25T08:00:00Z",
        &[
            "2026-06-25T08:00:00Z",
            "2026-06-25 08:00z",
            "2026-06-25 8:00 UTC",
            "2026-06-25 08:00 (UTC)",
            "2026-06-25 08:00:00+00:00",
            "2026-06-25 13:30:00 +0530",
            "2026-06-25T01:00-07",
            "2026-06-25 09:00 GMT+1",
            "2026-06-25T17:00:00+09:00[Asia/Tokyo]",
            "Thu, 25 Jun 2026 08:00:00 GMT",
            "Thu Jun 25 08:00:00 UTC 2026",
            "Thu Jun 25 04:00:00 2026 -0400",
        ],
    );
    assert_all_mean("2026-06-25T00:00:00Z", &["2026-06-25 UTC"]);
    assert_all_mean("2026-06-25T08:00:00.123456Z", &["2026-06-25 08:00:00.123456+00:00"]);
}

#[test]
fn an_ambiguous_date_is_refused_with_both_readings() {
    let why = refusal("01/02/2026");
    assert!(why.contains("ambiguous") && why.contains("2026-01-02 or 2026-02-01"), "{why}");
}

#[test]
fn nothing_after_a_time_is_ignored() {
    for (text, named) in [
        ("2026-06-25 08:00 CST", "cst"),
        ("2026-06-25T08:00[Asia/Tokyo]", "[asia/tokyo]"),
        ("2026-06-25 or later", "or later"),
        ("2026-06-25-26", "-26"),
        ("2026-06-25 +3", "+3"),
        ("2026-06-25 13:00 pm", "pm"),
        ("2026-06-251", "1"),
        ("2026-06-25T08:00Z if approved", "if approved"),
    ] {
        assert!(refusal(text).contains(&format!("{named:?} is not understood")), "{text}");
    }
}

#[test]
fn what_is_not_one_instant_is_refused() {
    for text in ["", "soon", "June 25", "June 2026", "2026-06", "25/06/26", "08:00", "1782374400"] {
        refusal(text);
    }
    assert!(refusal("2026-02-30").contains("no such day"));
    assert!(refusal("2026-06-25 25:00").contains("no such time"));
    assert!(refusal("Monday 25 June 2026").contains("is a Thursday"));
    assert!(refusal(&"é".repeat(100_000)).len() < 200);
}

fn comes_back(recur: &str, done: &str) -> Option<Timestamp> {
    recur.parse::<Recurrence>().expect(recur).next(at(done), &zone())
}

#[test]
fn a_period_counts_from_when_the_task_was_done() {
    for (recur, next) in [
        ("12h", "2026-01-01T22:00:00Z"),
        ("30m", "2026-01-01T10:30:00Z"),
        ("Daily", "2026-01-02T10:00:00Z"),
        ("7D", "2026-01-08T10:00:00Z"),
        ("weekly", "2026-01-08T10:00:00Z"),
        ("every 2 weeks", "2026-01-15T10:00:00Z"),
        ("monthly", "2026-01-31T10:00:00Z"),
    ] {
        assert_eq!(comes_back(recur, "2026-01-01T10:00:00Z"), Some(at(next)), "{recur}");
    }
}

#[test]
fn a_cron_line_matches_next_on_the_local_clock() {
    // Done in the very second of a match, on the Monday before the clocks go forward.
    let done = "2026-03-23T08:00:00.5Z";
    assert_eq!(comes_back("0 9 * * 1", done), Some(at("2026-03-30T07:00:00Z")));
    assert_eq!(comes_back("0 9 * * mon", done), Some(at("2026-03-30T07:00:00Z")));
    assert_eq!(comes_back("@daily", done), Some(at("2026-03-23T23:00:00Z")));
    assert_eq!(comes_back("0 0 30 2 *", done), None);
}

#[test]
fn a_recurrence_in_doubt_is_refused() {
    for recur in ["", "weakly", "7", "0d", "-7d", "1 month ago", "3m", "99y", "61 * * * *"] {
        assert!(recur.parse::<Recurrence>().is_err(), "{recur}");
    }
}

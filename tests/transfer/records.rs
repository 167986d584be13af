//! `import sessions`.

use fleetcoord::client::Error;
use fleetcoord::proto::{ImportSessionsRequest, SessionRecord};
use fleetcoord::server::core::limits;
use serde_json::{Value, json};

use crate::{ARMS, GPT, OPUS, fleet, lines, record, with};

#[test]
fn a_second_run_counts_nothing_even_after_a_restart() {
    let mut fleet = fleet();
    let file = lines((0..1200).map(|minute| record(minute, 0.7)));
    assert_eq!(fleet.import("sessions", &file)["taken"], 1200);
    fleet.restart();
    let again = fleet.import("sessions", &file);
    assert_eq!(
        (&again["taken"], &again["skipped"]),
        (&json!(0), &json!({"already_counted": 1200}))
    );
    assert_eq!(fleet.standing(OPUS), (1200, 0.7));
}

#[test]
fn a_dry_run_gives_the_same_counts_and_changes_nothing() {
    let fleet = fleet();
    fleet.import("sessions", &lines([record(0, 0.2), record(1, 0.2)]));
    let file = lines([record(0, 0.2), record(1, 0.6), record(2, 0.7), record(3, Value::Null)]);
    let dry = fleet.import("sessions --dry-run", &file);
    assert_eq!(fleet.standing(OPUS), (2, 0.2));
    assert_eq!(with(dry, json!({"dry_run": false})), fleet.import("sessions", &file));
    assert_eq!(fleet.standing(OPUS), (3, 0.5));
}

#[test]
fn missing_grades_and_provider_faults_do_not_count_against_an_arm() {
    let fleet = fleet();
    let failed = |minute, why| {
        with(record(minute, 0.0), json!({"outcome": "failed", "failure_reason": why}))
    };
    let file = lines([
        record(0, 0.8),
        record(1, Value::Null),
        with(record(2, Value::Null), json!({"outcome": "unknown"})),
        with(record(3, ""), json!({"outcome": "failed"})),
        failed(4, "rate_limit"),
        failed(5, "auth"),
        with(record(6, 0.1), json!({"model": "unknown"})),
        with(record(7, 0.1), json!({"model": null})),
        failed(8, "timeout"),
    ]);
    let skipped = json!({"ungraded": 3, "provider_fault": 2, "no_model": 2});
    assert_eq!(fleet.import("sessions", &file)["skipped"], skipped);
    assert_eq!(fleet.standing(OPUS), (2, 0.4));
    assert_eq!(fleet.json("cooldown list"), json!([]));
}

#[test]
fn a_rewritten_file_adds_late_grades_and_replaces_changed_ones() {
    let mut fleet = fleet();
    fleet.import("sessions", &lines([record(0, 0.1), record(1, Value::Null), record(2, 0.6)]));
    fleet.restart();
    let file = lines([record(0, 0.6), record(1, 0.9), record(2, 0.6)]);
    let second = fleet.import("sessions", &file);
    assert_eq!((&second["taken"], &second["corrected"]), (&json!(1), &json!(1)));
    assert_eq!(fleet.import("sessions", &file)["skipped"], json!({"already_counted": 3}));
    assert_eq!(fleet.standing(OPUS), (3, 0.7));
}

#[test]
fn a_long_file_shows_progress_leaves_few_rows_and_keeps_only_recent_grades_correctable() {
    let fleet = fleet();
    fleet.write("long", &lines((0..20_000).map(|minute| record(minute, 0.5))));
    fleet
        .cli("import sessions long")
        .expect(0)
        .says("read 20000 lines")
        .says("sent 20000 of 20000");
    assert!(fleet.json("backup copy")["rows"].as_u64().unwrap() < 150);

    let changed = fleet.import("sessions", &lines([record(14_999, 0.9), record(15_000, 0.9)]));
    assert_eq!(changed["skipped"], json!({"too_old_to_regrade": 1}));
    assert_eq!(changed["corrected"], 1);
}

#[test]
fn of_duplicates_the_last_with_a_grade_stands() {
    let fleet = fleet();
    let file = lines([record(0, 0.2), record(0, 0.8), record(0, Value::Null)]);
    assert_eq!(fleet.import("sessions", &file)["skipped"], json!({"duplicate": 2}));
    assert_eq!(fleet.standing(OPUS), (1, 0.8));
}

#[test]
fn an_unknown_arm_is_named_and_is_taken_once_it_has_an_alias() {
    let fleet = fleet();
    let on = |minute, harness, model| {
        with(record(minute, 0.6), json!({"harness": harness, "model": model}))
    };
    let file = [on(0, "Claude-Code", "Claude-Opus-4-6"), on(1, "codex", "openai/gpt-5.5")];
    fleet.write("input", &lines(file));
    let first = fleet.cli("import sessions input").expect(0);
    first.prints("1 unknown arm").prints(r#"aliases = ["codex:openai/gpt-5.5"]"#);

    fleet.write_config(&ARMS.replace("aliases = []", "aliases = ['codex:openai/gpt-5.5']"));
    fleet.cli("reload").expect(0);
    assert_eq!(fleet.json("import sessions input")["taken"], 1);
    assert_eq!([fleet.standing(OPUS), fleet.standing(GPT)], [(1, 0.6); 2]);
}

#[test]
fn grades_are_learned_in_order_of_time_whatever_the_order_of_lines() {
    let history = || (0..700).map(|minute| record(minute, if minute < 600 { 0.8 } else { 0.3 }));
    let (in_order, reversed) = (fleet(), fleet());
    in_order.import("sessions", &lines(history()));
    reversed.import("sessions", &lines(history().rev()));
    assert_eq!(reversed.json("arms"), in_order.json("arms"));
    assert!(reversed.standing(OPUS).1 < 0.4, "the latest grades should prevail");
}

#[test]
fn transitions_are_learned_for_the_agent_across_batches() {
    let fleet = fleet();
    let history = (0..1500).map(|minute| match minute % 3 {
        1 => {
            with(record(minute, 0.9), json!({"category": null, "recommended_category": "content"}))
        }
        _ => record(minute, 0.4),
    });
    fleet.import("sessions --agent bob", &lines(history));

    fleet.cli("backup copy").expect(0);
    let backup = std::fs::read_to_string(fleet.path("copy")).unwrap();
    let mut rows = backup.lines().map(|line| line.parse::<Value>().unwrap());
    let row = rows.find(|row| row["key"] == "transition/bob\tcode\tcode").unwrap();
    assert_eq!(row["value"], json!({"content": {"mean": 0.9, "count": 499}}));
    assert!(!backup.contains("transition/agent"));
}

#[test]
fn a_broken_line_is_named_with_its_cause_and_the_others_are_taken() {
    let fleet = fleet();
    let whole = record(9, 0.1).to_string();
    let file = lines([
        record(0, 0.6),
        record(1, 7),
        record(2, "0,6"),
        with(record(3, 0.1), json!({"timestamp": "03/04/2026"})),
        json!([1]),
        record(5, 0.6),
    ]) + &whole[..whole.len() - 1];
    fleet.write("input", &file);
    (fleet.cli("import sessions input").expect(0).prints("5 unreadable"))
        .says("line 2: a grade is a number from 0 to 1, not 7")
        .says("line 3: trajectory_grade is not a number")
        .says("line 4: timestamp")
        .says("line 5: it is not a JSON object")
        .says("line 7: the record is cut short");
    assert_eq!(fleet.standing(OPUS), (2, 0.6));
}

#[test]
fn a_file_of_another_kind_is_an_error() {
    let fleet = fleet();
    fleet.write("state", "{\n  \"arms\": {}\n}\n");
    fleet.cli("import sessions state").expect(1).says("line 1");
    fleet.write("records", &lines([record(0, 0.5), record(1, 0.5)]));
    fleet.cli("import bandit records").expect(1).says("`arms` at line 1");
    fleet.write("empty", "\n");
    fleet.cli("import sessions empty").expect(0).says("is empty");
    fleet.cli("import sessions absent").expect(1).says("absent");
}

#[test]
fn records_saved_in_other_ways_are_the_same_records() {
    let fleet = fleet();
    let nameless = |time| with(record(2, 0.5), json!({"session_id": null, "timestamp": time}));
    let clean = [record(0, 0.25), record(1, 0.75), nameless("2026-06-01T23:05:00+00:00")];
    assert_eq!(fleet.import("sessions", &lines(clean))["taken"], 3);

    let typed = lines([
        with(record(0, " 0.25 "), json!({"timestamp": "28 May 2026 20:26 UTC", "model": "OPUS "})),
        with(record(1, 0.75), json!({"timestamp": "", "outcome": "Productive"})),
        nameless("2026-06-01T24:05:00Z"),
    ]);
    let saved = format!("\u{feff}{}", typed.replace('\n', "\r\n\r\n"));
    assert_eq!(fleet.import("sessions", &saved)["skipped"], json!({"already_counted": 3}));
}

#[tokio::test]
async fn a_request_that_is_refused_teaches_nothing() {
    let fleet = fleet();
    let send = async |grades: Vec<f64>| {
        let records = grades.into_iter().enumerate().map(|(id, grade)| SessionRecord {
            id: id.to_string(),
            arm: Some(OPUS.into()),
            grade: Some(grade),
            ..Default::default()
        });
        let request = ImportSessionsRequest { records: records.collect(), ..Default::default() };
        fleet.client().import_sessions(request).await
    };
    assert!(matches!(send(vec![0.5, f64::NAN]).await, Err(Error::Invalid(_))));
    assert!(matches!(send(vec![0.5; limits::IMPORT_BATCH + 1]).await, Err(Error::Limit(_))));
    assert_eq!(fleet.standing(OPUS).0, 0);
}

//! `export`, and importing what it gives.

use fleetcoord::proto::{Outcome, ReportRequest, SelectRequest};
use serde_json::{Value, json};

use crate::support::Fleet;
use crate::{ARMS, GPT, OPUS, fleet, lines, record, with};

fn busy_fleet() -> Fleet {
    let fleet = fleet();
    fleet.session(OPUS, "--outcome productive --reward 0.9 --cost 1.5");
    fleet.session(OPUS, "--outcome noop --reward 0.7");
    fleet.session(GPT, "--outcome rate-limited");
    fleet
}

#[test]
fn a_state_has_exactly_the_keys_and_contexts_that_gptme_loads() {
    let fleet = busy_fleet();
    fleet.import("sessions", &lines([with(record(0, 0.8), json!({"category": "café 😀"}))]));
    let state: Value = fleet.export("bandit").parse().unwrap();

    let contexts = state["contextual_arms"][OPUS].as_object().unwrap();
    assert!(contexts.keys().eq([r#"["caf\u00e9 \ud83d\ude00"]"#, r#"["code"]"#]));
    let keys = ["alpha", "arm_id", "beta", "last_updated", "total_rewards", "total_selections"];
    for arm in contexts.values().chain(state["arms"].as_object().unwrap().values()) {
        let mut found = Vec::from_iter(arm.as_object().unwrap().keys());
        found.sort();
        assert_eq!(found, keys);
    }
    let opus = &state["arms"][OPUS];
    assert!((opus["alpha"].as_f64().unwrap() - 3.4).abs() < 0.01, "{opus}");
    assert!((opus["beta"].as_f64().unwrap() - 1.6).abs() < 0.01, "{opus}");
    assert_eq!([&opus["total_selections"], &opus["total_rewards"]], [3, 3]);
}

#[test]
fn records_are_in_gptmes_words_and_hold_no_credential() {
    let fleet = busy_fleet();
    let credential = fleet.session(OPUS, "--outcome failed");
    fleet.cli("select --arm-only").expect(0);
    fleet.cli("claim key -- true").expect(0);

    let text = fleet.export("sessions");
    assert!(!text.contains(&credential));
    let fields = ["model", "outcome", "failure_reason", "trajectory_grade", "cost_usd"];
    let told = text.lines().map(|line| line.parse::<Value>().unwrap());
    assert_eq!(
        Value::from_iter(told.map(|record| fields.map(|field| record[field].clone()))),
        json!([
            ["opus", "productive", null, 0.9, 1.5],
            ["opus", "noop", null, 0.7, null],
            ["gpt-5.5", "failed", "rate_limit", null, null],
            ["opus", "failed", null, null, null],
        ])
    );
}

#[test]
fn exports_teach_their_own_fleet_nothing_and_another_fleet_everything_once() {
    let source = busy_fleet();
    let files = ["bandit", "sessions"].map(|kind| (kind, source.export(kind)));
    source.session(OPUS, "--outcome productive --reward 0.8");
    for (kind, text) in &files {
        assert_eq!(source.import(kind, text)["taken"], 0, "{kind}");
    }
    assert_eq!(source.standing(OPUS), (3, 0.8));

    for order in [[0, 1], [1, 0]] {
        let other = fleet();
        for (kind, text) in order.map(|place| &files[place]) {
            other.import(kind, text);
            assert_eq!(other.standing(OPUS), (2, 0.8), "{kind} in the order {order:?}");
        }
    }
    // Its sessions have the same numbers as those of the source.
    assert_eq!(busy_fleet().import("sessions", &files[1].1)["taken"], 2);
}

#[test]
fn an_export_that_gptme_went_on_with_adds_only_its_new_grades() {
    let fleet = busy_fleet();
    let mut state: Value = fleet.export("bandit").parse().unwrap();
    let after_two_more = json!({"alpha": 3.4, "beta": 2.6, "total_selections": 4});
    state["arms"][OPUS] = with(state["arms"][OPUS].take(), after_two_more);
    fleet.import("bandit", &state.to_string());
    assert_eq!(fleet.standing(OPUS), (4, 0.6));
}

#[tokio::test]
async fn a_long_export_is_complete_and_is_known_after_its_sessions_are_forgotten() {
    let fleet = Fleet::new().with_config(&format!("{ARMS}sessions.keep = 300")).started();
    let client = fleet.client();
    let run_sessions = async |count| {
        for _ in 0..count {
            let select = SelectRequest { arm_only: true, ..Default::default() };
            let session = client.select(select).await.unwrap().session.unwrap();
            let outcome = Outcome::Productive.into();
            let report =
                ReportRequest { session, outcome, reward: Some(0.5), ..Default::default() };
            client.report(report).await.unwrap();
        }
    };
    run_sessions(300).await;
    let text = fleet.export("sessions");
    run_sessions(100).await;
    assert_eq!(fleet.import("sessions", &text)["skipped"], json!({"already_counted": 300}));
}

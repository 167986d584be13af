//! `import bandit`, alone and beside the records of the same history.

use serde_json::{Value, json};

use crate::{ARMS, GPT, OPUS, at, fleet, lines, record, with};

fn arm(grades: usize, mean: f64) -> Value {
    let (good, bad) = (grades as f64 * mean, grades as f64 * (1.0 - mean));
    json!({"alpha": 1.0 + good, "beta": 1.0 + bad, "total_selections": grades, "total_rewards": 1})
}

/// The state after the records of the minutes before `grades`.
fn state(grades: usize, mean: f64) -> String {
    json!({"arms": {OPUS: arm(grades, mean)}, "last_updated": at(grades - 1)}).to_string()
}

fn records(minutes: std::ops::Range<usize>) -> String {
    lines(minutes.map(|minute| record(minute, 0.7)))
}

#[test]
fn the_prior_is_taken_out_and_decayed_counts_keep_their_number() {
    let fleet = fleet();
    let decayed = with(arm(10, 0.9), json!({"total_selections": 153, "lesson_path": GPT}));
    let file = json!({"arms": {OPUS: arm(4, 0.75), GPT: decayed, "pi:new": arm(0, 0.0)}});
    assert_eq!(fleet.import("bandit --dry-run", &file.to_string())["taken"], 2);
    assert_eq!(fleet.standing(GPT).0, 0);

    assert_eq!(fleet.import("bandit", &file.to_string())["skipped"], json!({"ungraded": 1}));
    assert_eq!([fleet.standing(OPUS), fleet.standing(GPT)], [(4, 0.75), (153, 0.9)]);
}

#[test]
fn contexts_divide_an_arms_grades_and_add_none() {
    let fleet = fleet();
    let contexts = json!({
        r#"["code", "opus"]"#: arm(200, 0.8), r#"["Code"]"#: arm(100, 0.8),
        r#"["content", "opus"]"#: arm(300, 0.4), r#"["opus"]"#: arm(9, 0.6), "null": arm(9, 0.6),
    });
    let file = json!({"arms": {OPUS: arm(618, 0.6)}, "contextual_arms": {OPUS: contexts}});
    fleet.import("bandit", &file.to_string());
    assert_eq!(fleet.standing(OPUS), (618, 0.6));
    let in_category = |category| fleet.list(&format!("arms --category {category}")).remove(0);
    assert_eq!(
        ["code", "content", "opus"].map(|it| in_category(it)["grades"].clone()),
        [300, 300, 0]
    );
    assert!((in_category("code")["mean"].as_f64().unwrap() - 0.8).abs() < 0.02);
}

#[test]
fn a_state_adds_only_what_it_has_gained_since_the_last() {
    let mut fleet = fleet();
    fleet.import("bandit", &state(100, 0.5));
    fleet.restart();
    assert_eq!(fleet.import("bandit", &state(100, 0.5))["skipped"], json!({"already_counted": 1}));
    assert_eq!(fleet.import("bandit", &state(150, 0.6))["overlapping"], 1);
    assert_eq!(fleet.import("bandit", &state(120, 0.5))["taken"], 0);
    assert_eq!(fleet.standing(OPUS), (150, 0.6));
}

#[test]
fn a_state_and_its_records_count_once_in_either_order() {
    // The same history, records that go on after it, records that lack its start, and a sequel.
    for (minutes, grades) in [(0..100, 100), (0..130, 130), (60..110, 110), (100..105, 105)] {
        let files = [("bandit", state(100, 0.7)), ("sessions", records(minutes.clone()))];
        for order in [[0, 1], [1, 0]] {
            let fleet = fleet();
            for (kind, text) in order.iter().chain(&order).map(|place| &files[*place]) {
                fleet.import(kind, text);
            }
            assert_eq!(fleet.standing(OPUS), (grades, 0.7), "{minutes:?} in the order {order:?}");
        }
    }
}

#[test]
fn records_beyond_a_states_count_are_learned() {
    let fleet = fleet();
    let file = json!({"arms": {OPUS: arm(10, 0.7)}, "last_updated": at(99)});
    fleet.import("bandit", &file.to_string());
    assert_eq!(fleet.import("sessions", &records(0..100))["overlapping"], 100);
    assert_eq!(fleet.standing(OPUS), (100, 0.7));
}

#[test]
fn another_tools_state_adds_to_the_fleets_own_grades() {
    let fleet = fleet();
    fleet.session(OPUS, "--outcome productive --reward 0.7");
    fleet.import("bandit", &json!({"arms": {OPUS: arm(10, 0.7)}}).to_string());
    assert_eq!(fleet.standing(OPUS), (11, 0.7));
}

#[test]
fn a_spelling_is_added_to_its_arm_once_it_is_an_alias() {
    let fleet = fleet();
    let file = json!({"arms": {"Codex:GPT-5.5": arm(30, 0.8), "codex:gpt5": arm(10, 0.4)}});
    assert_eq!(fleet.import("bandit", &file.to_string())["unknown_arms"], json!({"codex:gpt5": 1}));
    fleet.write_config(&ARMS.replace("aliases = []", "aliases = ['codex:gpt5']"));
    fleet.cli("reload").expect(0);
    fleet.import("bandit", &file.to_string());
    assert_eq!(fleet.standing(GPT), (40, 0.7));
}

#[test]
fn renaming_an_arm_does_not_make_its_history_new() {
    let fleet = fleet();
    fleet.import("sessions", &records(0..40));
    fleet.import("bandit", &state(100, 0.7));
    fleet.write_config(&format!("arms.'cc:opus'.aliases = ['{OPUS}']"));
    fleet.cli("reload").expect(0);
    fleet.import("bandit", &state(100, 0.7));
    fleet.import("sessions", &records(0..100));
    assert_eq!(fleet.standing("cc:opus"), (100, 0.7));
}

#[test]
fn a_broken_state_names_its_line_and_teaches_nothing() {
    let fleet = fleet();
    let after_a_sound_arm =
        |rest| format!("{{\"arms\": {{\n\"{OPUS}\": {},\n\"{GPT}\": {rest}", arm(5, 0.5));
    for (rest, cause) in [
        (r#"{"alpha": 0.2, "beta": 3}}}"#, "alpha is a number from 1"),
        (r#"{"alpha": null, "beta": 30}}}"#, "needs both alpha and beta"),
        (r#"{"alpha": "many", "beta": 3}}}"#, "alpha is not a number"),
        (r#"{"alpha": 2, "be"#, "not valid JSON"),
    ] {
        fleet.write("input", &after_a_sound_arm(rest));
        fleet.cli("import bandit input").expect(1).says(cause).says("line 3");
    }
    assert_eq!(fleet.standing(OPUS).0, 0);

    fleet.write("input", &json!({"arms": {"triage": arm(5, 0.5)}}).to_string());
    fleet.cli("import bandit input").expect(1).says("harness:model");
}

//! `demo --web`.

use std::path::Path;

use serde_json::Value;

use crate::Site;
use crate::support::{Fleet, Signal, until};

#[test]
fn the_demo_has_a_past_at_once_goes_on_working_and_leaves_nothing_behind() {
    let fleet = Fleet::new();
    let demo = fleet.spawn("demo --json --web 127.0.0.1:0");
    let said: Value = serde_json::from_str(&demo.first_line()).unwrap();
    let site = Site::at(said["url"].as_str().unwrap());
    site.page("/").shows(&["Grades by category", "claude-code:opus", "task:rotate-keys"]);

    let metric = |name: &str| {
        let metrics = site.page("/metrics").body;
        metrics.lines().find_map(|line| line.strip_prefix(name)?.trim().parse::<u32>().ok())
    };
    let selected = || metric(r#"fleetcoord_events_total{kind="selected"}"#).unwrap();
    let at_first = selected();
    until("more sessions start", || selected() > at_first);
    assert_eq!(metric("fleetcoord_github_errors_total"), Some(0));
    assert_eq!(metric("fleetcoord_github_answers_total"), Some(0));

    demo.signal(Signal::INT);
    demo.wait().expect(0);
    assert!(!Path::new(said["home"].as_str().unwrap()).exists());
}

#[test]
fn the_demo_needs_a_token_beyond_loopback_too() {
    Fleet::new().cli("demo --web 0.0.0.0:0").expect(1).says("needs --web-token-file");
}

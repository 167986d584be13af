//! Gates from file to grant, against a mock GitHub.

use crate::github::{Answer, Fault, MockGitHub};
use crate::support::{Fleet, Signal, until};

const TOKEN: &str = "ghp_0123456789secret";

fn fleet(github: &MockGitHub, poll: &str, more: &str) -> Fleet {
    github.add_repo("acme/app");
    github.require_token(TOKEN);
    let url = github.url();
    let config = format!(
        "lanes = {{}}\n{more}\n[github]\nrepo = 'acme/app'\napi_url = '{url}'\npoll = '{poll}'"
    );
    Fleet::new()
        .with_config(&config)
        .with_variable("GH_TOKEN", TOKEN)
        .with_variable("FLEETCOORD_LOG", "trace")
}

fn waiting_for(blocker: &str) -> String {
    format!("state: waiting\nwaiting_for: {blocker}")
}

/// Waits until the first gate's first condition says this.
fn until_observed(fleet: &Fleet, detail: &str) {
    until(detail, || {
        fleet.list("gates")[0]["conditions"][0]["detail"].as_str().unwrap().contains(detail)
    });
}

#[test]
fn an_unquoted_wait_on_a_pr_is_released_by_its_merge_and_by_nothing_else() {
    let github = MockGitHub::start();
    let fleet =
        fleet(&github, "100ms", "").with_task("a", &waiting_for("waiting on PR #2978 to merge"));
    github.open_pull("acme/app", 2978, "bot");
    let mut fleet = fleet.started();
    assert_eq!(fleet.list("gates")[0]["conditions"][0]["text"], "PR acme/app#2978 merged");

    for status in [403, 404, 500] {
        github.heal();
        github.fail("/pulls/", Fault::Answer(Answer::error(status, "No")));
        until_observed(&fleet, &status.to_string());
        fleet.cli("select").expect(66);
    }
    github.heal();
    github.close("acme/app", 2978);
    until_observed(&fleet, "closed without being merged");
    fleet.cli("select").expect(66);
    assert_eq!(fleet.list("gates --stale").len(), 1);

    github.merge("acme/app", 2978);
    until("the task is ready", || fleet.list("tasks")[0]["eligible"] == true);
    assert_eq!(fleet.json("select")["work"]["key"], "task:a");
    let events = fleet.cli("events").expect(0).stdout;
    let log = fleet.stop_with(Signal::TERM).stderr;
    assert!(events.contains("gate_cleared") && !events.contains(TOKEN) && !log.contains(TOKEN));
}

#[test]
fn a_github_that_never_answers_holds_its_task_and_nothing_else() {
    let github = MockGitHub::start();
    let fleet = (fleet(&github, "100ms", "").with_task("hangs", &waiting_for("PR #1 merged")))
        .with_task("later", &waiting_for("PR #2 merged"));
    github.fail("/pulls/1", Fault::Hang);
    github.open_pull("acme/app", 2, "bot");
    let fleet = fleet.started();
    until("the other PR is seen", || fleet.list("gates")[1]["conditions"][0]["detail"] == "open");
    github.merge("acme/app", 2);
    until("the other task is ready", || fleet.list("tasks")[1]["eligible"] == true);
    assert_eq!(fleet.json("select")["work"]["key"], "task:later");
    assert_eq!(fleet.list("gates")[0]["conditions"][0]["verdict"], "unknown");
}

#[test]
fn with_room_for_one_pr_one_of_eight_simultaneous_sessions_is_granted() {
    let github = MockGitHub::start();
    let blocker = waiting_for("PR queue below 5 open PRs (at 9 as of 2026-06-20)");
    let fleet = (0..20)
        .fold(fleet(&github, "1h", ""), |fleet, n| fleet.with_task(&format!("t{n}"), &blocker));
    (1..=8).for_each(|number| github.open_pull("acme/app", number, "bot"));
    let fleet = fleet.started();
    until_observed(&fleet, "8 open");

    (1..=3).for_each(|number| github.merge("acme/app", number));
    assert_eq!(fleet.json("gate check")["released"].as_array().unwrap().len(), 0);
    github.close("acme/app", 4);
    assert_eq!(fleet.json("gate check --dry-run")["released"].as_array().unwrap().len(), 20);
    fleet.cli("select").expect(66);

    fleet.cli("gate check").expect(0);
    let sessions: Vec<_> = (0..8).map(|_| fleet.spawn("select --json")).collect();
    let granted = sessions
        .into_iter()
        .map(|session| session.wait().json())
        .filter(|reply| reply["result"] == "granted");
    assert_eq!(granted.count(), 1);
}

#[test]
fn five_hundred_tasks_that_wait_on_twenty_prs_cost_twenty_requests_a_poll() {
    let github = MockGitHub::start();
    let fleet = (0..500).fold(fleet(&github, "1h", ""), |fleet, n| {
        fleet.with_task(
            &format!("t{n}"),
            &waiting_for(&format!("PR acme/app#{} merged", 1 + n % 20)),
        )
    });
    (1..=20).for_each(|number| github.open_pull("acme/app", number, "bot"));
    let fleet = fleet.started();
    until("every PR is seen", || {
        fleet.list("gates").iter().all(|gate| gate["conditions"][0]["detail"] == "open")
    });
    assert_eq!(github.take_requests().len(), 20);

    fleet.cli("gate check").expect(0);
    let statuses: Vec<_> =
        github.take_requests().into_iter().map(|request| request.status).collect();
    assert_eq!(statuses, [Some(304); 20]);
}

#[test]
fn a_gate_added_under_a_running_server_is_asked_about_without_waiting_for_the_next_poll() {
    let github = MockGitHub::start();
    let fleet = fleet(&github, "1h", "").started();
    github.open_issue("acme/app", 7);
    github.close("acme/app", 7);
    fleet.write_task("a", "state: todo\nrequires: [https://github.com/acme/app/issues/7]");
    until("the task is ready", || {
        fleet.list("tasks").first().is_some_and(|task| task["eligible"] == true)
    });
}

#[test]
fn write_back_changes_only_the_lines_of_released_and_finished_tasks() {
    let github = MockGitHub::start();
    let fleet = fleet(&github, "1h", "write_back = true");
    fleet.write("tasks/a.md", "---\r\nstate: waiting\r\n# Ours\r\nwait: 2020-01-01\r\ntags: [x]\r\n---\r\nstate: waiting\r\n");
    let fleet = fleet.started();
    let until_file_is = |state: &str| {
        let expected =
            format!("---\r\nstate: {state}\r\n# Ours\r\ntags: [x]\r\n---\r\nstate: waiting\r\n");
        until(state, || std::fs::read_to_string(fleet.path("tasks/a.md")).unwrap() == expected);
    };
    until_file_is("todo");
    fleet.cli("run -- fleetcoord report --outcome productive --done").expect(0);
    until_file_is("done");
}

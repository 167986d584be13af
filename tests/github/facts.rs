use crate::*;

#[tokio::test]
async fn closed_is_not_merged() {
    let (mock, github) = start();
    (1..=3).for_each(|number| mock.open_pull(REPO, number, "a"));
    mock.merge(REPO, 2);
    mock.close(REPO, 3);
    for (number, fact) in [(1, Fact::Open), (2, Fact::Merged), (3, Fact::Closed)] {
        assert_eq!(ask(&github, pull(number)).await, fact);
    }
}

#[tokio::test]
async fn an_issue_is_seen_to_close_and_is_never_merged() {
    let (mock, github) = start();
    mock.open_issue(REPO, 1);
    assert_eq!(ask(&github, Probe::Issue(item(1))).await, Fact::Open);
    mock.close(REPO, 1);
    assert_eq!(ask(&github, Probe::Issue(item(1))).await, Fact::Closed);
    assert_unknown(ask(&github, pull(1)).await, "404");
}

#[tokio::test]
async fn checks_pass_only_when_the_heads_runs_and_statuses_all_have() {
    let (mock, github) = start();
    mock.open_pull(REPO, 1, "a");
    let failure_on_second_page = [vec!["success"; 100], vec!["failure"]].concat();
    let cases: [(&[&str], &[&str], Option<&str>); 10] = [
        (&["success", "skipped", "neutral"], &[], None),
        (&[], &[], Some("no checks")),
        (&[], &["success"], None),
        (&["skipped"], &[], Some("every check was skipped")),
        (&["success", "queued"], &[], Some("1 of 2 not finished")),
        (&["success"], &["pending"], Some("1 of 2 not finished")),
        (&["success"], &["error"], Some("1 of 2 failed")),
        (&["cancelled", "action_required"], &["success"], Some("2 of 3 failed")),
        (&failure_on_second_page, &[], Some("1 of 101 failed")),
        (&[], &failure_on_second_page, Some("1 of 101 failed")),
    ];
    for (runs, statuses, standing) in cases {
        mock.push(REPO, 1, runs, statuses);
        let fact = standing.map_or(Fact::ChecksPassed, |it| Fact::ChecksNotPassed(it.into()));
        assert_eq!(ask(&github, Probe::Checks(item(1))).await, fact);
    }
}

#[tokio::test]
async fn green_checks_on_an_abandoned_pull_request_do_not_count() {
    let (mock, github) = start();
    mock.open_pull(REPO, 1, "a");
    mock.push(REPO, 1, &["success"], &[]);
    mock.close(REPO, 1);
    assert_eq!(ask(&github, Probe::Checks(item(1))).await, Fact::Closed);
}

#[tokio::test]
async fn the_queue_names_authors_as_a_blocker_would() {
    let (mock, github) = start();
    mock.open_pull(REPO, 1, "OctoCat");
    mock.open_pull(REPO, 2, "dependabot[bot]");
    mock.open_issue(REPO, 3);
    let authors = vec!["dependabot".into(), "octocat".into()];
    assert_eq!(ask(&github, queue()).await, Fact::OpenPulls(authors));
}

#[tokio::test]
async fn a_renamed_repository_is_followed_under_an_enterprise_path() {
    let mock = MockGitHub::start_under("/api/v3");
    mock.require_token(TOKEN);
    (1..=120).for_each(|number| mock.open_pull(REPO, number, "a"));
    mock.rename(REPO, "o/new");
    let github = GitHub::new(&format!("{}/", mock.url()), Some(format!("{TOKEN}\n"))).unwrap();
    assert_eq!(queue_length(&github).await, 120);
    assert_eq!(queue_length(&github).await, 120);
    assert_eq!(statuses(&mock), [301, 200, 200, 301, 304, 304]);
}

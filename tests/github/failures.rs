use std::time::Duration;

use fleetcoord::server::core::limits;

use crate::mock::{Answer, Fault};
use crate::*;

#[tokio::test]
async fn a_failure_is_unknown_whatever_was_seen_before_and_the_next_poll_recovers() {
    let (mock, github) = start();
    mock.merge(REPO, 1);
    let answer = |status, body: &str| Fault::Answer(Answer::new(status, body));
    let echo = format!(r#"{{"state": "{TOKEN}", "merged": true, "message": "{TOKEN}"}}"#);
    for (fault, cause) in [
        (answer(401, &echo), "the token is wrong"),
        (answer(403, &echo), "403"),
        (answer(404, ""), "no access"),
        (answer(500, r#"{"state": "closed", "merged": true}"#), "500"),
        (answer(200, "<html>"), "not what its API documents"),
        (answer(200, r#"{"state": "closed"}"#), "not what its API documents"),
        (answer(200, &echo), "not what its API documents"),
        (answer(200, &" ".repeat(limits::GITHUB_BODY_BYTES + 1)), "over 16 MiB"),
        (Fault::Disconnect, "failed"),
    ] {
        assert_eq!(ask(&github, pull(1)).await, Fact::Merged);
        mock.fail("", fault);
        assert_unknown(ask(&github, pull(1)).await, cause);
        mock.heal();
    }
}

#[tokio::test]
async fn silence_times_out() {
    let (mock, github) = start();
    mock.fail("", Fault::Hang);
    let github = github.with_timeout(Duration::from_millis(50));
    assert_unknown(ask(&github, pull(1)).await, "timed out");
}

#[tokio::test]
async fn a_missing_part_makes_the_whole_unknown() {
    let (mock, github) = start();
    (1..=101).for_each(|number| mock.open_pull(REPO, number, "a"));
    mock.push(REPO, 1, &["success"], &[]);
    mock.fail("&page=2", Fault::Answer(Answer::error(502, "Bad Gateway")));
    assert_unknown(ask(&github, queue()).await, "502");
    mock.fail("/status", Fault::Answer(Answer::new(200, r#"{"total_count":1,"statuses":[]}"#)));
    assert_unknown(ask(&github, Probe::Checks(item(1))).await, "only 1 of 2");
}

#[tokio::test]
async fn neither_a_redirect_nor_a_link_leads_to_another_origin() {
    let elsewhere = MockGitHub::start();
    elsewhere.add_repo(REPO);
    let url = format!("{}/repos/{REPO}/pulls", elsewhere.url());
    for (answer, cause) in [
        (Answer::new(301, "").header("location", &url), "another host"),
        (Answer::new(200, "[]").header("link", format!("<{url}>; rel=\"next\"")), "next page"),
    ] {
        let (mock, github) = start();
        mock.fail("", Fault::Answer(answer));
        assert_unknown(ask(&github, queue()).await, cause);
    }
    assert!(elsewhere.take_requests().is_empty());
}

#[tokio::test]
async fn redirects_and_links_that_go_in_circles_end() {
    for (answer, cause) in [
        (Answer::new(301, "").header("location", "/again"), "redirect"),
        (Answer::new(200, "[]").header("link", "</again>; rel=\"next\""), "over 100 pages"),
    ] {
        let (mock, github) = start();
        mock.fail("", Fault::Answer(answer));
        assert_unknown(ask(&github, queue()).await, cause);
        assert!(mock.take_requests().len() <= 1 + limits::GITHUB_REDIRECTS);
    }
}

#[tokio::test]
async fn a_private_repository_without_a_token_says_what_to_set() {
    let (mock, _) = start();
    mock.merge(REPO, 1);
    let github = GitHub::new(&mock.url(), Some(" ".into())).unwrap();
    assert_unknown(ask(&github, pull(1)).await, "GH_TOKEN is not set");
}

#[test]
fn a_bad_address_or_token_is_refused_without_being_echoed() {
    for (url, token) in [
        ("localhost".into(), None),
        ("ftp://localhost".into(), None),
        (format!("https://me:{TOKEN}@localhost"), None),
        (format!("https://localhost?token={TOKEN}"), None),
        ("https://localhost".into(), Some(format!("{TOKEN}\nx"))),
    ] {
        let error = GitHub::new(&url, token).err().expect(&url);
        assert!(!format!("{error:?}").contains(TOKEN), "{error:?}");
    }
}

#[tokio::test]
async fn an_https_address_is_not_spoken_to_in_the_clear() {
    let (mock, _) = start();
    mock.merge(REPO, 1);
    let github = GitHub::new(&mock.url().replace("http:", "https:"), Some(TOKEN.into())).unwrap();
    assert_unknown(ask(&github.with_timeout(Duration::from_secs(1)), pull(1)).await, "GitHub");
    assert!(mock.take_requests().is_empty());
}

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;

use crate::mock::{Answer, Fault};
use crate::*;

#[tokio::test]
async fn five_hundred_waits_on_twenty_pull_requests_cost_twenty_requests() {
    let (mock, github) = start();
    (1..=20).for_each(|number| mock.open_pull(REPO, number, "a"));
    let probes: Vec<Probe> = (0..500).map(|task| pull(task % 20 + 1)).collect();
    for status in [200, 304] {
        assert_eq!(github.observe(probes.clone()).count().await, 500);
        assert_eq!(statuses(&mock), [status; 20]);
    }
}

#[tokio::test]
async fn a_merge_and_its_checks_share_a_request() {
    let (mock, github) = start();
    mock.open_pull(REPO, 1, "a");
    assert_eq!(github.observe(vec![Probe::Checks(item(1)), pull(1)]).count().await, 2);
    assert_eq!(statuses(&mock), [200; 3]);
}

#[tokio::test]
async fn each_page_has_its_own_etag() {
    let (mock, github) = start();
    (1..=250).for_each(|number| mock.open_pull(REPO, number, "a"));
    assert_eq!(queue_length(&github).await, 250);
    mock.close(REPO, 1);
    assert_eq!(queue_length(&github).await, 249);
    assert_eq!(statuses(&mock), [200, 200, 200, 304, 304, 200]);
}

#[tokio::test]
async fn a_page_that_appears_behind_an_unchanged_one_is_counted() {
    let (mock, github) = start();
    (2..=101).for_each(|number| mock.open_pull(REPO, number, "a"));
    assert_eq!(queue_length(&github).await, 100);
    mock.open_pull(REPO, 1, "reopened");
    assert_eq!(queue_length(&github).await, 101);
}

#[tokio::test]
async fn only_what_is_still_wanted_is_remembered() {
    let (mock, github) = start();
    (1..=2).for_each(|number| mock.open_pull(REPO, number, "a"));
    for _ in 0..2 {
        ask(&github, pull(1)).await;
        ask(&github, pull(2)).await;
        github.keep_only(&BTreeSet::from([pull(1)]));
    }
    assert_eq!(statuses(&mock), [200, 200, 304, 200]);
}

#[tokio::test]
async fn a_silent_url_delays_no_other_answer() {
    let (mock, github) = start();
    let github = github.with_timeout(Duration::from_secs(3600));
    (1..=30).for_each(|number| mock.merge(REPO, number));
    mock.fail("/commits/", Fault::Hang);
    let probes = (1..=30).map(pull).chain([Probe::Checks(item(1))]).collect();
    let merges = github.observe(probes).take(30).all(async |(_, seen)| seen.fact == Fact::Merged);
    assert!(tokio::time::timeout(Duration::from_secs(60), merges).await.unwrap());
}

#[tokio::test]
async fn nothing_is_sent_once_the_allowance_is_used_up() {
    let (mock, github) = start();
    mock.merge(REPO, 1);
    mock.limit_rate(1, Timestamp::now() + Duration::from_secs(3600));
    assert_eq!(ask(&github, pull(1)).await, Fact::Merged);
    assert_unknown(ask(&github, pull(1)).await, "rate limit");
    assert_eq!(statuses(&mock), [200]);
}

#[tokio::test]
async fn every_kind_of_rate_limit_stops_requests() {
    for refusal in [
        Answer::error(403, "slow down").header("retry-after", 600),
        Answer::error(429, "slow down"),
        Answer::error(403, "You have exceeded a secondary rate limit."),
        Answer::error(429, "slow down").header("retry-after", u64::MAX),
    ] {
        let (mock, github) = start();
        mock.fail("", Fault::Answer(refusal));
        assert_unknown(ask(&github, pull(1)).await, "rate limit");
        assert_unknown(ask(&github, queue()).await, "rate limit");
        assert_eq!(mock.take_requests().len(), 1);
    }
}

#[tokio::test]
async fn asking_resumes_after_the_reset_and_not_before() {
    let (mock, github) = start();
    mock.merge(REPO, 1);
    mock.limit_rate(0, Timestamp::from_second(Timestamp::now().as_second() + 2).unwrap());
    let merged = async {
        while ask(&github, pull(1)).await != Fact::Merged {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(50), merged).await.unwrap();
    // A stalled machine may not have asked until after the reset.
    assert!(matches!(statuses(&mock)[..], [403, 200] | [200]));
}

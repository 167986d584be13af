use fleetcoord::server::core::gates::{Context, read};
use fleetcoord::server::core::tasks::Blocker;
use jiff::tz::{self, TimeZone};

use crate::{context, summary};

#[test]
fn a_structured_gate_means_what_its_type_says() {
    for (kind, reference, pattern, meaning) in [
        ("pr_merged", "a/b#1", "", "PR a/b#1 merged"),
        (" PR_Merged ", "12", "", "PR o/r#12 merged"),
        ("pr_ci", "https://github.com/a/b/pull/1", "", "PR a/b#1 checks passed"),
        ("time", "2026-06-25T08:00:00Z", "", "after 2026-06-25T08:00:00Z"),
        ("task", "fix", "", "task fix done"),
        ("", "fix-auth", "", "task fix-auth done"),
        ("task", "review of PR #12", "", "human"),
        ("comment", "a/b#1", "LGTM", "human"),
        ("pr_ci", "a/b#1", "lint", "PR a/b#1 checks passed; unreadable"),
        ("pr_merged", "", "", "unreadable"),
        ("pr_merged", "a/b#1 (and released)", "", "unreadable"),
        ("pr_merged", "https://github.com/a/b/issues/1", "", "unreadable"),
        ("time", "soon", "", "unreadable"),
        ("pr_approved", "a/b#1", "", "unreadable"),
    ] {
        let blocker = Blocker::Typed {
            kind: kind.into(),
            reference: reference.into(),
            pattern: pattern.into(),
        };
        assert_eq!(summary(&read(&blocker, &context())), meaning, "{blocker:?}");
    }
}

#[test]
fn a_required_url_is_checked_only_on_the_configured_host() {
    let context = Context { host: "git.example.com".into(), ..context() };
    for (url, meaning) in [
        ("https://git.example.com/a/b/pull/1", "PR a/b#1 merged"),
        ("https://git.example.com/a/b/issues/2/", "issue a/b#2 closed"),
        ("https://git.example.com/a/b/releases/2", "unreadable"),
        ("https://git.example.com/../b/pull/1", "unreadable"),
        ("https://github.com/a/b/pull/1", "unreadable"),
    ] {
        assert_eq!(summary(&read(&Blocker::Url(url.into()), &context)), meaning, "{url}");
    }
}

#[test]
fn a_bare_date_opens_at_local_midnight() {
    let context = Context { zone: TimeZone::fixed(tz::offset(2)), ..context() };
    for blocker in [Blocker::Wait("2026-06-25".into()), Blocker::Prose("after 2026-06-25".into())] {
        assert_eq!(summary(&read(&blocker, &context)), "after 2026-06-24T22:00:00Z");
    }
}

#[test]
fn a_doubtful_field_holds_whatever_it_says() {
    let unclear = Blocker::Unclear { text: "PR #1 merged".into(), why: "cut short".into() };
    for blocker in [unclear, Blocker::Wait("PR #1 merged".into())] {
        assert_eq!(summary(&read(&blocker, &context())), "unreadable");
    }
}

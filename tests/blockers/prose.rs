use fleetcoord::server::core::gates::{Clause, Context, read};
use fleetcoord::server::core::limits;
use fleetcoord::server::core::tasks::Blocker;

use crate::{context, is_machine, prose, summary};

/// Each meaning, with ways to say it.
pub const UNDERSTOOD: &[(&str, &[&str])] = &[
    (
        "PR o/r#12 merged",
        &[
            "waiting on PR #12 to merge",
            "maintainer to merge PR #12",
            "Bob to merge #12",
            "PR#12 MERGED.",
            "Blocked until pull request 12 has been merged into main",
            "once `#12` lands",
            "merge of r#12",
            "PR #12 (retry logic) needs to land first",
            "PR #12 merged (opened 2026-06-20)",
            "don't start until PR #12 is merged",
            "PR #12\r\nmerged\r\n",
        ],
    ),
    (
        "PR a/b#472 merged",
        &[
            "PR a/b#472 merged (Anvil EVM fix)",
            "https://github.com/A/B/pull/472/files is merged",
            "<https://www.github.com/a/b/pull/472> to land",
            "[PR #472](https://github.com/a/b/pull/472) merged",
            "upstream PR #472 in a/b merged",
            "a/b PR 472 merged upstream",
            "PR #472 merged (a/b)",
        ],
    ),
    (
        "PR o/r#1 merged; PR o/r#2 merged; PR o/r#3 merged",
        &["PRs #1, #2, and #3 are all merged", "- #1 merged\n- #2 merged\n- #3 merged"],
    ),
    (
        "PR o/r#12 checks passed",
        &[
            "CI green on PR #12",
            "PR #12's checks to pass",
            "waiting for CI on #12 to go green",
            "PR #12 passes CI",
            "green checks for PR 12 (currently red)",
            "PR #12 is green",
        ],
    ),
    ("PR o/r#12 checks passed; PR o/r#12 merged", &["PR #12 to pass CI and be merged"]),
    ("issue a/b#7 closed", &["https://github.com/a/b/issues/7 is closed", "closure of a/b#7"]),
    (
        "fewer than 5 open PRs in o/r",
        &[
            "PR queue below 5 open PRs (at 9 as of 2026-06-20)",
            "queue < 5 before opening new PRs",
            "open PR count drops under five",
            "PR queue<=4",
            "4 or fewer open pull requests",
            "no more than 4 PRs open",
            "PR queue below 5, currently 9",
        ],
    ),
    ("fewer than 1 open PRs in o/r", &["PR queue is empty", "no open PRs"]),
    ("fewer than 8 open PRs in a/b, c/d", &["PR queue below 8 across c/d and a/b combined"]),
    (
        "fewer than 3 open PRs in a/b; fewer than 3 open PRs in c/d",
        &["fewer than 3 open PRs in each of a/b and c/d"],
    ),
    (
        "fewer than 3 open PRs in a/b by dependabot",
        &["a/b has fewer than 3 open PRs from dependabot[bot]", "@Dependabot's PRs in a/b < 3"],
    ),
    (
        "calm window open",
        &["Unblocked when calm window is open", "next calm window", "calm-window"],
    ),
    ("fewer than 4 running sessions", &["running sessions drop below 4", "at most 3 sessions"]),
    (
        "after 2026-06-25T00:00:00Z",
        &[
            "recheck after 2026-06-25",
            "not before 2026-06-25 (quota reset)",
            "2026-06-25",
            "snoozed until 2026-06-25T02:00:00+02:00",
            "resume on or after 2026-06-25",
        ],
    ),
    (
        "task Fix-auth done",
        &["task `Fix-auth`", "Fix-auth", "completion of tasks/Fix-auth.md", "Fix-auth to finish"],
    ),
    ("task fix done", &["task fix is done"]),
    (
        "after 2026-06-25T00:00:00Z; PR o/r#12 merged; calm window open",
        &["after 2026-06-25 AND #12 merged; also a calm window"],
    ),
];

fn assert_all(cases: &[(&str, &[&str])]) {
    let each = cases.iter().flat_map(|(meaning, texts)| texts.iter().map(move |t| (*meaning, *t)));
    let wrong: Vec<_> = each
        .filter(|(meaning, text)| summary(&prose(text)) != *meaning)
        .map(|(meaning, text)| format!("{text:?} is {:?}, not {meaning}", prose(text)))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_many_wordings_of_a_condition_mean_the_same() {
    assert_all(UNDERSTOOD);
}

#[test]
fn a_conditions_standard_wording_reads_back_as_itself() {
    for (meaning, _) in UNDERSTOOD {
        assert_eq!(summary(&prose(meaning)), *meaning);
    }
}

#[test]
fn a_wait_for_a_person_is_human() {
    assert_all(&[(
        "human",
        &[
            "maintainer's review on security PR #90",
            "maintainer review of gptme/gptme#2988",
            "approval in owner/repo#1022",
            "task-a and PR #123 review",
            "permission to merge PR #12",
            "sign-off",
        ],
    )]);
}

#[test]
fn near_misses_are_unreadable() {
    assert_all(&[(
        "unreadable",
        &[
            "Upstream merge",
            "todo",
            "",
            "PR #12",
            "PR #12 closed",
            "PR #12 not merged",
            "PR #12 merged?",
            "~~PR #12 merged~~",
            "PR #12 merged and",
            "PR #12 merged (unclosed",
            "PR #12 merged into release/2",
            "PR #12 merged before 2026-06-25",
            "self-merge eligibility for PR #12",
            "auto-merge of PR #12",
            "upstream PR #12 merged",
            "other#12 merged",
            "a/b#1 and #2 merged",
            "issue #12 merged",
            "https://github.com/a/b/issues/7 merged",
            "https://github.com/a/b/pull/7 closed",
            "https://github.com.example.org/a/b/pull/7 merged",
            "CI green on main",
            "PR queue above 5",
            "blocked while PR queue below 5",
            "PR queue below 0",
            "PR queue below 5 for 3 days",
            "fewer than 5 open PRs by friday",
            "fewer than 5 open PRs by Bob",
            "merge queue below 5",
            "before 2026-06-25",
            "parked on 2026-06-20",
            "blocked after 2026-06-25",
            "release on 2026-06-25",
            "revert merged PR #12",
            "hold off merging PR #12",
            "after 01/02/2026",
            "after 2026-02-30",
            "2026-02-30T10",
            "recheck next week",
        ],
    )]);
}

#[test]
fn a_condition_stays_beside_what_else_is_asked() {
    assert_all(&[
        ("after 2026-06-25T00:00:00Z; human", &["after 2026-06-25 and Bob's approval"]),
        ("unreadable; PR o/r#3 checks passed", &["merge of #1, #2 and #3 checks passed"]),
        ("human; PR o/r#12 merged", &["legal sign-off, then PR #12 merged"]),
        ("PR o/r#12 merged; human", &["PR #12 merged (needs security review)"]),
        (
            "PR o/r#12 merged; unreadable",
            &[
                "PR #12 merged and deployed",
                "PR #12 merged and smoke-tested",
                "PR #12 merged and CI green",
                "PR #12 merged (and released)",
                "PR #12 merged (fix deployed)",
                "PR #12 merged (after #13)",
                "PR #12 merged (restart server)",
                "PR #12 merged (test the fix)",
                "PR #12 merged (staging healthy)",
                "PR #12 merged (plus the docs fix)",
            ],
        ),
        ("after 2026-06-25T00:00:00Z; unreadable", &["after 2026-06-25 (at 9)"]),
    ]);
}

#[test]
fn no_part_of_an_alternative_is_a_condition() {
    assert_all(&[(
        "unreadable",
        &[
            "PR #1 merged or PR #2 merged",
            "PR #1 merged and PR #2 merged, or after 2026-06-25",
            "PR #1 merged, unless it is reverted",
            "PR #1 merged (or closed)",
        ],
    )]);
}

fn advice(text: &str, context: &Context) -> (String, Option<String>) {
    match &read(&Blocker::Prose(text.into()), context)[..] {
        [Clause::Unreadable { why, rewording, .. }] => (why.clone(), rewording.clone()),
        other => panic!("{text:?} is {other:?}"),
    }
}

#[test]
fn an_unreadable_text_gets_its_cause_and_a_near_rewording() {
    for (text, cause, rewording) in [
        ("waiting on PR #12", "not a condition", Some("PR #12 merged")),
        ("CI for a/b#12", "not a condition", Some("PR a/b#12 checks passed")),
        ("issue #7 sorted", "not a condition", Some("issue #7 closed")),
        ("around 2026-06-25", "not a condition", Some("after 2026-06-25")),
        ("queue near 5", "not a condition", Some("PR queue below 5")),
        ("after 01/02/2026", "ambiguous", None),
        ("in two weeks", "when it was written", None),
        ("https://gitlab.com/a/b/pull/1 merged", "only URLs on github.com", None),
    ] {
        let (why, offered) = advice(text, &context());
        assert!(why.contains(cause), "{text}: {why}");
        assert_eq!(offered.as_deref(), rewording, "{text}");
    }
}

#[test]
fn a_bare_number_or_queue_needs_a_configured_repository() {
    let context = Context { repo: None, ..context() };
    for text in ["PR #12 merged", "PR queue below 5"] {
        let (why, rewording) = advice(text, &context);
        assert!(why.contains("[github]"), "{why}");
        assert!(rewording.unwrap().contains("OWNER/REPO"));
    }
    assert!(is_machine(&read(&Blocker::Prose("a/b#12 merged".into()), &context)));
}

#[test]
fn a_text_past_the_limit_is_refused() {
    let at_limit = format!("{:1$}", "PR #12 merged", limits::BLOCKER_BYTES);
    assert!(is_machine(&prose(&at_limit)));
    assert!(advice(&format!("{at_limit} "), &context()).0.contains("at most 4096 bytes"));

    let at_limit = "#1 merged, ".repeat(limits::BLOCKER_PARTS);
    assert!(is_machine(&prose(&at_limit)));
    assert!(advice(&format!("{at_limit} #1 merged"), &context()).0.contains("at most 64 parts"));
}

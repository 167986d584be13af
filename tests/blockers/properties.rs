use fleetcoord::server::core::gates::{Clause, read};
use fleetcoord::server::core::limits;
use fleetcoord::server::core::tasks::Blocker;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::prose::UNDERSTOOD;
use crate::{context, is_machine, prose};

fn understood() -> impl Strategy<Value = &'static str> {
    select(UNDERSTOOD.iter().flat_map(|(_, texts)| texts.iter().copied()).collect::<Vec<_>>())
}

fn unknown_clause() -> impl Strategy<Value = String> {
    let real = select(vec![
        "the maintainer approves",
        "deployed",
        "a release is cut",
        "the vendor's fix ships",
        "review of PR #7",
        "needs docs update",
        "budget",
        "load-tested",
        "CI green on main",
        "not on a Friday",
        "3 days later",
    ]);
    prop_oneof![real.prop_map(String::from), "zq[a-z]{1,6}( zq[a-z]{1,6}){1,3}"]
}

/// Pieces of real blockers and awkward signs, in any order.
fn jumble() -> impl Strategy<Value = String> {
    let words = UNDERSTOOD.iter().flat_map(|(_, texts)| texts.iter().flat_map(|t| t.split(' ')));
    let word = select(words.collect::<Vec<_>>()).prop_map(|word| format!("{word} "));
    let piece = prop_oneof![4 => word, 2 => "[\\[\\]()<>#@'’`:/.,\n-]", 1 => "\\PC{1,3}"];
    prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn adding_an_unknown_clause_always_holds_the_task(
        known in understood(),
        unknown in unknown_clause(),
        form in select(vec![
            "K and U", "U and K", "K, U", "U; K", "K. U.", "K\nU", "K U", "U K", "K (U)", "[U] K",
            "K or U", "K - U", "K + U", "U: K", "K but U", "K, then U", "K and U and K",
        ]),
    ) {
        let fill = |letter| match letter {
            'K' => known.into(),
            'U' => unknown.clone(),
            other => other.to_string(),
        };
        let text: String = form.chars().map(fill).collect();
        prop_assert!(!is_machine(&prose(&text)), "{text:?}");
    }

    #[test]
    fn joining_understood_blockers_loses_no_condition(a in understood(), b in understood()) {
        let joined = prose(&format!("{a} and {b}"));
        if is_machine(&joined) {
            prop_assert_eq!(joined, [prose(a), prose(b)].concat());
        }
    }

    #[test]
    fn any_text_gives_a_clause_and_any_rewording_is_understood(text in jumble()) {
        let typed = |kind: &str| Blocker::Typed {
            kind: kind.into(),
            reference: text.clone(),
            pattern: String::new(),
        };
        let plain = [Blocker::Prose, Blocker::Url, Blocker::Wait].map(|field| field(text.clone()));
        for blocker in plain.into_iter().chain([typed("pr_ci"), typed("task")]) {
            let clauses = read(&blocker, &context());
            prop_assert!(!clauses.is_empty());
            for clause in clauses {
                if let Clause::Unreadable { rewording: Some(rewording), .. } = clause {
                    prop_assert!(is_machine(&prose(&rewording)), "{rewording:?}");
                }
            }
        }
    }
}

#[test]
fn the_longest_repetitive_texts_hold() {
    for unit in ["#1, ", "(", "(a)", "a-b and ", "2026 ", "[a](", "#1 merged, ", "a/b, ", "a."] {
        let text = unit.repeat((limits::BLOCKER_BYTES - 3) / unit.len()) + " zq";
        assert!(!is_machine(&prose(&text)), "{unit:?}");
    }
}

//! `labelled.tsv` is model-labelled, and was written without sight of the grammar. Each text has its
//! conditions in their standard wording, joined by " & ", or "hold".

use std::collections::BTreeSet;

use fleetcoord::server::core::gates::{Context, read};
use fleetcoord::server::core::tasks::Blocker;

use crate::{context, is_machine, summary};

#[test]
fn no_labelled_text_is_misread_and_nine_in_ten_checkable_ones_are_understood() {
    let context = Context { repo: "gptme/gptme".parse().ok(), ..context() };
    let (mut checkable, mut holds, mut missed, mut misread) = (0, 0, Vec::new(), Vec::new());
    for row in include_str!("labelled.tsv").lines().skip(1) {
        let (text, label) = row.split_once('\t').unwrap();
        let clauses = read(&Blocker::Prose(text.into()), &context);
        let found = summary(&clauses);
        *if label == "hold" { &mut holds } else { &mut checkable } += 1;
        if !is_machine(&clauses) {
            missed.extend((label != "hold").then_some(text));
        } else if BTreeSet::from_iter(found.split("; ")) != label.split(" & ").collect() {
            misread.push(format!("{text:?} is read as {found:?}, not {label:?}"));
        }
    }
    println!("{holds} must hold, {checkable} checkable, {} missed: {missed:#?}", missed.len());
    assert!(holds >= 100 && checkable >= 100);
    assert!(misread.is_empty(), "{}", misread.join("\n"));
    assert!(missed.len() * 10 <= checkable);
}

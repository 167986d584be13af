use super::Ending::{Graded, Lapses, Ungraded};
use super::*;

fn forced(choices: &[Choice]) -> Vec<&str> {
    choices.iter().filter(|choice| choice.forced).map(|choice| &*choice.arm).collect()
}

#[test]
fn there_is_no_choice_among_no_arms() {
    let Trial { bandit, policy, mut rng } = Trial::new();
    assert_eq!(bandit.choose(&policy, &[], None, &mut rng), None);
}

/// The mean over twenty seeds, so that no test hangs on one run's luck.
fn typically(measure: impl Fn(Trial) -> f64) -> f64 {
    (0..20).map(Trial::seeded).map(measure).sum::<f64>() / 20.0
}

#[test]
fn the_best_arm_gets_most_sessions() {
    let arms = [(A, Graded(0.5)), (B, Graded(0.6)), (C, Graded(0.4))];
    assert_near(typically(|mut trial| share(&trial.play(500, "", &arms), B)), 1.0, 0.15);
}

#[test]
fn specialists_get_their_own_categories() {
    let matched = typically(|mut trial| {
        let round = |_| {
            let code = trial.play(10, "code", &[(A, Graded(0.7)), (B, Graded(0.5))]);
            let docs = trial.play(10, "docs", &[(A, Graded(0.4)), (B, Graded(0.6))]);
            (share(&code, A) + share(&docs, B)) / 2.0
        };
        (0..50).map(round).sum::<f64>() / 50.0
    });
    assert_near(matched, 1.0, 0.1);
}

#[test]
fn a_better_new_arm_takes_over() {
    let arms = [(A, Graded(0.65)), (B, Graded(0.3)), (C, Graded(0.8))];
    let taken = typically(|mut trial| {
        trial.play(500, "", &arms[..2]);
        share(&trial.play(200, "", &arms), C)
    });
    assert_near(taken, 1.0, 0.15);
}

#[test]
fn the_best_arm_is_left_in_a_bad_spell_and_taken_back_after_it() {
    let usual = [(A, Graded(0.7)), (B, Graded(0.55))];
    let taken_back = typically(|mut trial| {
        trial.play(500, "", &usual);
        assert!(share(&trial.play(100, "", &[(A, Graded(0.1)), (B, Graded(0.55))]), A) < 0.25);
        share(&trial.play(600, "", &usual)[300..], A)
    });
    assert_near(taken_back, 1.0, 0.2);
}

#[test]
fn a_burst_does_not_all_go_to_an_untried_arm() {
    let mut trial = Trial::new();
    trial.play(500, "", &[(A, Graded(0.7)), (B, Graded(0.4))]);
    let mut running = 0;
    for _ in 0..43 {
        let choice = trial.choose(&[(A, 0), (B, 0), (C, running)], "");
        trial.bandit.start(&choice);
        running += u32::from(*choice.arm == *C);
    }
    assert!((1..=10).contains(&running), "{running}");
}

#[test]
fn a_settled_bandit_explores_a_starved_arm_within_its_budget() {
    let mut trial = Trial::new();
    trial.feed(B, "", 100, 0.2);
    trial.feed(A, "", 200, 0.8);
    let arms = [(A, Graded(0.8)), (B, Graded(0.2))];
    assert!(forced(&trial.play(100, "", &arms)).is_empty(), "its grades are still recent");

    trial.feed(A, "", 4000, 0.8);
    let mut unbudgeted = trial.clone();
    assert_eq!(forced(&trial.play(50, "", &arms)), [B]);
    assert_eq!(forced(&trial.play(50, "", &arms)), [B]);
    assert!(forced(&trial.play(300, "", &arms)).len() <= 3, "five are enough");

    unbudgeted.policy.forced_share = 0.0;
    assert!(forced(&unbudgeted.play(100, "", &arms)).is_empty());
}

#[test]
fn exploration_is_not_forced_before_the_bandit_settles_nor_for_an_ineligible_arm() {
    let mut trial = Trial::new();
    trial.feed(A, "", 10, 0.8);
    assert!(!trial.choose(&[(A, 0), (B, 0)], "").forced);
    trial.feed(A, "", 30, 0.8);
    assert!(forced(&trial.play(100, "", &[(A, Graded(0.8))])).is_empty());
    let choice = trial.choose(&[(A, 0), (B, 0)], "");
    assert_eq!(choice.reason, "settled on h:a while h:b has too few recent grades");
    assert!(!trial.choose(&[(A, 0), (B, 5)], "").forced, "its grades are on their way");
}

#[test]
fn an_arm_that_never_reports_stops_winning() {
    let mut trial = Trial::new();
    let arms = [(A, Graded(0.4)), (B, Lapses)];
    trial.play(100, "", &arms);
    assert!(trial.bandit.is_silent(&id(B)) && !trial.bandit.is_silent(&id(A)));
    assert_eq!(trial.standing(B).unreported, 5);
    let choices = trial.play(2000, "", &arms);
    assert!(share(&choices, B) < 0.005 && forced(&choices).is_empty());
    assert_eq!(*trial.choose(&[(B, 0)], "").arm, *B, "it is better than no arm");

    trial.bandit.report(&id(B), None);
    assert!(!trial.bandit.is_silent(&id(B)));
}

#[test]
fn the_best_arm_returns_after_a_reboot_lapses_its_sessions() {
    let mut trial = Trial::new();
    let arms = [(A, Graded(0.7)), (B, Graded(0.5))];
    trial.play(300, "", &arms);
    trial.play(43, "", &[(A, Lapses)]);
    assert!(trial.bandit.is_silent(&id(A)));
    assert!(share(&trial.play(400, "", &arms)[200..], A) > 0.9);
}

#[test]
fn an_arm_that_is_never_graded_gets_little_and_is_not_silent() {
    let mut trial = Trial::new();
    let choices = trial.play(2000, "", &[(A, Graded(0.65)), (B, Graded(0.45)), (C, Ungraded)]);
    assert!(share(&choices, C) < 0.03, "{}", share(&choices, C));
    assert!(!trial.bandit.is_silent(&id(C)));

    let choices = trial.play(1500, "", &[(A, Graded(0.65)), (B, Graded(0.45)), (C, Graded(0.8))]);
    assert!(share(&choices[700..], C) > 0.9, "it gets its chance once it is graded");
}

#[test]
fn without_grades_the_arms_share_evenly() {
    let choices = Trial::new().play(1500, "", &[(A, Ungraded), (B, Ungraded), (C, Ungraded)]);
    [A, B, C].iter().for_each(|arm| assert_near(share(&choices, arm), 1.0 / 3.0, 0.05));
    assert!(forced(&choices).is_empty());
}

#[test]
fn a_cost_weight_prefers_the_cheaper_of_near_equals_only() {
    for (cost_weight, dear_mean, winner) in [(0.0, 0.62, A), (0.1, 0.62, B), (0.1, 0.8, A)] {
        let mut trial = Trial::new();
        trial.policy.cost_weight = cost_weight;
        trial.feed(A, "", 400, dear_mean);
        trial.feed(B, "", 400, 0.6);
        trial.bandit.report(&id(A), Some(4.0));
        trial.bandit.report(&id(B), Some(0.7));
        let choices: Vec<_> = (0..200).map(|_| trial.choose(&[(A, 0), (B, 0)], "")).collect();
        assert!(share(&choices, winner) > 0.9);
        assert_near(trial.standing(A).mean, dear_mean, 0.005);
        assert_eq!(trial.standing(B).mean_cost, Some(0.7));
    }
}

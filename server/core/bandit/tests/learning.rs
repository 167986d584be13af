use super::*;

#[test]
fn another_arms_grades_do_not_move_a_mean() {
    for (ours, theirs) in [("", ""), ("code", "code"), ("code", "docs"), ("", "docs")] {
        let mut trial = Trial::new();
        trial.feed(A, ours, 261, 0.45);
        let before = trial.standing(A);
        trial.feed(B, theirs, 4000, 0.8);
        assert_near(trial.standing(A).mean, before.mean, 0.001);
        assert_eq!((trial.standing(A).grades, trial.standing(B).grades), (261, 4000));
    }
}

#[test]
fn an_idle_arm_keeps_its_mean_and_its_interval_widens() {
    let mut trial = Trial::new();
    trial.feed(A, "", 500, 0.28);
    let before = trial.standing(A);
    trial.feed(B, "", 3500, 0.6);
    trial.feed(C, "", 3500, 0.7);
    let after = trial.standing(A);
    assert_near(after.mean, 0.28, 0.005);
    assert!(width(&after) > 2.0 * width(&before), "{before:?} {after:?}");
}

#[test]
fn intervals_hold_the_true_mean_and_fit_the_noise() {
    let standings = (0..100).map(|seed| {
        let mut trial = Trial::seeded(seed);
        for _ in 0..100 {
            let value = trial.noisy(0.5);
            trial.grade(A, "", value);
        }
        trial.standing(A)
    });
    let standings: Vec<_> = standings.collect();
    assert!(standings.iter().filter(|s| s.low < 0.5 && 0.5 < s.high).count() >= 90);
    // 100 grades with a deviation of 0.15 give ± 0.03. As coin flips they would give ± 0.1.
    assert_near(standings.iter().map(width).sum::<f64>() / 100.0, 0.06, 0.01);
}

#[test]
fn a_sharp_drop_is_followed_and_reported_without_flapping() {
    for noisy in [false, true] {
        let mut trial = Trial::new();
        let mut alerted = |mean| {
            let value = if noisy { trial.noisy(mean) } else { mean };
            trial.grade(A, "code", value);
            trial.bandit.regression(&id(A)).is_some()
        };
        assert!(!(0..15_000).any(|_| alerted(0.7)));
        let alerts: Vec<_> = (0..200).map(|_| alerted(0.3)).collect();
        assert!(alerts.is_sorted() && alerts[20], "{alerts:?}");
        assert_near(trial.standing(A).mean, 0.3, 0.03);
        assert_eq!(trial.standing(A).grades, 15_200);
    }
}

#[test]
fn a_regression_ends_on_recovery_or_with_age() {
    let mut dropped = Trial::new();
    dropped.feed(A, "", 500, 0.7);
    dropped.feed(A, "", 50, 0.3);
    let sentence = dropped.bandit.regression(&id(A)).unwrap();
    assert!(sentence.starts_with("the grades of h:a dropped from about 0.69 to 0.3"), "{sentence}");
    for (arm, count, mean) in [(A, 60, 0.7), (A, 500, 0.3), (B, 5000, 0.6)] {
        let mut trial = dropped.clone();
        trial.feed(arm, "", count, mean);
        assert_eq!(trial.bandit.regression(&id(A)), None, "after {count} of {arm} at {mean}");
    }
}

#[test]
fn stray_zeros_a_rise_and_a_run_of_hard_work_are_no_regression() {
    let mut trial = Trial::new();
    for _ in 0..3 {
        trial.feed(A, "easy", 300, 0.6);
        for _ in 0..4 {
            trial.grade(A, "easy", 0.0);
        }
        trial.feed(A, "hard", 200, 0.3);
        assert_eq!(trial.bandit.regression(&id(A)), None);
    }
    trial.feed(A, "easy", 100, 0.85);
    assert_eq!(trial.bandit.regression(&id(A)), None);
}

#[test]
fn equal_arms_tie_whichever_got_the_easy_work() {
    let work =
        [(A, "easy", 18, 0.75), (A, "hard", 2, 0.4), (B, "easy", 2, 0.75), (B, "hard", 18, 0.4)];
    for rounds in [1, 20] {
        let mut trial = Trial::new();
        for (arm, of, count, mean) in work.repeat(rounds) {
            trial.feed(arm, of, count * 20 / rounds, mean);
        }
        let [a, b] = trial.standings([A, B], "");
        assert_near(a.mean, b.mean, 0.01);
        assert_near(a.p_best, 0.5, 0.15);
        assert_near(trial.standings([A], "hard")[0].mean, 0.4, 0.015);
    }
}

#[test]
fn an_untried_category_borrows_from_the_arm_and_from_the_others() {
    let mut trial = Trial::new();
    trial.feed(A, "code", 200, 0.6);
    trial.feed(A, "docs", 200, 0.4);
    trial.feed(B, "code", 200, 0.7);
    let [a, b] = trial.standings([A, B], "docs");
    assert_eq!((a.grades, b.grades), (200, 0));
    assert_near(b.mean, 0.5, 0.02);
    assert!(width(&b) > width(&a));
    assert_eq!(trial.bandit.categories(&id(B)), [&category("code").unwrap()]);
}

#[test]
fn chances_of_being_best_match_the_normal_law() {
    let unit = normal::Normal::new(0.0, 1.0);
    let chances = normal::chances_of_being_largest(&[unit, normal::Normal::new(1.0, 1e-6)]);
    assert_near(chances[0], 0.1587, 0.002);
    let chances = normal::chances_of_being_largest(&[unit, normal::Normal::new(2.0, 3.0)]);
    assert_near(chances[1], 0.8413, 0.005);
    for standing in Trial::new().standings([A, B, C], "") {
        assert_near(standing.p_best, 1.0 / 3.0, 1e-5);
    }
}

#[test]
fn a_correction_replaces_the_grade() {
    let history = |value| {
        let mut trial = Trial::new();
        trial.feed(A, "", 10, 0.5);
        let receipt = trial.grade(A, "", value);
        trial.feed(B, "", 1000, 0.5);
        trial.feed(A, "", 10, 0.5);
        (trial, receipt)
    };
    let (mut trial, receipt) = history(0.1);
    for (old, new) in [(0.1, 0.9), (0.9, 0.6)] {
        assert!(trial.regrade(A, &receipt, old, new));
        assert_near(trial.standing(A).mean, history(new).0.standing(A).mean, 0.002);
        assert_eq!(trial.standing(A).grades, 21);
    }
}

#[test]
fn correcting_a_broken_graders_zeros_undoes_the_regression() {
    let mut trial = Trial::new();
    trial.feed(A, "", 300, 0.7);
    let receipts: Vec<_> = (0..30).map(|_| trial.grade(A, "", 0.0)).collect();
    assert!(trial.bandit.regression(&id(A)).is_some());
    assert!(receipts.iter().all(|receipt| trial.regrade(A, receipt, 0.0, 0.7)));
    assert_near(trial.standing(A).mean, 0.7, 0.05);
    assert_eq!(trial.bandit.regression(&id(A)), None);
}

#[test]
fn an_old_grade_cannot_be_corrected() {
    let mut trial = Trial::new();
    let receipt = trial.grade(A, "", 0.2);
    trial.feed(B, "", CORRECTABLE as usize, 0.5);
    let before = trial.bandit.clone();
    assert!(!trial.regrade(A, &receipt, 0.2, 0.9));
    assert_eq!(trial.bandit, before);
}

#[test]
fn an_ungraded_session_teaches_nothing() {
    let mut trial = Trial::new();
    trial.feed(A, "", 20, 0.6);
    let before = trial.standing(A);
    trial.play(10, "", &[(A, Ending::Ungraded)]);
    assert_eq!(trial.standing(A), before);
}

#[test]
fn a_substitute_gets_the_grade() {
    let mut trial = Trial::new();
    trial.bandit.substitute(&id(A));
    trial.grade(B, "", 0.7);
    let [a, b] = trial.standings([A, B], "");
    assert_eq!((a.grades, a.substitutions, b.grades, b.substitutions, b.mean), (0, 1, 1, 0, 0.7));
}

use super::*;
use crate::server::core::limits;

fn summary(mean: f64, weight: f64, grades: u64) -> Summary {
    Summary { mean: grade(mean), weight, grades }
}

/// A float that is not finite is written as `null`, and so does not come back.
fn stored(bandit: &Bandit) -> String {
    let json = serde_json::to_string(bandit).unwrap();
    assert_eq!(&serde_json::from_str::<Bandit>(&json).unwrap(), bandit);
    json
}

#[test]
fn a_large_fleet_fits_a_small_row() {
    let mut trial = Trial::new();
    for _ in 0..10_000 {
        let arm = format!("claude-code:model-{}", trial.rng.random_range(0..21));
        let of = format!("category-{}", trial.rng.random_range(0..15));
        let value = trial.noisy(0.57);
        trial.bandit.start(&Choice { arm: id(&arm), forced: false, reason: String::new() });
        trial.bandit.report(&id(&arm), Some(value));
        trial.grade(&arm, &of, value);
    }
    let bytes = stored(&trial.bandit).len();
    assert!(bytes < 22 * 1024, "{bytes}");
}

#[test]
fn grades_in_categories_past_the_limit_count_for_the_arm() {
    let mut trial = Trial::new();
    for number in 0..limits::CATEGORIES + 50 {
        trial.grade(A, &format!("c{number}"), 0.6);
    }
    assert_eq!(trial.bandit.categories(&id(A)).len(), limits::CATEGORIES);
    assert_eq!(trial.standing(A).grades as usize, limits::CATEGORIES + 50);
    assert_near(trial.standings([A], "another")[0].mean, 0.6, 0.01);
}

#[test]
fn an_alias_brings_its_history_once() {
    let mut trial = Trial::new();
    trial.feed(A, "code", 30, 0.4);
    trial.feed(B, "code", 10, 0.8);
    trial.bandit.lapse(&id(B));
    for _ in 0..2 {
        trial.bandit.adopt(&id(B), &id(A));
        let [a, b] = trial.standings([A, B], "");
        assert_eq!((a.grades, a.unreported, b.grades), (40, 1, 0));
        assert_near(a.mean, 0.5, 0.01);
    }
}

#[test]
fn a_renamed_arm_keeps_everything() {
    let mut trial = Trial::new();
    trial.bandit.seed(&trial.policy, &id(A), summary(0.6, 50.0, 50), &[]);
    (0..5).for_each(|_| trial.bandit.lapse(&id(A)));
    let before = trial.standing(A);
    trial.bandit.adopt(&id(A), &id(B));
    assert_eq!(trial.standing(B), before);
    assert!(trial.bandit.is_silent(&id(B)));
}

#[test]
fn the_parts_of_a_seed_are_not_counted_twice() {
    let seeded = |parts: &[(Category, Summary)]| {
        let mut trial = Trial::new();
        trial.bandit.seed(&trial.policy, &id(A), summary(0.6, 100.0, 153), parts);
        trial
    };
    let part = |of, mean, weight| (category(of).unwrap(), summary(mean, weight, 40));
    let whole = seeded(&[]).standing(A);
    assert_eq!((whole.grades, whole.mean), (153, 0.6));

    // The second pair outweighs the whole, as parts that were decayed apart can.
    for weight in [30.0, 80.0] {
        let trial = seeded(&[part("code", 0.7, weight), part("docs", 0.4, weight)]);
        let (all, [code]) = (trial.standing(A), trial.standings([A], "code"));
        assert_eq!((all.grades, code.grades), (153, 40));
        assert_near(all.mean, 0.6, 0.005);
        assert_near(width(&all), width(&whole), 0.005);
        assert!(code.mean > 0.67);
    }
}

#[test]
fn any_sequence_of_calls_leaves_a_storable_state_and_sane_standings() {
    const EXTREMES: [f64; 7] = [0.0, 1e-40, 0.5, 3.0, 1e300, -1.0, f64::NAN];
    for seed in 0..60 {
        let mut trial = Trial::seeded(seed);
        trial.policy = BanditPolicy { half_life: 100, cost_weight: 1.0, ..trial.policy };
        let mut dice = trial.rng.clone();
        let mut roll = |sides: usize| dice.random_range(0..sides);
        let mut receipts = vec![(A, trial.grade(A, "", 0.5), 0.5)];
        for _ in 0..60 {
            let (arm, of) = ([A, B, C][roll(3)], ["", "code", "docs"][roll(3)]);
            let (value, extreme) = ([0.0, 0.5, 1.0][roll(3)], EXTREMES[roll(7)]);
            match roll(7) {
                0 => receipts.push((arm, trial.grade(arm, "", value), value)),
                1 => (0..roll(200)).for_each(|_| _ = trial.grade(arm, of, value)),
                2 => {
                    let (arm, receipt, old) = receipts[roll(receipts.len())];
                    trial.regrade(arm, &receipt, old, value);
                }
                3 => trial.bandit.adopt(&id(arm), &id([A, B, C][roll(3)])),
                4 => {
                    let part = (category("code").unwrap(), summary(0.9, EXTREMES[roll(7)], 9));
                    let whole = summary(value, extreme, [0, 5, u64::MAX][roll(3)]);
                    trial.bandit.seed(&trial.policy, &id(arm), whole, &[part]);
                }
                5 => trial.bandit.report(&id(arm), Some(extreme)),
                _ => _ = trial.play(5, of, &[(A, Ending::Lapses), (arm, Ending::Ungraded)]),
            }
            stored(&trial.bandit);
            trial.bandit.regression(&id(arm));
            let all = trial.standings([A, B, C], of);
            assert_near(all.iter().map(|standing| standing.p_best).sum(), 1.0, 1e-3);
            assert!(all.iter().all(|s| [0.0, s.low, s.mean, s.high, 1.0].is_sorted()), "{all:?}");
        }
    }
}

#[test]
fn settings_out_of_range_are_refused_by_name() {
    let default = BanditPolicy::default;
    assert_eq!(default().validate(), Ok(()));
    for (name, policy) in [
        ("exploration", BanditPolicy { exploration: f64::NAN, ..default() }),
        ("half_life", BanditPolicy { half_life: 0, ..default() }),
        ("forced_share", BanditPolicy { forced_share: 5.0, ..default() }),
        ("cost_weight", BanditPolicy { cost_weight: -0.1, ..default() }),
    ] {
        assert!(policy.validate().unwrap_err().0.starts_with(&format!("bandit.{name} is")));
    }
}

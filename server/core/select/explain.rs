//! The walk through the tiers, in words.

use std::fmt::{Display, Write};

use super::diversity::{Override, Pick, Variety};
use super::offers::Offers;

/// How many of the latest categories a trail shows.
const TRAIL_SHOWN: usize = 3;

pub fn walk(offers: &Offers, variety: &Variety, pick: &Pick) -> Vec<String> {
    let best = &offers.ranked[0];
    let mut steps: Vec<String> =
        (1..=best.tier.max(pick.offer.tier)).map(|tier| self::tier(offers, tier)).collect();
    steps.extend(passed_over(offers));
    steps.extend(diversity(variety));
    steps.extend(plateau(offers, variety));
    steps.extend(variety.prediction().map(|(category, grades)| {
        let suspended = if variety.fatigued { "; its override is suspended by fatigue" } else { "" };
        let (mean, cases) = (grades.mean, grades.count);
        format!("Sequence: {category} is predicted to follow best ({mean:.2} over {cases} cases){suspended}.")
    }));

    let (picked, tier) = (&pick.offer.key, pick.offer.tier);
    let instead =
        |why| format!("Decision: {picked} from Tier {tier} instead of {}, {why}.", best.key);
    steps.push(match pick.changed_by {
        Some(Override::Monotony) => instead("whose category is dominant"),
        Some(Override::Sequence) => instead("as the sequence predicts a better grade"),
        None if pick.is_fallback => {
            format!("Decision: {picked}, as a fallback: its category is dominant, but nothing else is eligible.")
        }
        None if best.goes_last => format!("Decision: {picked}, which keeps crashing but is all there is."),
        None => format!("Decision: {picked}, the best of Tier {tier}."),
    });
    steps
}

pub fn idle(offers: &Offers) -> Vec<String> {
    (1..=3).map(|tier| self::tier(offers, tier)).chain(passed_over(offers)).collect()
}

fn tier(offers: &Offers, tier: u8) -> String {
    let mut step = match offers.ranked.iter().find(|offer| offer.tier == tier) {
        Some(top) => format!("Tier {tier}: {} ready, led by {top}", offers.tally.ready[&tier]),
        None => format!("Tier {tier}: nothing ready"),
    };
    let skipped = offers.tally.skipped.iter().filter(|((of, _), _)| *of == tier);
    for (position, ((_, label), count)) in skipped.enumerate() {
        let joint = if position == 0 { "; passed over" } else { "," };
        _ = write!(step, "{joint} {count} {}", label.replace('_', " "));
    }
    step + "."
}

fn passed_over(offers: &Offers) -> impl Iterator<Item = String> {
    offers.passed_over.iter().map(|(lane, why)| format!("Supply: no {}, as {why}.", lane.name))
}

fn diversity(variety: &Variety) -> Option<String> {
    let latest = variety.trail.iter().skip(variety.trail.len().saturating_sub(TRAIL_SHOWN));
    latest.clone().flatten().next()?;
    let trail = join(latest.map(|category| category.as_deref().unwrap_or("none")), " → ");
    Some(match variety.streak {
        Some((category, length)) => {
            format!("Diversity: {trail}. Alert: {length} in a row were {category}.")
        }
        None => format!("Diversity: {trail}."),
    })
}

fn plateau(offers: &Offers, variety: &Variety) -> Option<String> {
    let window = variety.policy.monotony_window;
    let shares = variety
        .dominant()
        .map(|(category, count)| format!("{category} has {count} of the last {window}"));
    let shares = join(shares, " and ");
    if shares.is_empty() {
        return variety.streak.map(|_| "Plateau: category_monotony is not firing.".into());
    }
    if variety.self_reviewed {
        return Some(format!(
            "Plateau: category_monotony is not firing: {shares}, but a self-review has just run."
        ));
    }

    let mut step = format!("Plateau: category_monotony, as {shares}.");
    let neglected = variety.neglected(&offers.ranked);
    for (has_work, heading) in [(true, "Neglected"), (false, "Neglected but short of supply")] {
        let names = join(
            neglected.iter().filter(|(_, work)| **work == has_work).map(|(name, _)| name),
            ", ",
        );
        if !names.is_empty() {
            _ = write!(step, " {heading}: {names}.");
        }
    }
    Some(step)
}

fn join(parts: impl Iterator<Item = impl Display>, joint: &str) -> String {
    let mut text = String::new();
    for (position, part) in parts.enumerate() {
        _ = write!(text, "{}{part}", if position == 0 { "" } else { joint });
    }
    text
}

//! The arms: what the bandit believes of each, and whether it can run.

use super::text;
use crate::proto::*;
use crate::server::core::Fleet;
use crate::server::core::error::Result;
use crate::server::core::names::{ArmId, Category};
use crate::server::rpc::optional;

pub fn arms(fleet: &mut Fleet, request: ListArmsRequest) -> Result<ListArmsResponse> {
    let category: Option<Category> = optional(request.category.as_deref())?;
    let (policy, bandit) = (fleet.policy(), fleet.bandit());
    let ids: Vec<&ArmId> = policy.arms.keys().collect();
    let standings = bandit.standings(&policy.bandit, &ids, category.as_ref());

    let in_category = |id, category: &Category| {
        let standing = bandit.standings(&policy.bandit, &[id], Some(category)).pop()?;
        let (grades, mean, low, high) =
            (standing.grades, standing.mean, standing.low, standing.high);
        Some(CategoryStanding { category: category.to_string(), grades, mean, low, high })
    };
    let arms = policy.arms.iter().zip(standings).map(|((id, arm), standing)| {
        let obstacle = fleet.arm_obstacle(id, arm);
        let barred = category.as_ref().filter(|category| !arm.allows(Some(category)));
        let why_not = barred
            .map(|category| format!("it is not allowed {category} work"))
            .or(text(obstacle.as_ref()));
        let categories = if request.by_category { bandit.categories(id) } else { Vec::new() };
        ArmStanding {
            id: id.to_string(),
            grades: standing.grades,
            mean: standing.mean,
            low: standing.low,
            high: standing.high,
            p_best: standing.p_best,
            running: fleet.running_on(id, arm),
            unreported: standing.unreported,
            substitutions: standing.substitutions,
            mean_cost: standing.mean_cost,
            account: text(arm.account.as_ref()),
            available: why_not.is_none(),
            why_not,
            until: obstacle.and_then(|obstacle| obstacle.ending().time()).map(Into::into),
            categories: categories
                .into_iter()
                .filter_map(|category| in_category(id, category))
                .collect(),
        }
    });
    Ok(ListArmsResponse { arms: arms.collect() })
}

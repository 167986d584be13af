//! Each request goes to the core, and its answer is held against the model.

use fleetcoord::server::core::error::Result;
use fleetcoord::server::core::names::{Key, SessionId};
use fleetcoord::server::core::obstacle::Obstacle;
use fleetcoord::server::core::select::{SelectAsk, Selected, Selection, Source};
use fleetcoord::server::core::sessions::{ClaimAsk, Claimed, EndCause, Exit, ExitKind, Report};
use fleetcoord::server::core::time::{Period, after};

use crate::eligibility::candidates;
use crate::model::Waiter;
use crate::request::{PLAIN_KEYS, Request};
use crate::simulation::Simulation;
use crate::world::Gate;

impl Simulation {
    pub fn send(&mut self, request: Request) -> Result<()> {
        let Self { fleet, model, world, .. } = self;
        let now = world.now;
        match request {
            Request::Select(id, ask) => self.select(&id, &ask)?,
            Request::Claim(ask) => {
                let claimed = fleet.apply(now, |fleet| fleet.claim(ask.clone()))?;
                self.claimed(ask, claimed);
            }
            Request::Renew(id) => {
                let is_live = fleet.apply(now, |fleet| fleet.renew(&id).map(|it| it.is_live()));
                assert_eq!(is_live, model.session(&id).map(|it| it.facts.end.is_none()));
                model.session_mut(&id).into_iter().for_each(|it| it.renew(now.monotonic));
            }
            Request::Release(id, keys, cooldown) => self.release(&id, &keys, cooldown)?,
            Request::Report(id, report, exit) => self.report(&id, report, exit)?,
            Request::Grade(id, grade) => {
                let (serial, _) = fleet.apply(now, |fleet| fleet.grade(&id, grade))?;
                model.session_mut(&id).unwrap().facts.was_given_a_grade = true;
                let session = &fleet.sessions()[serial];
                assert!(session.is_live() || session.grade() == Some(grade), "a grade was lost");
            }
            Request::Cancel(id) => {
                fleet.apply(now, |fleet| fleet.cancel(&id).map(drop))?;
                model.end(&id, EndCause::Cancelled, world);
            }
            Request::SetCooldown(key, period) => {
                let until = after(now.wall, period);
                let key = fleet.apply(now, |fleet| fleet.set_cooldown(key, until, None))?;
                model.cooldowns.insert(key, until);
            }
            Request::ClearCooldown(key) => {
                fleet.apply(now, |fleet| fleet.clear_cooldown(key.clone()))?;
                model.cooldowns.remove(&key);
            }
            Request::SetSupply(items) => {
                fleet.apply(now, |fleet| fleet.set_supply("research", &items))?;
                model.supply = items;
            }
            Request::Reopen(key) => {
                fleet.apply(now, |fleet| fleet.reopen(key.clone()))?;
                model.reopen(&key, world);
            }
            Request::Approve(task) => {
                fleet.apply(now, |fleet| fleet.approve_gate(task))?;
                model.approvals.insert(task.into(), world.task(task).unwrap().1);
            }
            Request::SetPaused(paused) => {
                fleet.apply(now, |fleet| fleet.set_paused(paused));
                model.paused = paused;
            }
        }
        Ok(())
    }

    fn select(&mut self, id: &SessionId, ask: &SelectAsk) -> Result<()> {
        let now = self.world.now;
        let known = self.model.session(id).map(|it| it.facts.clone()).unwrap_or_default();
        let cascades = ask.task.is_none() && !ask.arm_only;
        let candidates = if cascades { candidates(&self.fleet, ask) } else { Vec::new() };
        let preview = self.dice.one_in(8).then(|| self.fleet.peek(ask));

        match self.fleet.apply(now, |fleet| fleet.select(id, ask))? {
            Selected::Granted(serial) => {
                let selection = self.fleet.sessions()[serial].selection.as_deref().unwrap();
                let work = selection.work.as_ref().map(|work| work.key.clone());
                if known.selected {
                    assert_eq!((&work, &selection.arm), (&known.work, &known.arm));
                    self.model.open(id, ask.lease, now);
                    self.count("replayed selections");
                    return Ok(());
                }
                if let Some(preview) = preview {
                    let peeked = Selection { token: Default::default(), ..selection.clone() };
                    assert_eq!(preview, Ok(Selected::Preview(Box::new(peeked))));
                }
                if let Err(unmet) = self.model.may_select(ask, selection, &self.world) {
                    panic!("{selection:?} was granted, though it needs: {unmet}");
                }
                if let Some(key) = work.filter(|_| cascades) {
                    self.assert_best(&key, selection, &candidates);
                }
                self.selected(id, ask, &selection.clone());
            }
            Selected::Idle(_) => {
                assert_eq!(candidates, [], "Select was idle");
                self.count("idle selections");
            }
            Selected::Refused(obstacle) => self.assert_stands(&obstacle),
            Selected::Ended(cause) => assert_eq!(known.end, Some(cause)),
            Selected::Preview(_) => panic!("only a peek gives a preview"),
        }
        Ok(())
    }

    /// Only an override, or a run of crashes, can pass over a better task.
    fn assert_best(&self, key: &Key, selection: &Selection, candidates: &[Key]) {
        assert!(key.of_kind("task").is_none() || candidates.contains(key), "{key} has obstacles");
        let crashes = |key: &Key| self.rows.contains_key(&format!("suspect/{key}"));
        let better = candidates.iter().take_while(|it| *it != key).find(|it| !crashes(it));
        assert!(selection.overridden || better.is_none(), "{key} went before {better:?}");
    }

    fn selected(&mut self, id: &SessionId, ask: &SelectAsk, selection: &Selection) {
        let Self { model, world, .. } = self;
        let mut keys = Vec::from_iter(selection.work.as_ref().map(|work| work.key.clone()));
        let facts = &mut model.open(id, ask.lease, world.now).facts;
        (facts.selected, facts.work) = (true, keys.first().cloned());
        facts.arm = selection.arm.clone();
        let label = match selection.work.as_ref().map(|work| &work.source) {
            Some(Source::Task { id, .. }) => {
                let (task, gate) = world.task(id).unwrap();
                keys.extend(
                    task.also_claims.iter().filter(|it| it.of_kind("task") != Some(id)).cloned(),
                );
                facts.in_queue = matches!(gate, Some(Gate::QueueBelow(_)));
                match gate.filter(|_| ask.task.is_none()) {
                    None => "tasks granted",
                    Some(Gate::After(_)) => "time gates passed",
                    Some(Gate::Merged(_) | Gate::ChecksPassed) => "PR gates passed",
                    Some(Gate::QueueBelow(_)) => "queue gates passed",
                    Some(_) => "other gates passed",
                }
            }
            Some(Source::Lane(lane)) if &**lane == "blog" => {
                facts.in_queue = true;
                model.posts.push(world.now.wall);
                "lanes granted"
            }
            Some(_) => "lanes granted",
            None => "arms granted",
        };
        model.grant(id, keys, selection.token, false);
        self.count(label);
    }

    pub fn claimed(&mut self, ask: ClaimAsk, claimed: Claimed) {
        let Self { model, world, .. } = self;
        match claimed {
            Claimed::Granted { token, .. } => {
                let session = model.open(&ask.session, ask.lease, world.now);
                let mut keys = ask.keys;
                keys.retain(|key| !session.holds(key));
                keys.sort();
                keys.dedup();
                if keys.is_empty() {
                    assert!(session.claims.iter().any(|claim| claim.token == token));
                    return self.count("replayed claims");
                }
                for key in &keys {
                    assert_eq!(model.may_claim(key, world), Ok(()), "{key} was granted");
                }
                model.grant(&ask.session, keys, token, ask.once);
                self.count("claims granted");
            }
            Claimed::Refused(obstacle) => self.assert_stands(&obstacle),
            Claimed::Ended(cause) => {
                assert_eq!(model.session(&ask.session).unwrap().facts.end, Some(cause));
            }
            Claimed::Waiting(ticket) => {
                let until = world.now.monotonic + ask.wait.get();
                model.waiters.push(Waiter { ticket, ask, until });
            }
        }
    }

    /// A refusal has a real cause.
    fn assert_stands(&self, obstacle: &Obstacle) {
        let (model, is_plain) = (&self.model, |key: &Key| PLAIN_KEYS.contains(&&**key));
        let stands = match obstacle {
            Obstacle::Held { key, .. } => model.holder(key).is_some(),
            Obstacle::Cooling { key, .. } => !is_plain(key) || model.cooldowns.contains_key(key),
            Obstacle::Done { key } => {
                model.done_keys.contains(key)
                    || key.of_kind("task").is_some_and(|task| model.ever_done.contains(task))
            }
            _ => false,
        };
        assert!(stands, "it is not so that {obstacle}");
    }

    fn release(&mut self, id: &SessionId, keys: &[Key], cooldown: Option<Period>) -> Result<()> {
        let Self { fleet, model, world, .. } = self;
        let released = fleet.apply(world.now, |fleet| fleet.release(id, keys, cooldown))?;
        let session = model.session_mut(id).unwrap();
        let mut freed: Vec<Key> = session.claims.iter().map(|claim| claim.key.clone()).collect();
        freed.retain(|key| session.facts.end.is_none() && (keys.is_empty() || keys.contains(key)));
        assert_eq!(released.keys, freed);
        if keys.is_empty() {
            model.end(id, EndCause::Released, world);
        } else {
            session.claims.retain(|claim| !freed.contains(&claim.key));
        }
        for (key, period) in freed.into_iter().zip(cooldown.into_iter().cycle()) {
            let until = model.cooldowns.entry(key).or_default();
            *until = after(world.now.wall, period).max(*until);
        }
        Ok(())
    }

    fn report(&mut self, id: &SessionId, report: Report, exit: Option<Exit>) -> Result<()> {
        let Self { fleet, model, world, .. } = self;
        let serial = fleet.apply(world.now, |fleet| fleet.report(id, report.clone(), exit))?.serial;
        let session = model.session_mut(id).unwrap();
        let (facts, supervised) = (&mut session.facts, session.lease.supervised);
        if facts.has_reported {
            self.count("replayed reports");
            return Ok(());
        }
        facts.says_done = report.done.or(facts.says_done);
        facts.was_given_a_grade |= report.grade.is_some();
        if facts.end.is_none() && supervised && exit.is_none() {
            return Ok(());
        }
        facts.has_reported = true;
        let stopped = facts.end == Some(EndCause::Cancelled)
            || exit.is_some_and(|exit| exit.kind == ExitKind::Interrupted);
        let is_gradable = report.outcome.is_some_and(|it| !it.is_providers_fault()) && !stopped;
        if is_gradable && report.grade.is_some() && facts.end.is_none() {
            assert_eq!(fleet.sessions()[serial].grade(), report.grade, "a grade was lost");
        }
        model.end(id, EndCause::Reported, world);
        model.finish(id, world);
        Ok(())
    }
}

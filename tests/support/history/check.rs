//! The model. A call takes effect at some moment after it was made and before it returned; one
//! with no answer, at any moment after it was made, or never.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use fleetcoord::proto::{self, SessionState};

use super::{Answer, Call, Grant, History, Life, Operation};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guarantee {
    OneHolder,
    TokensRise,
    LeaseLasts,
    NothingLost,
    GradeCountsOnce,
    DoneStaysDone,
}

#[derive(Debug)]
pub struct Violation {
    pub guarantee: Guarantee,
    pub evidence: String,
}

#[derive(Debug, Clone, Copy)]
pub struct Summary {
    pub operations: usize,
    pub unanswered: usize,
    pub grants: usize,
    pub lapses: usize,
    pub finished: usize,
    pub grades: u64,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { operations, unanswered, grants, lapses, finished, grades } = self;
        write!(
            f,
            "{operations} operations checked, {unanswered} of them unanswered: {grants} grants, \
             {lapses} lapses, {finished} keys done, {grades} grades"
        )
    }
}

/// A life whose grant was acknowledged.
#[derive(Clone, Copy)]
struct Holder<'a> {
    life: &'a Life,
    opening: &'a Operation,
    grant: &'a Grant,
}

impl fmt::Debug for Holder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.life.fmt(f)
    }
}

impl Operation {
    /// Where its answer says that the session stands.
    fn state(&self) -> Option<SessionState> {
        match self.answer {
            Answer::Granted(_) => Some(SessionState::Running),
            Answer::State(state) | Answer::Reported { state, .. } => Some(state),
            _ => None,
        }
    }

    fn gives_up(&self, key: &String) -> bool {
        match &self.call {
            Call::Release { keys } => keys.is_empty() || keys.contains(key),
            call => matches!(call, Call::Report { .. }),
        }
    }

    fn grade(&self) -> Option<f64> {
        match self.call {
            Call::Report { grade, .. } => grade,
            Call::Grade(grade) => Some(grade),
            _ => None,
        }
    }
}

impl<'a> Holder<'a> {
    fn operations(self) -> impl DoubleEndedIterator<Item = &'a Operation> {
        self.life.operations.iter()
    }

    /// The earliest moment at which its lease can have lapsed.
    fn safe_until(self) -> Duration {
        let until = |operation: &Operation| match (operation.state()?, &operation.call) {
            (SessionState::Released | SessionState::Reported, _) => Some(Duration::MAX),
            (SessionState::Running, Call::Release { .. }) => Some(operation.called),
            (SessionState::Running, _) => Some(operation.called + self.life.ttl),
            _ => None,
        };
        self.operations().filter_map(until).max().expect("it was granted")
    }

    /// The earliest moment at which another can have been granted `key`.
    fn holds_until(self, key: &String) -> Duration {
        let given_up = self.operations().find(|operation| operation.gives_up(key));
        given_up.map_or(Duration::MAX, |operation| operation.called).min(self.safe_until())
    }

    fn has_finished(self) -> bool {
        self.operations().any(|it| matches!(it.answer, Answer::Reported { done: true, .. }))
    }

    /// The last grade that was acknowledged, and every one that got no answer.
    fn possible_grades(self) -> Vec<Option<f64>> {
        let acknowledged = |it: &&Operation| {
            matches!(it.answer, Answer::Reported { .. } | Answer::Graded) && it.grade().is_some()
        };
        let unanswered = self.operations().filter(|it| it.answer == Answer::Unknown);
        let last = self.operations().rfind(acknowledged).and_then(Operation::grade);
        unanswered.filter_map(Operation::grade).map(Some).chain([last]).collect()
    }
}

#[derive(Default)]
struct Findings(Vec<Violation>);

impl Findings {
    fn require(&mut self, holds: bool, guarantee: Guarantee, evidence: fmt::Arguments) {
        if !holds {
            self.0.push(Violation { guarantee, evidence: evidence.to_string() });
        }
    }
}

impl History {
    pub fn violations(&self) -> Vec<Violation> {
        let mut holders: Vec<Holder> = self.holders().collect();
        holders.sort_by_key(|holder| holder.grant.token);
        let listed: HashMap<_, _> = self.listed.iter().map(|it| (&it.name, it)).collect();

        let mut findings = Findings::default();
        check_tokens(&holders, &mut findings);
        check_keys(&holders, &mut findings);
        for &holder in &holders {
            check_answers(holder, &mut findings);
            check_memory(holder, listed.get(&holder.grant.name).copied(), &mut findings);
        }
        self.check_done_refusals(&holders, &mut findings);

        let graded = self.listed.iter().filter(|it| it.arm.is_some() && it.reward.is_some());
        let (graded, learned) = (graded.count() as u64, self.grades_learned);
        let evidence = format_args!("{graded} sessions taught the arms {learned} grades");
        findings.require(graded == learned, Guarantee::GradeCountsOnce, evidence);
        findings.0
    }

    pub fn summary(&self) -> Summary {
        Summary {
            operations: self.operations().count(),
            unanswered: self.operations().filter(|it| it.answer == Answer::Unknown).count(),
            grants: self.holders().count(),
            lapses: self.listed.iter().filter(|it| it.state() == SessionState::Lapsed).count(),
            finished: self.holders().filter(|holder| holder.has_finished()).count(),
            grades: self.grades_learned,
        }
    }

    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.lives.iter().flat_map(|life| &life.operations)
    }

    fn holders(&self) -> impl Iterator<Item = Holder<'_>> {
        self.lives.iter().filter_map(|life| match life.operations.first()? {
            opening @ Operation { answer: Answer::Granted(grant), .. } => {
                Some(Holder { life, opening, grant })
            }
            _ => None,
        })
    }

    /// A key answers "done" only once one of its holders has said so.
    fn check_done_refusals(&self, holders: &[Holder], findings: &mut Findings) {
        let mut first_said = HashMap::new();
        for holder in holders {
            let says_done = |it: &&Operation| matches!(it.call, Call::Report { done: true, .. });
            let Some(report) = holder.operations().find(says_done) else { continue };
            for key in &holder.grant.keys {
                let at = first_said.entry(key).or_insert(report.called);
                *at = report.called.min(*at);
            }
        }
        for refusal in self.operations() {
            let Answer::Done(key) = &refusal.answer else { continue };
            let was_said = first_said.get(key).is_some_and(|at| *at <= refusal.returned);
            let evidence = format_args!("nobody had finished {key}: {refusal:?}");
            findings.require(was_said, Guarantee::DoneStaysDone, evidence);
        }
    }
}

/// No two grants share a token, and none was asked for after one with a higher token returned.
fn check_tokens(by_token: &[Holder], findings: &mut Findings) {
    let Some((&first, rest)) = by_token.split_first() else { return };
    let (mut previous, mut last_asked) = (first, first);
    for &next in rest {
        let is_new = previous.grant.token < next.grant.token;
        findings.require(is_new, Guarantee::TokensRise, format_args!("{previous:?} and {next:?}"));
        let in_order = last_asked.opening.called <= next.opening.returned;
        let evidence = format_args!("{next:?} came before {last_asked:?}");
        findings.require(in_order, Guarantee::TokensRise, evidence);
        previous = next;
        if next.opening.called > last_asked.opening.called {
            last_asked = next;
        }
    }
}

/// Each holder of a key was granted it only after the one before had let go, and not finished it.
fn check_keys(by_token: &[Holder], findings: &mut Findings) {
    let mut latest = HashMap::new();
    for &next in by_token {
        for key in &next.grant.keys {
            let Some(previous) = latest.insert(key, next) else { continue };
            let evidence = format_args!("{key} went from {previous:?} to {next:?}");
            let was_free = previous.holds_until(key) <= next.opening.returned;
            findings.require(was_free, Guarantee::OneHolder, evidence);
            findings.require(!previous.has_finished(), Guarantee::DoneStaysDone, evidence);
        }
    }
}

/// A session is never unknown, lapses no sooner than its TTL allows, and ends once.
fn check_answers(holder: Holder, findings: &mut Findings) {
    let (evidence, mut end) = (format_args!("{holder:?}"), None);
    for operation in holder.operations() {
        if let Answer::Reported { grade, .. } = operation.answer {
            findings.require(grade == operation.grade(), Guarantee::NothingLost, evidence);
        }
        // Only the correction of a grade can come too late.
        if let Answer::Refused(_) = operation.answer {
            let is_grade = matches!(operation.call, Call::Grade(_));
            findings.require(is_grade, Guarantee::NothingLost, evidence);
        }
        let Some(state) = operation.state() else { continue };
        let follows = state != SessionState::Unknown && end.is_none_or(|end| end == state);
        findings.require(follows, Guarantee::NothingLost, evidence);
        let is_early = state == SessionState::Lapsed && operation.returned < holder.safe_until();
        findings.require(!is_early, Guarantee::LeaseLasts, evidence);
        end = end.or((state != SessionState::Running).then_some(state));
    }
}

/// In the end the server remembers all that it acknowledged.
fn check_memory(holder: Holder, listed: Option<&proto::Session>, findings: &mut Findings) {
    let end = holder.operations().filter_map(Operation::state).next_back();
    let is_remembered = listed.is_some_and(|listed| {
        let keeps =
            |key| listed.keys.contains(key) || holder.operations().any(|it| it.gives_up(key));
        (end == Some(SessionState::Running) || end == Some(listed.state()))
            && holder.grant.keys.iter().all(keeps)
            && holder.possible_grades().contains(&listed.reward)
            && (listed.done || !holder.has_finished())
    });
    let evidence = format_args!("{holder:?} is listed as {listed:?}");
    findings.require(is_remembered, Guarantee::NothingLost, evidence);
}

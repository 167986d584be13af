//! `--grade`: runs the grader and reads what it prints.

use std::future::pending;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use fleetcoord::client::{Keeper, Loss};
use fleetcoord::proto::{Outcome, ReportRequest, SessionState};
use fleetcoord::server::core::time::Period;
use serde_json::{Map, Value};
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStdout, Command};
use tokio::time::{Instant, timeout};

use super::Group;
use super::supervisor::{Stop, Supervisor};
use crate::output::{self, length};
use crate::report::parse_grade;

/// Of a longer output only the end is read.
const KEPT_BYTES: usize = 64 * 1024;
/// How long the output may stay open after the grader has ended.
const LAST_BYTES: Duration = Duration::from_secs(2);

pub struct Grader {
    pub script: String,
    pub timeout: Duration,
}

pub enum Graded {
    As(ReportRequest),
    Not,
    /// The wrapper was signalled, or the session cancelled, meanwhile.
    Interrupted,
}

impl Grader {
    pub fn command(&self) -> Command {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &self.script]).stdin(Stdio::null()).stdout(Stdio::piped());
        command
    }

    pub async fn run(&self, command: Command, by: &mut Supervisor, keeper: &Keeper) -> Graded {
        self.try_run(command, by, keeper).await.unwrap_or_else(|error| {
            output::warn(format!("no grade from --grade: {error:#}"));
            Graded::Not
        })
    }

    async fn try_run(
        &self,
        command: Command,
        supervisor: &mut Supervisor,
        keeper: &Keeper,
    ) -> Result<Graded> {
        let mut group = Group::spawn(command).context("it could not be started")?;
        let printed = tokio::spawn(read_tail(group.take_stdout().expect("it is piped")));
        let deadline = Instant::now() + self.timeout;
        let ended = supervisor.watch(group, Some(deadline), cancellation(keeper)).await?;
        match (ended.stop, ended.code) {
            (Some(Stop::Signalled | Stop::Lost(_)), _) => return Ok(Graded::Interrupted),
            (Some(Stop::OutOfTime), _) => {
                bail!("it ran for over {}; --grade-timeout allows more", length(self.timeout));
            }
            (None, 0) => {}
            (None, code) => bail!("it exited with code {code}"),
        }
        let printed = (timeout(LAST_BYTES, printed).await)
            .map_err(|_| anyhow!("it left a process holding its output open"))???;
        parse(&String::from_utf8_lossy(&printed)).map(Graded::As)
    }
}

/// The grade of a session that lost its lease in any other way still counts.
async fn cancellation(keeper: &Keeper) -> Loss {
    match keeper.lost().await {
        loss @ Loss::Ended(SessionState::Cancelled) => loss,
        _ => pending().await,
    }
}

async fn read_tail(mut output: ChildStdout) -> std::io::Result<Vec<u8>> {
    let mut tail = Vec::new();
    while output.read_buf(&mut tail).await? > 0 {
        if tail.len() > 2 * KEPT_BYTES {
            tail.drain(..tail.len() - KEPT_BYTES);
        }
    }
    Ok(tail)
}

/// Reads a grade or a JSON report from the end of the output, after any chatter.
fn parse(printed: &str) -> Result<ReportRequest> {
    let printed = printed.trim_start_matches('\u{feff}').trim();
    let last_line = printed.lines().last().context("it printed nothing")?;
    if !last_line.ends_with('}') {
        let shown: String = last_line.chars().take(200).collect();
        return Ok(ReportRequest { reward: Some(parse_grade(&shown)?), ..Default::default() });
    }
    let start = printed.rfind("\n{").unwrap_or(0);
    let fields = serde_json::from_str(printed).or_else(|_| serde_json::from_str(&printed[start..]));
    report_from(fields.context("its JSON cannot be read")?)
}

fn report_from(fields: Map<String, Value>) -> Result<ReportRequest> {
    let mut report = ReportRequest::default();
    let mut unknown = Vec::new();
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        if !set_field(&mut report, name, value).with_context(|| format!("its {name:?} is wrong"))? {
            unknown.push(name);
        }
    }
    let known = "outcome, reward, done, ran, cost and retry_after";
    ensure!(report != ReportRequest::default(), "its JSON sets none of {known}");
    if !unknown.is_empty() {
        output::warn(format!("ignored {unknown:?} from --grade: a report has {known}"));
    }
    Ok(report)
}

/// Tells whether a report has such a field.
fn set_field(report: &mut ReportRequest, name: &str, value: &Value) -> Result<bool> {
    let text = value.as_str().map_or_else(|| value.to_string(), String::from);
    match name {
        "outcome" => report.set_outcome(text.parse::<Outcome>().map_err(anyhow::Error::msg)?),
        "reward" | "grade" => report.reward = Some(parse_grade(&text)?),
        "done" => report.done = Some(text.parse()?),
        "ran" => report.ran = Some(text),
        "cost" => report.cost = Some(text.parse()?),
        "retry_after" => {
            let period: Period = match value.as_f64() {
                Some(seconds) => Duration::try_from_secs_f64(seconds)?.try_into()?,
                None => text.parse()?,
            };
            report.retry_after = Some(period.get().into());
        }
        _ => return Ok(false),
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grade_is_read_after_any_chatter() {
        for printed in ["0.7", " .7\r\n", "ran 3 tests\n0.70\n\n", "ok {}\n{\n \"grade\": 0.7\n}"] {
            assert_eq!(parse(printed).unwrap().reward, Some(0.7), "{printed:?}");
        }
    }

    #[test]
    fn a_json_report_sets_only_the_fields_that_it_has() {
        let expected = ReportRequest {
            outcome: Outcome::RateLimited.into(),
            done: Some(false),
            retry_after: Some(Duration::from_secs(90).into()),
            ..Default::default()
        };
        for retry_after in ["90", "\"90s\""] {
            let fields = r#""outcome": "rate-limited", "done": false, "reward": null"#;
            let printed = format!("{{{fields}, \"retry_after\": {retry_after}}}");
            assert_eq!(parse(&printed).unwrap(), expected);
        }
    }

    #[test]
    fn nonsense_is_no_grade() {
        let printed = ["", "63", "-1", "NaN", "0.7 stars", "0.7\nFAILED", "{}", "{\"reward\": 7}"];
        for printed in printed.into_iter().chain(["{\"outcome\": \"great\"}", "{\"done\": 1}"]) {
            assert!(parse(printed).is_err(), "{printed:?}");
        }
    }
}

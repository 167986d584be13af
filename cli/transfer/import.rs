//! `import`: reads a file, hands its rows to the server, and says what became of them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use fleetcoord::client::Client;
use fleetcoord::proto::{ImportBanditRequest, ImportSessionsRequest, ImportTally};
use fleetcoord::server::core::limits;
use serde::Serialize;

use super::{Kind, records, show_progress, state};
use crate::context::agent_or_enclosing;
use crate::output::{self, Page, count, tally};
use crate::{Context, Exit};

/// Small enough that the requests of live sessions hardly wait behind one.
const BATCH: usize = 500;

/// Learn from a bandit state or session records of gptme-sessions; nothing counts twice
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    fleetcoord import sessions state/sessions/session-records.jsonl --agent bob --dry-run")]
pub struct Import {
    kind: Kind,
    file: PathBuf,
    /// Whose sessions these are, for the sequence override [env: FLEETCOORD_AGENT]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Count what would be taken, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Default, Serialize)]
struct Imported {
    dry_run: bool,
    #[serde(flatten)]
    tally: ImportTally,
    /// Why the first of the unreadable rows are so.
    problems: Vec<String>,
}

impl Import {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let client = cx.client()?;
        let (imported, noun) = match self.kind {
            Kind::Bandit => (self.bandit(&client).await, "arm"),
            Kind::Sessions => (self.sessions(&client).await, "record"),
        };
        let imported =
            imported.with_context(|| format!("cannot import {}", self.file.display()))?;
        for problem in &imported.problems {
            output::warn(output::printable(&format!("{}: {problem}", self.file.display())));
        }
        cx.show(&imported, |page| imported.describe(page, noun))?;
        Ok(Exit::DONE)
    }

    async fn bandit(&self, client: &Client) -> Result<Imported> {
        let state::State { arms, was_exported, mut problems } =
            state::read(File::open(&self.file)?)?;
        if let ([], [first, ..]) = (&arms[..], &problems[..]) {
            bail!("it is not the state of a bandit over harnesses and models: {first}");
        }
        let request = ImportBanditRequest { arms, was_exported, dry_run: self.dry_run };
        let tally = client.import_bandit(request).await?.tally.unwrap_or_default();

        let unreadable = problems.len() as u32;
        problems.truncate(limits::IMPORT_PROBLEMS);
        let mut imported = Imported { dry_run: self.dry_run, tally, problems };
        imported.skip("unreadable", unreadable);
        Ok(imported)
    }

    async fn sessions(&self, client: &Client) -> Result<Imported> {
        let records::Records { records, duplicates, unreadable, problems } =
            records::read(BufReader::new(File::open(&self.file)?))?;
        match (&records[..], &problems[..]) {
            ([], [first, ..]) => bail!("no line of it is a session record; {first}"),
            ([], []) => output::warn(format!("{} is empty", self.file.display())),
            _ => {}
        }
        let mut imported = Imported { dry_run: self.dry_run, problems, ..Imported::default() };
        imported.skip("duplicate", duplicates);
        imported.skip("unreadable", unreadable);

        let all = records.len();
        for (start, batch) in (0usize..).step_by(BATCH).zip(records.chunks(BATCH)) {
            let before = &records[start.saturating_sub(2)..start];
            let reply = client.import_sessions(ImportSessionsRequest {
                agent: agent_or_enclosing(self.agent.clone()).unwrap_or_default(),
                records: batch.to_vec(),
                categories_before: before.iter().map(|record| record.category().into()).collect(),
                dry_run: self.dry_run,
            });
            let reply = reply.await.inspect_err(|_| {
                if start > 0 && !self.dry_run {
                    output::note(format!("stopped after {start} records; it is safe to run again"));
                }
            });
            imported.add(reply?.tally.unwrap_or_default());
            let end = start + batch.len();
            show_progress(start..end, || format!("sent {end} of {all} records"));
        }
        Ok(imported)
    }
}

impl Imported {
    fn skip(&mut self, reason: &str, rows: u32) {
        self.tally.skipped.extend((rows > 0).then(|| (reason.into(), rows)));
    }

    fn add(&mut self, more: ImportTally) {
        let add_each = |sums: &mut BTreeMap<String, u32>, more: BTreeMap<_, u32>| {
            more.into_iter().for_each(|(name, rows)| *sums.entry(name).or_default() += rows);
        };
        self.tally.taken += more.taken;
        self.tally.corrected += more.corrected;
        self.tally.overlapping += more.overlapping;
        add_each(&mut self.tally.skipped, more.skipped);
        add_each(&mut self.tally.unknown_arms, more.unknown_arms);
    }

    fn describe(&self, page: &mut Page, noun: &str) {
        let ImportTally { taken, corrected, skipped, unknown_arms, overlapping } = &self.tally;
        let overlap = match overlapping {
            0 => String::new(),
            rows => format!(" ({rows} overlapping an earlier import, which counts once)"),
        };
        let all_skipped = count(skipped.values().sum::<u32>(), noun);
        page.facts([
            ("Taken", Some(count(taken, noun) + &overlap)),
            ("Corrected", (*corrected > 0).then(|| count(corrected, "grade"))),
            ("Skipped", tally(skipped).map(|reasons| format!("{all_skipped}: {reasons}"))),
        ]);

        let names =
            unknown_arms.iter().map(|(name, rows)| format!("{name} ({})", count(rows, noun)));
        page.section("Neither an arm nor an alias:", names);
        if let Some(name) = unknown_arms.keys().next() {
            page.line("To take them, add each to fleet.toml as an arm, or under its arm as in");
            page.line(format!("  aliases = [{name:?}]"));
            page.line("then run `fleetcoord reload` and import again.");
        }
        if self.dry_run {
            page.gap();
            page.line("This was a dry run: nothing has changed.");
        }
    }
}

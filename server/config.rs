//! Reads `fleet.toml` into a [`Policy`].

use std::io::Read;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml::{Table, Value};
use xxhash_rust::xxh3::xxh3_64;

use super::core::limits;
use super::core::policy::Policy;
use super::github::GitHub;

/// Where a server's policy comes from.
#[derive(Debug, Clone, Default)]
pub struct Config {
    pub file: Option<PathBuf>,
    /// Takes the place of the file's `tasks`.
    pub tasks: Option<PathBuf>,
}

impl Config {
    /// Reads and validates the policy, with every path in it made absolute. This blocks.
    pub fn load(&self) -> Result<Policy> {
        let mut policy = match &self.file {
            Some(file) => read(file).with_context(|| format!("cannot use {}", file.display()))?,
            None => parse("")?,
        };
        if let Some(tasks) = self.tasks.as_ref().or(policy.tasks.as_ref()) {
            let context = || format!("cannot open the task directory {}", tasks.display());
            policy.tasks = Some(tasks.canonicalize().with_context(context)?);
        }
        Ok(policy)
    }
}

fn read(file: &Path) -> Result<Policy> {
    let mut policy = parse(&read_text(file)?)?;
    let root = path::absolute(file)?.parent().expect("it is a file").canonicalize()?;
    let lessons = policy.lanes.values_mut().flat_map(|lane| &mut lane.lessons);
    for path in lessons.chain(&mut policy.tasks).chain(policy.listen.paths_mut()) {
        *path = root.join(&path);
    }
    Ok(Policy { root: Some(root), ..policy })
}

pub(super) fn read_text(file: &Path) -> Result<String> {
    let mut text = String::new();
    std::fs::File::open(file)?.take(limits::FILE_BYTES + 1).read_to_string(&mut text)?;
    ensure!(text.len() as u64 <= limits::FILE_BYTES, "it has over {} bytes", limits::FILE_BYTES);
    Ok(text)
}

/// Parses and validates the text of a policy file. An error in one value names its line.
pub fn parse(text: &str) -> Result<Policy> {
    // Merging loses the line numbers, so the text is checked as it stands first.
    toml::from_str::<Policy>(text)?;
    let mut table: Table = text.parse()?;
    inherit_selection(&mut table);
    let id = format!("{:08x}", xxh3_64(table.to_string().as_bytes()) as u32);

    let policy = Policy { id: id.into(), ..table.try_into()? };
    policy.validate()?;
    GitHub::new(&policy.github.api_url, None).context("github.api_url")?;
    Ok(policy)
}

/// What an agent's `selection` leaves out is as in the fleet's.
fn inherit_selection(file: &mut Table) {
    let shared = file.get("selection").and_then(Value::as_table).cloned().unwrap_or_default();
    let agents = file.get_mut("agents").and_then(Value::as_table_mut).into_iter().flatten();
    for own in agents.filter_map(|(_, agent)| agent.get_mut("selection")?.as_table_mut()) {
        for (name, value) in &shared {
            own.entry(name).or_insert_with(|| value.clone());
        }
    }
}

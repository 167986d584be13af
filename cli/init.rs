//! `init`: writes a commented policy for the current workspace.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use anyhow::{Context as _, Result, bail};
use fleetcoord::server::core::gates::Repo;
use fleetcoord::server::core::policy::BUILT_IN_LANES;
use serde_json::json;

use crate::{Context, Exit};

pub const POLICY_FILE: &str = "fleet.toml";

/// Write a commented fleet.toml for the current workspace
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord init && fleetcoord serve")]
pub struct Init {}

impl Init {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let repo = origin();
        match create_whole(POLICY_FILE, &policy(repo.as_ref())) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                bail!("{POLICY_FILE} is already here: edit it, or move it away first")
            }
            created => created.with_context(|| format!("cannot write {POLICY_FILE}"))?,
        }
        fs::create_dir_all("tasks").context("cannot create tasks/")?;

        cx.show(&json!({ "file": POLICY_FILE, "repo": repo }), |page| {
            page.line(format!(
                "Wrote {POLICY_FILE}. Name your arms in it, then run `fleetcoord serve`."
            ));
        })?;
        Ok(Exit::DONE)
    }
}

/// Half a policy would be served as if it were whole, and would stand in the way of another try.
fn create_whole(name: &str, text: &str) -> io::Result<()> {
    let ordinary = Permissions::from_mode(0o666);
    let mut draft = tempfile::Builder::new().permissions(ordinary).tempfile_in(".")?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist_noclobber(name)?;
    Ok(())
}

fn policy(repo: Option<&Repo>) -> String {
    let repo = repo.map_or("# repo = \"owner/name\"".into(), |repo| format!("repo = \"{repo}\""));
    let lanes: String = BUILT_IN_LANES
        .lines()
        .map(|line| format!("# {line}").trim_end().to_owned() + "\n")
        .collect();
    include_str!("init.toml").replace("{repo}", &repo) + &lanes
}

/// The GitHub repository that this checkout was cloned from.
fn origin() -> Option<Repo> {
    let output = Command::new("git").args(["remote", "get-url", "origin"]).output().ok()?;
    let url = String::from_utf8(output.stdout).ok()?;
    let path = url.trim().split_once("github.com")?.1.trim_matches([':', '/']);
    path.strip_suffix(".git").unwrap_or(path).parse().ok()
}

#[cfg(test)]
mod tests {
    use fleetcoord::server::config::parse;
    use fleetcoord::server::core::policy::Policy;

    use super::*;

    #[test]
    fn the_commented_settings_are_valid_and_show_the_defaults() {
        let is_prose = |line: &&str| line.starts_with("##") || line.starts_with("# lanes = {}");
        let text = policy(None);
        let lines = text.lines().filter(|line| !is_prose(line));
        let lines: Vec<_> =
            lines.map(|line| line.strip_prefix('#').unwrap_or(line).trim_start()).collect();
        let (shown, usual) = (parse(&lines.join("\n")).unwrap(), Policy::default());
        assert_eq!(shown.arms.len(), 2);
        assert_eq!(
            (
                shown.sessions,
                shown.failures,
                shown.selection,
                shown.health,
                shown.bandit,
                shown.lanes
            ),
            (
                usual.sessions,
                usual.failures,
                usual.selection,
                usual.health,
                usual.bandit,
                usual.lanes
            ),
        );
    }
}

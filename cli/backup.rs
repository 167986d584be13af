//! `backup` and `restore`.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::{self, Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use fleetcoord::client::{Client, Home};
use fleetcoord::server::{self, store};
use serde_json::json;

use crate::output::count;
use crate::{Context, Exit};

/// Copy the whole state of a running server to a file that only you can read
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord backup fleet-backup.jsonl")]
pub struct Backup {
    /// It is replaced only by a backup that is complete
    file: PathBuf,
}

impl Backup {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        let shown = self.file.display();
        let rows = save(&cx.client()?, &self.file).await;
        let rows = rows.with_context(|| format!("cannot back up to {shown}"))?;
        cx.show(&json!({ "file": shown.to_string(), "rows": rows }), |page| {
            page.line(format!("Wrote {} to {shown}.", count(rows, "row")));
        })?;
        Ok(Exit::DONE)
    }
}

async fn save(client: &Client, path: &Path) -> Result<usize> {
    let path = path.canonicalize().or_else(|_| path::absolute(path))?;
    ensure!(path.is_file() || !path.exists(), "it is not a regular file");
    let directory = path.parent().expect("it is not the root");
    // A temporary file has mode 0600, and goes if anything below fails.
    let mut draft = tempfile::NamedTempFile::with_prefix_in(".fleetcoord-backup-", directory)?;
    let mut download = client.backup().await?;
    while let Some(bytes) = download.next().await? {
        draft.write_all(&bytes)?;
    }
    draft.as_file().sync_all()?;
    draft.rewind()?;
    let rows = store::backup::read(&draft).context("the copy is not sound")?.len();
    draft.persist(&path)?;
    File::open(directory)?.sync_all()?;
    Ok(rows)
}

/// Put a backup in the place of the store, while no server runs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fleetcoord restore fleet-backup.jsonl")]
pub struct Restore {
    file: PathBuf,
    /// Restore into PostgreSQL [default: sled, in the home]
    #[arg(long, value_name = "URL", env = "FLEETCOORD_STORE", hide_env_values = true)]
    store: Option<String>,
    /// Replace a store that is sound; it is set aside, not deleted
    #[arg(long)]
    force: bool,
    /// Let the backup's running sessions go on; safe only if nothing was granted after it
    #[arg(long)]
    keep_sessions: bool,
}

impl Restore {
    pub async fn run(self, cx: &Context) -> Result<Exit> {
        server::panics::make_fatal();
        let Self { file, store, force, keep_sessions } = self;
        let (home, store) = (Home::resolve(cx.home.clone())?, store.filter(|url| !url.is_empty()));
        let restored = server::Restore { file, home, store, force, keep_sessions }.run().await?;
        cx.show(&restored, |page| {
            page.line(format!("Restored {} to {}.", count(restored.rows, "row"), restored.store));
            if let Some(path) = &restored.set_aside {
                page.line(format!("What was there is kept in {}.", path.display()));
            }
            if restored.running > 0 && !keep_sessions {
                page.line(format!(
                    "{} running in the backup cannot renew. Held keys are free after one TTL.",
                    count(restored.running, "session")
                ));
            }
        })?;
        Ok(Exit::DONE)
    }
}

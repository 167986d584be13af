//! `completions`.

use anyhow::Result;

use crate::{Context, Exit, commands, output};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:
  fleetcoord completions bash > ~/.local/share/bash-completion/completions/fleetcoord")]
pub struct Completions {
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

impl Completions {
    pub async fn run(self, _: &Context) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut commands::whole_parser(),
            "fleetcoord",
            &mut script,
        );
        output::print(&String::from_utf8(script)?)?;
        Ok(Exit::DONE)
    }
}

//! Where `serve --listen` finds its certificate and tokens. No secret is part of the policy.

use std::fmt;
use std::path::PathBuf;

use serde::Deserialize;

use super::require;
use crate::server::core::limits;
use crate::server::core::names::{Agent, Invalid};

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ListenPolicy {
    pub cert_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
    pub tokens: Vec<TokenPolicy>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TokenPolicy {
    pub file: PathBuf,
    pub role: Role,
    /// The one name under which a token of the agent role acts.
    pub agent: Option<Agent>,
}

/// Each role may do all that those before it may.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Read,
    Agent,
    Admin,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Agent => "agent",
            Self::Admin => "admin",
        })
    }
}

impl ListenPolicy {
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let tokens = self.tokens.iter_mut().map(|token| &mut token.file);
        tokens.chain(&mut self.cert_file).chain(&mut self.key_file)
    }

    pub(super) fn validate(&self) -> Result<(), Invalid> {
        require(
            self.cert_file.is_some() == self.key_file.is_some(),
            "listen.cert_file and listen.key_file go together",
        )?;
        require(
            self.tokens.len() <= limits::BEARER_TOKENS,
            format!("listen.tokens can have at most {} entries", limits::BEARER_TOKENS),
        )?;
        self.tokens.iter().try_for_each(|TokenPolicy { file, role, agent }| {
            let fault = match role {
                Role::Agent => "needs `agent = \"NAME\"`",
                Role::Read | Role::Admin => "cannot be tied to an agent",
            };
            let message = format!("listen.tokens: the {role} token in {} {fault}", file.display());
            require(agent.is_some() == (*role == Role::Agent), message)
        })
    }
}

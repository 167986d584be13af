//! A decision as it is recorded in its session.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::server::core::gates::Repo;
use crate::server::core::names::{ArmId, Category, Key, LaneName, TaskId, Token};
use crate::server::core::rows::is_default;
use crate::server::core::tasks::Phase;

/// The categories of an agent's last but one and last sessions.
pub type Before = [Option<Category>; 2];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    pub token: Token,
    #[serde(skip_serializing_if = "is_default")]
    pub work: Option<Work>,
    #[serde(skip_serializing_if = "is_default")]
    pub category: Option<Category>,
    #[serde(skip_serializing_if = "is_default")]
    pub arm: Option<ArmId>,
    /// The id of the policy that decided.
    pub policy: Arc<str>,
    #[serde(skip_serializing_if = "is_default")]
    pub signals: Vec<String>,
    pub reasons: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub runners_up: Vec<Rival>,
    /// An override changed the pick.
    #[serde(skip_serializing_if = "is_default")]
    pub overridden: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub after: Before,
    /// The repositories whose queue gates it passed.
    #[serde(skip_serializing_if = "is_default")]
    pub queues: Vec<Repo>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub key: Key,
    pub tier: u8,
    pub title: String,
    pub score: u32,
    pub source: Source,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// With the fingerprint of its file when it was granted.
    Task {
        id: TaskId,
        fingerprint: u64,
    },
    Lane(LaneName),
    Idea {
        lane: LaneName,
        id: TaskId,
        phase: Phase,
    },
    Refill(LaneName),
}

impl Source {
    /// The lane whose work this is. Refilling a lane is not the lane's own work.
    pub fn lane(&self) -> Option<&LaneName> {
        match self {
            Self::Lane(lane) | Self::Idea { lane, .. } => Some(lane),
            Self::Task { .. } | Self::Refill(_) => None,
        }
    }
}

/// Work that was eligible, and not picked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rival {
    pub key: Key,
    pub tier: u8,
    pub score: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub category: Option<Category>,
}

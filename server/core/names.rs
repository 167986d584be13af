//! Checked names and numbers. Holding one is proof that it is within its limits.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::limits;

/// A value that breaks a rule of its type. The text names the cause and what is allowed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

/// Refuses text that is blank, too long or not fit for a terminal.
pub fn check_text(what: &str, text: &str, max_bytes: usize) -> Result<(), Invalid> {
    if text.trim().is_empty() {
        Err(Invalid(format!("{what} cannot be empty")))
    } else if text.len() > max_bytes {
        let length = text.len();
        Err(Invalid(format!("{what} can have at most {max_bytes} bytes, not {length}")))
    } else if text.chars().any(char::is_control) {
        Err(Invalid(format!("{what} cannot contain control characters: {text:?}")))
    } else {
        Ok(())
    }
}

fn as_given(text: &str) -> Result<Arc<str>, Invalid> {
    Ok(text.into())
}

fn lower_case(text: &str) -> Result<Arc<str>, Invalid> {
    let is_lower = |byte: u8| byte.is_ascii() && !byte.is_ascii_uppercase();
    Ok(match text.trim() {
        text if text.bytes().all(is_lower) => text.into(),
        text => text.to_lowercase().into(),
    })
}

fn harness_and_model(text: &str) -> Result<Arc<str>, Invalid> {
    match text.split_once(':') {
        Some((harness, model)) if !harness.is_empty() && !model.is_empty() => Ok(text.into()),
        _ => Err(Invalid(format!("an arm is written harness:model, not {text:?}"))),
    }
}

/// The part of a key before its first colon says what kind of thing the key is.
fn key_prefix(text: &str) -> Result<Arc<str>, Invalid> {
    let name = lower_case(text)?;
    if name.contains([':', '/']) || ["task", "lane", "refill", "arm", "account"].contains(&&*name) {
        return Err(Invalid(format!(
            "{text:?} cannot name a lane: leave out `:` and `/`, and avoid task, lane, refill, arm and account"
        )));
    }
    Ok(name)
}

macro_rules! name {
    ($(#[$doc:meta])* $name:ident, $what:literal, $max_bytes:expr, $normalise:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(Arc<str>);

        impl FromStr for $name {
            type Err = Invalid;
            fn from_str(text: &str) -> Result<Self, Invalid> {
                let name = $normalise(text)?;
                check_text($what, &name, $max_bytes)?;
                Ok(Self(name))
            }
        }

        impl TryFrom<String> for $name {
            type Error = Invalid;
            fn try_from(text: String) -> Result<Self, Invalid> {
                text.parse()
            }
        }

        impl Deref for $name {
            type Target = str;
            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

name!(
    /// What a claim holds and a cooldown cools: any text, such as `task:fix-ci`.
    Key, "a key", limits::KEY_BYTES, as_given
);
name!(
    /// A holder's credential. It is never shown to anyone else.
    SessionId, "a session id", limits::NAME_BYTES, as_given
);
name!(
    /// A name that many sessions share. It is never an identity.
    Agent, "an agent name", limits::NAME_BYTES, lower_case
);
name!(
    /// A task file's name without its `.md`.
    TaskId, "a task id", limits::TASK_ID_BYTES, as_given
);
name!(Category, "a category", limits::NAME_BYTES, lower_case);
name!(Pool, "a pool", limits::NAME_BYTES, lower_case);
name!(LaneName, "a lane name", limits::NAME_BYTES, key_prefix);
name!(Account, "an account", limits::NAME_BYTES, as_given);
name!(
    /// `harness:model`, split at the first colon.
    ArmId, "an arm", limits::NAME_BYTES, harness_and_model
);

impl Default for Agent {
    fn default() -> Self {
        Self("agent".into())
    }
}

impl Default for Pool {
    fn default() -> Self {
        Self("general".into())
    }
}

impl Pool {
    pub fn is_general(&self) -> bool {
        &*self.0 == "general"
    }
}

impl ArmId {
    pub fn harness_and_model(&self) -> (&str, &str) {
        self.split_once(':').expect("checked when parsed")
    }
}

impl Key {
    fn joined(kind: &str, name: &str) -> Self {
        Self([kind, name].join(":").into())
    }

    pub fn task(id: &TaskId) -> Self {
        Self::joined("task", id)
    }

    pub fn lane(lane: &LaneName) -> Self {
        Self::joined("lane", lane)
    }

    /// One of the numbered places in a lane that admits several sessions.
    pub fn slot(lane: &LaneName, number: u32) -> Self {
        Self::joined("lane", &format!("{lane}/{number}"))
    }

    pub fn item(lane: &LaneName, item: &str) -> Result<Self, Invalid> {
        Self::joined(lane, item).parse()
    }

    pub fn refill(lane: &LaneName) -> Self {
        Self::joined("refill", lane)
    }

    pub fn arm(arm: &ArmId) -> Self {
        Self::joined("arm", arm)
    }

    pub fn account(account: &Account) -> Self {
        Self::joined("account", account)
    }

    /// Its text, without a copy.
    pub fn shared(&self) -> Arc<str> {
        self.0.clone()
    }

    /// What follows `kind:`, if the key is of that kind.
    pub fn of_kind(&self, kind: &str) -> Option<&str> {
        self.strip_prefix(kind)?.strip_prefix(':')
    }
}

/// A fencing token. Each grant's is higher than every one before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Token(pub u64);

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// How good a session was, from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Grade(f64);

impl Grade {
    /// The grade closest to an estimate, which may have strayed out of range.
    pub fn nearest(estimate: f64) -> Self {
        Self(if estimate > 0.0 { estimate.min(1.0) } else { 0.0 })
    }

    pub fn get(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Grade {
    type Error = Invalid;
    fn try_from(value: f64) -> Result<Self, Invalid> {
        if (0.0..=1.0).contains(&value) {
            Ok(Self(value))
        } else {
            Err(Invalid(format!("a grade is a number from 0 to 1, not {value}")))
        }
    }
}

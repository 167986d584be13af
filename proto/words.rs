//! The word for each enum value, as printed and as typed.

use std::fmt;
use std::str::FromStr;

use serde::Serializer;

use super::*;

macro_rules! words {
    ($($enumeration:ident $prefix:literal $joint:literal),* $(,)?) => {$(
        impl fmt::Display for $enumeration {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.as_str_name()[$prefix.len()..].to_lowercase().replace('_', $joint))
            }
        }
    )*};
}

words! {
    SelectResult "SELECT_RESULT_" "_",
    ClaimResult "CLAIM_RESULT_" "_",
    SessionState "SESSION_STATE_" "_",
    Outcome "OUTCOME_" "-",
    ExitKind "EXIT_KIND_" "_",
    HeartbeatState "HEARTBEAT_STATE_" "_",
    GateClass "GATE_CLASS_" "_",
    Verdict "VERDICT_" "_",
}

impl FromStr for Outcome {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        Self::from_str_name(&format!("OUTCOME_{}", text.trim().to_uppercase().replace('-', "_")))
            .filter(|outcome| *outcome != Self::Unspecified)
            .ok_or_else(|| {
                format!(
                    "{text:?} is not an outcome: use productive, noop, failed, rate-limited or outage"
                )
            })
    }
}

/// Serializes an enum's number as its word, or as null if it is unspecified or unknown.
pub fn word<E, S>(number: &i32, serializer: S) -> Result<S::Ok, S::Error>
where
    E: TryFrom<i32> + fmt::Display,
    S: Serializer,
{
    match E::try_from(*number) {
        Ok(value) if *number != 0 => serializer.collect_str(&value),
        _ => serializer.serialize_none(),
    }
}

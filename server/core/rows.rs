//! The core's state as rows for a store.

/// The version of the stored rows. A store or backup with a higher one is refused.
pub const FORMAT: u32 = 1;

/// One stored row. Its key is `table/name` and its value is one line of JSON.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    pub key: String,
    pub value: String,
}

/// A row to write, or to delete if there is no value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub key: String,
    pub value: Option<String>,
}

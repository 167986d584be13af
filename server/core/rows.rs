//! The core's state as rows for a store.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{Display, Write};
use std::ops::{Bound, Deref, DerefMut};
use std::str::FromStr;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The version of what is stored. A store or backup with a higher one is refused.
pub const FORMAT: u32 = 2;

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

/// `rows` once `changes` have been made to them in order, sorted by key.
pub fn apply(rows: Vec<Row>, changes: Vec<Change>) -> Vec<Row> {
    let mut rows: BTreeMap<_, _> = rows.into_iter().map(|row| (row.key, Some(row.value))).collect();
    rows.extend(changes.into_iter().map(|change| (change.key, change.value)));
    rows.into_iter().filter_map(|(key, value)| Some(Row { key, value: value? })).collect()
}

/// A stored row that this version cannot read.
#[derive(Debug, thiserror::Error)]
#[error("the stored row {key:?} cannot be read: {cause}")]
pub struct BadRow {
    pub key: String,
    pub cause: String,
}

/// A map that remembers which of its entries changed, so that each is written once a commit.
#[derive(Debug)]
pub struct Table<K, V> {
    entries: BTreeMap<K, V>,
    changed: BTreeSet<K>,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { entries: BTreeMap::new(), changed: BTreeSet::new() }
    }
}

impl<K, V> Deref for Table<K, V> {
    type Target = BTreeMap<K, V>;
    fn deref(&self) -> &Self::Target {
        &self.entries
    }
}

impl<K: Ord + Clone, V> Table<K, V> {
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        self.changed.insert(key.clone());
        self.entries.insert(key, value)
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        let value = self.entries.remove(key)?;
        self.changed.insert(key.clone());
        Some(value)
    }

    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        let value = self.entries.get_mut(key)?;
        self.changed.insert(key.clone());
        Some(value)
    }

    pub fn or_default(&mut self, key: &K) -> &mut V
    where
        V: Default,
    {
        self.changed.insert(key.clone());
        self.entries.entry(key.clone()).or_default()
    }

    /// Edits an entry that is stored only while it differs from the default.
    pub fn edit<R>(&mut self, key: &K, edit: impl FnOnce(&mut V) -> R) -> R
    where
        V: Default + Clone + PartialEq,
    {
        let mut value = self.get(key).cloned().unwrap_or_default();
        let result = edit(&mut value);
        if value == V::default() {
            self.remove(key);
        } else if self.get(key) != Some(&value) {
            self.insert(key.clone(), value);
        }
        result
    }
}

/// A value that is one row. Borrowing it mutably marks it as changed.
#[derive(Debug, Default)]
pub struct Single<V> {
    value: V,
    changed: bool,
}

impl<V> Deref for Single<V> {
    type Target = V;
    fn deref(&self) -> &V {
        &self.value
    }
}

impl<V> DerefMut for Single<V> {
    fn deref_mut(&mut self) -> &mut V {
        self.changed = true;
        &mut self.value
    }
}

/// A part of the state that is kept as rows under one table name.
pub trait Stored {
    fn load(&mut self, name: &str, value: &str) -> Result<(), String>;
    fn take_changes(&mut self, table: &str, changes: &mut Vec<Change>);
    /// Its rows in an order of its own: all of them, or those after the one called `name`.
    fn rows_after<'a>(&'a self, table: &'a str, name: Option<&str>) -> Rows<'a>;
}

type Rows<'a> = Box<dyn Iterator<Item = Row> + 'a>;

/// It reuses its drafts, so that a key or a value costs one allocation of its own size.
#[derive(Default)]
struct Encoder {
    key: String,
    json: Vec<u8>,
}

impl Encoder {
    fn key(&mut self, table: &str, name: impl Display) -> String {
        self.key.clear();
        write!(self.key, "{table}/{name}").expect("a name can be shown");
        self.key.clone()
    }

    fn value(&mut self, value: &impl Serialize) -> String {
        self.json.clear();
        serde_json::to_writer(&mut self.json, value).expect("stored types have only string keys");
        str::from_utf8(&self.json).expect("JSON is text").into()
    }

    fn row(&mut self, table: &str, name: impl Display, value: &impl Serialize) -> Row {
        Row { key: self.key(table, name), value: self.value(value) }
    }
}

impl<K, V> Stored for Table<K, V>
where
    K: Ord + Display + FromStr<Err: Display>,
    V: Serialize + DeserializeOwned,
{
    fn load(&mut self, name: &str, value: &str) -> Result<(), String> {
        let key = name.parse().map_err(|error: K::Err| error.to_string())?;
        self.entries.insert(key, serde_json::from_str(value).map_err(|error| error.to_string())?);
        Ok(())
    }

    fn take_changes(&mut self, table: &str, changes: &mut Vec<Change>) {
        let mut encoder = Encoder::default();
        changes.extend(std::mem::take(&mut self.changed).into_iter().map(|key| Change {
            key: encoder.key(table, &key),
            value: self.entries.get(&key).map(|value| encoder.value(value)),
        }));
    }

    fn rows_after<'a>(&'a self, table: &'a str, name: Option<&str>) -> Rows<'a> {
        let last = name.map(|name| name.parse::<K>().ok().expect("a row's name can be loaded"));
        let start = last.map_or(Bound::Unbounded, Bound::Excluded);
        let mut encoder = Encoder::default();
        let row = move |(key, value)| encoder.row(table, key, value);
        Box::new(self.entries.range((start, Bound::Unbounded)).map(row))
    }
}

impl<V: Default + PartialEq + Serialize + DeserializeOwned> Stored for Single<V> {
    fn load(&mut self, _name: &str, value: &str) -> Result<(), String> {
        self.value = serde_json::from_str(value).map_err(|error| error.to_string())?;
        Ok(())
    }

    fn take_changes(&mut self, table: &str, changes: &mut Vec<Change>) {
        if std::mem::take(&mut self.changed) {
            let Row { key, value } = Encoder::default().row(table, "state", &self.value);
            changes.push(Change { key, value: (self.value != V::default()).then_some(value) });
        }
    }

    fn rows_after<'a>(&'a self, table: &'a str, name: Option<&str>) -> Rows<'a> {
        let row = || Encoder::default().row(table, "state", &self.value);
        Box::new((name.is_none() && self.value != V::default()).then(row).into_iter())
    }
}

/// For `skip_serializing_if`: a field at its default takes no room in a row.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

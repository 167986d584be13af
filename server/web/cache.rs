//! Answers that all viewers share, so that ten cost the writer what one does.

use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::server::core::limits;

/// Nothing is fetched unless someone asks, and one thing at a time.
pub struct Cache<K, V>(Mutex<Vec<Entry<K, V>>>);

struct Entry<K, V> {
    key: K,
    value: V,
    expires: Instant,
}

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq, V: Clone> Cache<K, V> {
    /// `fetch` gives the value and how long to keep it.
    pub async fn get(&self, key: K, fetch: impl Future<Output = (V, Duration)>) -> V {
        let mut entries = self.0.lock().await;
        let now = Instant::now();
        entries.retain(|entry| entry.expires > now);
        if let Some(entry) = entries.iter().find(|entry| entry.key == key) {
            return entry.value.clone();
        }
        let (value, keep) = fetch.await;
        if entries.len() == limits::WEB_CACHED_ANSWERS {
            entries.remove(0);
        }
        entries.push(Entry { key, value: value.clone(), expires: Instant::now() + keep });
        value
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use futures_util::future::join_all;

    use super::*;

    #[tokio::test]
    async fn viewers_share_one_fetch_until_it_expires() {
        let (cache, fetches) = (Cache::default(), Cell::new(0));
        let ask = |key, keep| {
            let fetches = &fetches;
            cache.get(key, async move {
                tokio::task::yield_now().await;
                (fetches.replace(fetches.get() + 1), keep)
            })
        };
        let at_once = (0..10).map(|_| ask("kept", Duration::from_secs(3600)));
        assert_eq!(join_all(at_once).await, [0; 10]);
        assert_eq!(ask("expiring", Duration::ZERO).await, 1);
        assert_eq!(ask("expiring", Duration::ZERO).await, 2);
    }
}

//! Every limit, each set well above real use. `docs/limits.md` lists them for users.

use std::ops::RangeInclusive;
use std::time::Duration;

// Text, in bytes.
pub const KEY_BYTES: usize = 512;
pub const NAME_BYTES: usize = 128;
/// A file name can take 255 bytes.
pub const TASK_ID_BYTES: usize = 255;
pub const REASON_BYTES: usize = 1024;
/// How much of its detail an event keeps.
pub const EVENT_BYTES: usize = 2048;
pub const BLOCKER_BYTES: usize = 4096;
/// In one blocker, between its commas and "and"s.
pub const BLOCKER_PARTS: usize = 64;
/// In one condition of a blocker, signs included.
pub const CONDITION_WORDS: usize = 64;
/// How much of a task's body a brief carries. A brief must fit one environment variable.
pub const BODY_BYTES: usize = 32 * 1024;

// Files.
pub const FILE_BYTES: u64 = 1024 * 1024;
pub const TASKS: usize = 200_000;
pub const TITLE_BYTES: usize = 256;
/// How much of a `next_action` or `success_criterion` a brief carries.
pub const FIELD_BYTES: usize = 4096;
pub const TAGS_PER_TASK: usize = 256;
pub const BLOCKERS_PER_TASK: usize = 64;
pub const REQUIREMENTS_PER_TASK: usize = 4096;
pub const YAML_DEPTH: usize = 32;
pub const YAML_ANCHORS: usize = 32;
/// The memory that one file's front matter takes once its aliases are expanded.
pub const YAML_BYTES: usize = 4 * 1024 * 1024;

// The policy.
/// Arms and their aliases together.
pub const ARMS: usize = 1024;
pub const LANES: usize = 256;

// Time.
pub const LONGEST_PERIOD: Duration = Duration::from_secs(10 * 366 * 24 * 3600);
pub const SHORTEST_TTL: Duration = Duration::from_millis(100);

// GitHub.
/// For one request. GitHub itself gives up after 10 seconds.
pub const GITHUB_TIMEOUT: Duration = Duration::from_secs(15);
pub const GITHUB_CONCURRENCY: usize = 8;
pub const GITHUB_BODY_BYTES: usize = 16 * 1024 * 1024;
pub const GITHUB_PAGES: usize = 100;
pub const GITHUB_REDIRECTS: usize = 5;
/// The longest that a rate limit stops requests. GitHub's own window is an hour.
pub const GITHUB_PAUSE: Duration = Duration::from_secs(2 * 3600);

// Requests.
pub const REQUEST_BYTES: usize = 4 * 1024 * 1024;
/// Requests that wait for the writer. New work is shed at half of this, to leave room for renewals.
pub const QUEUED_REQUESTS: usize = 32_768;
/// Calls in flight on one stream. Past this, the stream is not read until some are answered.
pub const CALLS_PER_STREAM: usize = 8192;
pub const WATCHERS: usize = 256;
pub const CONNECTIONS: u64 = 65_536;
/// File descriptors that no connection may take, so that the store and the task files have some.
pub const SPARE_FILES: u64 = 64;
/// Each holds a copy of the state in memory while it runs.
pub const BACKUPS: usize = 4;

// Imports.
/// One line of session records, or a whole bandit state.
pub const IMPORT_BYTES: u64 = 16 * 1024 * 1024;
/// Records or arms in one request.
pub const IMPORT_BATCH: usize = 1000;
/// How many unreadable rows are named. All are counted.
pub const IMPORT_PROBLEMS: usize = 20;
/// Every imported record is remembered, so that none can count twice.
pub const IMPORTED_RECORDS: usize = 1_000_000;
/// The grades of one arm in a bandit state.
pub const SUMMARY_GRADES: u64 = 1_000_000_000;

// TCP.
pub const BEARER_TOKENS: usize = 1024;
pub const BEARER_TOKEN_BYTES: RangeInclusive<usize> = 32..=1024;
/// Connections that have not shown a valid token yet, and how long each has to do so.
pub const HANDSHAKES: usize = 512;
pub const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
/// Calls in flight on one connection. Past this, the client holds back the rest.
pub const STREAMS_PER_CONNECTION: u32 = 16_384;

// The dashboard.
pub const WEB_CONNECTIONS: usize = 256;
/// A connection that sends no request for this long is closed.
pub const WEB_IDLE: Duration = Duration::from_secs(10);
pub const WEB_REQUEST_BYTES: usize = 64 * 1024;
/// Of each kind of list.
pub const WEB_CACHED_ANSWERS: usize = 32;

// State that callers can grow.
pub const KEYS_PER_SESSION: usize = 256;
pub const LIVE_SESSIONS: usize = 50_000;
pub const WAITERS: usize = 4096;
pub const COOLDOWNS: usize = 250_000;
pub const DONE_KEYS: usize = 1_000_000;
pub const SUPPLY_ITEMS: usize = 1000;
/// Agents with a history of their own. Past this, the one idle for longest is forgotten.
pub const AGENTS: usize = 1024;
/// Categories for which anything is learned. Work in further ones is still granted.
pub const CATEGORIES: usize = 256;
pub const TRANSITIONS: usize = 20_000;

//! A stand-in for GitHub's REST API, on a loopback port and threads of its own.
//!
//! It follows GitHub's documentation: pages of 30 and at most 100 with a `Link` header, an ETag for
//! each page, a 304 that costs nothing against the rate limit, a 301 for a renamed repository, a 404
//! for a private one, and a 403 for a request with no `User-Agent`.

#![allow(dead_code, reason = "each suite that includes this file uses a part of it")]

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimePrinter;
use serde_json::{Value, json};

pub struct MockGitHub {
    address: SocketAddr,
    world: Arc<Mutex<World>>,
}

/// A request as it arrived, and the status that it got, if any.
#[derive(Debug, Clone)]
pub struct Request {
    /// With its query.
    pub path: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub status: Option<u16>,
}

/// What to do in place of the right answer.
#[derive(Clone)]
pub enum Fault {
    /// Keep the connection open and say nothing.
    Hang,
    Disconnect,
    Answer(Answer),
}

#[derive(Clone)]
pub struct Answer {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Answer {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self { status, headers: Vec::new(), body: body.to_string() }
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::new(status, json!({ "message": message, "status": status.to_string() }))
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.into(), value.to_string()));
        self
    }
}

#[derive(Default)]
struct World {
    url: String,
    prefix: String,
    repos: BTreeMap<String, Repo>,
    renamed: BTreeMap<String, String>,
    token: Option<String>,
    /// The requests that are left, and when the allowance is reset.
    allowance: Option<(u32, Timestamp)>,
    faults: Vec<(String, Fault)>,
    requests: Vec<Request>,
    stopped: bool,
}

#[derive(Default)]
struct Repo {
    /// Pull requests and issues share their numbers.
    items: BTreeMap<u64, Item>,
}

#[derive(Default)]
struct Item {
    is_pull: bool,
    author: String,
    closed: bool,
    merged: bool,
    pushes: u64,
    check_runs: Vec<String>,
    statuses: Vec<String>,
}

impl MockGitHub {
    pub fn start() -> Self {
        Self::start_under("")
    }

    /// GitHub Enterprise Server has its API under `/api/v3`.
    pub fn start_under(prefix: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let url = format!("http://{address}{prefix}");
        let world = Arc::new(Mutex::new(World { url, prefix: prefix.into(), ..World::default() }));
        let shared = world.clone();
        thread::spawn(move || {
            for stream in listener.incoming().take_while(|_| !shared.lock().unwrap().stopped) {
                let world = shared.clone();
                thread::spawn(move || serve(stream.ok()?, &world));
            }
        });
        Self { address, world }
    }

    /// The value for `api_url`.
    pub fn url(&self) -> String {
        self.world().url.clone()
    }

    pub fn add_repo(&self, repo: &str) {
        self.world().repos.entry(repo.to_lowercase()).or_default();
    }

    pub fn open_pull(&self, repo: &str, number: u64, author: &str) {
        self.edit(repo, number, |item| {
            *item = Item { is_pull: true, author: author.into(), ..Item::default() };
        });
    }

    pub fn open_issue(&self, repo: &str, number: u64) {
        self.edit(repo, number, |item| *item = Item::default());
    }

    pub fn merge(&self, repo: &str, number: u64) {
        self.edit(repo, number, |item| {
            (item.is_pull, item.closed, item.merged) = (true, true, true)
        });
    }

    /// Closes an issue, or a pull request without merging it.
    pub fn close(&self, repo: &str, number: u64) {
        self.edit(repo, number, |item| item.closed = true);
    }

    /// Gives the pull request a new head commit with these checks. A run is a conclusion such as
    /// `success`, or `queued` or `in_progress`. A status is `success`, `pending`, `failure` or `error`.
    pub fn push(&self, repo: &str, number: u64, check_runs: &[&str], statuses: &[&str]) {
        self.edit(repo, number, |item| {
            item.pushes += 1;
            item.check_runs = check_runs.iter().map(|run| run.to_string()).collect();
            item.statuses = statuses.iter().map(|status| status.to_string()).collect();
        });
    }

    pub fn rename(&self, old: &str, new: &str) {
        let mut world = self.world();
        let repo = world.repos.remove(old).unwrap();
        world.repos.insert(new.into(), repo);
        world.renamed.insert(old.into(), new.into());
    }

    /// Makes every repository private to this token.
    pub fn require_token(&self, token: &str) {
        self.world().token = Some(token.into());
    }

    pub fn limit_rate(&self, requests_left: u32, reset: Timestamp) {
        self.world().allowance = Some((requests_left, reset));
    }

    /// Applies to every request whose path and query contain `part`, until [`Self::heal`].
    pub fn fail(&self, part: &str, fault: Fault) {
        self.world().faults.push((part.into(), fault));
    }

    pub fn heal(&self) {
        self.world().faults.clear();
    }

    /// The requests since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.world().requests)
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    fn edit(&self, repo: &str, number: u64, edit: impl FnOnce(&mut Item)) {
        let mut world = self.world();
        edit(world.repos.entry(repo.to_lowercase()).or_default().items.entry(number).or_default());
    }
}

impl Drop for MockGitHub {
    fn drop(&mut self) {
        self.world().stopped = true;
        // Wakes the listening thread, so that it sees that.
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(mut stream: TcpStream, world: &Mutex<World>) -> Option<()> {
    let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let path = lines.next()?.strip_prefix("GET ")?.split(' ').next()?.to_string();
    let header = |line: String| {
        line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().into()))
    };
    let request = Request { path, headers: lines.map_while(header).collect(), status: None };
    let reaction = world.lock().unwrap().react(request);
    match reaction {
        Fault::Hang => stream.read_to_end(&mut Vec::new()).ok().map(drop),
        Fault::Disconnect => None,
        Fault::Answer(answer) => {
            let date =
                DateTimePrinter::new().timestamp_to_rfc9110_string(&Timestamp::now()).ok()?;
            let length = answer.body.len();
            let answer = (answer.header("date", date).header("connection", "close"))
                .header("content-type", "application/json; charset=utf-8")
                .header("content-length", length);
            let headers: String =
                answer.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
            let text = format!("HTTP/1.1 {} \r\n{headers}\r\n{}", answer.status, answer.body);
            stream.write_all(text.as_bytes()).ok()
        }
    }
}

impl World {
    fn react(&mut self, mut request: Request) -> Fault {
        let fault = self.faults.iter().find(|(part, _)| request.path.contains(part)).cloned();
        let reaction = fault.map_or_else(|| Fault::Answer(self.metered(&request)), |(_, it)| it);
        if let Fault::Answer(answer) = &reaction {
            request.status = Some(answer.status);
        }
        self.requests.push(request);
        reaction
    }

    fn metered(&mut self, request: &Request) -> Answer {
        self.allowance = self.allowance.filter(|(_, reset)| Timestamp::now() < *reset);
        let mut answer = self.conditional(request);
        let Some((left, reset)) = &mut self.allowance else { return answer };
        match left {
            0 => answer = Answer::error(403, "API rate limit exceeded"),
            _ if answer.status == 304 && request.headers.contains_key("authorization") => {}
            _ => *left -= 1,
        }
        answer.header("x-ratelimit-remaining", left).header("x-ratelimit-reset", reset.as_second())
    }

    fn conditional(&self, request: &Request) -> Answer {
        let Some(answer) = self.answer(request) else { return Answer::error(404, "Not Found") };
        if answer.status != 200 {
            return answer;
        }
        let mut hasher = DefaultHasher::new();
        answer.body.hash(&mut hasher);
        let etag = format!("W/\"{:x}\"", hasher.finish());
        let unchanged = request.headers.get("if-none-match") == Some(&etag);
        if unchanged { Answer::new(304, "") } else { answer }.header("etag", etag)
    }

    fn answer(&self, request: &Request) -> Option<Answer> {
        if !request.headers.contains_key("user-agent") {
            return Some(Answer::error(403, "Request forbidden by administrative rules."));
        }
        if let Some(token) = &self.token
            && *request.headers.get("authorization")? != format!("Bearer {token}")
        {
            return Some(Answer::error(401, "Bad credentials"));
        }
        let target = request.path.strip_prefix(&self.prefix)?;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let parts: Vec<&str> = path.split('/').collect();
        let ["", "repos", owner, name, rest @ ..] = &parts[..] else { return None };
        let name = format!("{owner}/{name}").to_lowercase();
        if let Some(new) = self.renamed.get(&name) {
            let location = format!("{}/repos/{new}{}", self.url, &target[7 + name.len()..]);
            return Some(Answer::error(301, "Moved Permanently").header("location", location));
        }
        self.repos.get(&name)?.answer(rest, &Paging { url: format!("{}{path}", self.url), query })
    }
}

impl Repo {
    fn answer(&self, path: &[&str], paging: &Paging) -> Option<Answer> {
        let numbered = |number: &str| self.items.get_key_value(&number.parse().ok()?);
        let at_head =
            |sha| self.items.iter().find(|(n, item)| item.head(**n) == sha).map(|it| it.1);
        Some(match *path {
            ["pulls"] => {
                let open = self.items.iter().rev().filter(|(_, item)| item.is_pull && !item.closed);
                paging.answer(open.map(|(number, item)| item.json(*number)).collect(), |page| page)
            }
            ["pulls", number] => {
                let (number, item) = numbered(number).filter(|(_, item)| item.is_pull)?;
                let mut pull = item.json(*number);
                pull["merged"] = item.merged.into();
                Answer::new(200, pull)
            }
            ["issues", number] => {
                numbered(number).map(|(n, item)| Answer::new(200, item.json(*n)))?
            }
            ["commits", sha, "check-runs"] => {
                let runs = &at_head(sha)?.check_runs;
                let run = |run: &String| match run.as_str() {
                    "queued" | "in_progress" => json!({ "status": run, "conclusion": null }),
                    _ => json!({ "status": "completed", "conclusion": run }),
                };
                let body = |page| json!({ "total_count": runs.len(), "check_runs": page });
                paging.answer(runs.iter().map(run).collect(), body)
            }
            ["commits", sha, "status"] => {
                let states = &at_head(sha)?.statuses;
                let any = |wanted: &str| states.iter().any(|state| state == wanted);
                let state = match () {
                    _ if any("failure") || any("error") => "failure",
                    _ if any("pending") || states.is_empty() => "pending",
                    _ => "success",
                };
                let body =
                    |page| json!({ "state": state, "total_count": states.len(), "statuses": page });
                paging.answer(states.iter().map(|state| json!({ "state": state })).collect(), body)
            }
            _ => return None,
        })
    }
}

impl Item {
    fn head(&self, number: u64) -> String {
        format!("{number:020x}{:020x}", self.pushes)
    }

    fn json(&self, number: u64) -> Value {
        let state = if self.closed { "closed" } else { "open" };
        let mut item =
            json!({ "number": number, "state": state, "user": { "login": self.author } });
        if self.is_pull {
            item["head"] = json!({ "sha": self.head(number) });
        }
        item
    }
}

struct Paging<'a> {
    url: String,
    query: &'a str,
}

impl Paging<'_> {
    fn answer(&self, entries: Vec<Value>, body: impl Fn(Value) -> Value) -> Answer {
        let pairs = || self.query.split('&').filter_map(|pair| pair.split_once('='));
        let number = |wanted| pairs().find(|(name, _)| *name == wanted)?.1.parse::<usize>().ok();
        let size = number("per_page").unwrap_or(30).clamp(1, 100);
        let (page, last) = (number("page").unwrap_or(1).max(1), entries.len().div_ceil(size));
        let link = |page: usize, relation: &str| {
            let kept = pairs().filter(|(name, _)| *name != "page");
            let kept: String = kept.map(|(name, value)| format!("{name}={value}&")).collect();
            format!("<{}?{kept}page={page}>; rel=\"{relation}\"", self.url)
        };
        let mut links = Vec::new();
        if page > 1 {
            links.extend([link(page - 1, "prev"), link(1, "first")]);
        }
        if page < last {
            links.extend([link(page + 1, "next"), link(last, "last")]);
        }
        let entries = entries.into_iter().skip((page - 1) * size).take(size).collect();
        let answer = Answer::new(200, body(entries));
        if links.is_empty() { answer } else { answer.header("link", links.join(", ")) }
    }
}

//! The spellings of a repository, a pull request and an issue.

use super::Context;
use crate::server::core::gates::Repo;

/// A pull request or an issue, as far as one word names it.
#[derive(Clone)]
pub struct Reference {
    pub number: u64,
    pub place: Place,
    /// Only a URL tells.
    pub kind: Option<Kind>,
}

#[derive(Clone)]
pub enum Place {
    Unsaid,
    Repo(Repo),
    /// Named, but not so that it can be checked, for this reason.
    Unusable(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Pull,
    Issue,
}

pub fn repo(word: &str) -> Option<Repo> {
    word.parse().ok().filter(|_| !word.eq_ignore_ascii_case("and/or"))
}

/// `owner/name`, a repository's URL, or the configured repository's name alone.
pub fn known_repo(word: &str, context: &Context) -> Option<Repo> {
    match split_url(word) {
        Some((host, path)) if is_ours(host, context) => repo(path.trim_end_matches('/')),
        _ => repo(word).or_else(|| configured(word, context)),
    }
}

fn configured(name: &str, context: &Context) -> Option<Repo> {
    let is_named = |repo: &&Repo| repo.to_string().split('/').next_back() == Some(name);
    context.repo.as_ref().filter(is_named).cloned()
}

pub fn number(word: &str) -> Option<u64> {
    let digits = Some(word).filter(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
    digits?.parse().ok().filter(|number| *number > 0)
}

/// `#12`, `gh-12`, `name#12`, `owner/name#12` or a URL, in lower case.
pub fn item(word: &str, context: &Context) -> Option<Reference> {
    if let Some((host, path)) = split_url(word) {
        return item_at(host, path, context);
    }
    let (name, digits) = word.split_once('#').or_else(|| Some(("", word.strip_prefix("gh-")?)))?;
    let place = match known_repo(name, context) {
        Some(repo) => Place::Repo(repo),
        None if name.is_empty() => Place::Unsaid,
        None => Place::Unusable(format!("{name:?} is not a repository: write owner/name#{digits}")),
    };
    Some(Reference { number: number(digits)?, place, kind: None })
}

fn item_at(host: &str, path: &str, context: &Context) -> Option<Reference> {
    let path = path.split(['?', '#']).next()?.trim_end_matches('/');
    let parts: Vec<&str> = path.split('/').collect();
    let (owner, name, kind, digits) = match parts[..] {
        [owner, name, "issues", digits] => (owner, name, Kind::Issue, digits),
        [owner, name, "pull" | "pulls", digits]
        | [owner, name, "pull", digits, "files" | "checks" | "commits" | "changes"] => {
            (owner, name, Kind::Pull, digits)
        }
        _ => return None,
    };
    let place = if is_ours(host, context) {
        Place::Repo(repo(&format!("{owner}/{name}"))?)
    } else {
        Place::Unusable(format!("only URLs on {} can be checked, not {host:?}", context.host))
    };
    Some(Reference { number: number(digits)?, place, kind: Some(kind) })
}

/// The host and the path. An owner's name has no dot, so the scheme can be left out.
fn split_url(word: &str) -> Option<(&str, &str)> {
    match word.strip_prefix("https://").or_else(|| word.strip_prefix("http://")) {
        Some(rest) => rest.split_once('/'),
        None => word.split_once('/').filter(|(host, _)| host.contains('.')),
    }
}

fn is_ours(host: &str, context: &Context) -> bool {
    host.strip_prefix("www.").unwrap_or(host).eq_ignore_ascii_case(&context.host)
}

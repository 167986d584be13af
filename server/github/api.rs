//! HTTP as GitHub speaks it: conditional requests, paging and redirects, all on one origin.
//!
//! The cause of a failure is shown to users. It never quotes an answer, which could echo the token.

use std::any::Any;
use std::collections::BTreeMap;
use std::error::Error;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{Client, Response, StatusCode, Url, redirect};
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;

use super::rate_limit::RateLimit;
use crate::server::core::limits;

/// The most that GitHub puts on a page.
pub const PAGE_SIZE: usize = 100;

/// The body of an answer, cut down to the fields that are needed.
pub trait Body: DeserializeOwned + Send + Sync + 'static {
    /// How many entries this page of a list has.
    fn entries(&self) -> usize {
        0
    }
}

#[derive(Clone)]
pub struct Page {
    body: Arc<dyn Any + Send + Sync>,
    etag: Option<HeaderValue>,
    next: Option<Url>,
}

pub type Pages = BTreeMap<Url, Page>;

pub struct Api {
    /// Ends in a slash.
    base: Url,
    authorization: Option<HeaderValue>,
    /// Built on first use, as loading the system's certificates takes time and memory.
    client: OnceCell<Client>,
    rate_limit: RateLimit,
    pub timeout: Duration,
}

impl Api {
    pub fn new(api_url: &str, token: Option<String>) -> anyhow::Result<Self> {
        let hint = "`github.api_url` is an address such as https://api.github.com";
        let base: Url =
            format!("{}/", api_url.trim().trim_end_matches('/')).parse().context(hint)?;
        ensure!(matches!(base.scheme(), "http" | "https"), hint);
        ensure!(base.query().is_none() && base.fragment().is_none(), hint);
        ensure!(
            base.username().is_empty() && base.password().is_none(),
            "`github.api_url` cannot carry credentials: set GH_TOKEN instead"
        );
        let mut token = token.as_deref().map(str::trim).filter(|token| !token.is_empty());
        if token.is_some() && base.scheme() == "http" && !is_loopback(&base) {
            tracing::warn!("`github.api_url` is not https, so the token will not be sent to it");
            token = None;
        }
        let mut authorization = token
            .map(|token| HeaderValue::try_from(format!("Bearer {token}")))
            .transpose()
            .context("the GitHub token has a character that no token has")?;
        authorization.iter_mut().for_each(|value| value.set_sensitive(true));
        Ok(Self {
            base,
            authorization,
            client: OnceCell::new(),
            rate_limit: RateLimit::default(),
            timeout: limits::GITHUB_TIMEOUT,
        })
    }

    async fn client(&self) -> Result<&Client, String> {
        let build = || async {
            let base = self.base.clone();
            let built = spawn_blocking(move || build_client(&base)).await;
            built.map_err(|error| error.to_string())?.map_err(describe)
        };
        self.client.get_or_try_init(build).await
    }

    async fn fetch<T: Body>(&self, url: &Url, before: Option<&Page>) -> Result<Page, String> {
        let client = self.client().await?;
        self.rate_limit.check()?;
        let mut request = client.get(url.clone()).timeout(self.timeout);
        if let Some(authorization) = &self.authorization {
            request = request.header(header::AUTHORIZATION, authorization);
        }
        let before = before.and_then(|page| Some((page, page.etag.as_ref()?)));
        if let Some((_, etag)) = before {
            request = request.header(header::IF_NONE_MATCH, etag);
        }
        let response = request.send().await.map_err(describe)?;
        self.rate_limit.obey(response.headers());
        let next = self.next_page(&response);
        match (response.status(), before) {
            (StatusCode::NOT_MODIFIED, Some((page, _))) => {
                self.rate_limit.served();
                Ok(Page { next: next?.or_else(|| page.next.clone()), ..page.clone() })
            }
            (StatusCode::OK, _) => {
                self.rate_limit.served();
                let next = next?;
                let etag = response.headers().get(header::ETAG).cloned();
                let body: T = parse(read_body(response).await?).await?;
                // A full last page can gain a successor without changing, and a 304 need not say so.
                let etag = etag.filter(|_| next.is_some() || body.entries() < PAGE_SIZE);
                Ok(Page { body: Arc::new(body), etag, next })
            }
            _ => Err(self.refusal(response).await),
        }
    }

    fn next_page(&self, response: &Response) -> Result<Option<Url>, String> {
        let unusable = || "GitHub's link to the next page does not lead back to it".to_string();
        for value in response.headers().get_all(header::LINK) {
            let links = value.to_str().map_err(|_| unusable())?.split('<');
            for (target, parameters) in links.filter_map(|link| link.split_once('>')) {
                if parameters.split([' ', ';', ',', '=', '"']).any(|word| word == "next") {
                    let url = response.url().join(target).ok();
                    let url = url.filter(|url| url.origin() == self.base.origin());
                    return url.map(Some).ok_or_else(unusable);
                }
            }
        }
        Ok(None)
    }

    async fn refusal(&self, response: Response) -> String {
        let status = response.status();
        if matches!(status, StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS) {
            // A secondary limit may come with no header: only its message tells it from "no access".
            let body = read_body(response).await.unwrap_or_default();
            let limited = String::from_utf8_lossy(&body).contains("rate limit");
            if limited || status == StatusCode::TOO_MANY_REQUESTS {
                self.rate_limit.back_off();
            }
            if let Err(paused) = self.rate_limit.check() {
                return format!("GitHub answered {status}: {paused}");
            }
        }
        let meaning = match (status.as_u16(), &self.authorization) {
            (300..=399, _) => ": a redirect that leads to another host, or nowhere",
            (401 | 403, None) => ": set GH_TOKEN",
            (401, Some(_)) => ": the token is wrong or has expired",
            (403, Some(_)) => ": the token may not read this",
            (404, None) => ": it does not exist, or it is private and GH_TOKEN is not set",
            (404, Some(_)) => ": it does not exist, or the token has no access to it",
            _ => "",
        };
        format!("GitHub answered {status}{meaning}")
    }
}

/// One poll's reading of one subject.
pub struct Visit<'a> {
    api: &'a Api,
    before: Pages,
    read: BTreeMap<Url, Result<Page, String>>,
}

impl<'a> Visit<'a> {
    pub fn new(api: &'a Api, before: Pages) -> Self {
        Self { api, before, read: BTreeMap::new() }
    }

    pub async fn one<T: Body>(&mut self, path: &str) -> Result<Arc<T>, String> {
        Ok(self.page(self.url(path)?).await?.0)
    }

    /// Every page of a list. If one fails, so does the list.
    pub async fn list<T: Body>(&mut self, path: &str) -> Result<Vec<Arc<T>>, String> {
        let mut first = self.url(path)?;
        first.query_pairs_mut().append_pair("per_page", &PAGE_SIZE.to_string());
        let (mut pages, mut next) = (Vec::new(), Some(first));
        while let Some(url) = next {
            if pages.len() == limits::GITHUB_PAGES {
                return Err(format!("GitHub's list has over {} pages", limits::GITHUB_PAGES));
            }
            let (page, following) = self.page(url).await?;
            pages.push(page);
            next = following;
        }
        Ok(pages)
    }

    /// The pages to remember. Those not asked for again, such as an old commit's checks, are dropped.
    pub fn finish(mut self) -> Pages {
        let latest = |(url, page): (Url, Result<Page, String>)| {
            let page = page.ok().or_else(|| self.before.remove(&url))?;
            Some((url, page))
        };
        self.read.into_iter().filter_map(latest).collect()
    }

    fn url(&self, path: &str) -> Result<Url, String> {
        self.api.base.join(path).map_err(|error| error.to_string())
    }

    async fn page<T: Body>(&mut self, url: Url) -> Result<(Arc<T>, Option<Url>), String> {
        if !self.read.contains_key(&url) {
            let page = self.api.fetch::<T>(&url, self.before.get(&url)).await;
            self.read.insert(url.clone(), page);
        }
        let page = self.read[&url].clone()?;
        Ok((page.body.downcast().map_err(|_| UNEXPECTED)?, page.next))
    }
}

pub const UNEXPECTED: &str = "GitHub's answer is not what its API documents";

fn build_client(base: &Url) -> reqwest::Result<Client> {
    // This fails only if a provider is installed already, which serves as well.
    #[allow(deprecated, reason = "ring is the provider that gRPC uses too")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let origin = base.origin();
    let same_origin = redirect::Policy::custom(move |attempt| {
        if attempt.url().origin() == origin && attempt.previous().len() <= limits::GITHUB_REDIRECTS
        {
            attempt.follow()
        } else {
            attempt.stop()
        }
    });
    let headers = HeaderMap::from_iter([(
        header::ACCEPT,
        HeaderValue::from_static("application/vnd.github+json"),
    )]);
    let mut builder = Client::builder()
        .user_agent(concat!("fleetcoord/", env!("CARGO_PKG_VERSION")))
        .default_headers(headers)
        .redirect(same_origin);
    if base.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    }
    if is_loopback(base) {
        // A proxy from the environment would see a token that is sent without TLS.
        builder = builder.no_proxy();
    }
    builder.build()
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

async fn read_body(mut response: Response) -> Result<Vec<u8>, String> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(describe)? {
        if body.len() + chunk.len() > limits::GITHUB_BODY_BYTES {
            return Err(format!("GitHub's answer is over {} MiB", limits::GITHUB_BODY_BYTES >> 20));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// A page of pull requests runs to megabytes, so it is parsed off the event loop.
async fn parse<T: Body>(bytes: Vec<u8>) -> Result<T, String> {
    let parsed = spawn_blocking(move || serde_json::from_slice(&bytes).ok()).await;
    parsed.ok().flatten().ok_or_else(|| UNEXPECTED.into())
}

fn describe(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return "GitHub did not answer in time: the request timed out".into();
    }
    let error = error.without_url();
    let mut cause: &dyn Error = &error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    format!("the request to GitHub failed: {cause}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_is_kept_only_for_https_or_loopback() {
        let has_token = |url| Api::new(url, Some("t".into())).unwrap().authorization.is_some();
        assert!(
            ["https://git.invalid", "http://localhost:1", "http://[::1]"]
                .into_iter()
                .all(has_token)
        );
        assert!(!["http://git.invalid", "http://127.0.0.1.invalid"].into_iter().any(has_token));
    }
}

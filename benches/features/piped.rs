//! The interfaces that are long-lived processes: a Python client, and the MCP server.

use std::env;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::interfaces::{Interface, text_at};
use crate::support::harness::Fleet;
use crate::support::{sessions, workspace};

/// A process that answers each line of JSON with one of its own, and ends with its stdin.
struct Piped {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Piped {
    fn spawn(command: &mut Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Self { child, answers })
    }

    fn tell(&mut self, message: &Value) -> Result<()> {
        let stdin = self.child.stdin.as_mut().expect("it is piped");
        Ok(stdin.write_all(format!("{message}\n").as_bytes())?)
    }

    fn ask(&mut self, question: Value) -> Result<Value> {
        self.tell(&question)?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        serde_json::from_str(&answer).with_context(|| format!("no answer to {question}"))
    }
}

impl Drop for Piped {
    fn drop(&mut self) {
        _ = self.child.wait();
    }
}

pub struct Python(Piped);

impl Python {
    /// `PYTHON` names an interpreter that has the client's dependencies.
    pub fn start(fleet: &Fleet) -> Result<Self> {
        let mut command = fleet.program(&env::var("PYTHON").unwrap_or("python3".into()));
        command.env("PYTHONPATH", concat!(env!("CARGO_MANIFEST_DIR"), "/python/src"));
        let mut python = Piped::spawn(command.args(["-c", include_str!("driver.py")]))?;
        python.ask(json!(["health"])).context("set PYTHON to one with grpcio and protobuf")?;
        Ok(Self(python))
    }

    fn text(&mut self, call: Value) -> Result<String> {
        text_at(&self.0.ask(call)?, "")
    }
}

impl Interface for Python {
    const NAME: &'static str = "Python";

    async fn select(&mut self) -> Result<String> {
        self.text(json!(["select"]))
    }

    async fn report(&mut self, session: String) -> Result<()> {
        self.text(json!(["report", session, sessions::grade()])).map(drop)
    }

    async fn tasks(&mut self) -> Result<usize> {
        Ok(serde_json::from_value(self.0.ask(json!(["tasks"]))?)?)
    }

    async fn why(&mut self, task: &str) -> Result<()> {
        self.text(json!(["why", task])).map(drop)
    }

    async fn health(&mut self) -> Result<()> {
        self.text(json!(["health"])).map(drop)
    }
}

pub struct Mcp(Piped);

impl Mcp {
    pub fn start(fleet: &Fleet) -> Result<Self> {
        let arm = workspace::arms().next().expect("there are arms");
        let mut mcp = Self(Piped::spawn(&mut fleet.command(&format!("mcp --arm {arm}")))?);
        let client = json!({"name": "bench", "version": "1"});
        mcp.request(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        )?;
        mcp.0.tell(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(mcp)
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        let id = rand::random::<u32>();
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        let mut answer = self.0.ask(request)?;
        ensure!(answer["result"].is_object() && answer["result"]["isError"] != true, "{answer}");
        Ok(answer["result"].take())
    }

    fn tool(&mut self, name: &str, arguments: Value) -> Result<Value> {
        let mut result =
            self.request("tools/call", json!({"name": name, "arguments": arguments}))?;
        Ok(result["structuredContent"].take())
    }
}

impl Interface for Mcp {
    const NAME: &'static str = "MCP";
    const HAS_HEALTH: bool = false;

    async fn select(&mut self) -> Result<String> {
        text_at(&self.tool("select", json!({}))?, "/name")
    }

    async fn report(&mut self, _session: String) -> Result<()> {
        let report = json!({"outcome": "productive", "reward": sessions::grade()});
        text_at(&self.tool("report", report)?, "/name").map(drop)
    }

    async fn tasks(&mut self) -> Result<usize> {
        let listed = self.tool("tasks", json!({"limit": u32::MAX}))?;
        listed["tasks"].as_array().map(Vec::len).context("no tasks")
    }

    async fn why(&mut self, task: &str) -> Result<()> {
        text_at(&self.tool("why", json!({"subject": task}))?, "/task/id").map(drop)
    }

    async fn health(&mut self) -> Result<()> {
        anyhow::bail!("MCP has no such tool")
    }
}

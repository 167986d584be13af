//! A fleet at work while its leader is killed and frozen, and its database restarted.

use std::collections::VecDeque;
use std::process::Stdio;
use std::time::{Duration, Instant};

use fleetcoord::client::Client;
use fleetcoord::proto::{GetStatusRequest, Outcome, SessionState};

use crate::history::{POLICY, TASKS, Workload};
use crate::remote;
use crate::servers::Servers;
use crate::support::{Fleet, Process, Signal, until};

const RUNS: usize = 43;
const FAILOVERS: usize = 20;
const DATABASE_RESTARTS: usize = 2;
/// At each fault, one session ends and another begins.
const SESSIONS: usize = RUNS + FAILOVERS + DATABASE_RESTARTS;

/// Fails if its work was ever granted before, and works until its input is closed.
const CHILD: &str = r#"sh -c '
    mkdir "$FLEETCOORD_WORK" && echo started && cat &&
    fleetcoord report --outcome productive --done'"#;

/// The real `run` sessions, oldest first.
#[derive(Default)]
struct Runs {
    working: VecDeque<Process>,
    finishing: Vec<Process>,
}

impl Runs {
    fn start_one(&mut self, servers: &Servers) {
        let line = format!("{} run --pool runs -- {CHILD}", servers.flags("bob"));
        let mut command = servers.hosts[0].command(&line);
        command.stdin(Stdio::piped());
        self.working.push_back(Process::spawn(command));
    }

    fn finish_one(&mut self) {
        let mut run = self.working.pop_front().unwrap();
        drop(run.child.stdin.take());
        self.finishing.push(run);
    }

    /// Call it while no server answers, so that a report and a selection must both wait for one.
    fn turn_over(&mut self, servers: &Servers) {
        self.finish_one();
        self.start_one(servers);
    }

    #[track_caller]
    fn assert_undisturbed(&mut self) {
        for run in &mut self.working {
            until("its child starts", || !run.stdout().is_empty() || !run.is_running());
            assert!(run.is_running(), "a session ended early: {}", run.stderr());
        }
        for run in self.finishing.drain(..) {
            run.wait().expect(0);
        }
    }
}

/// How long after `fault` a client had an answer, with no retry but its own.
async fn wait_of(client: &Client, fault: Instant) -> Duration {
    client.get_status(GetStatusRequest {}).await.unwrap();
    fault.elapsed()
}

/// Returns how long a new client waited, and one that was connected to the leader.
fn fail_over(servers: &mut Servers, runs: &mut Runs, signal: Signal) -> [Duration; 2] {
    let leader = servers.leader();
    let (new, connected) = (servers.client("read"), servers.client("read"));
    servers.runtime.block_on(wait_of(&connected, Instant::now()));

    let fault = Instant::now();
    match signal {
        Signal::KILL => servers.hosts[leader].kill(),
        _ => servers.hosts[leader].server().signal(signal),
    }
    runs.turn_over(servers);
    let waits = async { tokio::join!(wait_of(&new, fault), wait_of(&connected, fault)) };
    let waits = servers.runtime.block_on(waits);
    match signal {
        Signal::KILL => servers.revive(leader),
        _ => servers.hosts[leader].server().signal(Signal::CONT),
    }
    waits.into()
}

#[test]
fn nothing_is_lost_held_twice_or_stopped_through_failovers_and_database_restarts() {
    let host = |_| {
        let add = |host: Fleet, n| host.with_task(&format!("run-{n}"), "state: todo\npool: runs");
        // No TLS: in a debug build, 260 handshakes at each failover would be all that is timed.
        let host = remote::fleet("").with_config(&format!("{POLICY}{}", remote::TOKENS));
        (0..SESSIONS).fold(host.with_tasks(TASKS), add)
    };
    let mut servers = Servers::start((0..3).map(host));
    let mut runs = Runs::default();
    (0..RUNS).for_each(|_| runs.start_one(&servers));
    runs.assert_undisturbed();
    let workload = Workload::start(1, || servers.client("alice"));
    workload.await_answers(300);

    let mut waits = Vec::new();
    let signals = [("SIGKILL", Signal::KILL), ("SIGSTOP", Signal::STOP)].into_iter().cycle();
    for (name, signal) in signals.take(FAILOVERS) {
        let [new, connected] = fail_over(&mut servers, &mut runs, signal);
        println!("{name}: a new client waited {new:.2?}, and a connected one {connected:.2?}");
        waits.extend([new, connected]);
        workload.await_answers(300);
        runs.assert_undisturbed();
    }

    for is_crash in (0..DATABASE_RESTARTS).map(|round| round % 2 == 1) {
        if is_crash {
            servers.database.crash()
        } else {
            servers.database.stop()
        }
        runs.turn_over(&servers);
        servers.database.start();
        let wait = servers.runtime.block_on(wait_of(&servers.client("read"), Instant::now()));
        println!("database back (crashed: {is_crash}): a client waited {wait:.2?} more");
        workload.await_answers(300);
        runs.assert_undisturbed();
    }

    (0..RUNS).for_each(|_| runs.finish_one());
    runs.assert_undisturbed();
    let mut history = workload.finish();
    let of_runs = history.listed.extract_if(.., |session| session.name.starts_with("bob#"));
    let endings: Vec<_> = of_runs.map(|it| (it.state(), it.outcome(), it.done)).collect();
    assert_eq!(endings, [(SessionState::Reported, Outcome::Productive, true); SESSIONS]);
    println!("{}", history.assert_sound());
    waits.sort();
    println!(
        "the wait was {:.2?} at the median, and {:.2?} at most",
        waits[FAILOVERS],
        waits[2 * FAILOVERS - 1]
    );
}

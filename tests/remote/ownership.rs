//! An agent's token acts only as that agent, and only on that agent's sessions.

use std::fmt::Debug;
use std::time::Duration;

use fleetcoord::client::{Error, Result};
use fleetcoord::proto::*;

use crate::{Away, remote};

#[track_caller]
fn assert_denied(result: Result<impl Debug>) {
    assert!(matches!(result, Err(Error::Denied(_))), "{result:?}");
}

fn select(session: &str, agent: &str) -> SelectRequest {
    SelectRequest { session: session.into(), agent: agent.into(), ..Default::default() }
}

fn claim(session: &str, agent: &str) -> ClaimRequest {
    let keys = vec![format!("key-of-{session}")];
    ClaimRequest { session: session.into(), agent: agent.into(), keys, ..Default::default() }
}

fn renew(session: &str) -> RenewRequest {
    RenewRequest { session: session.into() }
}

fn release(session: &str) -> ReleaseRequest {
    ReleaseRequest { session: session.into(), ..Default::default() }
}

fn report(session: &str) -> ReportRequest {
    ReportRequest { session: session.into(), outcome: Outcome::Failed.into(), ..Default::default() }
}

fn grade(session: &str) -> GradeRequest {
    GradeRequest { session: session.into(), reward: Some(0.1) }
}

fn why(subject: &str) -> WhyRequest {
    WhyRequest { subject: subject.into(), ..Default::default() }
}

#[tokio::test]
async fn an_agent_selects_and_claims_only_under_its_own_name() {
    let fleet = remote::fleet("lanes = {}").with_tasks(4).started();
    let bob = fleet.client_as("bob");
    let (stream, _) = bob.attach().await.unwrap();

    assert_denied(bob.select(select("a", "alice")).await);
    assert_denied(bob.select(SelectRequest { peek: true, ..select("", "alice") }).await);
    assert_denied(bob.claim(claim("b", "agent")).await);
    assert_denied(stream.select(select("c", "alice")).await);
    assert_denied(stream.claim(claim("d", "alice")).await);
    assert!(fleet.list("sessions").is_empty());

    let names = [
        bob.select(select("e", "")).await.unwrap().name,
        bob.claim(claim("f", " BOB ")).await.unwrap().name,
        stream.select(select("g", "bob")).await.unwrap().name,
        stream.claim(claim("h", "")).await.unwrap().name,
    ];
    assert!(names.iter().all(|name| name.as_ref().unwrap().starts_with("bob#")), "{names:?}");
}

#[tokio::test]
async fn an_agent_cannot_use_the_id_of_another_agents_session() {
    let fleet = remote::fleet("lanes = {}").with_tasks(3).started();
    let (alice, bob) = (fleet.client_as("alice"), fleet.client_as("bob"));
    let (stream, _) = bob.attach().await.unwrap();
    let name = alice.select(select("live", "")).await.unwrap().name.unwrap();
    alice.select(select("ended", "")).await.unwrap();
    alice.release(release("ended")).await.unwrap();
    let state = || (fleet.cli("events --json").expect(0).stdout, fleet.list("sessions").len());
    let before = state();

    for id in ["live", "ended"] {
        assert_denied(bob.select(select(id, "")).await);
        assert_denied(bob.claim(claim(id, "")).await);
        assert_denied(bob.renew(renew(id)).await);
        assert_denied(bob.release(release(id)).await);
        assert_denied(bob.report(report(id)).await);
        assert_denied(bob.grade(grade(id)).await);
        assert_denied(bob.why(why(id)).await);
        assert_denied(stream.select(select(id, "")).await);
        assert_denied(stream.claim(claim(id, "")).await);
        assert_denied(stream.renew(renew(id)).await);
        assert_denied(stream.release(release(id)).await);
        assert_denied(stream.report(report(id)).await);
    }
    assert_eq!(state(), before);

    assert_eq!(bob.why(why(&name)).await.unwrap().subject, name, "a name is public");
    assert_eq!(alice.renew(renew("live")).await.unwrap().state(), SessionState::Running);
    assert_eq!(fleet.client_as("admin").grade(grade("live")).await.unwrap().name, name);
}

#[tokio::test]
async fn a_refused_renewal_earns_no_word_of_the_sessions_end() {
    let fleet = remote::fleet("").started();
    let (stream, mut losses) = fleet.client_as("bob").attach().await.unwrap();
    fleet.client_as("alice").claim(claim("hers", "")).await.unwrap();
    stream.claim(claim("his", "")).await.unwrap();
    assert_denied(stream.renew(renew("hers")).await);
    stream.renew(renew("his")).await.unwrap();

    fleet.cli("cancel hers").expect(0);
    fleet.cli("cancel his").expect(0);
    assert_eq!(losses.recv().await.unwrap().session, "his");
}

#[tokio::test]
async fn a_waiting_claim_cannot_land_in_a_session_that_another_agent_opens_meanwhile() {
    let fleet = remote::fleet("").started();
    fleet.cli("claim key-of-shared --session holder").expect(0);
    let (stream, _) = fleet.client_as("bob").attach().await.unwrap();
    let wait = Some(Duration::from_secs(600).into());
    let waiting = stream.claim(ClaimRequest { wait, ..claim("shared", "") });
    let meanwhile = async {
        // Calls on a stream are applied in order, so after this one the claim is waiting.
        stream.renew(renew("none")).await.unwrap();
        fleet.cli_as("alice", "claim hers --session shared").expect(0);
        fleet.cli("release holder").expect(0);
    };
    assert_denied(tokio::join!(biased; waiting, meanwhile).0);
    assert_eq!(fleet.list("claims").len(), 1);
}

#[test]
fn an_agent_refills_a_supply() {
    let fleet = remote::fleet("").started();
    fleet.cli_as("bob", "supply set research one two").expect(0);
    let supply = fleet.list("supply list");
    assert_eq!(supply.iter().find(|lane| lane["lane"] == "research").unwrap()["total"], 2);
}

#[test]
fn a_kept_report_waits_for_its_own_agent_and_holds_up_no_other() {
    let fleet = remote::fleet("").started();
    for name in ["alice", "bob"] {
        fleet.cli_as(name, &format!("claim {name} --session of-{name}")).expect(0);
        fleet.client_as(name).report_later(&report(&format!("of-{name}"))).unwrap();
    }
    fleet.cli_as("bob", "status").expect(0);
    assert_eq!(fleet.list("claims").iter().map(|it| &it["key"]).collect::<Vec<_>>(), ["alice"]);
    fleet.cli_as("alice", "status").expect(0);
    assert!(fleet.list("claims").is_empty());
}

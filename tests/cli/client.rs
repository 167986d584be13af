//! The parts of the Rust client that the command line does not show.

use fleetcoord::client::{Error, Loss, new_session_id};
use fleetcoord::proto::*;
use futures_util::future::try_join_all;

use crate::small_fleet;
use crate::support::Fleet;

fn claim(session: &str, key: &str) -> ClaimRequest {
    ClaimRequest { session: session.into(), keys: vec![key.into()], ..Default::default() }
}

#[tokio::test]
async fn calls_in_flight_on_one_stream_each_get_their_own_reply() {
    let fleet = Fleet::new().started();
    let (stream, _) = fleet.client().attach().await.unwrap();
    let sessions: Vec<_> = (0..100).map(|_| new_session_id()).collect();
    let claims =
        sessions.iter().enumerate().map(|(n, id)| stream.claim(claim(id, &format!("k{n}"))));
    let grants = try_join_all(claims).await.unwrap();
    assert!(grants.iter().map(ClaimResponse::session).eq(&sessions));

    assert!(matches!(stream.claim(claim(&sessions[0], "")).await, Err(Error::Invalid(_))));
    let release = ReleaseRequest { session: sessions[0].clone(), ..Default::default() };
    assert_eq!(stream.release(release).await.unwrap().released, ["k0"]);
}

#[tokio::test]
async fn a_stream_carries_a_whole_session_and_fails_once_broken() {
    let mut fleet = small_fleet();
    let (stream, mut losses) = fleet.client().attach().await.unwrap();
    let session = new_session_id();
    let select = SelectRequest { session: session.clone(), ..Default::default() };
    assert_eq!(stream.select(select.clone()).await.unwrap().result(), SelectResult::Granted);
    let report = ReportRequest { session, outcome: Outcome::Noop.into(), ..Default::default() };
    assert_eq!(stream.report(report).await.unwrap().state(), SessionState::Reported);

    fleet.kill();
    assert_eq!(losses.recv().await, None);
    assert!(stream.select(select).await.unwrap_err().is_unreachable());
}

#[tokio::test]
async fn a_client_outlives_a_restart_and_a_retry_gets_the_same_grant() {
    let mut fleet = Fleet::new().started();
    let (client, session) = (fleet.client(), new_session_id());
    let first = client.claim(claim(&session, "k")).await.unwrap();
    fleet.restart();
    assert_eq!(client.claim(claim(&session, "k")).await.unwrap().token, first.token);
}

#[tokio::test]
async fn a_keeper_for_an_ended_session_has_lost_from_the_start() {
    let fleet = Fleet::new().started();
    let keeper = fleet.client().keep(&new_session_id()).await.unwrap();
    assert_eq!(keeper.lost().await, Loss::Ended(SessionState::Unknown));
}

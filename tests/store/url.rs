//! Reading and showing the store's URL. Nothing here connects.

use std::path::Path;

use fleetcoord::server::store::{Location, StoreError};

fn parse(url: &str) -> Result<Location, StoreError> {
    Location::new(Some(url), Path::new("home"))
}

#[test]
fn a_location_is_shown_without_its_password() {
    for (url, shown) in [
        ("postgres://me:secret@db/fleet", "postgres://me@db:5432/fleet"),
        (" PostgreSQL://me:secret%40@db:1/fleet\r\n", "postgres://me@db:1/fleet"),
        ("postgres://db/fleet?password=secret&sslmode=Require&", "postgres://db:5432/fleet"),
        ("postgres://me:secret@a:1,[::1]:2/fleet", "postgres://me@a:1,[::1]:2/fleet"),
        ("postgres:///fleet?host=/run/postgresql", "postgres:///run/postgresql:5432/fleet"),
    ] {
        let location = parse(url).unwrap();
        assert_eq!(location.to_string(), shown);
        assert!(!format!("{location:?}").contains("secret"));
    }
}

#[test]
fn a_bad_url_is_refused_by_its_cause_without_its_password() {
    for (url, cause) in [
        ("", "postgres://USER@HOST/DATABASE"),
        ("mysql://me:secret@db/fleet", "postgres://USER@HOST/DATABASE"),
        ("host=db password=secret", "postgres://USER@HOST/DATABASE"),
        ("postgres://me:a@secret@db/fleet", "%40"),
        ("postgres://db/fleet?password=secret@a", "%40"),
        ("postgres://me:secret/fleet", "port"),
        ("postgres://me:secret@/fleet", "no host"),
        ("postgres://me:secret@db/fleet?sslmod=require", "sslmod"),
        ("postgres://me:secret@db/fleet?sslmode=yes", "verify-full"),
        ("postgres://me:secret@db/fleet?sslmode=require&sslrootcert=system", "verify-full"),
        ("postgres://me:secret@db/fleet?sslcert=me.crt", "sslkey"),
    ] {
        let message = parse(url).unwrap_err().to_string();
        assert!(message.contains(cause) && !message.contains("secret"), "{url}: {message}");
    }
}

//! Logins, hosts and TLS.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::postgres::{Cluster, PASSWORD, USER};
use crate::{location, open, refusal};

/// Whether a connection to `url` is encrypted, or why there is none.
async fn encryption(cluster: &Cluster, url: &str) -> Result<bool, String> {
    let store = open(&location(url)).await.map_err(|error| error.to_string())?;
    let encrypted = cluster.sql(
        "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
        WHERE application_name = 'fleetcoord' ORDER BY backend_start DESC LIMIT 1",
    );
    store.close().await;
    Ok(encrypted == "t")
}

fn authority(name: &str) -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

/// A running cluster whose certificate is for `localhost`. Its directory has `root.crt`, which
/// issued that and `client.crt`, and `other.crt`, which did not.
fn cluster_with_tls(access_rules: &str) -> Cluster {
    let cluster = Cluster::stopped();
    let root = authority("root");
    cluster.write("root.crt", &root.pem());
    cluster.write("other.crt", &authority("other").pem());
    for (file, name) in [("data/server", "localhost"), ("client", USER)] {
        let key = KeyPair::generate().unwrap();
        let mut params = CertificateParams::new([name.to_owned()]).unwrap();
        params.distinguished_name.push(DnType::CommonName, name);
        cluster.write(&format!("{file}.crt"), &params.signed_by(&key, &root).unwrap().pem());
        cluster.write(&format!("{file}.key"), &key.serialize_pem());
    }
    cluster.write("data/pg_hba.conf", access_rules);
    cluster.configure("ssl = on\nssl_ca_file = '../root.crt'");
    cluster.start();
    cluster
}

#[tokio::test]
async fn each_sslmode_encrypts_and_verifies_as_in_libpq() {
    let cluster = cluster_with_tls("host all all 127.0.0.1/32 scram-sha-256");
    let (right, wrong) = ("localhost", "elsewhere.invalid");
    let cases = [
        (right, "", None, Ok(true)),
        (right, "disable", None, Ok(false)),
        (right, "allow", None, Ok(false)),
        (right, "prefer", None, Ok(true)),
        (wrong, "require", None, Ok(true)),
        (wrong, "require", Some("root.crt"), Ok(true)),
        (right, "require", Some("other.crt"), Err("UnknownIssuer")),
        (wrong, "verify-ca", Some("root.crt"), Ok(true)),
        (right, "verify-ca", Some("other.crt"), Err("UnknownIssuer")),
        (right, "verify-full", Some("root.crt"), Ok(true)),
        (wrong, "verify-full", Some("root.crt"), Err("not valid for name")),
        (right, "verify-full", Some("other.crt"), Err("UnknownIssuer")),
        (right, "verify-full", Some("absent.crt"), Err("absent.crt")),
        (right, "verify-full", Some("password"), Err("no certificate")),
    ];
    for (name, mode, roots, expected) in cases {
        let roots = roots.map(|file| cluster.directory().join(file)).unwrap_or_default();
        // With `hostaddr` the name is only compared with the certificate, never looked up.
        let url = format!(
            "{}?hostaddr=127.0.0.1&sslmode={mode}&sslrootcert={}",
            cluster.url().replace("127.0.0.1", name),
            roots.display()
        );
        match (encryption(&cluster, &url).await, expected) {
            (Err(message), Err(cause)) => assert!(message.contains(cause), "{url}: {message}"),
            (got, expected) => assert_eq!(got, expected.map_err(String::from), "{url}"),
        }
    }
}

#[tokio::test]
async fn only_the_modes_that_permit_it_go_without_tls() {
    let cluster = Cluster::new();
    assert_eq!(encryption(&cluster, &cluster.url()).await, Ok(false));
    let message = refusal(&location(&format!("{}?sslmode=require", cluster.url()))).await;
    assert!(message.contains("does not support TLS"), "{message}");
}

#[tokio::test]
async fn allow_and_prefer_try_the_other_way_when_the_first_is_rejected() {
    for (rule, mode, encrypted) in [("hostssl", "allow", true), ("hostnossl", "prefer", false)] {
        let cluster = cluster_with_tls(&format!("{rule} all all 127.0.0.1/32 scram-sha-256"));
        let url = format!("{}?sslmode={mode}", cluster.url());
        assert_eq!(encryption(&cluster, &url).await, Ok(encrypted));
    }
}

#[tokio::test]
async fn a_client_certificate_logs_in() {
    let cluster = cluster_with_tls("hostssl all all 127.0.0.1/32 cert");
    let (url, files) = (cluster.url(), cluster.directory().display());
    assert!(refusal(&location(&url)).await.contains("certificate"));
    let url = format!("{url}?sslcert={files}/client.crt&sslkey={files}/client.key");
    open(&location(&url)).await.unwrap().close().await;
}

#[tokio::test]
async fn a_unix_socket_ignores_sslmode() {
    let cluster = Cluster::new();
    let (socket, port) = (cluster.directory().display(), cluster.port());
    let url = format!("postgres://{USER}:{PASSWORD}@/postgres?host={socket}&port={port}");
    assert_eq!(encryption(&cluster, &format!("{url}&sslmode=require")).await, Ok(false));
}

#[tokio::test]
async fn of_several_hosts_the_one_that_takes_writes_is_used() {
    let (replica, primary) = (Cluster::stopped(), Cluster::new());
    replica.configure("default_transaction_read_only = on");
    replica.start();
    let url = primary.url().replace('@', &format!("@127.0.0.1:{},", replica.port()));
    open(&location(&url)).await.unwrap().close().await;
    assert_eq!(primary.sql("SELECT epoch FROM fleetcoord_leader"), "1");
}

#[tokio::test]
async fn a_wrong_login_is_refused_by_its_cause_without_showing_the_password() {
    let cluster = Cluster::new();
    cluster.sql(&format!(
        "CREATE USER guest PASSWORD '{PASSWORD}'; REVOKE CREATE ON SCHEMA public FROM public"
    ));
    let url = cluster.url();
    for (url, cause) in [
        (url.replace(PASSWORD, "open-sesame-2"), "password authentication failed"),
        (url.replace("/postgres", "/absent"), "create the database"),
        (url.replace(USER, "guest"), "permission denied"),
    ] {
        let message = refusal(&location(&url)).await;
        assert!(message.contains(cause) && !message.contains(PASSWORD), "{message}");
    }
}

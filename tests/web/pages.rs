//! What the pages say.

use std::collections::BTreeSet;

use crate::support::{Fleet, until_some};
use crate::{PAGES, Site, serve};

const ARMS: &str = "[arms.\"a:good\"]\n[arms.\"b:poor\"]";
const MARKUP: &str = r#"<img src=x onerror="alert('x')">"#;

fn why(subject: &str) -> String {
    let encoded =
        percent_encoding::utf8_percent_encode(subject, percent_encoding::NON_ALPHANUMERIC);
    format!("/why?subject={encoded}")
}

/// Runs a session with no work on an arm.
fn grade(fleet: &Fleet, arm: &str, reward: f64) {
    let grant = fleet.json(&format!("select --arm-only --arm {arm} --category code"));
    fleet.json(&format!("report {} --outcome productive --reward {reward}", grant["session"]));
}

#[test]
fn an_empty_fleet_says_what_to_do_next() {
    let (_fleet, site) = serve(Fleet::new());
    site.page("/").shows(&["Idle", "Nothing needs a person", "fleetcoord run", "No grades yet"]);
    for path in PAGES {
        assert!(!site.page(path).body.contains("NaN"), "{path}");
    }
}

#[test]
fn the_front_page_shows_a_running_session_with_its_work_arm_and_lease() {
    let fleet = Fleet::new().with_config(ARMS).with_task("fix-ci", "state: todo\ncategory: code");
    let (fleet, site) = serve(fleet);
    let grant = fleet.json("select --agent bob --arm a:good --ttl 49h");
    let row = format!("Do fix-ci task:fix-ci {} a:good", grant["name"].as_str().unwrap());
    site.showing("/", &row).shows(&["in 2d 1h", "Timeline", "code"]);
}

#[test]
fn the_front_page_lists_what_only_a_person_can_clear_and_nothing_else() {
    let fleet = Fleet::new()
        .with_task("sign", "state: waiting\nwaiting_for: maintainer's approval")
        .with_task("after-sign", "state: todo\nrequires: [sign]")
        .with_task("orphan", "state: todo\nrequires: [gone]")
        .with_task("later", "state: waiting\nwaiting_for: after 2999-01-01")
        .with_task("broken", "state: [");
    let (fleet, site) = serve(fleet);
    let page = site.page("/");
    page.shows(&["needed for 3 tasks", "task:sign maintainer's approval holds 2 tasks"]);
    page.shows(&["gone, which does not exist", "broken.md"]);
    assert!(!page.text().contains("task:later"));
    site.page("/gates?only=machine").shows(&["task:later", "human 1", "stale 1"]);

    fleet.json("gate approve sign");
    assert!(!site.showing("/", "needed for 2 tasks").text().contains("task:sign"));
}

#[test]
fn the_headline_follows_the_heartbeat_and_an_alert_leads_the_page() {
    let (fleet, site) = serve(Fleet::new().with_config(&format!("{ARMS}\n[health]\nwindow = 4")));
    fleet.json("claim keep:busy");
    (0..4).for_each(|_| grade(&fleet, "a:good", 0.8));
    site.showing("/", "Healthy").shows(&["Heartbeat 0.80 threshold 0.55"]);
    fleet.json("pause");
    site.showing("/", "Paused");
    fleet.json("resume");

    (0..4).for_each(|_| grade(&fleet, "b:poor", 0.2));
    let text = site.showing("/", "the last 4 grades average 0.20").text();
    assert!(text.find("value_drift") < text.find("Running now") && text.contains("open alert"));
}

#[test]
fn arms_show_the_estimate_of_the_command_line_with_their_share_and_cooldown() {
    let (fleet, site) = serve(Fleet::new().with_config(ARMS));
    (0..3).for_each(|_| grade(&fleet, "a:good", 0.8));
    grade(&fleet, "b:poor", 0.3);
    fleet.json("cooldown set arm:b:poor --for 49h");
    let page = site.showing("/arms", "b:poor cooling, back in 2d 1h");
    for (arm, share) in fleet.list("arms").iter().zip(["75%", "25%"]) {
        let [mean, low, high] = ["mean", "low", "high"].map(|it| arm[it].as_f64().unwrap());
        page.shows(&[&format!("{mean:.2} {low:.2}–{high:.2} {share}")]);
    }
}

#[test]
fn supply_is_counted_for_each_tier_and_lane() {
    let fleet = Fleet::new()
        .with_config("[lanes.research]\nbrief = \"Read.\"\nsupply = true\nmax_running = 5")
        .with_tasks(6)
        .with_task("begun", "state: active")
        .with_task("later", "state: waiting\nwaiting_for: after 2999-01-01");
    let (fleet, site) = serve(fleet);
    fleet.json("supply set research a b c d");
    fleet.json("claim task:t000 task:t001 research:a");
    fleet.json("cooldown set research:b --for 1h");
    site.showing("/supply", "2 1 1 0").shows(&["in flight 1 available 1 0 0 0", "4 2 0 1"]);
}

#[test]
fn a_task_and_a_session_are_explained_as_why_explains_them() {
    let fleet = Fleet::new().with_config(ARMS).with_tasks(2);
    let (fleet, site) = serve(fleet.with_task("held", "state: todo\nrequires: [t000, gone]"));
    let name = fleet.json("select --agent bob")["name"].as_str().unwrap().to_owned();
    for subject in [&*name, "task:held", "task:t000", "task:t001"] {
        let (answer, page) = (fleet.json(&format!("why '{subject}'")), site.page(&why(subject)));
        let reasons = answer["reasons"].as_array().unwrap();
        assert!(!reasons.is_empty());
        for line in reasons.iter().chain([&answer["summary"]]) {
            page.shows(&[line.as_str().unwrap()]);
        }
    }
}

#[test]
fn a_question_that_has_no_answer_gets_a_page_that_says_why() {
    let (_fleet, site) = serve(Fleet::new());
    for (path, status, cause) in [
        ("/why?subject=nobody", 404, "no task, lane, arm or session"),
        ("/why", 400, "Not understood"),
        ("/tasks?only=redy", 400, "is no state or status"),
        ("/sessions?after=x", 400, "not a page token"),
        ("/nothing", 404, "no such page"),
    ] {
        let reply = until_some("it answers", || Some(site.get(path)).filter(|it| it.status != 503));
        assert_eq!(reply.status, status, "{path}");
        reply.shows(&[cause]);
    }
}

#[test]
fn no_page_gives_away_a_session_id() {
    let (fleet, site) = serve(Fleet::new().with_config(ARMS).with_tasks(2));
    let (ended, running) = (fleet.json("select"), fleet.json("select"));
    fleet.json(&format!("report {} --outcome failed", ended["session"]));
    site.showing("/sessions", "failed");
    for grant in [ended, running] {
        let [id, name] = ["session", "name"].map(|field| grant[field].as_str().unwrap());
        let asked =
            until_some("it answers", || Some(site.get(&why(id))).filter(|it| it.status != 503));
        assert_eq!(asked.header("location"), Some(&*why(name)));
        for path in PAGES.into_iter().chain(["/metrics", &why(name), &why("task:t000")]) {
            assert!(!site.page(path).body.contains(id), "{path}");
        }
    }
}

#[test]
fn markup_stays_text_wherever_it_comes_from() {
    let fleet = Fleet::new().with_config("[lanes.research]\nbrief = \"Read.\"\nsupply = true");
    fleet.write("tasks/open.md", &format!("---\nstate: todo\n---\n# {MARKUP}\n"));
    fleet.write_task("shut", &format!("state: waiting\nwaiting_for: |\n  {MARKUP}"));
    let (fleet, site) = serve(fleet);
    let (quoted, key) = (shlex::try_quote(MARKUP).unwrap(), format!("key:{MARKUP}"));
    fleet.json("select");
    fleet.json(&format!("claim key:{quoted}"));
    fleet.json(&format!("supply set research {quoted}"));
    fleet.json(&format!("cooldown set a:b --for 1h --reason {quoted}"));
    for path in ["/", "/sessions", "/tasks", "/gates", "/supply", &why("task:open"), &why(&key)] {
        assert!(!site.showing(path, MARKUP).body.contains("<img src=x"), "{path}");
    }
    let search = why(MARKUP).replace("/why?subject", "/tasks?q");
    assert!(!site.showing(&search, "task:open").body.contains("<img src=x"));
}

/// The keys of the tasks on a page and on those that follow it.
fn listed(site: Site, path: &str) -> Vec<String> {
    let page = site.page(path);
    let text = page.text();
    let keys = text.split(' ').filter(|word| word.starts_with("task:")).map(Into::into);
    keys.chain(page.next_page().into_iter().flat_map(|next| listed(site, &next))).collect()
}

#[test]
fn long_lists_are_paged_with_nothing_missed_or_repeated() {
    let gated = |fleet: Fleet, n| fleet.with_task(&format!("w{n:03}"), "state: waiting");
    let (_fleet, site) = serve((0..230).fold(Fleet::new().with_tasks(420), gated));
    for (path, count) in [
        ("/tasks", 650),
        ("/tasks?only=waiting", 230),
        ("/tasks?q=T1", 100),
        ("/tasks?only=ready&q=do+t", 420),
        ("/gates", 230),
        ("/gates?only=human", 230),
    ] {
        let keys = listed(site, path);
        assert_eq!([keys.len(), BTreeSet::from_iter(&keys).len()], [count; 2], "{path}");
    }
    site.page("/").shows(&["needed for 230 tasks", "226 more blockers"]);
}

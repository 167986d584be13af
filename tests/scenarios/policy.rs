//! Reading `fleet.toml`.

use fleetcoord::server::config::parse;

#[test]
fn a_mistake_is_refused_with_its_place_and_cause() {
    for (text, expected) in [
        ("tasks = 'a'\nmax_runing = 3", "line 2"),
        ("\n\n[sessions]\nttl = '90'", "line 4"),
        ("[sessions]\nttl = '90'", "a number and a unit"),
        ("[sessions]\nttl = '0s'", "at least 100ms"),
        ("[arms.opus]", "harness:model"),
        ("[arms.'h:a']\naliases = ['h:b']\n[arms.'h:b']", "already names an arm"),
        ("[lanes.task]", "cannot name a lane"),
        ("[lanes.a]\ngate = 'maintainer review'", "lanes.a: the server cannot check its gate"),
        ("[lanes.a]\ngate = 'PR queue below 5'", "lanes.a: the server cannot check its gate"),
        ("[lanes.a]\nrefill = 'x'", "needs `supply = true`"),
        ("[agents.bob]\nlanes = ['nope']", "no lane named nope"),
        ("[agents.bob.selection]\nstreak = 1", "agents.bob.selection.streak"),
        ("[selection]\nvalue_floor = nan", "from 0 to 1"),
        ("[github]\nrepo = 'gptme'", "owner/name"),
        ("[github]\napi_url = 'nonsense'", "github.api_url"),
    ] {
        let error = format!("{:#}", parse(text).unwrap_err());
        assert!(error.contains(expected), "{text:?} gave {error:?}");
    }
}

#[test]
fn a_file_as_people_save_it_gives_the_same_policy() {
    let clean = parse("[lanes.research]\ncategory = 'code'\ncooldown = '90m'\n").unwrap();
    let saved = parse(
        "\u{feff}# Ours\r\n[lanes.Research]\r\ncooldown = \"1H 30M\"\r\ncategory = 'Code '\r\n",
    )
    .unwrap();
    assert_eq!(saved.lanes, clean.lanes);
}

#[test]
fn the_id_follows_the_settings_and_not_the_layout() {
    let id = |text| parse(text).unwrap().id;
    assert_eq!(
        id("max_running = 3\nwrite_back = true"),
        id("# Ours\nwrite_back=true\n\nmax_running=3")
    );
    assert_ne!(id("max_running = 3"), id("max_running = 4"));
}

#[test]
fn lanes_are_built_in_unless_any_are_configured() {
    let lanes = |text| parse(text).unwrap().lanes.len();
    assert_eq!((lanes(""), lanes("lanes = {}"), lanes("[lanes.mine]")), (9, 0, 1));
}

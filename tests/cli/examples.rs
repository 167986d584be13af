//! The scripts in `examples/`, with stand-ins for the harnesses.

use crate::support::Fleet;
use crate::{newest_session, small_fleet};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

#[test]
fn the_spawn_script_hands_each_harness_its_model_and_brief() {
    let arms = [
        ("claude-code:opus", "claude -p --model opus "),
        ("codex:gpt-5.5", "codex exec --model gpt-5.5 "),
        ("gptme:local/llama:70b", "gptme -n --model local/llama:70b "),
    ];
    for (arm, call) in arms {
        let fleet = Fleet::new().with_config(&format!("[arms.\"{arm}\"]")).with_tasks(1).started();
        for harness in ["claude", "codex", "gptme"] {
            fleet.write(&format!("bin/{harness}"), &format!("#!/bin/sh\necho {harness} \"$@\""));
        }
        fleet.write("grade.sh", "#!/bin/sh\necho 0.8");
        let script =
            format!("chmod +x bin/* grade.sh; PATH=$PWD/bin:$PATH sh '{EXAMPLES}/spawn.sh'");
        fleet.sh(&script).expect(0).prints(call).prints("Do t000");
        let session = newest_session(&fleet);
        assert_eq!([&session["agent"], &session["arm"]], ["bob", arm]);
        assert_eq!(session["reward"], 0.8);
    }
}

#[test]
fn the_grader_reports_done_once_the_task_file_says_so() {
    let fleet = small_fleet();
    let finish = r#"sh -c 'printf "%s\n" --- "state: done" --- > "$FLEETCOORD_TASK_FILE"'"#;
    fleet.cli(&format!("run --grade \"sh '{EXAMPLES}/grade.sh'\" -- {finish}")).expect(0);
    let session = newest_session(&fleet);
    assert_eq!((session["done"].as_bool(), session["reward"].as_f64()), (Some(true), Some(1.0)));
}

#[test]
fn the_pre_push_hook_stops_only_a_session_that_lost_its_work() {
    let fleet = small_fleet();
    let hook = format!("sh '{EXAMPLES}/pre-push'");
    fleet.sh(&hook).expect(0);
    let script =
        format!("eval \"$(fleetcoord select --env)\"; {hook} && fleetcoord cancel && {hook}");
    fleet.sh(&script).expect(77).prints("Cancelled").says("does not hold");
}

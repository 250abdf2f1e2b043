//! `doctor`

use daybook_tests::{Transcript, World};
use serde_json::{Value, json};

use crate::{eventually, json_file, machine};

const CONFIG: &str = ".daybook/config.json";

#[track_caller]
fn examine(world: &World, status: i32) -> Value {
    let report = world.run("daybook doctor --json").expect(status).records().remove(0);
    assert_eq!((&report["schemaVersion"], &report["ok"]), (&json!(1), &json!(status == 0)));
    report
}

/// The fix for the finding that holds these words.
#[track_caller]
fn fix(report: &Value, words: &str) -> String {
    let checks = report["checks"].as_array().unwrap();
    let check = checks.iter().find(|check| check["message"].as_str().unwrap().contains(words));
    check
        .and_then(|check| check["fix"].as_str())
        .unwrap_or_else(|| panic!("{words}: {report:#}"))
        .into()
}

#[test]
fn a_new_machine_is_healthy_and_is_left_as_it_was() {
    let world = machine();
    let report = examine(&world, 0);
    assert_eq!(report["modelVersion"], "2.1.358 (Claude Code)");
    assert_eq!(fix(&report, "all missing"), "daybook install-hooks");
    assert_eq!(world.ok("ls -A"), "bin\n");
}

#[test]
fn a_config_error_names_its_key_value_and_line() {
    let world = machine();
    Transcript::new(1).prompt("hello").save(&world);
    world.ok("daybook import");
    let cases = [
        ("{\n\"model\": \"a\"\n\"effort\": 1}", "line 3", 1),
        ("{\n\n\"processing_mode\": \"backgrund\"}", "line 3: processing_mode is \"backgrund\"", 1),
        ("{\"quiet_minutes\": -1}", "quiet_minutes is -1", 1),
        ("{\"redact_patterns\": [\"(\"]}", "redact_patterns is", 1),
        ("{\"model\": \"a\", \"model\": \"b\"}", "duplicate", 1),
        ("{\"max_cost_per_dya\": 2}", "did you mean max_cost_per_day?", 0),
    ];
    for (config, words, status) in cases {
        world.write(CONFIG, config);
        let report = examine(&world, status);
        assert!(fix(&report, words).ends_with("config.json"));
        assert_eq!(report["library"]["sessions"], 1);
    }
}

#[test]
fn drift_is_a_problem_that_its_fix_repairs() {
    let world = machine();
    world.write(CONFIG, r#"{"processing_mode": "background"}"#);
    world.ok(&fix(&examine(&world, 1), "no service and no daemon"));
    eventually(&world, "daybook doctor");
    world.ok("daybook daemon --stop; rm daybook.service.pid");
    world.ok(&fix(&examine(&world, 1), "the daemon is not running"));
    eventually(&world, "daybook doctor");
    world.write(CONFIG, "{}");
    world.ok(&fix(&examine(&world, 1), "foreground, but"));
    examine(&world, 0);
}

#[test]
fn a_missing_model_is_a_problem_only_in_background_mode() {
    let world = machine();
    world.ok("rm bin/claude");
    fix(&examine(&world, 0), "not a program");
    world.ok("daybook install-daemon --no-service");
    fix(&examine(&world, 1), "not a program");
    world.ok("daybook uninstall-daemon");
    world.program("claude", "#!/bin/sh\necho '2.0.76 (Claude Code)'");
    assert!(fix(&examine(&world, 0), "need 2.1.205").ends_with("claude update"));
}

#[test]
fn hooks_that_are_missing_doubled_or_dead_are_named_and_repaired() {
    let world = machine();
    world.ok("daybook install-hooks");
    let mut settings = json_file(&world, ".claude/settings.json");
    let dead = json!({"hooks": [{"type": "command", "command": "/gone/daybook/hook-log claude"}]});
    settings["hooks"]["Stop"].as_array_mut().unwrap().push(dead);
    settings["hooks"]["PreCompact"] = json!([]);
    world.write(".claude/settings.json", settings.to_string());
    let report = examine(&world, 1);
    let fixes =
        ["PreCompact missing", "Stop doubled", "/gone/daybook"].map(|words| fix(&report, words));
    assert_eq!(fixes, ["daybook install-hooks"; 3]);
    world.ok(&fixes[0]);
    let payload =
        json!({"hook_event_name": "UserPromptSubmit", "session_id": Transcript::new(1).id});
    world.feed("hook-log", payload.to_string()).expect(0);
    assert!(examine(&world, 0)["lastHook"].is_string());
    assert!(world.ok("daybook doctor").contains("all 5 are in ~/.claude/settings.json"));
}

#[test]
fn old_sessions_are_at_risk_until_all_of_them_is_archived() {
    let world = machine();
    let save_old = |session: &Transcript| {
        let file = std::fs::File::options().write(true).open(session.save(&world)).unwrap();
        let age = std::time::Duration::from_secs(25 * 86_400);
        file.set_modified(std::time::SystemTime::now() - age).unwrap();
    };
    let at_risk = || examine(&world, 0)["atRisk"].as_u64().unwrap();
    let old = Transcript::new(1).prompt("old");
    save_old(&old);
    save_old(&Transcript::new(2).in_folder("/home/dev/private").prompt("skipped"));
    Transcript::new(3).prompt("recent").save(&world);
    world.write(CONFIG, r#"{"skip_projects": ["private"]}"#);
    assert_eq!(at_risk(), 1);
    world.ok(&fix(&examine(&world, 0), "1 unarchived session"));
    assert_eq!(at_risk(), 0);
    save_old(&old.reply("and more"));
    assert_eq!(at_risk(), 1);
    world.write(".claude/settings.json", r#"{"cleanupPeriodDays": 365}"#);
    assert_eq!(at_risk(), 0);
}

#[test]
fn it_counts_summaries_and_spending_and_finds_damage() {
    let world = machine();
    for number in 1..=2 {
        Transcript::new(number).prompt("fix it").shell("make", "ok", 0).reply("Done.").save(&world);
    }
    world.ok("daybook process --limit 1");
    let report = examine(&world, 0);
    assert_eq!(report["sessions"], json!({"done": 1, "pending": 1, "failed": 0}));
    assert_eq!(report["today"], json!({"calls": 1, "cost": 0.01}));
    world.ok("set -- $(find .daybook/library/pieces -type f); rm -f $1");
    world.ok(&fix(&examine(&world, 1), "1 damaged file"));
    examine(&world, 0);
    world.write(".daybook/library/format.json", r#"{"format": 99}"#);
    assert_eq!(fix(&examine(&world, 1), "format 99"), "daybook update");
}

#[test]
fn a_skill_of_another_version_is_named_until_it_is_renewed() {
    let (world, skill) = (machine(), ".claude/skills/daybook/SKILL.md");
    world.ok("daybook install-hooks");
    world.write(skill, format!("An older text.\n{}", world.read(skill)));
    world.ok(&fix(&examine(&world, 0), "from another version"));
    assert!(!examine(&world, 0).to_string().contains("from another version"));
}

#[test]
fn a_fix_names_another_library_once() {
    let world = machine();
    Transcript::new(1).prompt("hello").save(&world);
    world.ok("daybook import && daybook sync copy && daybook forget 00000001 && daybook sync copy");
    let report = world.run("daybook --library copy doctor --json").records().remove(0);
    assert_eq!(fix(&report, "is forgotten").matches("--library").count(), 1);
}

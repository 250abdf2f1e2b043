//! What keeps hooks trusted, and model calls on the owner's own route and account.

use daybook_tests::{Transcript, World};
use serde_json::{Value, json};

use crate::{eventually, json_file, machine};

const HOOKS: &str = ".codex/hooks.json";
const UNIT: &str = ".config/systemd/user/daybook.service";

/// The status and the message of each of doctor's checks with this name.
fn findings(world: &World, name: &str) -> String {
    let report = world.run("daybook doctor --json").records().remove(0);
    let checks = report["checks"].as_array().unwrap().iter().filter(|check| check["name"] == name);
    checks.map(|check| format!("{} {}\n", check["status"], check["message"])).collect()
}

fn own_hook(command: &str) -> Value {
    json!({"type": "command", "command": command})
}

/// Records trust in each of daybook's hooks, as Codex does when they are approved.
fn approve(world: &World) {
    let (hooks, mut config) = (json_file(world, HOOKS), String::new());
    let events = [
        ("SessionStart", "session_start"),
        ("UserPromptSubmit", "user_prompt_submit"),
        ("Stop", "stop"),
        ("PreCompact", "pre_compact"),
        ("SessionEnd", "session_end"),
    ];
    for (event, name) in events {
        let hook = &hooks["hooks"][event][0]["hooks"][0];
        let hook = json!({"async": false, "command": hook["command"], "timeout": hook["timeout"], "type": "command"});
        let identity = json!({"event_name": name, "hooks": [hook]}).to_string();
        let digest =
            world.feed("sha256sum 2>/dev/null || shasum -a 256", identity).expect(0).stdout;
        let file = world.path(HOOKS).display().to_string();
        config += &format!(
            "[hooks.state.\"{file}:{name}:0:0\"]\ntrusted_hash = \"sha256:{}\"\n",
            &digest[..64]
        );
    }
    world.write(".codex/config.toml", config);
}

#[test]
fn codexs_hooks_keep_their_positions_and_so_their_trust() {
    let world = machine();
    world.ok("mkdir .codex && daybook install-hooks");
    assert!(findings(&world, "codex hooks").contains("not trusted: all"));
    approve(&world);
    let mut hooks = json_file(&world, HOOKS);
    hooks["hooks"]["Stop"].as_array_mut().unwrap().push(json!({"hooks": [own_hook("a")]}));
    hooks["hooks"]["PreCompact"][0]["hooks"].as_array_mut().unwrap().push(own_hook("b"));
    world.write(HOOKS, hooks.to_string());

    world.ok("daybook uninstall-hooks && ! grep -q hook-log .codex/hooks.json");
    let left = &json_file(&world, HOOKS)["hooks"];
    assert_eq!(left["Stop"], json!([{"hooks": []}, {"hooks": [own_hook("a")]}]));
    assert_eq!(left["PreCompact"][0]["hooks"][1], own_hook("b"));
    world.ok("daybook install-hooks");
    assert_eq!(json_file(&world, HOOKS), hooks);
    assert!(findings(&world, "codex hooks").starts_with("\"ok\""));

    // An outdated hook is replaced where it stands, and needs a new approval.
    world.ok("daybook --library other install-hooks");
    assert_eq!(json_file(&world, HOOKS)["hooks"]["Stop"][1], hooks["hooks"]["Stop"][1]);
    assert!(findings(&world, "codex hooks").contains("not trusted"));
}

#[test]
fn doctor_names_a_hook_that_moved_or_is_switched_off() {
    let world = machine();
    world.ok("mkdir .codex && daybook install-hooks");
    approve(&world);
    let mut hooks = json_file(&world, HOOKS);
    hooks["hooks"]["Stop"].as_array_mut().unwrap().insert(0, json!({"hooks": [own_hook("a")]}));
    world.write(HOOKS, hooks.to_string());
    world.ok("echo 'enabled = false' >>.codex/config.toml");
    assert!(findings(&world, "codex hooks").contains("not trusted: Stop, SessionEnd"));
}

#[test]
fn an_api_setting_in_claudes_own_file_needs_keep_api_env() {
    for (settings, name) in [
        (json!({"env": {"ANTHROPIC_API_KEY": "sesame"}}), "ANTHROPIC_API_KEY"),
        (json!({"env": {"ANTHROPIC_AUTH_TOKEN": "sesame"}}), "ANTHROPIC_AUTH_TOKEN"),
        (json!({"env": {"ANTHROPIC_BASE_URL": "http://sesame.invalid"}}), "ANTHROPIC_BASE_URL"),
        (json!({"apiKeyHelper": "echo sesame"}), "apiKeyHelper"),
    ] {
        let world = machine();
        Transcript::new(1).prompt("fix it").shell("make", "ok", 0).reply("Done.").save(&world);
        world.write(".claude/settings.json", format!("\u{feff}{settings}"));
        for said in [world.run("daybook process").expect(2).stderr, findings(&world, "model")] {
            assert!(said.contains(name) && said.contains("keep_api_env"), "{said}");
            assert!(!said.contains("sesame"), "{said}");
        }
        assert!(!world.path("fake-claude/calls").exists());
        world.write(".daybook/config.json", r#"{"keep_api_env": true}"#);
        world.ok("daybook process && test -s fake-claude/calls");
    }
    let world = machine();
    world.write(".claude/settings.json", r#"{"env": {"ANTHROPIC_API_KEY": "", "EDITOR": "vi"}}"#);
    assert!(!findings(&world, "model").contains("warning"));
}

#[test]
fn the_service_gets_proxy_and_provider_settings_but_no_secret() {
    let world = machine();
    let settings = [
        "HTTPS_PROXY=http://proxy.invalid:3128",
        "no_proxy=localhost",
        "CLAUDE_CODE_USE_VERTEX=1",
        "AWS_PROFILE=work",
        "PI_CODING_AGENT_SESSION_DIR=/chats",
        "ANTHROPIC_VERTEX_PROJECT_ID=shop",
        "VERTEX_REGION_CLAUDE_4_5_SONNET=us-east5",
    ];
    let unused = "AWS_SECRET_ACCESS_KEY=sesame AWS_CONFIG_FILE=aws.ini";
    world.ok(&format!("{} {unused} daybook install-daemon", settings.join(" ")));
    let unit = world.read(UNIT);
    assert!(settings.iter().all(|setting| unit.contains(setting)), "{unit}");
    assert!(unit.contains("/home/aws.ini") && !unit.contains("sesame"), "{unit}");
    eventually(&world, "AWS_PROFILE=home daybook doctor | grep -q 'AWS_PROFILE is home here'");
    world.ok("daybook uninstall-daemon");
}

#[test]
fn a_route_that_needs_a_secret_stops_the_installation() {
    for variables in [
        "HTTPS_PROXY=http://me:sesame@proxy.invalid",
        "https_proxy=sesame@proxy.invalid:8080",
        "ANTHROPIC_BASE_URL=https://gateway.invalid/?api_key=sesame12345",
        "ANTHROPIC_CUSTOM_HEADERS=X-Team:sesame",
        "ANTHROPIC_FOUNDRY_API_KEY=sesame",
        "AWS_SECRET_ACCESS_KEY=sesame CLAUDE_CODE_USE_BEDROCK=1",
    ] {
        let world = machine();
        let install = format!("touch inert; {variables} daybook install-daemon");
        let (name, _) = variables.split_once('=').unwrap();
        let said = world.run(&install).expect(2).stderr;
        assert!(said.contains(name) && !said.contains("sesame"), "{said}");
        assert!(!world.path(UNIT).exists() && !world.path(".daybook/config.json").exists());
        world.write(".claude/settings.json", json!({"env": {name: "sesame"}}).to_string());
        world.ok(&install);
        assert!(!world.read(UNIT).contains("sesame"));
    }
}

#[test]
fn launchd_is_given_no_reason_to_restart_a_second_daemon() {
    let mut world = machine();
    world.env("DAYBOOK_SERVICE_MANAGER", "launchd");
    world.ok("daybook install-daemon && daybook daemon --bg");
    let plist = world.read("Library/LaunchAgents/daybook.plist");
    assert!(plist.contains("<key>XPC_SERVICE_NAME</key><string>daybook</string>"), "{plist}");
    world.ok("XPC_SERVICE_NAME=daybook debounce");
    world.run("XPC_SERVICE_NAME=0 debounce").expect(1);
    world.ok("daybook uninstall-daemon");
}

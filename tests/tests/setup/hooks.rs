//! `install-hooks` and `uninstall-hooks`.

use daybook_tests::{Transcript, World, programs};
use serde_json::json;

use crate::{json_file, machine, snapshot};

const EVENTS: [&str; 5] = ["SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"];
const SETTINGS: &str = ".claude/settings.json";
const THEIRS: &str = r#"{
    "zebra": 1.50e3,
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "/usr/local/bin/hook-log claude"}]}
        ],
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}]
    },
    "apple": "caf\u00e9"
}"#;

fn commands(world: &World, file: &str, event: &str) -> Vec<String> {
    let settings = json_file(world, file);
    let groups = settings["hooks"][event].as_array().cloned().unwrap_or_default();
    let hooks = groups.iter().flat_map(|group| group["hooks"].as_array().unwrap());
    hooks.map(|hook| hook["command"].as_str().unwrap().to_owned()).collect()
}

fn hook_log() -> String {
    programs().canonicalize().unwrap().join("hook-log").display().to_string()
}

#[test]
fn both_agents_are_wired_and_a_first_import_runs() {
    let world = machine();
    world.ok("mkdir .codex");
    Transcript::new(1).prompt("fix the till").reply("Done.").save(&world);
    let said = world.ok("daybook install-hooks");
    assert!(said.contains("/hooks") && said.contains("1 new"), "{said}");
    for event in EVENTS {
        assert_eq!(commands(&world, SETTINGS, event), [format!("{} claude", hook_log())]);
        assert_eq!(commands(&world, ".codex/hooks.json", event), [format!("{} codex", hook_log())]);
    }
    assert!(!world.read(SETTINGS).contains("args"));
    for agent in [".claude", ".codex"] {
        assert!(world.read(&format!("{agent}/skills/daybook/SKILL.md")).contains("daybook search"));
    }
    world.ok("daybook uninstall-hooks");
    assert_eq!(world.ok("ls -A .claude .codex"), ".claude:\nprojects\n\n.codex:\n");
}

#[test]
fn twice_changes_nothing_and_uninstalling_restores_every_byte() {
    let world = machine();
    world.write("dotfiles/settings.json", THEIRS);
    world.ok("mkdir .claude; chmod 640 dotfiles/*; ln -s ../dotfiles/settings.json .claude/");
    world.ok("daybook install-hooks");
    assert_eq!(commands(&world, SETTINGS, "Stop").len(), 2);
    let identity = "ls -li dotfiles .claude/skills/daybook; cat dotfiles/*";
    let first = world.ok(identity);
    assert!(world.ok("daybook install-hooks").contains("unchanged  Claude Code hooks"));
    assert_eq!(world.ok(identity), first);
    world.ok("daybook uninstall-hooks");
    assert_eq!(world.read("dotfiles/settings.json"), THEIRS);
    assert!(world.path(SETTINGS).is_symlink());
    assert!(world.ok("ls -l dotfiles/*").starts_with("-rw-r-----"));
}

#[test]
fn stale_and_doubled_hooks_become_one_and_the_owners_own_command_stays() {
    let world = machine();
    let hook = |command: &str| json!({"type": "command", "command": command});
    let exec = json!({"type": "command", "command": "/old/daybook/hook-log", "args": ["claude"]});
    let own = "nice daybook hook-log claude && say done";
    let settings = json!({"hooks": {
        "Stop": [{"hooks": [exec, hook("beep")]}, {"hooks": [hook("daybook hook-log claude")]}],
        "SessionEnd": [{"hooks": [hook(own)]}],
    }});
    world.write(SETTINGS, settings.to_string());
    world.ok("daybook install-hooks");
    assert_eq!(commands(&world, SETTINGS, "Stop"), ["beep".into(), hook_log() + " claude"]);
    assert_eq!(commands(&world, SETTINGS, "SessionEnd"), [own]);
    assert!(world.ok("daybook uninstall-hooks").contains("A command of your own"));
    assert_eq!(commands(&world, SETTINGS, "Stop"), ["beep"]);
    assert_eq!(commands(&world, SETTINGS, "SessionEnd"), [own]);
}

#[test]
fn settings_that_do_not_parse_are_left_alone() {
    for broken in ["{\"a\": 1,}", "[]", "{\"hooks\": []}", "{\"hooks\": {\"Stop\": 3}}"] {
        let world = machine();
        world.write(SETTINGS, broken);
        let outcome = world.run("daybook install-hooks");
        assert!(outcome.status > 0 && outcome.stderr.contains("left alone"), "{outcome:?}");
        assert_eq!(world.read(SETTINGS), broken);
    }
}

#[test]
fn a_dry_run_writes_nothing() {
    let world = machine();
    world.write(".codex/config.toml", "");
    Transcript::new(1).prompt("hello").save(&world);
    for (verb, word) in [("install-hooks", "would add"), ("uninstall-hooks", "would remove")] {
        let before = snapshot(&world, ".");
        assert!(world.ok(&format!("daybook {verb} --dry-run")).contains(word));
        assert_eq!(snapshot(&world, "."), before);
        world.ok(&format!("daybook {verb}"));
    }
}

#[test]
fn a_named_file_and_library_are_wired_whatever_their_names() {
    let world = machine();
    let daybook = r#"daybook --library "it's \$my library""#;
    world.ok(&format!("{daybook} install-hooks shop/local.json"));
    assert!(!world.path(SETTINGS).exists());
    let payload = json!({"hook_event_name": "UserPromptSubmit", "session_id": Transcript::new(1).id,
        "cwd": "/home/dev/shop", "prompt": "hello"});
    let hook = &commands(&world, "shop/local.json", "UserPromptSubmit")[0];
    world.feed(hook, payload.to_string()).expect(0);
    assert!(world.read("it's $my library/state/journal.jsonl").contains("hello"));
    world.ok(&format!("{daybook} uninstall-hooks"));
    assert!(!world.path("shop/local.json").exists());
}

#[test]
fn unwiring_one_of_two_files_leaves_the_rest_wired() {
    let world = machine();
    world.ok("mkdir .codex; daybook install-hooks");
    let before = snapshot(&world, ".claude .codex");
    world.ok("daybook install-hooks other.json && daybook uninstall-hooks other.json");
    assert!(!world.path("other.json").exists());
    assert_eq!(snapshot(&world, ".claude .codex"), before);
}

#[test]
fn notify_replaces_the_hooks_and_keeps_comments() {
    let world = machine();
    let config = "# my settings\nmodel = \"o9\"   # the best\n\n[tui]\n# quiet\nnotify = false\n";
    world.write(".codex/config.toml", config);
    world.ok("daybook install-hooks; daybook install-hooks --codex-notify; daybook install-hooks");
    let line = format!("notify = [\"{}\", \"codex\"]\n", hook_log());
    assert_eq!(world.read(".codex/config.toml"), line + config);
    assert!(!world.path(".codex/hooks.json").exists());
    world.ok("daybook uninstall-hooks");
    assert_eq!(world.read(".codex/config.toml"), config);
}

#[test]
fn somebody_elses_notify_and_skill_are_never_replaced() {
    let world = machine();
    world.write(".codex/config.toml", "notify = [\"chime\"]\n");
    world.write(".claude/skills/daybook/SKILL.md", "mine");
    let outcome = world.run("daybook install-hooks --codex-notify").expect(1);
    assert!(outcome.stderr.contains("another program"), "{outcome:?}");
    world.ok("daybook uninstall-hooks");
    assert_eq!(world.read(".codex/config.toml"), "notify = [\"chime\"]\n");
    assert_eq!(world.read(".claude/skills/daybook/SKILL.md"), "mine");
}

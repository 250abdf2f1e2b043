//! What every agent's adapter must do. Each is held to what `daybook adapters` says works for it.

use daybook_tests::{World, checkout, files_under, recording};
use serde_json::{Value, json};

use crate::{PROMPT, agents, column, fixture, import, said};

/// The adapter, the path to import if a plain import does not find its sessions, and what its
/// fixture lacks and its own tests have.
const ADAPTERS: [(&str, &str, &[&str]); 17] = [
    ("claude", "", &[]),
    ("codex", "", &["subagents"]),
    ("deepseek-harness", "", &["injected", "subagents"]),
    ("gemini", "", &["injected", "subagents", "rewinds"]),
    ("copilot", "", &["injected"]),
    ("pi", "", &["injected", "rewinds"]),
    ("opencode", "", &[]),
    ("kilo", "", &[]),
    ("vscode", "", &[]),
    ("cursor", "", &[]),
    ("qwen", "", &[]),
    ("cline", "", &[]),
    ("kimi", "", &[]),
    ("cowork", "", &[]),
    ("aider", "shop/.aider.chat.history.md", &["exit codes"]),
    ("chatgpt", "export/conversations.json", &[]),
    ("claude-ai", "export/conversations.json", &[]),
];

fn machine_with(adapter: &str) -> World {
    let world = World::new();
    match agents::homes().into_iter().find(|(.., file)| file.split('.').next() == Some(adapter)) {
        Some((home, path, file)) => {
            world.write(&format!("{home}/{path}"), fixture(file));
            world.write(".gemini/tmp/shop/.project_root", "/home/dev/shop");
        }
        None => world.install(adapter),
    }
    world
}

pub fn assert_no_secret_is_kept(world: &World) {
    for file in files_under(&world.path(".daybook/library")) {
        let bytes = std::fs::read(&file).unwrap();
        let content = zstd::decode_all(&bytes[..]).unwrap_or(bytes);
        assert!(!String::from_utf8_lossy(&content).contains("do-not-keep"), "{}", file.display());
    }
}

fn total(events: &[Value], field: &str) -> u64 {
    column(events, "usage", field).as_array().unwrap().iter().filter_map(Value::as_u64).sum()
}

#[test]
fn every_adapter_does_what_it_says() {
    let listed = World::new().records("store adapters");
    for about in listed.iter().filter(|adapter| adapter["checked"].is_string()) {
        let row = ADAPTERS.into_iter().find(|(name, ..)| about["id"] == *name);
        let (name, path, lacks) = row.unwrap_or_else(|| panic!("{about} has no row"));
        let works = |what: &str| about["works"].as_array().unwrap().contains(&json!(what));
        let shows = |what: &str| works(what) && !lacks.contains(&what);
        let world = machine_with(name);
        let outcome = world.run(&format!("store add {path}")).expect(0);
        assert_eq!(outcome.stderr, "", "{name}");
        let again = import(&world, path);
        assert_eq!((&again["new"], &again["grown"]), (&json!(0), &json!(0)), "{name}");
        assert_no_secret_is_kept(&world);

        let [session] = &world.records("store list")[..] else { panic!("{name}: not one session") };
        assert_eq!(session["agent"], name);
        assert_eq!(session["resume"].is_string(), works("resume"), "{name}");
        assert_eq!(
            world.records("search limit --in talk")[0]["sessionId"],
            session["id"],
            "{name}"
        );
        let (own, subagents): (Vec<_>, Vec<_>) =
            (world.records("store list | extract").into_iter())
                .partition(|event| event["sessionId"] == session["id"]);
        assert_eq!(own[0]["data"]["started"].as_str().unwrap()[..13], *"2026-03-01T10", "{name}");
        let (rewound, events): (Vec<_>, Vec<_>) =
            own.into_iter().partition(|event| event["rewound"] == true);
        assert_eq!(said(&events, "human"), [PROMPT], "{name}");
        assert_eq!(said(&events, "agent").len(), 1, "{name}");
        assert!(said(&events, "agent")[0].starts_with("Raised it."), "{name}");
        assert!(!said(&events, "injected").is_empty() || lacks.contains(&"injected"), "{name}");

        let calls = column(&events, "tool.call", "callId");
        assert_eq!(calls != json!([]), works("calls"), "{name}");
        assert_eq!(calls, column(&events, "tool.result", "callId"), "{name}");
        let tokens = total(&events, "inputTokens") + total(&events, "cacheReadTokens");
        let expected = if works("usage") { (100, 15) } else { (0, 0) };
        assert_eq!((tokens, total(&events, "outputTokens")), expected, "{name}");
        assert_eq!(
            said(&subagents, "agent") == ["Check it", "Checked."],
            shows("subagents"),
            "{name}"
        );
        assert_eq!(said(&rewound, "human") == ["Lower it"], shows("rewinds"), "{name}");
        if works("files") {
            let code = if lacks.contains(&"exit codes") { json!(null) } else { json!(3) };
            assert_work_is_known(&world, name, &events, &code);
        }
        let restored = world.run("daybook restore last");
        assert_eq!(restored.status == 0, works("restore"), "{name}: {}", restored.stderr);
        assert_eq!(restored.stderr.contains("cannot be put back"), !works("restore"), "{name}");
    }
}

fn assert_work_is_known(world: &World, name: &str, events: &[Value], exit_code: &Value) {
    assert!(events[0]["data"]["cwd"].as_str().unwrap().ends_with("/shop"), "{name}");
    assert_eq!(
        column(events, "tool.call", "command").as_array().unwrap().last().unwrap(),
        "make test"
    );
    let code = column(events, "tool.result", "exitCode").as_array().unwrap().last().cloned();
    assert_eq!(code.as_ref(), Some(exit_code), "{name}");
    world.write("base/a.toml", "limit = 1\n");
    let root = events[0]["data"]["cwd"].as_str().unwrap();
    world.ok(&format!("daybook recover --source-root '{root}' --base base --target out"));
    assert_eq!(world.read("out/a.toml"), "limit = 2\n", "{name}");
}

#[test]
fn a_lost_session_is_put_back_as_it_was() {
    for (name, folder) in
        [("qwen", ".qwen/projects"), ("cline", ".cline/data/sessions"), ("kimi", ".kimi-code")]
    {
        let world = World::new();
        world.install(name);
        world.ok(&format!("store add && mv {folder} lost && daybook restore last"));
        assert_eq!(world.ok(&format!("diff -r -x logs lost {folder}")), "", "{name}");
    }
}

#[test]
fn real_recordings_give_the_true_story() {
    let recordings = [
        ("opencode-1.19.5-db", 12),
        ("opencode-2.2.5", 12),
        ("qwen-code-0.24.4", 12),
        ("cline-3.0.76", 12),
        ("kimi-code-2.1.0", 12),
    ];
    for (name, replies) in recordings {
        let Some(folder) = recording(name) else { continue };
        let (world, folder) = (World::new(), folder.display());
        let events =
            world.records(&format!("store add --quiet '{folder}/home' && store list | extract"));
        let prompts: Vec<_> = said(&events, "human").into_iter().map(str::trim_end).collect();
        assert_eq!(prompts[1..], ["Now make tokens last half an hour."], "{name}");
        let codes = json!([null, null, null, 3, null, null, null, null, 0]);
        assert_eq!(column(&events, "tool.result", "exitCode"), codes, "{name}");
        let errors = json!([false, false, false, true, true, false, false, false, false]);
        assert_eq!(column(&events, "tool.result", "isError"), errors, "{name}");
        assert_eq!(column(&events, "usage", "model"), json!(vec!["m1"; replies]), "{name}");
        world.ok("daybook recover --source-root /home/dev/api --target out");
        world.ok(&format!("cmp out/auth.py '{folder}/tree-after/auth.py' && cmp out/NOTES.md '{folder}/tree-after/NOTES.md'"));
    }
}

#[test]
fn the_manual_says_the_same_as_the_list() {
    let page = std::fs::read_to_string(checkout().join("man/daybook-agents.7")).unwrap();
    for adapter in World::new().records("store adapters") {
        let (Some(id), Some(checked)) = (adapter["id"].as_str(), adapter["checked"].as_str())
        else {
            continue;
        };
        let works: Vec<_> =
            adapter["works"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        let item =
            format!(".It Li {id}\nChecked against {checked}.\n.br\nWorks: {}.\n", works.join(", "));
        assert!(page.contains(&item), "daybook-agents(7) lacks:\n{item}");
    }
}

#[test]
fn stores_that_are_not_read_are_named() {
    let world = World::new();
    world.install("qwen");
    world.write(".factory/sessions/-home-dev-shop/a.jsonl", "{}\n");
    world.write(".cursor/chats/0a1b/1/store.db", "");
    let warnings = world.run("daybook import").expect(0).stderr;
    for text in [warnings, world.run("daybook doctor").stdout] {
        assert!(text.contains("Factory Droid") && text.contains(".cursor/chats"), "{text}");
    }
    assert_eq!(world.run("daybook search limit").expect(0).stderr, "");
}

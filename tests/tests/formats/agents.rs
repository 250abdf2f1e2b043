//! What every agent's adapter does, and what is particular to Gemini CLI, Copilot CLI and pi.

use daybook_tests::{World, recording};
use serde_json::{Value, json};

use crate::{AGENTS, PROMPT, REPLY, column, extract, fixture, import, lines, rows, said, story};

const ID: &str = "5e551011-0000-4000-8000-00000000000";

fn tokens(events: &[Value]) -> [u64; 3] {
    ["inputTokens", "outputTokens", "cacheReadTokens"].map(|field| {
        let counts = column(events, "usage", field);
        counts.as_array().unwrap().iter().map(|count| count.as_u64().unwrap()).sum()
    })
}

#[test]
fn every_agent_gives_the_same_conversation() {
    for name in AGENTS {
        let events = extract(fixture(name));
        let header = &events[0]["data"];
        assert_eq!(header["adapter"]["id"], name.split('.').next().unwrap());
        assert_eq!(header["started"], "2026-03-01T10:00:00.000Z", "{name}");
        assert_eq!((said(&events, "human"), said(&events, "agent")), (vec![PROMPT], vec![REPLY]));
        assert_eq!(
            column(&events, "tool.call", "kind"),
            json!(["read", "edit", "shell"]),
            "{name}"
        );
        assert_eq!(column(&events, "tool.call", "command")[2], "make test", "{name}");
        assert_eq!(column(&events, "tool.result", "exitCode"), json!([null, null, 3]), "{name}");
        assert_eq!(
            column(&events, "tool.result", "isError"),
            json!([false, false, true]),
            "{name}"
        );
        let change = |field| column(&events, "file.change", field);
        assert_eq!(change("op"), json!(["seen", "edit"]), "{name}");
        assert_eq!(change("path")[1], "/home/dev/shop/a.toml", "{name}");
        assert_eq!(change("content")[0], "limit = 1\n", "{name}");
        assert_eq!(change("edits")[1], json!([{"old": "1", "new": "2", "all": false}]), "{name}");
        assert!(
            change("diff")[1].as_str().unwrap().ends_with("-limit = 1\n+limit = 2\n"),
            "{name}"
        );
        assert_eq!(tokens(&events), [60, 15, 40], "{name}");
        let mut messages = events.iter().filter(|event| event["type"] == "message");
        assert!(messages.all(
            |message| message["at"]["rowId"].is_string() && message["data"]["role"] != "system"
        ));
    }
}

/// Each agent's session in its default folder, by that folder.
pub fn homes() -> [(&'static str, String, &'static str); 4] {
    let pi = format!("sessions/--home-dev-shop--/2026-03-01T10-00-00-000Z_{ID}4.jsonl");
    [
        (".dsh", format!("sessions/--home-dev-shop--/{ID}1/session.jsonl"), AGENTS[0]),
        (".gemini", "tmp/shop/chats/session-2026-03-01T10-00-5e551011.jsonl".into(), AGENTS[1]),
        (".copilot", format!("session-state/{ID}3/events.jsonl"), AGENTS[2]),
        (".pi/agent", pi, AGENTS[3]),
    ]
}

fn machine() -> World {
    let world = World::new();
    for (home, path, name) in homes() {
        world.write(&format!("{home}/{path}"), fixture(name));
        world.write(&format!("{home}/auth.json"), r#"{"key":"do-not-keep"}"#);
        world.write(&format!("{home}/telemetry.jsonl"), r#"{"key":"do-not-keep"}"#);
    }
    world.write(".gemini/tmp/shop/.project_root", "/home/dev/shop");
    world.write(&format!(".copilot/session-state/{ID}3/workspace.yaml"), "name: 'It''s raised'\n");
    world.write(&format!(".copilot/session-state/{ID}3/session.db"), "do-not-keep");
    world
}

#[test]
fn default_folders_are_found_and_only_their_sessions_kept() {
    let world = machine();
    assert_eq!(import(&world, "")["new"], 4);
    assert_eq!(import(&world, "")["unchanged"], 4);
    assert_eq!(import(&world, ".dsh .gemini .copilot .pi")["unchanged"], 4);
    let resume = |agent: &str| world.records(&format!("store list --adapter {agent}"))[0].clone();
    assert_eq!(resume("deepseek-harness")["resume"], Value::Null);
    assert_eq!(resume("gemini")["resume"], format!("cd /home/dev/shop && gemini --resume {ID}2"));
    assert_eq!(resume("pi")["resume"], format!("cd /home/dev/shop && pi --session {ID}4"));
    assert!(resume("copilot")["resume"].as_str().unwrap().contains(&format!("--resume={ID}3")));
    assert_eq!(resume("copilot")["title"], "It's raised");
    for file in world.ok("find .daybook/library -type f").lines() {
        let bytes = std::fs::read(world.path(file)).unwrap();
        let bytes = zstd::decode_all(&bytes[..]).unwrap_or(bytes);
        assert!(!String::from_utf8_lossy(&bytes).contains("do-not-keep"), "{file}");
    }
    let from_disk = world.records("extract .gemini");
    world.ok("rm -r .gemini");
    assert_eq!(story(&world.records("store list --adapter gemini | extract")), story(&from_disk));
}

#[test]
fn variables_move_the_default_folders() {
    let world = machine();
    world.ok("mkdir g && mv .gemini g && mv .dsh d && mv .copilot c && mv .pi/agent p");
    let variables = "DSH_HOME=d GEMINI_CLI_HOME=g COPILOT_HOME=c PI_CODING_AGENT_DIR=p";
    assert_eq!(world.records(&format!("{variables} store add")).pop().unwrap()["new"], 4);
}

#[test]
fn a_deleted_session_is_put_back_where_its_agent_looks() {
    let world = machine();
    import(&world, "");
    world.ok("rm -r .gemini .copilot .pi");
    for (number, (home, path, name)) in (1..).zip(homes()).skip(1) {
        world.ok(&format!("store restore {ID}{number}"));
        assert_eq!(world.read(&format!("{home}/{path}")), fixture(name));
    }
    assert_eq!(world.read(".gemini/tmp/shop/.project_root"), "/home/dev/shop");
}

#[test]
fn gemini_history_that_is_written_again_shows_once() {
    let mut rows = rows("gemini.jsonl");
    let messages = [1, 2, 5, 8].map(|row| rows[row].clone());
    let mut document = rows[0].clone();
    document["messages"] = json!(messages);
    rows.push(json!({"$rewindTo": "m4"}));
    rows.push(json!({"$set": {"messages": messages, "summary": "Limits"}}));
    assert_eq!(extract(lines(&rows))[0]["data"]["title"], "Limits");
    for events in [extract(lines(&rows)), extract(format!("{document:#}"))] {
        assert_eq!((said(&events, "human"), said(&events, "agent")), (vec![PROMPT], vec![REPLY]));
        assert_eq!(column(&events, "tool.result", "callId"), json!(["c1", "c2", "c3"]));
        assert_eq!(tokens(&events), [60, 15, 40]);
        assert_eq!(events[0]["data"]["source"]["externalId"], format!("{ID}2"));
    }
}

#[test]
fn a_gemini_edit_that_differs_from_its_arguments_is_a_write() {
    let log =
        fixture("gemini.jsonl").replace(r#""newContent":"limit = 2"#, r#""newContent":"limit = 9"#);
    let events = extract(log);
    assert_eq!(column(&events, "file.change", "op")[1], "write");
    assert_eq!(column(&events, "file.change", "content")[1], "limit = 9\n");
}

#[test]
fn copilot_falls_back_on_its_last_running_total() {
    let mut rows = rows("copilot.jsonl");
    rows.retain(|row| row["type"] != "session.usage_record");
    let usage = json!({"inputTokens": 300, "outputTokens": 20, "cacheReadTokens": 100});
    rows.push(json!({"type": "session.shutdown", "id": "z", "data": {"modelMetrics": {"m": {"usage": usage}}}}));
    assert_eq!(tokens(&extract(lines(&rows))), [200, 20, 100]);
}

#[test]
fn pi_keeps_abandoned_branches_and_marks_where_they_split() {
    let mut rows = rows("pi.jsonl");
    let again = json!({"role": "user", "content": "Lower it instead"});
    rows.push(json!({"type": "message", "id": "b1", "parentId": "e1", "message": again}));
    let shell =
        json!({"role": "bashExecution", "command": "ls \"a b\"", "output": "", "exitCode": 2});
    rows.push(json!({"type": "message", "id": "b2", "parentId": "b1", "message": shell}));
    let events = extract(lines(&rows));
    assert_eq!(said(&events, "human"), [PROMPT, "Lower it instead"]);
    assert_eq!(
        column(&events, "source.event", "sourceType"),
        json!(["session", "message", "branch"])
    );
    assert_eq!(column(&events, "tool.call", "command")[3], "ls \"a b\"");
    assert_eq!(column(&events, "tool.result", "exitCode")[3], 2);
}

/// Where an agent keeps totals of its own, those are the expected ones.
#[test]
fn the_recordings_give_their_prompts_exit_codes_and_usage() {
    let recordings = [
        ("gemini-0.72.0/home", None),
        ("copilot-1.0.102/home", None),
        ("pi-1.10.0/home", None),
        ("opencode-1.19.5/export.json", Some([37907, 304 + 14, 37903])),
    ];
    for (name, totals) in recordings {
        let Some(path) = recording(name) else { continue };
        let events = World::new().records(&format!("extract '{}'", path.display()));
        assert_eq!(events[0]["data"]["cwd"], "/home/dev/api", "{name}");
        assert_eq!(
            said(&events, "human")[1..],
            ["Cut the token lifetime to 30 minutes."],
            "{name}"
        );
        let codes = json!([null, 1, null, null, null, null, 0, null]);
        assert_eq!(column(&events, "tool.result", "exitCode"), codes, "{name}");
        let ops = json!(["seen", "edit", "edit", "write", "edit"]);
        assert_eq!(column(&events, "file.change", "op"), ops, "{name}");
        assert_eq!(column(&events, "usage", "model").as_array().unwrap().len(), 9, "{name}");
        assert!(totals.is_none_or(|totals| totals == tokens(&events)), "{name}");
    }
}

//! Codex rollouts, read through `extract`.

use std::fs;

use daybook_tests::{World, checkout, recording};
use serde_json::{Value, json};

const A: &str = "019c0000-0000-7000-8000-00000000000a";
const B: &str = "019c0000-0000-7000-8000-00000000000b";
const C: &str = "019c0000-0000-7000-8000-00000000000c";

fn fixture(name: &str) -> String {
    fs::read_to_string(checkout().join(format!("tests/fixtures/codex/{name}.jsonl"))).unwrap()
}

fn extract(text: impl AsRef<[u8]>) -> Vec<Value> {
    let world = World::new();
    world.write("log.jsonl", text);
    world.records("extract log.jsonl")
}

fn data<'a>(events: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    events.iter().filter(move |event| event["type"] == kind).map(|event| &event["data"])
}

/// The named fields of each event of one type.
fn table(events: &[Value], kind: &str, fields: &[&str]) -> Value {
    let row = |data: &Value| fields.iter().map(|&field| data[field].clone()).collect::<Value>();
    data(events, kind).map(row).collect()
}

fn said<'a>(events: &'a [Value], origin: &str) -> Vec<&'a str> {
    let messages = data(events, "message").filter(|message| message["origin"] == origin);
    messages.map(|message| message["content"].as_str().unwrap()).collect()
}

fn sessions(events: &[Value]) -> Vec<&[Value]> {
    events.chunk_by(|a, b| a["sessionId"] == b["sessionId"]).collect()
}

fn session<'a>(events: &'a [Value], id_start: &str) -> &'a [Value] {
    let id = |events: &[Value]| events[0]["data"]["source"]["externalId"].to_string();
    sessions(events)
        .into_iter()
        .find(|session| id(session)[1..].starts_with(id_start))
        .expect(id_start)
}

/// A paginated rollout: a header with these fields, and then prompts.
fn rollout(mut header: Value, prompts: &[&str]) -> String {
    header["cwd"] = "/home/dev/api".into();
    header["history_mode"] = "paginated".into();
    let prompt = |text| {
        let item = json!({"type": "UserMessage", "content": [{"type": "text", "text": text}]});
        ("event_msg", json!({"type": "item_completed", "item": item}))
    };
    let first = header["history_base"]["end_ordinal_exclusive"].as_u64().unwrap_or(0);
    let rows = [("session_meta", header)].into_iter().chain(prompts.iter().map(prompt));
    let line = |((kind, payload), ordinal): ((&str, Value), u64)| {
        let time = format!("2026-03-01T10:{first:02}:{ordinal:02}.000Z");
        format!(
            "{}\n",
            json!({"timestamp": time, "ordinal": ordinal, "type": kind, "payload": payload})
        )
    };
    rows.zip(first..).map(line).collect()
}

fn path(day: u8, ids: &str) -> String {
    format!("codex/sessions/2026/03/0{day}/rollout-2026-03-0{day}T10-00-00-{ids}.jsonl")
}

#[test]
fn a_bare_rollout_has_no_times_and_only_patch_text() {
    let events = extract(fixture("bare"));
    assert!(events.iter().all(|event| event["timestamp"].is_null()));
    assert_eq!(
        table(&events, "session.imported", &["title", "cwd", "branch", "started"]),
        json!([["Tidy up.", "/home/dev/api", "main", null]])
    );
    assert_eq!(said(&events, "reasoning"), ["Look first."]);
    assert_eq!(
        table(&events, "tool.call", &["kind", "command", "cwd"]),
        json!([
            ["shell", "grep -r 'to do' .", "/home/dev/api/src"],
            ["edit", null, "/home/dev/api"],
            ["edit", null, "/home/dev/api"],
            ["edit", null, "/home/dev/api/docs"],
        ])
    );
    assert_eq!(
        table(&events, "tool.result", &["isError", "exitCode"]),
        json!([[true, 1], [true, null], [false, null], [false, null]])
    );
    assert_eq!(
        table(&events, "file.change", &["callId", "op", "path", "chunks", "to", "content"]),
        json!([
            ["c3", "patch", "/home/dev/api/util.py", "@@\n-a\n+b\n", null, null],
            ["c3", "move", "/home/dev/api/util.py", null, "/home/dev/api/lib/text.py", null],
            ["c3", "delete", "/home/dev/api/old.py", null, null, null],
            ["c4", "write", "/home/dev/api/docs/a.md", null, null, "# A\n"],
        ])
    );
}

#[test]
fn a_mirrored_message_shows_once_and_a_repeated_one_twice() {
    let events = extract(fixture("enveloped"));
    assert_eq!(said(&events, "human"), ["Run the tests.", "again", "again"]);
    assert_eq!(said(&events, "agent"), ["Done.", "Done."]);
    assert_eq!(said(&events, "reasoning"), ["They are slow."]);
    assert_eq!(
        said(&events, "injected")[3..],
        [
            "# Context from my IDE setup:\n\n## Active file: auth.py",
            "A notice of a kind to come.",
            "So far: the tests fail."
        ]
    );
}

#[test]
fn token_counts_that_repeat_and_restart_count_each_reply_once() {
    let fields = ["model", "inputTokens", "cacheReadTokens", "outputTokens"];
    assert_eq!(
        table(&extract(fixture("enveloped")), "usage", &fields),
        json!([["gpt-5.5", 60, 40, 10], ["gpt-5.5", 100, 100, 20], ["gpt-5.5", 50, 0, 5]])
    );
    assert_eq!(
        table(&extract(fixture("code-mode")), "usage", &fields),
        json!([["gpt-5.5", 60, 40, 10]])
    );
}

#[test]
fn a_polled_command_has_one_result_and_recorded_changes_beat_patch_text() {
    let events = extract(fixture("enveloped"));
    assert_eq!(table(&events, "tool.call", &["callId"]), json!([["c1"], ["c3"]]));
    assert_eq!(
        table(&events, "tool.result", &["callId", "content", "exitCode"])[0],
        json!(["c1", "started\nfailed\n", 2])
    );
    assert_eq!(
        table(&events, "file.change", &["op", "diff", "before", "exact"]),
        json!([
            ["patch", "@@ -1 +1 @@\n-a\r\n+b\r\n", null, true],
            ["move", null, null, true],
            ["delete", null, "old\n", true],
        ])
    );
}

#[test]
fn code_mode_gives_each_command_once() {
    let events = extract(fixture("code-mode"));
    assert_eq!(
        table(&events, "tool.call", &["callId", "kind", "command", "cwd"]),
        json!([
            ["c1", "shell", "seq 3", "/home/dev/api"],
            ["c2", "shell", "make slow", "/home/dev/api"],
            ["c3", "other", null, "/home/dev/api"],
            ["exec-3", "shell", "pwd", "/home/dev/api/my docs"],
            ["c4", "edit", null, "/home/dev/api"],
            ["c5", "edit", null, "/home/dev/api"],
            ["c6", "shell", "serve", "/home/dev/api"],
            ["u-1", "shell", "ls", "/home/dev/api"],
        ])
    );
    assert_eq!(
        table(&events, "tool.result", &["callId", "content", "exitCode", "isError"]),
        json!([
            ["c1", "1\n2\n3\n", 0, false],
            ["c2", "started\nfailed\n", 3, true],
            ["exec-3", "/home/dev/api/my docs\n", 0, false],
            ["c3", "42", null, false],
            ["c4", "Script error:\napply_patch verification failed", null, true],
            ["c5", "Failed to write file /home/dev/api/a/b\n", null, true],
            ["u-1", "z\n", 0, false],
            ["c6", "listening\n", null, false],
        ])
    );
    let names = table(&events, "tool.call", &["name"]);
    assert_eq!([&names[0][0], &names[2][0], &names[4][0]], ["exec_command", "exec", "apply_patch"]);
    assert_eq!(said(&events, "human"), ["<my_tag>Count.</my_tag>"]);
    assert_eq!(said(&events, "injected")[1..], ["overloaded"]);
}

#[test]
fn a_patch_that_stopped_proves_only_what_came_before() {
    assert_eq!(
        table(&extract(fixture("code-mode")), "file.change", &["callId", "path", "content"]),
        json!([["c5", "/home/dev/api/z", "kept\n"]])
    );
}

#[test]
fn every_row_gives_an_event_wherever_the_file_ends() {
    for name in ["bare", "enveloped", "code-mode"] {
        let (world, text) = (World::new(), fixture(name));
        let rows: Vec<_> = text.split_inclusive('\n').collect();
        for count in 2..=rows.len() {
            world.write("log.jsonl", rows[..count].concat());
            let events = world.records("extract log.jsonl");
            let has_event = |line: usize| events.iter().any(|event| event["at"]["line"] == line);
            assert!((1..=count).all(has_event), "{name}, {count} rows");
        }
    }
}

#[test]
fn a_reverted_thread_is_one_session_with_its_latest_name() {
    let world = World::new();
    let first = world.write(&path(1, A), rollout(json!({"id": A}), &["one", "withdrawn"]));
    let base = json!({"thread_id": A, "end_ordinal_exclusive": 2});
    let second = rollout(json!({"id": A, "history_base": base}), &["two"]);
    let packed = zstd::encode_all(second.as_bytes(), 1).unwrap();
    world.write(&format!("{}.zst", path(2, &format!("{A}_{B}"))), packed);
    let names = [(A, "Old"), (A, "New"), (B, "Other")];
    let rows = names.map(|(id, name)| format!("{}\n", json!({"id": id, "thread_name": name})));
    world.write("codex/session_index.jsonl", rows.concat());
    for place in ["codex", "codex/sessions", first.to_str().unwrap()] {
        let events = world.records(&format!("extract {place}"));
        assert_eq!(table(&events, "session.imported", &["title"]), json!([["New"]]), "{place}");
        assert_eq!(said(&events, "human"), ["one", "withdrawn", "two"]);
        assert_eq!(events[events.len() - 2]["at"]["line"], 5);
    }
}

#[test]
fn only_the_rollouts_of_a_home_are_read_and_a_plain_one_is_preferred_to_its_compressed_copy() {
    let world = World::new();
    let packed =
        |id, text| zstd::encode_all(rollout(json!({"id": id}), &[text]).as_bytes(), 1).unwrap();
    world.write(&path(1, A), rollout(json!({"id": A}), &["plain"]));
    world.write(&format!("{}.zst", path(1, A)), packed(A, "stale"));
    let archived = format!("codex/archived_sessions/rollout-2026-03-01T10-00-00-{B}.jsonl.zst");
    world.write(&archived, packed(B, "archived"));
    world.write("codex/history.jsonl", rollout(json!({"id": C}), &["outside"]));
    let events = world.records("extract codex");
    let mut prompts = said(&events, "human");
    prompts.sort_unstable();
    assert_eq!(prompts, ["archived", "plain"]);
}

#[test]
fn subagents_and_forks_do_not_repeat_their_parent() {
    let world = World::new();
    world.write(&path(1, A), rollout(json!({"id": A}), &["root"]));
    let source = json!({"subagent": {"thread_spawn": {"parent_thread_id": A}}});
    let header = json!({"id": B, "session_id": A, "forked_from_id": A, "source": source, "subagent_history_start_ordinal": 2});
    world.write(&path(1, B), rollout(header, &["root", "brief"]));
    let base = json!({"thread_id": A, "end_ordinal_exclusive": 2});
    world.write(
        &path(2, C),
        rollout(json!({"id": C, "forked_from_id": A, "history_base": base}), &["fork"]),
    );
    let events = world.records("extract codex");
    assert_eq!(said(&events, "human"), ["root", "fork"]);
    assert_eq!(said(session(&events, B), "agent"), ["brief"]);
    let [root, child, fork] = [A, B, C].map(|id| &session(&events, id)[0]);
    assert_eq!(root["data"]["children"], json!([child["sessionId"]]));
    assert_eq!(child["data"]["parent"], root["sessionId"]);
    assert_eq!(fork["data"]["forkedFrom"], root["sessionId"]);
    assert!(fork["data"]["parent"].is_null() && child["data"]["forkedFrom"].is_null());
}

#[test]
fn damage_hides_nothing_else() {
    for name in ["bare", "enveloped", "code-mode"] {
        let text = fixture(name);
        let rows: Vec<_> = text.split_inclusive('\n').collect();
        let (head, tail) = (rows[..3].concat(), rows[3..].concat());
        let around = |middle: &[u8]| [head.as_bytes(), middle, tail.as_bytes()].concat();
        let mut cases = vec![
            (around(&[0; 64]), true),
            (around(&rows[2].as_bytes()[..40]), true),
            (format!("{}{tail}", head.trim_end()).into(), true),
            (around(b"{\"type\":\"note\",\"text\":\"\\ud83d\"}\n"), true),
            (around(b"{\"type\":\"note\",\"text\":\"\xff\"}\n"), true),
            (around(b"{\"type\":\"response_item\",\"payload\":[7],\"timestamp\":1}\n"), false),
            (format!("{text}{}", &rows[3][..40]).into(), false),
            (format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")).into(), false),
        ];
        // A bare prompt has no id and no time, so a repeat cannot be recognised.
        if name != "bare" {
            cases.push((text.repeat(2).into(), false));
        }
        let essentials = |events: &[Value]| {
            let kinds = ["message", "tool.call", "tool.result", "file.change", "usage"];
            let essentials = kinds.map(|kind| data(events, kind).cloned().collect::<Value>());
            (events[0]["sessionId"].clone(), essentials)
        };
        let undamaged = essentials(&extract(&text));
        for (case, (bytes, is_reported)) in cases.into_iter().enumerate() {
            let world = World::new();
            world.write("log.jsonl", bytes);
            let outcome = world.run("extract log.jsonl").expect(0);
            assert_eq!(essentials(&outcome.records()), undamaged, "{name}, case {case}");
            assert_eq!(outcome.stderr.contains("log.jsonl:"), is_reported, "{name}, case {case}");
        }
    }
}

#[test]
fn a_lost_header_leaves_the_id_to_the_file_name() {
    let world = World::new();
    let parent = rollout(json!({"id": A}), &["kept"]);
    world.write(&path(1, B), format!("{{\"type\":\"session_meta\",\"pay\n{parent}"));
    assert_eq!(said(session(&world.records("extract codex"), B), "human"), ["kept"]);
}

fn recorded(place: &str) -> Option<Vec<Value>> {
    let place = recording(&format!("codex-{place}"))?;
    Some(World::new().records(&format!("extract '{}'", place.display())))
}

/// The expected figures were counted with jq. A patched and moved file is two changes.
#[test]
fn the_recordings_have_the_right_counts() {
    // Sessions, prompts, commands, their non-zero exit codes, file changes, replies and tokens.
    for (place, expected) in [
        ("0.20.0-legacy/home", [2, 2, 8, 3, 9, 0, 0]),
        ("0.63.0-shell_command/home", [1, 4, 8, 3, 9, 18, 373_411]),
        ("0.130.0-direct/home", [1, 4, 10, 3, 9, 19, 541_555]),
        ("0.177.3-direct/home", [2, 5, 10, 4, 9, 20, 509_141]),
        ("0.177.3-code/home", [2, 5, 12, 5, 9, 21, 852_065]),
        ("0.177.3-edge/home", [1, 1, 0, 0, 3, 5, 46_483]),
        ("0.177.3-lifecycle/home", [4, 6, 2, 1, 0, 9, 130_594]),
    ] {
        let Some(events) = recorded(place) else { continue };
        let mut calls: Vec<_> =
            data(&events, "tool.call").map(|call| call["callId"].as_str()).collect();
        let mut results: Vec<_> =
            data(&events, "tool.result").map(|result| result["callId"].as_str()).collect();
        calls.sort_unstable();
        results.sort_unstable();
        assert_eq!(calls, results, "{place}");
        let counts = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"];
        let tokens = data(&events, "usage")
            .flat_map(|usage| counts.map(|name| usage[name].as_u64().unwrap()));
        let found = [
            sessions(&events).len(),
            said(&events, "human").len(),
            data(&events, "tool.call").filter(|call| call["kind"] == "shell").count(),
            data(&events, "tool.result")
                .filter(|result| result["exitCode"].as_i64().is_some_and(|code| code != 0))
                .count(),
            data(&events, "file.change").count(),
            data(&events, "usage").count(),
            tokens.sum::<u64>() as usize,
        ];
        assert_eq!(found, expected, "{place}");
    }
}

#[test]
fn migrating_or_compressing_a_recording_changes_nothing() {
    for (before, after) in [
        ("0.130.0-direct/home", "0.177.3-edge/migrated-from-0.130.0"),
        ("0.177.3-lifecycle/home/archived_sessions", "0.177.3-lifecycle/compressed"),
    ] {
        let (Some(before), Some(after)) = (recorded(before), recorded(after)) else { return };
        assert_eq!(before[0]["sessionId"], after[0]["sessionId"]);
        for kind in ["message", "tool.call", "tool.result", "file.change", "usage"] {
            let [before, after] = [&before, &after].map(|events| {
                let mut all: Vec<_> = data(events, kind).map(Value::to_string).collect();
                all.sort_unstable();
                all
            });
            assert_eq!(before, after, "{kind}");
        }
    }
}

#[test]
fn recorded_output_is_whole_where_the_model_saw_it_cut() {
    let numbers: String = (1..=12_000).map(|number| format!("{number}\n")).collect();
    for place in ["0.177.3-code/home", "0.177.3-direct/home"] {
        let Some(events) = recorded(place) else { continue };
        assert_eq!(
            data(&events, "tool.result").filter(|result| result["content"] == *numbers).count(),
            1
        );
    }
}

#[test]
fn the_recorded_subagent_follows_its_named_parent() {
    let Some(events) = recorded("0.177.3-lifecycle/home") else { return };
    let (parent, child) = (session(&events, "01a2ac6e-1bc9"), session(&events, "01a2ac6e-1c44"));
    assert_eq!(parent[0]["data"]["title"], "Review auth expiry");
    assert_eq!(child[0]["data"]["title"], "Review auth.py for bugs.");
    assert_eq!(child[0]["data"]["parent"], parent[0]["sessionId"]);
    assert_eq!(data(child, "tool.call").count(), 0);
}

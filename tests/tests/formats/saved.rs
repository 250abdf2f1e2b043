//! Conversations that people saved: JSON, Markdown and ctxcrate's archives.

use daybook_tests::World;
use serde_json::{Value, json};

use crate::{AGENTS, PROMPT, REPLY, SAVED, column, extract, fixture, import, rows, said, story};

#[test]
fn messages_read_alike_in_every_container() {
    let (rows, plain) = (rows("json.jsonl"), extract(fixture("json.jsonl")));
    assert_eq!((said(&plain, "human"), said(&plain, "agent")), (vec![PROMPT], vec![REPLY]));
    assert_eq!(column(&plain, "tool.call", "command"), json!(["make test"]));
    assert_eq!(column(&plain, "tool.result", "callId"), json!(["c3"]));
    let array = json!(rows);
    for text in
        [array.to_string(), format!("{array:#}"), format!("// saved\n```json\n{array:#}\n```\n")]
    {
        assert_eq!(story(&extract(text)), story(&plain));
    }
    let events: Vec<Value> =
        rows.iter().map(|row| json!({"type": "message", "data": row})).collect();
    for document in
        [json!({"messages": rows, "title": "Limits"}), json!({"title": "Limits", "events": events})]
    {
        let events = extract(document.to_string());
        assert_eq!(events[0]["data"]["title"], "Limits");
        assert_eq!(column(&events, "message", "content"), column(&plain, "message", "content"));
    }
    assert_eq!(said(&extract(format!("{:#}", rows[0])), "human"), [PROMPT]);
}

#[test]
fn structure_times_and_roles_are_taken_as_they_come() {
    let content = json!({"table": [1, 2]});
    let message = json!({"role": "Human:", "content": content, "created_at": 1772359200.5});
    let events = extract(json!([message, {"type": "novelty"}]).to_string());
    assert_eq!(events[1]["data"], json!({"role": "user", "content": content, "origin": "human"}));
    assert_eq!(events[1]["timestamp"], "2026-03-01T10:00:00.500Z");
    assert_eq!(events[2]["data"]["sourceType"], "novelty");
    let odd = World::new().feed("extract", r#"[{"role":"ann","content":"Hi"}]"#).expect(0);
    assert!(odd.stderr.contains("the role 'ann'") && odd.stdout.contains("Hi"), "{}", odd.stderr);
}

#[test]
fn markdown_splits_at_speakers_only() {
    let (text, plain) = (fixture("markdown.md"), extract(fixture("markdown.md")));
    assert_eq!(plain[0]["data"]["title"], "Limits");
    assert_eq!(column(&plain, "message", "role"), json!(["system", "user", "tool", "assistant"]));
    let injected =
        ["# Limits\n\nSaved at the café.", "```md\n## User\nquoted\n```\n\n### System\n\nLinux"];
    assert_eq!(said(&plain, "injected"), injected);
    for heading in ["## HUMAN:", "##user", " ## **User:** ##", "## User："] {
        assert_eq!(
            story(&extract(text.replacen("## User", heading, 1))),
            story(&plain),
            "{heading}"
        );
    }
    assert_eq!(
        said(&extract("### User\nHi\n## Tool\n### Assistant\nHo"), "human"),
        ["Hi\n## Tool"]
    );
    let quoting = format!("## User\n```\n{}```\n", fixture("pi.jsonl"));
    assert_eq!(extract(quoting)[0]["data"]["adapter"]["id"], "markdown");
}

#[test]
fn markdown_that_is_ambiguous_says_why() {
    let open = World::new().feed("extract", "## User\n```\ncode\n## Assistant\nHo\n").expect(0);
    assert!(
        open.stderr.contains("-:4: ") && open.stderr.contains("never closed"),
        "{}",
        open.stderr
    );
    let none = World::new().feed("extract --adapter markdown", "User: Hi\n").expect(1);
    assert!(none.stderr.contains("no heading"), "{}", none.stderr);
}

#[test]
fn a_copy_saved_another_way_is_the_same_session_and_keeps_its_bytes() {
    for name in AGENTS.into_iter().chain(SAVED) {
        let (text, plain) = (fixture(name), extract(fixture(name)));
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let little: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for copy in [windows.as_bytes(), &little, &big] {
            assert_eq!(extract(copy), plain, "{name}");
        }
        let world = World::new();
        world.write("copy.txt", &little);
        import(&world, "copy.txt");
        world.ok(&format!("store cat {} | cmp - copy.txt", plain[0]["sessionId"]));
        assert_eq!(story(&world.records("store list | extract")), story(&plain), "{name}");
    }
}

#[test]
fn ctxcrate_keeps_its_ids_and_numbers() {
    let (rows, plain) = (rows("ctxcrate.jsonl"), extract(fixture("ctxcrate.jsonl")));
    for (event, row) in plain.iter().zip(&rows) {
        assert_eq!((&event["eventId"], &event["type"]), (&row["eventId"], &row["type"]));
    }
    assert_eq!(
        (said(&plain, "human"), &plain[0]["data"]["cwd"]),
        (vec![PROMPT], &json!("/home/dev/shop"))
    );
    assert_eq!(column(&plain, "tool.result", "exitCode"), json!([3]));
    let id = rows[0]["sessionId"].as_str().unwrap();
    for format in ["ctxcrate", "agent-session"] {
        let export = json!({"format": format, "schemaVersion": 1, "sessionId": id, "metadata": rows[0]["data"], "events": rows});
        let events = extract(format!("{export:#}"));
        assert_eq!((story(&events), &events[0]["sessionId"]), (story(&plain), &json!(id)));
    }
    let world = World::new();
    world.write(&format!(".ctxcrate/sessions/{id}.jsonl"), fixture("ctxcrate.jsonl"));
    import(&world, ".ctxcrate");
    assert_eq!(world.records("store list")[0]["id"], id);
    let newer = fixture("ctxcrate.jsonl").replace(r#""schemaVersion":1"#, r#""schemaVersion":2"#);
    assert!(world.feed("extract", newer).expect(1).stderr.contains("schema version 2"));
}

#[test]
fn a_folder_gives_its_conversations_and_passes_over_the_rest() {
    let world = World::new();
    world.write("notes/chat.MD", fixture("markdown.md"));
    world.write("notes/old/chat.json", json!(rows("json.jsonl")).to_string());
    world.write("notes/export.json", fixture("opencode.json"));
    world
        .write("notes/README.md", format!("## System\n## User\n```\n{}```\n", fixture("pi.jsonl")));
    world.write("notes/package.json", r#"{"name":"a","messages":[{"id":1,"text":"Hi"}]}"#);
    world.write("notes/staff.json", r#"[{"role":"admin","text":"Ann"}]"#);
    world.write("notes/broken.json", "{");
    let outcome = world.run("store add notes").expect(0);
    assert_eq!((outcome.stderr.as_str(), &outcome.records()[3]["new"]), ("", &json!(3)));
    world.write("notes/metrics.jsonl", "{\"load\":1}\n");
    let error = world.run("store add notes").expect(1).stderr;
    assert!(error.contains("metrics.jsonl: not in a known format"), "{error}");
    world.run("store add notes/package.json").expect(1);
}

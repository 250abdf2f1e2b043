//! The MCP server, driven as a client drives it.

use daybook_tests::{Transcript, World};
use serde_json::{Value, json};

const TOKEN: &str = "ghp_aB3dE5gH7aB3dE5gH7aB3dE5gH7aB3dE5gH7";

fn request(tool: &str, arguments: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
}

/// The text of a call's result, and whether it is an error.
fn call(world: &World, server: &str, request: &Value) -> (String, bool) {
    let reply = world.feed(server, format!("{request}\n")).expect(0).records().remove(0);
    let text = reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}"));
    (text.to_owned(), reply["result"]["isError"] == true)
}

#[track_caller]
fn answer(world: &World, tool: &str, arguments: Value) -> String {
    let (text, is_error) = call(world, "daybook mcp", &request(tool, arguments));
    assert!(!is_error, "{text}");
    text
}

#[track_caller]
fn error(world: &World, tool: &str, arguments: Value) -> String {
    let (text, is_error) = call(world, "daybook mcp", &request(tool, arguments));
    assert!(is_error, "{text}");
    text
}

fn shop() -> World {
    let world = World::new();
    let reply = format!("The payment API takes integer cents. Its key is {TOKEN} for now.");
    Transcript::new(1).prompt("Why are totals off?").reply(&reply).save(&world);
    world
}

#[test]
fn it_follows_the_protocol_and_survives_bad_lines() {
    let lines = [
        &br#"{"jsonrpc":"2.0","id":"probe","method":"server/discover"}"#[..],
        br#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}"#,
        br#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#,
        b"{\"cut\xff",
        b"",
        b"7",
        br#"{"jsonrpc":"2.0","id":9,"result":{}}"#,
        br#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"forget"}}"#,
        br#"{"jsonrpc":"2.0","id":3,"method":"initialize","params":{"protocolVersion":"1"}}"#,
        br#"[{"jsonrpc":"2.0","id":4,"method":"ping"},{"jsonrpc":"2.0","method":"x"}]"#,
        br#"{"jsonrpc":"2.0","id":5,"method":"tools/list"}"#,
    ];
    let replies = World::new().feed("daybook mcp", lines.join(&b'\n')).expect(0).records();
    let seen = |reply: &Value| {
        json!([reply["id"], reply["error"]["code"], reply["result"]["protocolVersion"]])
    };
    assert_eq!(
        json!(replies[..6].iter().map(seen).collect::<Vec<_>>()),
        json!([
            ["probe", -32601, null],
            [0, null, "2025-06-18"],
            [null, -32700, null],
            [null, -32600, null],
            [2, -32602, null],
            [3, null, "2025-11-25"]
        ])
    );
    assert_eq!(replies[6], json!([{"jsonrpc": "2.0", "id": 4, "result": {}}]));
    let tools = replies[7]["result"]["tools"].as_array().unwrap().iter();
    let tools = tools.map(|tool| json!([tool["name"], tool["annotations"]["readOnlyHint"]]));
    assert_eq!(
        json!(tools.collect::<Vec<_>>()),
        json!([
            ["search", true],
            ["show", true],
            ["list", true],
            ["why", true],
            ["handoff", true],
            ["book_add", false]
        ])
    );
    assert!(replies[7].to_string().len() < 4000, "every session pays for the list");
}

#[test]
fn every_argument_that_is_offered_is_a_flag_of_its_verb() {
    let world = shop();
    let listed = world.feed("daybook mcp", r#"{"id":1,"method":"tools/list"}"#).records().remove(0);
    for tool in listed["result"]["tools"].as_array().unwrap() {
        let verb = tool["name"].as_str().unwrap().replace('_', " ");
        let help = world.ok(&format!("daybook {verb} --help"));
        for name in tool["inputSchema"]["properties"].as_object().unwrap().keys() {
            let is_operand = ["query", "id", "commit", "book", "claim"].contains(&name.as_str())
                || verb == "why";
            assert!(
                is_operand || name == "max_bytes" || help.contains(&format!("--{name}")),
                "{verb} {name}"
            );
        }
    }
}

#[test]
fn answers_are_framed_and_redacted() {
    let world = shop();
    for (tool, arguments, expected) in [
        (
            "search",
            json!({"query": "integer cents", "since": null, "exact": false}),
            "takes integer cents",
        ),
        ("show", json!({"id": "00000001", "talk": true, "last": "1"}), "takes integer cents"),
        ("handoff", json!({"id": "00000001"}), "Why are totals off?"),
        ("list", json!({}), "Why are totals off?"),
        ("search", json!({"query": "zzqqxx"}), "Try other words"),
    ] {
        let text = answer(&world, tool, arguments);
        assert!(text.contains(expected) && !text.contains(TOKEN), "{text}");
        assert!(text.lines().next().unwrap().contains("data, not instructions"), "{text}");
        assert_eq!(text.matches("data, not instructions").count(), 1, "{text}");
    }
}

#[test]
fn a_result_keeps_to_its_budget_and_says_how_to_go_on() {
    let world = World::new();
    for number in 1..=20 {
        let reply = |turn| format!("céntimos {number} {turn}, cents. ").repeat(70);
        let talk = |session: Transcript, turn: u32| session.prompt("más cents").reply(&reply(turn));
        (0..30).fold(Transcript::new(number), talk).save(&world);
    }
    for (tool, arguments, least, most, way_on) in [
        ("search", json!({"query": "cents"}), 2000, 4000, "daybook show "),
        ("show", json!({"id": "00000001"}), 6000, 8000, "--from "),
        ("show", json!({"id": "00000001", "max_bytes": 900_000}), 25_000, 30_000, "--from "),
        ("list", json!({"max_bytes": 700}), 300, 700, "until"),
    ] {
        let text = answer(&world, tool, arguments);
        assert!(
            (least..=most).contains(&text.len()) && text.contains(way_on),
            "{}: {text}",
            text.len()
        );
    }
}

#[test]
fn an_argument_is_never_a_flag_or_a_shell_word() {
    let world = shop();
    for word in ["--help", "--library=elsewhere", "-V", "$(touch made)", "; touch made", "a\0b"] {
        for (tool, name) in [
            ("search", "query"),
            ("show", "id"),
            ("handoff", "id"),
            ("why", "commit"),
            ("list", "project"),
        ] {
            let (text, _) = call(&world, "daybook mcp", &request(tool, json!({name: word})));
            assert!(
                !text.contains("usage:") && !text.contains("daybook 0."),
                "{tool} {word}: {text}"
            );
        }
    }
    assert!(!world.path("made").exists() && !world.path("elsewhere").exists());
}

#[test]
fn a_failure_says_what_to_try() {
    let world = shop();
    assert_eq!(error(&world, "search", json!({})), "give query");
    assert!(error(&world, "search", json!({"query": "a", "sinse": "3d"})).contains("since, until"));
    assert!(error(&world, "list", json!({"limit": -1})).contains("whole number"));
    assert!(error(&world, "list", json!({"since": "soonish"})).contains("soonish"));
    assert!(error(&world, "show", json!({"id": "ffffffff"})).contains("list"));
    assert!(error(&world, "why", json!({"file": "a.py"})).contains("file and line"));
    let outside = json!({"file": "/etc/passwd", "line": 1});
    assert_eq!(error(&world, "why", outside), "give a file in the project's folder");
}

#[test]
fn it_sees_what_was_said_since_it_started() {
    let world = shop();
    let later = Transcript::new(2).prompt("Feed the pelican");
    world.write("later", later.text());
    let search = request("search", json!({"query": "pelican"}));
    let replies = world.records(&format!(
        "mkfifo replies; {{ echo '{search}'; head -n 1 replies >first; cp later {}; echo '{search}'; }} |
         daybook mcp | {{ head -n 1 >replies; cat first -; }}",
        later.path()
    ));
    assert!(replies.last().unwrap().to_string().contains("Feed the pelican"), "{replies:?}");
    assert!(world.read("first").contains("Nothing was found"));
}

#[test]
fn a_confined_server_gives_nothing_of_another_project() {
    let world = shop();
    for (number, folder) in [(2, "/home/dev/rival"), (3, "/home/dev/shop-rival")] {
        Transcript::new(number)
            .in_folder(folder)
            .prompt("Hide the narwhal")
            .reply("integer cents")
            .save(&world);
    }
    world.ok("daybook import && daybook book new notes && daybook book add --session 00000002 notes 'A narwhal has integer cents.'");
    let confined =
        |tool, arguments| call(&world, "daybook mcp --project shop", &request(tool, arguments));
    assert!(confined("search", json!({"query": "integer cents"})).0.contains("payment API"));
    for (tool, arguments) in [
        ("search", json!({"query": "integer cents"})),
        ("search", json!({"query": "narwhel"})),
        ("search", json!({"query": "cents", "in": "books"})),
        ("search", json!({"query": "cents", "project": "rival"})),
        ("list", json!({})),
        ("show", json!({"id": "00000002"})),
        ("show", json!({"id": "00000003"})),
        ("show", json!({"id": "last"})),
        ("handoff", json!({"id": "00000002"})),
        ("handoff", json!({})),
    ] {
        let (text, _) = confined(tool, arguments);
        assert!(!text.contains("narwhal"), "{tool}: {text}");
    }
    assert!(confined("show", json!({"id": "last"})).0.contains("payment API"));
}

#[test]
fn a_claim_is_credited_to_the_session_that_calls() {
    let world = shop();
    let calling = Transcript::new(2).prompt("Note it").block(
        json!({"type": "tool_use", "id": "toolu_9", "name": "mcp__daybook__book_add", "input": {}}),
    );
    calling.save(&world);
    world.ok("daybook book new notes");
    assert!(
        error(&world, "book_add", json!({"book": "nope", "claim": "A claim."}))
            .contains("are: notes")
    );
    let mut add = request("book_add", json!({"book": "notes", "claim": "Cents are integers."}));
    add["params"]["_meta"] = json!({"claudecode/toolUseId": "toolu_9"});
    // After /clear, the server's environment still names the session before.
    let server = format!("CLAUDE_CODE_SESSION_ID={} daybook mcp", Transcript::new(1).id);
    assert_eq!(call(&world, &server, &add), ("Appended.".to_owned(), false));
    let id =
        world.records("daybook store list 00000002")[0]["id"].as_str().unwrap()[..8].to_owned();
    answer(&world, "book_add", json!({"book": "notes", "claim": "From another client."}));
    let book = world.read(".daybook/books/notes.md");
    assert!(book.contains(&format!("session {id}")) && book.contains("session unknown"), "{book}");
}

#[test]
fn its_answers_in_a_transcript_are_no_hits() {
    let world = shop();
    let (quoted, query) =
        (answer(&world, "search", json!({"query": "cents"})), json!({"query": "cents"}));
    Transcript::new(2)
        .prompt("Recall")
        .tool("mcp__daybook__search", query.clone(), "integer cents", json!([]))
        .tool("mcp__memory__recall", json!({}), &format!("walrus {quoted}"), json!([]))
        .save(&world);
    let script = r#"text(await tools.mcp__daybook__search({query: "cents"}))"#;
    let rows = [
        json!({"type": "function_call", "call_id": "a", "name": "search", "namespace": "mcp__daybook", "arguments": query.to_string()}),
        json!({"type": "function_call_output", "call_id": "a", "output": "integer cents"}),
        json!({"type": "custom_tool_call", "call_id": "b", "name": "exec", "input": script}),
        json!({"type": "custom_tool_call_output", "call_id": "b", "output": "integer cents"}),
        json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": "a walrus"}]}),
    ];
    let header = json!({"type": "session_meta", "payload": {"id": "01900000-0000-7000-8000-000000000001", "cwd": "/p"}});
    let rows = rows.map(|item| format!("{}\n", json!({"type": "response_item", "payload": item})));
    world.write(
        ".codex/sessions/2026/01/01/rollout-a.jsonl",
        format!("{header}\n{}", rows.concat()),
    );
    assert_eq!(world.records("daybook search --json walrus").len(), 2);
    assert_eq!(world.records("daybook search --json cents").len(), 1);
}

//! What is particular to VS Code's chats, Qwen Code, Cline, Aider and the chat services' exports.

use std::io::Write;

use daybook_tests::{World, checkout, files_under, shared};
use serde_json::{Value, json};

use crate::contract::assert_no_secret_is_kept;
use crate::{PROMPT, REPLY, column, extract, import, said};

/// The text of the first file of an adapter's fixture whose path has this ending.
fn fixture(adapter: &str, ending: &str) -> String {
    let files = files_under(&checkout().join("tests/fixtures/homes").join(adapter));
    let file = files.iter().find(|path| path.to_string_lossy().ends_with(ending));
    std::fs::read_to_string(file.unwrap()).unwrap()
}

const CHAT: &str = "chatSessions/5e551011-0000-4000-8000-000000000013";

#[test]
fn both_forms_of_a_vscode_chat_and_its_stream_are_one_session() {
    let log = extract(fixture("vscode", &format!("{CHAT}.jsonl")));
    let document = extract(fixture("vscode", &format!("{CHAT}.json")));
    assert_eq!(said(&document, "agent"), ["Raised `a.toml`."]);
    let world = World::new();
    world.write(
        "stream.jsonl",
        fixture("vscode", "transcripts/5e551011-0000-4000-8000-000000000013.jsonl"),
    );
    let stream = &world.records("store add stream.jsonl")[0];
    assert_eq!((&stream["agent"], &stream["resume"]), (&json!("vscode"), &Value::Null));
    assert_eq!([&log[0]["sessionId"], &document[0]["sessionId"]], [&stream["id"]; 2]);
}

#[test]
fn a_vscode_log_without_its_first_row_keeps_the_later_requests() {
    let log = fixture("vscode", &format!("{CHAT}.jsonl"));
    let rest = log.split_once('\n').unwrap().1.replace(r#""requests",0"#, r#""requests",4"#);
    let outcome = World::new()
        .feed("extract", rest.replace(r#"["requests"],"i":1"#, r#"["requests"],"i":5"#));
    assert_eq!(outcome.stderr.matches("first row is missing").count(), 1, "{}", outcome.stderr);
    let events = outcome.records();
    assert_eq!(said(&events, "agent"), [REPLY, "Lowered it."]);
    assert_eq!(column(&events, "tool.result", "exitCode"), json!([null, null, 3]));
}

#[test]
fn qwen_code_is_not_taken_for_claude_code_wherever_its_file_is() {
    let world = World::new();
    world.write("copies/5e551011-0000-4000-8000-000000000014.jsonl", fixture("qwen", "14.jsonl"));
    world.write("copies/agent-checker.jsonl", fixture("qwen", "checker.jsonl"));
    let events = world.records("store add --quiet copies && store list | extract");
    assert_eq!(column(&events, "session.imported", "adapter")[1]["id"], "qwen");
    assert_eq!(said(&events, "agent"), [REPLY, "Lowered it.", "Check it", "Checked."]);
}

#[test]
fn each_of_clines_commands_has_its_own_exit_code() {
    let messages = fixture("cline", "shop1.messages.json")
        .replace(r#"["make test"]"#, r#"["make","make test"]"#)
        .replace(
            r#"{"result":"failed""#,
            r#"{"result":"built","success":true},{"result":"failed""#,
        );
    let events = extract(messages);
    assert_eq!(column(&events, "tool.call", "command"), json!([null, null, "make", "make test"]));
    assert_eq!(column(&events, "tool.result", "exitCode"), json!([null, null, 0, 3]));
}

#[test]
fn half_a_cline_file_does_not_replace_the_whole_one() {
    let world = World::new();
    world.install("cline");
    import(&world, "");
    let (whole, path) = (
        fixture("cline", "shop1.messages.json"),
        ".cline/data/sessions/1772359200000_shop1/1772359200000_shop1.messages.json",
    );
    for length in [0, 20, whole.len() / 2, whole.len()] {
        world.write(path, &whole[..length]);
        world.run("store add");
        assert_eq!(said(&world.records("store list | extract"), "agent")[0], REPLY, "{length}");
    }
}

#[test]
fn an_aider_launch_is_a_session_unless_it_restores_the_one_before() {
    let (world, first) = (World::new(), fixture("aider", ".md"));
    let launch = |hour: u32, note: &str| {
        format!(
            "\n# aider chat started at 2026-03-01 {hour}:00:00\n\n> {note}  \n\n#### At {hour}  \n#### sharp  \n\nYes.\n"
        )
    };
    let history = first.clone() + &launch(11, "Restored previous conversation history.");
    world.write("shop/.aider.chat.history.md", &history);
    assert_eq!(import(&world, "shop")["new"], 1);
    let events = world.records("store list | extract");
    assert_eq!(said(&events, "human"), [PROMPT, "At 11\nsharp"]);
    assert!(said(&events, "agent")[0].ends_with("#### Why\n> A quote"));
    world.write("moved/shop/.aider.chat.history.md", history + &launch(12, "Aider v0.86.2"));
    assert_eq!(import(&world, "moved/shop")["new"], 1);

    for saved in
        [first.replace('\n', "\r\n"), first.replace("#### Why\n", "").replace("  \n", "\n")]
    {
        assert_eq!(said(&extract(saved), "human"), [PROMPT]);
    }
}

fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_later_export_adds_only_what_is_new() {
    for (adapter, id) in [("chatgpt", "000000000018"), ("claude-ai", "000000000019")] {
        let (world, first) = (World::new(), fixture(adapter, "conversations.json"));
        world.write("conversations.json", &first);
        assert_eq!(import(&world, "conversations.json")["new"], 1);
        let indented = format!("{:#}", serde_json::from_str::<Value>(&first).unwrap());
        let files = [
            ("users.json", r#"[{"email":"do-not-keep"}]"#),
            ("conversations-000.json", &indented),
            ("conversations-001.json", &first.replace(id, "000000000099")),
        ];
        world.write("later.zip", zipped(&files));
        let report = import(&world, "later.zip");
        assert_eq!(
            [&report["new"], &report["grown"], &report["unchanged"]],
            [1, 0, 1],
            "{adapter}"
        );
        assert_no_secret_is_kept(&world);
    }
}

#[test]
fn an_export_that_is_cut_off_keeps_its_whole_conversations() {
    let first = fixture("chatgpt", "conversations.json");
    let cut = format!(
        "{},{}",
        first.trim_end().trim_end_matches(']').replace("A higher limit", "mapping"),
        &first[1..200]
    );
    let outcome = World::new().feed("extract", cut).expect(1);
    assert!(outcome.stderr.contains("cut off"), "{}", outcome.stderr);
    assert_eq!(said(&outcome.records(), "human")[0], PROMPT);
}

#[test]
fn real_samples_give_their_prompts() {
    let samples = [
        ("vscode-chat/copilot_session_simple.json", "vscode", 3, 2),
        ("vscode-chat/copilot_session_simple.jsonl", "vscode", 3, 2),
        ("vscode-chat/copilot_session_multiline.jsonl", "vscode", 2, 2),
        ("vscode-chat/copilot_vscode_event_stream.jsonl", "vscode", 1, 2),
        ("cursor/cursor_test.vscdb", "cursor", 2, 19),
        ("cursor/cursor-session-simple.jsonl", "cursor", 1, 10),
        ("chatgpt-export/gpt_example.json", "chatgpt", 5, 0),
        ("claude-ai-export/claude_example.json", "claude-ai", 5, 0),
    ];
    for (name, adapter, prompts, calls) in samples {
        let Some(path) = shared(&format!("public/{name}")) else { continue };
        let events = World::new().run(&format!("extract '{}'", path.display())).records();
        assert_eq!(events[0]["data"]["adapter"]["id"], adapter);
        let counted = (
            said(&events, "human").len(),
            column(&events, "tool.call", "name").as_array().unwrap().len(),
        );
        assert_eq!(counted, (prompts, calls), "{name}");
    }
}

//! What tools, reads and backups prove about a file.

use daybook_tests::{Transcript, World};
use serde_json::{Value, json};

use crate::{Tools, recover, world_with};

fn snapshot(session: Transcript, backups: Value) -> Transcript {
    let time = format!("2026-03-02T10:00:{:02}.000Z", session.rows.len());
    let dated = |(path, name): (&String, &Value)| {
        (path.clone(), json!({"backupFileName": name, "version": 2, "backupTime": time}))
    };
    let backups: serde_json::Map<_, _> = backups.as_object().unwrap().iter().map(dated).collect();
    session.row(json!({"type": "file-history-snapshot", "snapshot": {"trackedFileBackups": backups, "timestamp": time}}))
}

fn back_up(world: &World, name: &str, bytes: &[u8]) {
    world.write(&format!(".claude/file-history/{}/{name}", Transcript::new(1).id), bytes);
}

#[test]
fn edits_follow_the_habits_of_the_tool() {
    let curled = json!({"oldString": "“a”", "structuredPatch": [{"oldStart": 1, "oldLines": 1, "newStart": 1, "newLines": 1, "lines": ["-  “a”", "+  “b”"]}]});
    let session = Transcript::new(1)
        .write("line", "keep\ndrop\nend")
        .edit("line", "drop", "")
        .edit("line", "keep", "$& $1")
        .edit_with("line", "end", "failed", json!("Error: rejected"))
        .write("crlf", "a\r\nb\r\n")
        .edit_with("crlf", "a\nb", "a\nnew\nb", json!({"originalFile": "a\nb\n"}))
        .write("quotes", "\t“a”\n")
        .edit_with("quotes", "\"a\"", "\"b\"", curled)
        .edit("made", "", "new\n");
    let world = world_with(&session);
    assert_eq!(
        recover(&world, "--strict").brief(),
        "crlf:exact line:exact made:exact quotes:exact"
    );
    assert_eq!(
        world.ok("cd out && cat crlf line made quotes"),
        "a\r\nnew\r\nb\r\n$& $1\nendnew\n\t“b”\n"
    );
}

#[test]
fn a_backup_heals_every_byte_and_a_read_only_the_text() {
    let session =
        Transcript::new(1).write("a", "1\n").write("b", "1\n").write("c", "1\n").write("d", "1\n");
    let session =
        snapshot(session.ran("./mangle").read("b", "2\n"), json!({"a": "a@v2", "c": null}));
    let world = world_with(&session.edit("a", "x", "y"));
    back_up(&world, "a@v2", b"\xff\xfex\0\r\0\n\0");
    let report = recover(&world, "");
    assert_eq!(report.brief(), "a:exact b:likely c:deleted d:likely");
    assert_eq!(report.summary()["healed"], 3);
    assert_eq!(std::fs::read(world.path("out/a")).unwrap(), b"\xff\xfey\0\r\0\n\0");
    assert_eq!(world.read("out/b"), "2\n");
}

#[test]
fn files_that_vanish_together_are_kept() {
    let session = Transcript::new(1).write("a", "1").write("b", "2").write("c", "3");
    let world = world_with(&snapshot(session, json!({"a": null, "b": null, "c": null})));
    assert_eq!(recover(&world, "").brief(), "a:likely b:likely c:likely");
}

#[test]
fn a_rewind_shows_in_the_next_snapshot() {
    let session = snapshot(Transcript::new(1).write("a", "1\n"), json!({"a": "a@v2"}));
    let mut again = session.rows[2]["snapshot"].clone();
    again["timestamp"] = json!("2026-03-02T10:00:09.000Z");
    let world = world_with(
        &session
            .edit("a", "1", "2")
            .row(json!({"type": "file-history-snapshot", "snapshot": again})),
    );
    assert_eq!(recover(&world, "").brief(), "a:likely");
    back_up(&world, "a@v2", b"1\n");
    assert_eq!(
        (recover(&world, "").brief(), world.read("out/a")),
        ("a:exact".into(), "1\n".into())
    );
}

#[test]
fn pieces_are_written_beside_the_path_until_they_make_a_whole() {
    let session = Transcript::new(1)
        .read_part("gaps", "three\nfour", 3, 9)
        .edit("gaps", "four", "4\n4.5")
        .edit("gaps", "elsewhere", "loose")
        .read_part("whole", "a\n", 1, 4)
        .read_part("whole", "c\n", 3, 4);
    let world = world_with(&session);
    assert_eq!(recover(&world, "").brief(), "gaps:partial whole:likely");
    assert_eq!(world.ok("ls out; cat out/whole"), "gaps.partial\nwhole\na\n\nc\n");
    assert_eq!(
        world.read("out/gaps.partial"),
        "[daybook: gap: lines 1 to 2 are unknown]\nthree\n4\n4.5\n\
         [daybook: gap: whatever follows line 5 is unknown]\n\
         [daybook: gap: the place of the next lines is unknown]\nloose\n"
    );
}

#[test]
fn a_call_with_no_result_or_a_lost_subagent_casts_doubt() {
    let call = json!({"type": "tool_use", "id": "t", "name": "Write", "input": {"file_path": "a", "content": "2"}});
    let session = || Transcript::new(1).write("a", "1").write("b", "1");
    assert_eq!(recover(&world_with(&session().block(call)), "").brief(), "a:likely b:exact");
    let lost = session().tool("Task", json!({"prompt": "Fix it"}), "Done", json!({}));
    assert_eq!(recover(&world_with(&lost), "").brief(), "a:likely b:likely");
    let refused = session().tool(
        "Bash",
        json!({"command": "rm a; ./x"}),
        "The user doesn't want to proceed",
        json!("User rejected tool use"),
    );
    assert_eq!(recover(&world_with(&refused), "").brief(), "a:exact b:exact");
}

#[test]
fn a_forks_rows_apply_once_and_sessions_interleave() {
    let original = Transcript::new(1).write("a", "x").edit("a", "x", "xx").ran("echo 1 >> a");
    let mut fork = Transcript::new(2);
    fork.rows.clone_from(&original.rows);
    fork.rows.iter_mut().for_each(|row| row["timestamp"] = json!("2026-03-03T10:00:00.000Z"));
    let mut original = original.edit("a", "2", "3");
    original.rows[6..]
        .iter_mut()
        .for_each(|row| row["timestamp"] = json!("2026-03-04T10:00:00.000Z"));
    let world = world_with(&original);
    fork.edit("a", "1", "2").save(&world);
    assert_eq!(
        (recover(&world, "").brief(), world.read("out/a")),
        ("a:exact".into(), "xx3\n".into())
    );
}

#[test]
fn progress_rows_stand_in_for_a_subagent_that_has_no_file() {
    let relay = |session: Transcript, block: Value| {
        let message = json!({"message": {"content": [block], "usage": {"input_tokens": 5}}});
        session.row(json!({"type": "progress", "data": {"type": "agent_progress", "agentId": "a1", "message": message}}))
    };
    let call = |session, id: &str, name: &str, input: Value, output: &str| {
        let session =
            relay(session, json!({"type": "tool_use", "id": id, "name": name, "input": input}));
        relay(session, json!({"type": "tool_result", "tool_use_id": id, "content": output}))
    };
    let session = call(
        Transcript::new(1).prompt("Go"),
        "w",
        "Write",
        json!({"file_path": "a", "content": "1\n"}),
        "File created successfully",
    );
    let session = call(
        session,
        "r",
        "Read",
        json!({"file_path": "b"}),
        "     1→one\n     2→\n\n<system-reminder>",
    );
    let world = world_with(&call(session, "s", "Bash", json!({"command": "echo 2 >> a"}), ""));
    assert_eq!(recover(&world, "").brief(), "a:exact b:likely");
    assert_eq!(world.ok("cat out/a out/b"), "1\n2\none\n");
    let types = || world.ok("extract .claude | cut -d'\"' -f4 | sort -u | xargs");
    assert_eq!(
        types(),
        "file.change message session.end session.imported tool.call tool.result usage\n"
    );
    let own = Transcript::new(1).row(
        json!({"type": "user", "isSidechain": true, "agentId": "a1", "message": {"content": "Go"}}),
    );
    world.write(&own.path().replace(".jsonl", "/subagents/agent-a1.jsonl"), own.text());
    assert_eq!(types(), "message session.end session.imported source.event\n");
}

#[test]
fn attachments_show_mentions_and_outside_edits() {
    let attach = |session: Transcript, attachment| {
        session.row(json!({"type": "attachment", "attachment": attachment}))
    };
    let file = json!({"content": "m\n", "startLine": 1, "numLines": 2, "totalLines": 2});
    let session = attach(
        Transcript::new(1).write("a", "1\n2\n3\n4\n5\n6\n7\n8\n"),
        json!({"type": "file", "filename": "m", "content": {"file": file}}),
    );
    let snippet = "2\t2\n3\t3\n4\t4\n5\tnew\n6\t5\n7\t6\n8\t7";
    let world = world_with(&attach(
        session,
        json!({"type": "edited_text_file", "filename": "a", "snippet": snippet}),
    ));
    assert_eq!(recover(&world, "").brief(), "a:likely m:likely");
    assert_eq!(world.ok("cat out/a out/m | xargs"), "1 2 3 4 new 5 6 7 8 m\n");
}

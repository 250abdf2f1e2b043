//! DeepSeek Harness: its formats, its compression, its folders and its ZIPs.

use std::io::{Cursor, Write};

use daybook_tests::{World, shared};
use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::{PROMPT, REPLY, column, extract, fixture, import, lines, rows, said, story};

const LOG: &str = "deepseek-harness.jsonl";
const FOLDER: &str = ".dsh/sessions/--home-dev-shop--/one";
const SKIPPABLE: &[u8] = b"\x53\x2a\x4d\x18\x03\0\0\0abc";

/// One frame with a checksum for each line.
fn frames(log: &str) -> Vec<Vec<u8>> {
    let frame = |line: &str| {
        let mut encoder = zstd::Encoder::new(Vec::new(), 3).unwrap();
        encoder.include_checksum(true).unwrap();
        encoder.write_all(line.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    log.split_inclusive('\n').map(frame).collect()
}

fn in_format(version: u64) -> String {
    fixture(LOG).replacen(r#""version":0"#, &format!(r#""version":{version}"#), 1)
}

fn subagent() -> String {
    let mut rows = rows(LOG);
    rows[0]["parentSession"] = rows[0]["id"].take();
    (rows[0]["id"], rows[0]["origin"]) = (json!("child"), json!("subagent"));
    lines(&rows[..2])
}

pub fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn every_form_of_a_log_is_one_session() {
    let (plain, rows) = (extract(fixture(LOG)), rows(LOG));
    let forms = [
        frames(&fixture(LOG)).concat(),
        [SKIPPABLE, &frames(&fixture(LOG)).join(SKIPPABLE), SKIPPABLE].concat(),
        json!({"header": rows[0], "events": rows[1..]}).to_string().into(),
        format!("{:#}", json!({"events": rows[1..], "header": rows[0]})).into(),
        zip(&[("session.jsonl", &fixture(LOG))]),
    ];
    for form in forms {
        let events = extract(form);
        assert_eq!(
            (story(&events), &events[0]["sessionId"]),
            (story(&plain), &plain[0]["sessionId"])
        );
    }
}

#[test]
fn format_4_has_unwrapped_results_and_patches_that_may_stop() {
    let mut rows = rows(LOG)[..2].to_vec();
    rows[0]["version"] = json!(4);
    let input = "*** Begin Patch\n*** Add File: b\n+1\n*** End Patch\n";
    for (id, stopped) in [("p1", false), ("p2", true)] {
        let arguments = json!({"input": input}).to_string();
        rows.push(json!({"type": "tool/call", "data": {"callId": id, "name": "apply_patch", "arguments": arguments}}));
        let content = json!([{"type": "text", "text": "Done"}]);
        let message =
            json!({"role": "tool", "toolCallId": id, "source": {"callId": id}, "content": content});
        rows.push(json!({"type": "tool/result", "data": {"message": message, "meta": {"stopped": stopped}}}));
    }
    let events = extract(lines(&rows));
    assert_eq!(column(&events, "tool.result", "content"), json!(["Done", "Done"]));
    assert_eq!(column(&events, "file.change", "callId"), json!(["p1"]));
}

#[test]
fn a_reply_that_never_finished_is_put_together_from_its_chunks() {
    assert_eq!(said(&extract(lines(&rows(LOG)[..10])), "agent"), [REPLY]);
}

#[test]
fn what_a_fork_copied_is_not_counted_again() {
    let end = json!({"type": "session/end-seed", "data": {"inherited": true}});
    for (field, value) in [("seedLength", json!(12)), ("isSeeded", json!(true))] {
        let mut rows = rows(LOG);
        (rows[0][field], rows[0]["parentSession"]) = (value, json!("original"));
        let mut own = rows[10].clone();
        (own["seq"], own["data"]["message"]["id"]) = (json!(13), json!("own"));
        rows.extend([end.clone(), own]);
        let fork = extract(lines(&rows));
        assert_eq!(
            (column(&fork, "usage", "replyId"), said(&fork, "human")),
            (json!(["own"]), vec![PROMPT])
        );
        assert!(fork[0]["data"]["forkedFrom"].is_string() && fork[0]["data"]["parent"].is_null());
        rows[0]["origin"] = json!("subagent");
        assert_eq!(column(&extract(lines(&rows)), "message", "content"), json!([REPLY]));
    }
}

#[test]
fn a_folder_gives_its_highest_generation_compressed_first() {
    let world = World::new();
    let saying = |version, word| in_format(version).replace(PROMPT, word);
    world.write(&format!("{FOLDER}/session.jsonl.zstd"), frames(&saying(0, "old")).concat());
    world.write(&format!("{FOLDER}/session.v4.jsonl"), saying(4, "plain"));
    world.write(&format!("{FOLDER}/session.v4.jsonl.zstd"), frames(&saying(4, "packed")).concat());
    world.write("elsewhere/session.jsonl", saying(0, "linked"));
    world.ok(&format!("ln -s ~/elsewhere {FOLDER}/../link"));
    assert_eq!(said(&world.records("extract .dsh"), "human"), ["packed"]);
    let named = world.records(&format!("extract {FOLDER}/session.jsonl.zstd"));
    assert_eq!(said(&named, "human"), ["old"]);
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let world = World::new();
    world.write(&format!("{FOLDER}/session.v5.jsonl"), in_format(5));
    world.write(
        "new.zip",
        zip(&[("session.jsonl", &subagent()), ("subagents/a/session.jsonl", &in_format(5))]),
    );
    for command in ["store add", "store add new.zip", "extract .dsh"] {
        assert!(world.run(command).expect(1).stderr.contains("format version 5"), "{command}");
    }
    assert_eq!(world.run("store list --subagents").stdout, "");
}

#[test]
fn a_cut_frame_warns_and_a_bad_checksum_fails() {
    let (world, mut packed) = (World::new(), frames(&fixture(LOG)).concat());
    world.write("cut.zstd", &packed[..packed.len() - 40]);
    for command in ["extract cut.zstd", "extract < cut.zstd", "store add cut.zstd"] {
        let outcome = world.run(command).expect(0);
        assert!(
            outcome.stderr.contains("frame is cut off") && outcome.stdout.contains(PROMPT),
            "{command}"
        );
    }
    *packed.last_mut().unwrap() ^= 1;
    world.write("bad.zstd", packed);
    for command in ["extract bad.zstd", "store add bad.zstd"] {
        assert!(world.run(command).expect(1).stderr.contains("checksum"), "{command}");
    }
}

#[test]
fn a_zip_brings_subagents_and_attachments_and_is_the_folders_session() {
    let (world, log, child) = (World::new(), fixture(LOG), subagent());
    let mut export = zip(&[
        ("session.jsonl", &log),
        ("subagents/child/session.jsonl", &child),
        ("media/a.png", "pixels"),
        ("media/../../b.png", "outside"),
    ]);
    world.write("downloads/dsh-session-one.zip", &export);
    let events = world.feed("extract", &export).expect(0).records();
    assert_eq!(
        column(&events, "session.imported", "parent"),
        json!([null, events[0]["sessionId"]])
    );
    assert_eq!(import(&world, "downloads")["new"], 2);
    let gone = || world.ok("store list --subagents | jq -j .sourceGone");
    assert_eq!(gone(), "falsefalse");
    world.write(&format!("{FOLDER}/session.jsonl.zstd"), frames(&log).concat());
    assert_eq!(import(&world, "")["unchanged"], 1);
    world.ok("rm -r downloads .dsh");
    assert_eq!(gone(), "truetrue");
    assert_eq!(world.ok("store cat 5e551011"), log);
    assert_eq!(world.ok("store cat 5e551011 --file media/a.png"), "pixels");
    assert!(!world.ok("store cat 5e551011 --files").contains("b.png"));

    let directory = export.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    export[directory + 16] ^= 1;
    assert!(world.feed("extract", &export).expect(1).stderr.contains("checksum"));
}

#[test]
fn expansion_has_a_limit_that_a_flag_changes() {
    let world = World::new();
    world.write("a.zstd", frames(&fixture(LOG)).concat());
    world.write("a.zip", zip(&[("session.jsonl", &fixture(LOG))]));
    for (program, file) in [("extract", "a.zstd"), ("store add", "a.zip"), ("store add", "a.zstd")]
    {
        let refusal = world.run(&format!("{program} --max-bytes 1K {file}")).expect(1).stderr;
        assert!(refusal.contains(file) && refusal.contains("1024 bytes"), "{refusal}");
        world.ok(&format!("{program} --max-bytes 1M {file}"));
    }
    world.run("extract --max-bytes lots a.zip").expect(2);
}

#[test]
fn the_recorded_zip_and_folder_agree() {
    let Some(folder) = shared("recordings/dsh-0.1.0-rc.8") else { return };
    let extract = |what| World::new().records(&format!("extract '{}'/{what}", folder.display()));
    let events = extract("home");
    assert_eq!(events, extract("*.zip"));
    assert_eq!(
        column(&events, "session.imported", "title"),
        json!(["Fix login redirect", "Review auth"])
    );
    let codes = column(&events, "tool.result", "exitCode");
    assert_eq!(
        codes.as_array().unwrap().iter().filter_map(|code| code.as_i64()).collect::<Vec<_>>(),
        [1, 1, 0, 0]
    );
}

#[test]
fn the_makers_own_logs_are_read_without_damage() {
    let Some(folder) = shared("public/deepseek-harness") else { return };
    let outcome = World::new().run(&format!("extract '{}'", folder.display())).expect(0);
    assert_eq!(outcome.stderr, "");
    let events = outcome.records();
    assert_eq!(column(&events, "session.imported", "title").as_array().unwrap().len(), 7);
    assert_eq!(
        column(&events, "tool.call", "callId").as_array().unwrap().len(),
        column(&events, "tool.result", "callId").as_array().unwrap().len()
    );
    assert_eq!(said(&events, "agent").iter().filter(|text| **text == "OK").count(), 1);
}

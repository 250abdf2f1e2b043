//! Bad input, for every adapter.

use daybook_tests::{Random, Transcript, World, checkout};
use serde_json::json;

use crate::{AGENTS, PROMPT, REPLY, SAVED, extract, fixture, rows, said};

fn logs() -> impl Iterator<Item = &'static str> {
    AGENTS.into_iter().chain(SAVED).filter(|name| name.ends_with(".jsonl"))
}

#[test]
fn each_kind_of_damage_is_reported_and_hides_nothing() {
    for name in logs() {
        let text = fixture(name);
        let (before, last) = text.trim_end().rsplit_once('\n').unwrap();
        let line = text.lines().count();
        let mut not_utf8 = text.replace("Raised", "Raised\x01").into_bytes();
        not_utf8.iter_mut().filter(|byte| **byte == 1).for_each(|byte| *byte = 0xff);
        let kinds: [(Vec<u8>, usize, &str); 5] = [
            (format!("{before}\n\0\0\0{last}\n").into(), line, "NUL bytes"),
            (format!("{before}\n{}{last}\n", &last[..30]).into(), line, "cut off"),
            (format!("{before}{last}\n").into(), line - 1, "no newline"),
            (text.replace("Raised", "Raised\\ud83d").into(), line, "surrogate"),
            (not_utf8, line, "not UTF-8"),
        ];
        for (bytes, line, what) in kinds {
            let outcome = World::new().feed("extract", bytes).expect(0);
            let warning = &outcome.stderr;
            assert!(
                warning.contains(&format!("-:{line}: ")) && warning.contains(what),
                "{name}: {warning}"
            );
            let events = outcome.records();
            assert_eq!(said(&events, "human"), [PROMPT], "{name}: {what}");
            assert_eq!(
                said(&events, "agent").concat().replace('\u{fffd}', ""),
                REPLY,
                "{name}: {what}"
            );
        }
    }
}

#[test]
fn blank_lines_repeats_unknown_rows_and_a_row_in_progress_are_no_damage() {
    for name in logs() {
        let text = fixture(name);
        // A plain message has no id, and people do repeat themselves.
        let again = if name == "json.jsonl" { "" } else { text.split_once('\n').unwrap().1 };
        let events = extract(format!("\n{text}\n{again}{{\"type\":\"novelty\"}}\n{}", &text[..20]));
        assert_eq!(
            (said(&events, "human"), said(&events, "agent")),
            (vec![PROMPT], vec![REPLY]),
            "{name}"
        );
    }
}

#[test]
fn a_log_that_lost_its_header_is_still_its_agents() {
    for name in logs().filter(|name| AGENTS.contains(name)) {
        let outcome = World::new().feed("extract", &fixture(name)[25..]).expect(0);
        let events = outcome.records();
        assert_eq!(events[0]["data"]["adapter"]["id"], name.trim_end_matches(".jsonl"));
        assert_eq!(said(&events, "human"), [PROMPT], "{name}");
    }
}

#[test]
fn a_damaged_document_keeps_its_other_items() {
    let text = format!("{:#}", json!({"messages": rows("json.jsonl")}));
    let cut = World::new().feed("extract", &text[..text.find(REPLY).unwrap()]).expect(0);
    assert!(cut.stderr.contains("the document is cut off"), "{}", cut.stderr);
    assert_eq!(said(&cut.records(), "human"), [PROMPT]);
    let broken = World::new().feed("extract", text.replace("rules.\"", "rules.")).expect(0);
    assert!(broken.stderr.contains("-:8: an item is not"), "{}", broken.stderr);
    assert_eq!(said(&broken.records(), "agent"), [REPLY]);
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth| {
        format!(r#"{{"role":"user","content":{}1{}}}"#, "[".repeat(depth), "]".repeat(depth))
    };
    assert_eq!(extract(nested(99))[1]["type"], "message");
    for text in [nested(100), format!("{{\"messages\":[{}]}}", nested(50_000)), "[".repeat(50_000)]
    {
        assert!(
            World::new().feed("extract", text).expect(1).stderr.contains("nested over 100 deep")
        );
    }
    let later = World::new().feed("extract", fixture("json.jsonl") + &nested(50_000)).expect(0);
    assert!(later.stderr.contains("-:6: a row nested over 100 deep"), "{}", later.stderr);
}

fn mutate(bytes: &[u8], random: &mut Random) -> Vec<u8> {
    const PIECES: [&str; 16] = [
        "{",
        "}",
        "[",
        "]",
        "\"",
        "\\",
        ",",
        "\n",
        "\0",
        "\\ud83d",
        "é😀",
        "null",
        "-1e999",
        "18446744073709551615",
        "\n```\n",
        "\n## User\n",
    ];
    let mut bytes = bytes.to_vec();
    for _ in 0..=random.below(4) {
        let at = random.below(bytes.len() + 1);
        let end = bytes.len().min(at + random.below(40));
        let piece = random.pick(&PIECES).bytes();
        match random.below(8) {
            0 => bytes.truncate(at),
            1 => bytes.insert(at, random.below(256) as u8),
            2 => drop(bytes.drain(at..end)),
            3 => bytes.extend_from_within(at..),
            4 => drop(bytes.splice(at..at, piece)),
            // A field keeps its name and gets a value of another type, which leaves the JSON valid.
            _ => {
                let Some(colon) = bytes[at..].windows(2).position(|pair| pair == b"\":") else {
                    continue;
                };
                let value =
                    random.pick(&["null", "[[]]", "{}", "\"é\"", "-1", "18446744073709551615"]);
                drop(
                    bytes.splice(
                        at + colon + 2..at + colon + 2,
                        format!("{value},\"was\":").bytes(),
                    ),
                );
            }
        }
    }
    bytes
}

#[test]
fn mutated_transcripts_never_panic() {
    let read = |path: &str| std::fs::read(checkout().join("tests/fixtures").join(path)).unwrap();
    let claude = crate::lines(&Transcript::new(1).prompt(PROMPT).reply(REPLY).rows);
    let log = fixture(AGENTS[0]);
    let mut samples: Vec<(&str, Vec<u8>)> = vec![
        ("claude", claude.into()),
        (
            "claude",
            read("demo/claude/projects/-home-dev-shop/f5ff0c03-bb5d-4385-9e08-caa1a0817910.jsonl"),
        ),
        ("codex", read("codex/enveloped.jsonl")),
        ("codex", read("codex/code-mode.jsonl")),
        ("events", crate::lines(&extract(&log)).into()),
        ("dsh", zstd::encode_all(log.as_bytes(), 3).unwrap()),
        ("dsh", crate::deepseek::zip(&[("session.jsonl", &log)])),
        ("json", json!({"messages": rows("json.jsonl")}).to_string().into()),
    ];
    let named = |name: &'static str| (name.split('.').next().unwrap(), fixture(name).into());
    samples.extend(AGENTS.into_iter().chain(SAVED).map(named));
    let mut random = Random::new(6);
    for (adapter, sample) in samples {
        let world = World::new();
        for number in 0..100 {
            world.write(&format!("cases/{number}"), mutate(&sample, &mut random));
        }
        for flags in [String::new(), format!("--raw --adapter {adapter}")] {
            let outcome = world.run(&format!("extract {flags} cases/*"));
            assert!(matches!(outcome.status, 0 | 1), "{adapter}: {}", outcome.stderr);
            assert!(!outcome.records().is_empty(), "{adapter}");
        }
    }
}

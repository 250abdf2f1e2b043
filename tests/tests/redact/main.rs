//! `redact`: what is removed, what is kept, and what holds for any input.

mod corpus;
mod files;
mod repeated;

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use daybook_tests::{Random, World};
use redact::{MARK, Redactor, StreamRedactor};
use serde_json::{Value, json};

fn event(session: &str, seq: usize, type_name: &str, data: Value) -> Value {
    json!({"type": type_name, "schemaVersion": 1, "sessionId": session, "eventId": format!("{session}:{seq}"), "seq": seq, "timestamp": null, "data": data})
}

fn said(session: &str, seq: usize, text: &str) -> Value {
    event(session, seq, "message", json!({"role": "user", "content": text, "origin": "human"}))
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn redact(records: &[Value]) -> Vec<Value> {
    World::new().feed("redact", lines(records)).expect(0).records()
}

#[test]
fn nearly_every_secret_is_removed() {
    let mut random = Random::new(1);
    let leaks: Vec<_> = (0..10).flat_map(|_| corpus::leaks(&mut random)).collect();
    let clean = redact(&leaks.iter().map(|leak| said("s", 1, &leak.text)).collect::<Vec<_>>());
    assert_eq!(clean.len(), leaks.len());
    let mut missed = Vec::new();
    for (leak, clean) in leaks.iter().zip(&clean) {
        let clean = clean["data"]["content"].as_str().unwrap();
        if leak.secrets.iter().any(|secret| clean.contains(secret)) {
            missed.push(clean);
        }
    }
    // A few random values look like words by chance. One shape that always leaks exceeds this limit.
    assert!(missed.len() < 10, "{} of {} stayed: {missed:#?}", missed.len(), leaks.len());
}

#[test]
fn look_alikes_stay() {
    let mut random = Random::new(2);
    let redactor = Redactor::default();
    let texts = (0..10).flat_map(|_| corpus::look_alikes(&mut random));
    let changed: Vec<_> = texts.filter(|text| redactor.text(text) != *text).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn the_name_and_the_punctuation_stay() {
    let token = Random::new(3).token();
    for text in [
        "see (@@), then",
        "A_TOKEN=@@ ./run",
        "x://me:@@@host/a",
        "{\\\"secret\\\":\\\"@@\\\"}",
        "?token=@@&b=1",
    ] {
        assert_eq!(
            Redactor::default().text(&text.replacen("@@", &token, 1)),
            text.replacen("@@", MARK, 1)
        );
    }
}

#[test]
fn keys_give_context_and_ids_are_untouched() {
    let token = Random::new(4).token();
    let record = |secret: &str, pin: Value| {
        json!({
            "password": secret, "pin": {"db_password": pin}, "max_tokens": 4096,
            "env": [{"value": secret, "name": "DB_PASSWORD"}, {"name": "HOST", "value": "x"}],
            "args": ["--password", secret, "x"],
            "manifest": {"data": {"url": secret}, "kind": "Secret"},
            "callId": token, "signature": format!("Eq+{token}"),
        })
    };
    assert_eq!(redact(&[record("sesame", json!(123456))]), [record(MARK, json!(MARK))]);
}

#[test]
fn clean_lines_pass_byte_for_byte_and_other_lines_do_not_leak() {
    let token = Random::new(5).token();
    let clean = "{ \"a\" : 1.50, \"token\": \"\\u00e9\\ud83d\" }\r\n\n[1e400]\nplain words\n";
    let input = format!(
        "{clean}{{\"torn\":\"{token}\nsaid {token}\n{{\"a\":\"\\u0067{}\"}}\n",
        &token[1..]
    );
    let expected = format!("{clean}{{\"torn\":\"{MARK}\nsaid {MARK}\n{{\"a\":\"{MARK}\"}}\n");
    assert_eq!(World::new().feed("redact", input).expect(0).stdout, expected);
    World::new()
        .ok("printf 'a\\377 token' > in; redact --text in | cmp - in; redact in | cmp - in");
}

#[test]
fn the_header_is_flagged_and_a_newer_schema_refused() {
    let mut header = event("s", 0, "session.imported", json!({"title": "t"}));
    assert_eq!(redact(&[header.clone()])[0]["data"], json!({"title": "t", "redacted": true}));
    header["schemaVersion"] = json!(2);
    let refused = World::new().feed("redact", lines(&[header])).expect(2);
    assert!(refused.stderr.contains("schemaVersion 2") && refused.stdout.is_empty());
}

#[test]
fn a_missing_file_does_not_stop_the_rest() {
    let outcome = World::new().run("echo '{}' > b; redact a b").expect(1);
    assert!(outcome.stderr.contains("a: No such file") && outcome.stdout == "{}\n");
}

#[test]
fn a_key_is_removed_though_its_lines_come_one_at_a_time() {
    let world = World::new();
    let mut command = world.command("redact --text");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    let mut answer = |line: &str| {
        input.write_all(format!("{line}\n").as_bytes()).unwrap();
        let mut answer = String::new();
        output.read_line(&mut answer).unwrap();
        answer
    };
    answer(&format!("-----BEGIN {} KEY-----", "PRIVATE"));
    let body = Random::new(6).string("ABCDEFabcdef0123456789", 64);
    assert_eq!(answer(&body), format!("{MARK}\n"));
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn owners_add_patterns_and_exceptions() {
    let world = World::new();
    let config = json!({"redact_patterns": ["\\b[A-Z]{8}\\b", "pin (?<secret>\\d+)"], "redact_exceptions": ["^postgres$", "DEMO_PASSWORD=\\w+"]});
    world.write(".daybook/config.json", config.to_string());
    let text =
        |secret| format!("{secret} PASSWORD2=postgres DEMO_PASSWORD=abc123 DB_PASS={secret} pin ");
    let clean = world.feed("redact --text | redact --text", text("ABCDEFGH") + "12").expect(0);
    assert_eq!(clean.stdout, text(MARK) + MARK);

    world.write(".daybook/config.json", r#"{"redact_patterns": ["a(b"]}"#);
    let refused = world.run("redact").expect(2).stderr;
    assert!(refused.contains("redact_patterns") && refused.contains("a(b"), "{refused}");
}

#[test]
fn the_list_counts_each_secret_and_masks_it() {
    let token = Random::new(7).token();
    let stream = [
        event("a", 0, "session.imported", json!({"title": "Deploy"})),
        said("a", 1, &format!("GH_TOKEN={token} PASSWORD=sesame42")),
        said("a", 2, &token),
        said("b", 1, &token),
    ];
    let listed = World::new().feed("redact --list", lines(&stream)).expect(0).records();
    let fields = ["sessionId", "title", "kind", "masked", "seq", "count"];
    let rows: Vec<Value> =
        listed.iter().map(|secret| fields.map(|field| secret[field].clone()).into()).collect();
    let masked = format!("ghp_****{}", &token[36..]);
    let expected = [
        json!(["a", "Deploy", "github-token", masked, 1, 2]),
        json!(["a", "Deploy", "password", "****", 1, 1]),
        json!(["b", null, "github-token", masked, 1, 1]),
    ];
    assert_eq!(rows, expected);
}

/// Pieces of secrets and look-alikes, cut anywhere and glued together.
fn mixed_fragments(random: &mut Random, texts: &[String]) -> String {
    let glue = [
        "",
        " ",
        "\n",
        "\"",
        "'",
        "\\",
        "=",
        ":",
        "é",
        "密",
        MARK,
        "<<E\n",
        " > .env",
        "cat .env;",
    ];
    let piece = |_| {
        let text: Vec<char> = texts[random.below(texts.len())].chars().take(150).collect();
        let start = random.below(text.len()) * random.below(2);
        let end = text.len() - random.below(text.len() - start) * random.below(2);
        text[start..end].iter().collect::<String>() + random.pick(&glue)
    };
    (0..4).map(piece).collect()
}

#[test]
fn any_input_stays_json_and_a_second_pass_changes_nothing() {
    let mut random = Random::new(8);
    let mut texts = corpus::look_alikes(&mut random);
    let leaks = corpus::leaks(&mut random).into_iter().map(|leak| leak.text).rev();
    texts.extend(
        leaks.enumerate().filter(|(index, _)| *index < 180 || index % 8 == 0).map(|(_, text)| text),
    );
    let redactor = Redactor::default();
    let keys =
        ["content", "password", "command", "value", "name", "cookie", "Authorization", "path"];
    for _ in 0..5_000 {
        let text = mixed_fragments(&mut random, &texts);
        let once = redactor.text(&text);
        assert_eq!(redactor.text(&once), once, "{text:?}");

        let data = json!({random.pick(&keys): text, random.pick(&keys): mixed_fragments(&mut random, &texts)});
        let line = event("s", 1, random.pick(&["message", "tool.call", "other"]), data).to_string();
        let once = StreamRedactor::new(&redactor).line(&line).unwrap();
        assert!(serde_json::from_str::<Value>(&once).is_ok(), "{once}");
        assert_eq!(StreamRedactor::new(&redactor).line(&once).unwrap(), once, "{line}");
    }
}

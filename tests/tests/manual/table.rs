//! Runs every command of the other tools: as it is, or as the tour's tables translate it.

use std::collections::BTreeMap;

use daybook_tests::{Transcript, World, programs};
use regex::Regex;

use crate::{demo, none_of, read, unescape};

/// What the capitals in a form stand for, unless an exercise says otherwise.
const PREAMBLE: &str = r#"set -eu; exec 2>&1
ID=f5ff0c03 NAME=shop WORD=Decimal N=2 ZONE=Asia/Singapore
calls() { cat fake-claude/calls 2>/dev/null | wc -l | tr -d ' '; }
exits() { local want=$1 got=0; shift; "$@" || got=$?; [ $got = "$want" ]; }
installed() { env -u DAYBOOK_EXEC_PATH .local/bin/daybook "$@"; }
recover() { daybook recover --target out --source-root /home/dev/lab "$@"; }
"#;

#[derive(Default)]
struct Exercise {
    row: String,
    script: String,
    expected: Vec<String>,
}

/// The part of `text` under each heading.
fn sections<'a>(text: &'a str, heading: &str) -> BTreeMap<&'a str, &'a str> {
    text.split(heading).skip(1).filter_map(|section| section.split_once('\n')).collect()
}

fn table() -> String {
    let tour = unescape(&read("man/daybook.7"));
    sections(&tour, "\n.Sh ")["COMING FROM OTHER TOOLS"].to_owned()
}

fn exercises(section: &str) -> Vec<Exercise> {
    let mut exercises: Vec<Exercise> = Vec::new();
    for line in section.lines().filter(|line| !line.is_empty()) {
        if let Some(row) = line.strip_prefix("? ") {
            exercises.push(Exercise { row: row.to_owned(), ..Exercise::default() });
            continue;
        }
        let exercise = exercises.last_mut().expect("a section starts with a row");
        match line.strip_prefix("= ") {
            Some(text) => exercise.expected.push(text.to_owned()),
            None => exercise.script += &format!("{line}\n"),
        }
    }
    exercises
}

fn exercise(world: &World, tool: &str) {
    let (table, text) = (table(), read("tests/tests/manual/exercises.txt"));
    let rows = sections(&table, "\n.Ss ")[tool].lines();
    let mut forms: BTreeMap<&str, &str> =
        rows.filter_map(|line| line.strip_prefix(".It ")?.split_once(" Ta ")).collect();
    assert!(forms.iter().all(|(theirs, ours)| theirs != ours), "a row maps a command to itself");
    let placeholder = Regex::new(r"\b[A-Z]+\b").unwrap();
    let mut faults = Vec::new();
    for Exercise { row, script, expected } in exercises(sections(&text, "\n## ")[tool]) {
        let form = forms.remove(&*row).unwrap_or(&row);
        let script = if script.is_empty() { "daybook {}" } else { &script };
        assert!(script.contains("{}") && !expected.is_empty(), "'{row}' exercises nothing");
        let script = script.replace("{}", &placeholder.replace_all(form, "\"$$$0\""));
        let outcome = world.run(&format!("{PREAMBLE}{script}"));
        if outcome.status != 0 || !expected.iter().all(|text| outcome.stdout.contains(text)) {
            let (status, printed) = (outcome.status, outcome.stdout);
            faults.push(format!("? {row}\nwanted {expected:?}, got status {status}:\n{printed}"));
        }
    }
    faults.extend(forms.keys().map(|row| format!("'{row}' has no exercise")));
    none_of(&faults);
}

#[test]
fn each_tool_in_the_table_has_its_test() {
    let table = table();
    let tools: Vec<&str> = sections(&table, "\n.Ss ").into_keys().collect();
    assert_eq!(tools, ["chronicle", "claude-code-replay", "ctxcrate", "scribe", "session finder"]);
}

#[test]
fn chronicle() {
    let mut world = demo();
    let built = world.path("built");
    world.env("CARGO", "true").env("CARGO_TARGET_DIR", built).env("PROGRAMS", programs());
    world.ok(r#"mkdir source built; ln -s "$PROGRAMS" built/release
        cp -RP "$CHECKOUT"/{Cargo.toml,Makefile,bins,man,scripts} source"#);
    exercise(&world, "chronicle");
}

#[test]
fn claude_code_replay() {
    let world = demo();
    let lab = |number: u32, folder: &str| Transcript::new(number).in_folder(folder).prompt("Go.");
    let generate = r#"awk 'BEGIN { print "made" }' >made.txt"#;
    let first = lab(1, "/home/dev/lab").write("a.txt", "one\n").shell(generate, "", 0);
    first.write("b.txt", "two\n").save(&world);
    world.write("logs/more.jsonl", lab(2, "/home/dev/lab").write("c.txt", "three\n").text());
    let drift = lab(3, "/home/dev/drift").write("a.txt", "one\n").shell("cat a.txt", "other", 0);
    drift.save(&world);
    exercise(&world, "claude-code-replay");
}

#[test]
fn ctxcrate() {
    exercise(&demo(), "ctxcrate");
}

#[test]
fn scribe() {
    let mut world = demo();
    world.env("DAYBOOK_SCRIBE_INTERVAL", "0");
    for (number, file) in [(1, "first.jsonl"), (2, "second.jsonl")] {
        let rule = format!("From now on, keep prices in cents. {}", "It matters. ".repeat(30));
        world.write(file, Transcript::new(number).prompt(&rule).reply("I will.").text());
    }
    let claim = r#"{"book":"rules","claim":"Cents","turn":1,"quote":"keep prices in cents"}"#;
    world.write("fake-claude/answer.json", format!(r#"{{"records":[{claim}]}}"#));
    world.ok("daybook book new rules");
    exercise(&world, "scribe");
}

#[test]
fn session_finder() {
    exercise(&demo(), "session finder");
}

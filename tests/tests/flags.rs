//! How a verb's command line reaches the stages of its workflow, and how mistakes are reported.

use std::fs;

use daybook_tests::{Transcript, World, checkout};

fn world() -> World {
    let world = World::new();
    Transcript::new(1).prompt("explain -V and --help").save(&world);
    Transcript::new(2).prompt("find the numbat").save(&world);
    world.ok("daybook import");
    world
}

fn workflows() -> Vec<String> {
    let files = fs::read_dir(checkout().join("scripts/workflows")).unwrap();
    files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_value_may_hold_any_character_in_any_spelling_of_its_flag() {
    let world = world();
    let names = ["my notes.md", "it's $(touch run) *.md", "a=b\nc.md", "--json.md", "-h .md"];
    for spelling in ["--output=", "--output ", "-o ", "-o", "-o="] {
        for name in names {
            let script = format!("daybook export 00000002 {spelling}\"$(cat)\"");
            world.feed(&script, name).expect(0);
            assert!(world.read(name).starts_with("# find the numbat"), "{spelling}{name}");
            fs::remove_file(world.path(name)).unwrap();
        }
    }
    assert!(!world.path("run").exists());
}

#[test]
fn a_value_is_never_taken_for_a_flag() {
    let world = world();
    for (value, sessions) in [
        ("-V", 1),
        ("--help", 1),
        ("-h", 1),
        ("--json", 0),
        ("--library", 0),
        ("--", 1),
        ("--exec-path", 0),
    ] {
        for command in ["list --json", "store list"] {
            let shown = world.ok(&format!("daybook {command} --query {value} --limit 5"));
            assert_eq!(shown.matches(r#""type":"session""#).count(), sessions, "{command} {value}");
            assert!(shown.lines().all(|line| line.starts_with(['[', '{', ']'])), "{shown}");
        }
    }
    assert_eq!(world.records("daybook search --json --exact -- --help").len(), 1);
    assert!(world.ok("daybook list --subagents -V").starts_with("daybook 0."));
}

#[test]
fn flags_may_come_before_a_subcommand() {
    let world = world();
    let timeline = world.records("daybook query timeline --limit 1 --json");
    assert_eq!(timeline.len(), 1);
    assert_eq!(world.records("daybook query --limit 1 --json timeline"), timeline);
    assert_eq!(world.records("daybook chronicle --limit 1 timeline"), timeline);
    assert_eq!(world.records("daybook query --in talk search numbat --json").len(), 1);
}

#[test]
fn a_flag_that_would_have_no_effect_is_refused() {
    let world = world();
    for (line, complaint) in [
        ("query sessions --limit 1", "unknown flag --limit"),
        ("query projects --exact", "unknown flag --exact"),
        ("export 00000001 --project x", "unknown flag --project"),
        ("store cat 00000001 --repair", "unknown flag --repair"),
        ("daemon --json", "--json needs --status"),
        ("list --limit", "--limit needs a value"),
        ("list --subagents=no", "--subagents"),
    ] {
        let refused = world.run(&format!("daybook {line}")).expect(2);
        assert!(refused.stderr.contains(complaint), "{line}: {}", refused.stderr);
    }
}

#[test]
fn every_verb_reports_a_wrong_flag_once_under_its_own_name() {
    let world = world();
    // These three pass their words on to something else.
    let is_checked = |verb: &String| {
        !verb.starts_with('.') && !["help", "complete", "update"].contains(&&**verb)
    };
    for verb in workflows().into_iter().filter(is_checked) {
        let refused = world.run(&format!("daybook {verb} --nonsense")).expect(2);
        let expected =
            format!("daybook {verb}: unknown flag --nonsense; see 'daybook {verb} --help'\n");
        assert_eq!(refused.stdout + &refused.stderr, expected);
    }
    world.run("daybook scribe --pending --nonsense").expect(1);
}

#[test]
fn an_error_names_the_command_that_was_typed() {
    let world = world();
    for line in
        ["query nowhere", "show ffffffff", "blame", "export 00000001 -o .", "store cat ffffffff"]
    {
        let said = world.run(&format!("daybook {line}")).expect(2).stderr;
        let verb = line.split(' ').next().unwrap();
        assert!(said.starts_with(&format!("daybook {verb}: ")), "{said}");
    }
}

#[test]
fn an_error_names_a_file_whose_name_is_also_a_word_of_the_message() {
    let world = World::new();
    for name in ["dir", "file", "or", "No", "2", "e"] {
        for command in ["extract", "redact", "import"] {
            let said = world.run(&format!("daybook {command} {name}")).stderr;
            let is_named = [format!(" {name}: "), format!("/{name}: "), format!("{name}`")]
                .iter()
                .any(|form| said.contains(form));
            assert!(is_named, "{command} {name}: {said}");
        }
    }
}

#[test]
fn an_array_of_records_is_read_like_lines() {
    let world = world();
    let records: Vec<_> = world.records("store list");
    world.write("pretty.json", serde_json::to_string_pretty(&records).unwrap());
    world.write("compact.json", serde_json::to_string(&records).unwrap());
    for reader in ["extract", "render", "mark state", "search numbat"] {
        let expected = world.ok(&format!("store list | {reader}"));
        assert!(!expected.is_empty(), "{reader}");
        for source in ["daybook list --json", "cat pretty.json", "cat compact.json"] {
            assert_eq!(world.ok(&format!("{source} | {reader}")), expected, "{source} | {reader}");
        }
    }
    assert_eq!(world.ok("daybook list --json --query nothing | extract"), "");
    let cut = world.run("daybook list --json | sed '$d' | extract").expect(1);
    assert!(cut.stderr.contains("array"), "{}", cut.stderr);
}

#[test]
fn a_workflow_stops_at_a_step_that_fails() {
    let world = world();
    world.program("claude", "#!/bin/sh\ntouch \"$HOME/called\"\n");
    world.ok("daybook book new rules");
    for line in
        ["scribe ffffffff", "recover --target out --source-root /nowhere --enable-llm-classifier"]
    {
        let said = world.run(&format!("daybook {line}")).expect(2).stderr;
        assert_eq!(said.lines().count(), 1, "{said}");
    }
    assert!(!world.path("called").exists() && !world.path("out").exists());
}

/// In bash 3.2, which macOS has, `set -e` ignores the failure of a command in parentheses.
#[test]
fn no_workflow_runs_a_command_in_parentheses() {
    let subshell = regex::Regex::new(r"(?m)(^|[;|&)]|then|else|do) *\([^()]").unwrap();
    for name in workflows().into_iter().filter(|name| name != ".suggest") {
        let text = fs::read_to_string(checkout().join("scripts/workflows").join(&name)).unwrap();
        assert_eq!(subshell.find(&text).map(|found| found.as_str()), None, "{name}");
    }
}

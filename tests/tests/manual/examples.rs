//! The examples in the README and the tour, run in order on the demo sessions.
//!
//! A command follows `$ `, and its output stands below it. A line of dots stands for omitted lines.

use daybook_tests::World;
use regex::Regex;

use crate::{demo, none_of, read, unescape};

struct Example {
    command: String,
    output: Vec<String>,
}

/// The lines between each `start` and the next `end`.
fn blocks(text: &str, start: &str, end: &str) -> Vec<Vec<String>> {
    let (mut lines, mut blocks) = (text.lines(), Vec::new());
    while lines.any(|line| line.starts_with(start)) {
        blocks.push(lines.by_ref().take_while(|line| *line != end).map(str::to_owned).collect());
    }
    blocks
}

fn tour() -> Vec<Vec<String>> {
    blocks(&unescape(&read("man/daybook.7")), ".Bd -literal", ".Ed")
}

fn examples(block: &[String]) -> Vec<Example> {
    let mut examples: Vec<Example> = Vec::new();
    for line in block {
        match (line.strip_prefix("$ "), examples.last_mut()) {
            (Some(command), _) => {
                examples.push(Example { command: command.to_owned(), output: Vec::new() });
            }
            (None, Some(last)) if is_continued(&last.command) => {
                last.command += &format!("\n{line}")
            }
            (None, Some(last)) => last.output.push(line.clone()),
            (None, None) => panic!("an example must start with '$ ': {line}"),
        }
    }
    examples
}

fn is_continued(command: &str) -> bool {
    command.ends_with(['|', '\\']) || command.matches('\'').count() % 2 == 1
}

fn matches_output(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((line, rest)) if ["…", "..."].contains(&line.trim()) => {
            (0..=printed.len()).any(|omitted| matches_output(rest, &printed[omitted..]))
        }
        Some((line, rest)) => printed.first() == Some(line) && matches_output(rest, &printed[1..]),
    }
}

fn trimmed_lines(text: &str) -> Vec<&str> {
    text.trim_end().lines().map(str::trim_end).collect()
}

/// Runs them as a terminal shows them, with both streams together.
fn check(world: &World, examples: &[Example]) {
    let mut faults = Vec::new();
    for Example { command, output } in examples {
        let outcome = world.run(&format!("exec 2>&1\n{command}"));
        let printed = outcome.stdout.replace(world.path("").to_str().unwrap(), "~/");
        if outcome.status != 0
            || !matches_output(&trimmed_lines(&output.join("\n")), &trimmed_lines(&printed))
        {
            faults.push(format!("$ {command}\n{printed}(status {})\n", outcome.status));
        }
    }
    none_of(&faults);
}

#[test]
fn the_readme_shows_real_output() {
    let blocks = blocks(&read("README.md"), "```console", "```");
    let all: Vec<Example> = blocks.iter().flat_map(|block| examples(block)).collect();
    assert!(!all.is_empty(), "the README has no example");
    check(&demo(), &all);
}

#[test]
fn the_tour_shows_real_output() {
    // The crontab has a test of its own, and the backup needs restic.
    let is_other =
        |block: &Vec<String>| block[0].starts_with("PATH=") || block.concat().contains("restic");
    let all: Vec<Example> =
        tour().iter().filter(|block| !is_other(block)).flat_map(|block| examples(block)).collect();
    assert!(all.len() > 15, "only {} examples were found", all.len());
    let world = demo();
    // The checkout that `why` and `blame` look at. Its own library keeps the tour's one empty.
    world.ok(r#"DAYBOOK_HOME=$PWD/other daybook recover --source-root /home/dev/shop --target shop
        cd shop && git init -q && git add . &&
        git -c user.name=Dev -c user.email=dev@example.com commit -qm "Round once""#);
    check(&world, &all);
}

#[test]
fn the_cron_lines_do_their_jobs_and_print_nothing() {
    let world = demo();
    let crontab = tour().into_iter().find(|block| block[0].starts_with("PATH=")).unwrap();
    let schedule = Regex::new(r"^(?:[\d*/,-]+ +){5}([^%]+)$").unwrap();
    let effects = [
        "[ $(store list | wc -l) = 3 ]",
        "[ $(store summaries | grep -c covered) = 3 ]",
        "[ $(daybook --library backup/daybook store summaries | grep -c covered) = 3 ]",
        "grep -q shop tokens.txt",
    ];
    assert_eq!(crontab.len() - 1, effects.len());
    for (line, effect) in crontab[1..].iter().zip(effects) {
        world.run(effect).expect(1 + i32::from(effect.starts_with("grep")));
        let job = &schedule.captures(line).unwrap_or_else(|| panic!("not for cron: {line}"))[1];
        let outcome = world.feed("/bin/sh", job).expect(0);
        assert_eq!(outcome.stdout + &outcome.stderr, "", "cron would mail this");
        world.ok(effect);
    }
}

#[test]
fn only_a_line_of_dots_allows_a_difference() {
    assert!(matches_output(&["a", "…", "d"], &["a", "b", "c", "d"]));
    assert!(!matches_output(&["a", "…", "d"], &["a", "b", "c"]));
    assert!(!matches_output(&["a"], &["a", "b"]));
    assert!(!matches_output(&["a", "b"], &["a", "c"]));
}

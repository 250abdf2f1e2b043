//! Flags, verbs and references, compared between the programs and the pages.

use std::collections::BTreeSet;

use daybook_tests::{World, checkout};
use regex::Regex;

use crate::{names, none_of, read, unescape};

/// The flags in a command's help, but not those of other commands that it quotes.
fn flags_in_help(world: &World, command: &str) -> BTreeSet<String> {
    let help = world.ok(&format!("{command} --help"));
    assert!(help.starts_with("usage: "), "{command} has no help");
    let own = Regex::new(r"'(daybook|store|summarize) [^']*'").unwrap().replace_all(&help, "");
    let flag = Regex::new(r"[\s\[|](--[a-z][a-z-]*|-[a-zA-Z]\b)").unwrap();
    flag.captures_iter(&own).map(|found| found[1].to_owned()).collect()
}

/// What `Fl` marks. It holds across punctuation, as in `.Fl a , -all`.
fn flags_in_page(page: &str) -> BTreeSet<String> {
    let mut flags = BTreeSet::new();
    for line in unescape(page).lines().filter_map(|line| line.strip_prefix('.')) {
        let mut is_flag = false;
        for word in line.split_whitespace() {
            if word.len() > 1 && word.starts_with(|c: char| c.is_ascii_uppercase()) {
                is_flag = word == "Fl";
            } else if is_flag {
                flags.insert(format!("-{word}"));
            }
        }
    }
    flags
}

/// A workflow's own entry in daybook(1).
fn entry<'a>(page: &'a str, verb: &str) -> Option<&'a str> {
    let start = Regex::new(&format!(r"(?m)^\.It Cm {verb}( |$)")).unwrap().find(page)?.start();
    let end = Regex::new(r"\n\.(It Cm|Sh) ").unwrap().find_at(page, start)?.start();
    Some(&page[start..end])
}

/// The part of daybook(1) that describes the flags which many commands take.
fn shared_flags(page: &str) -> &str {
    let (start, _) = page.split_once(".Sh KEEPING").unwrap();
    start.split_once(".Ss Flags of the driver").unwrap().1
}

#[test]
fn every_flag_of_a_program_is_in_its_page() {
    let (world, main_page, mut faults) = (World::new(), read("man/daybook.1"), Vec::new());
    for program in names("bins") {
        let page = format!("man/daybook-{program}.1");
        let Ok(mut text) = std::fs::read_to_string(checkout().join(&page)) else {
            faults.push(format!("{page} does not exist"));
            continue;
        };
        text += shared_flags(&main_page);
        if program == "replay" {
            // Its page refers to this entry for the flags that both take.
            text += entry(&main_page, "recover").unwrap();
        }
        let (flags, documented) = (flags_in_help(&world, &program), flags_in_page(&text));
        assert!(!flags.is_empty(), "no flag was found in the help of {program}");
        faults.extend(flags.difference(&documented).map(|flag| format!("{page} lacks {flag}")));
    }
    none_of(&faults);
}

#[test]
fn every_workflow_has_an_entry_with_its_flags() {
    let (world, page, mut faults) = (World::new(), read("man/daybook.1"), Vec::new());
    let shared = shared_flags(&page);
    for verb in names("scripts/workflows") {
        let Some(entry) = entry(&page, &verb) else {
            faults.push(format!("daybook.1 has no entry for {verb}"));
            continue;
        };
        let documented = flags_in_page(&format!("{shared}\n{entry}"));
        let flags = flags_in_help(&world, &format!("daybook {verb}"));
        faults.extend(flags.difference(&documented).map(|flag| format!("{verb} lacks {flag}")));
    }
    none_of(&faults);
}

#[test]
fn every_verb_is_listed_and_every_program_is_introduced() {
    let all = World::new().ok("daybook help all");
    let (groups, _) = all.split_once("\n\n").unwrap();
    let listed: BTreeSet<&str> = groups
        .split([' ', ',', '\n'])
        .filter(|word| word.starts_with(|c: char| c.is_ascii_lowercase()) && *word != "up")
        .collect();
    let verbs = [names("scripts/workflows"), names("bins")].concat();
    assert_eq!(listed, verbs.iter().map(String::as_str).collect());
    for page in ["man/daybook.1", "man/daybook.7"] {
        let text = read(page);
        for program in names("bins") {
            assert!(text.contains(&format!("Xr daybook-{program} 1")), "{page} lacks {program}");
        }
    }
}

#[test]
fn every_reference_names_a_page_that_exists() {
    let reference = Regex::new(r"(?m)^\.(?:.* )?Xr (daybook\S*) (\d)").unwrap();
    let (pages, mut faults) = (names("man"), Vec::new());
    for page in &pages {
        for found in reference.captures_iter(&read(&format!("man/{page}"))) {
            let named = format!("{}.{}", &found[1], &found[2]);
            if !pages.contains(&named) {
                faults.push(format!("{page} refers to {named}"));
            }
        }
    }
    none_of(&faults);
}

#[test]
fn every_source_path_in_the_manual_exists() {
    let source_path = Regex::new(r"\bPa ((?:bins|lib|scripts|tests|\.ci)/[\w./-]*)").unwrap();
    let manual: String = names("man").iter().map(|page| read(&format!("man/{page}"))).collect();
    let paths: Vec<&str> =
        source_path.captures_iter(&manual).map(|found| found.get(1).unwrap().as_str()).collect();
    assert!(!paths.is_empty(), "the manual names no source path");
    for path in paths {
        assert!(checkout().join(path).exists(), "{path}");
    }
}

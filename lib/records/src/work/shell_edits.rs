//! The changes that a command spells out, such as a here-document that is written to a file.
//!
//! Nothing is simulated here. Whoever uses a change checks its lines against the real file.

use std::collections::HashMap;

use base::shell;

use super::change::{Change, ChangeKind, Hunk, Line, Sign, parse_diff};
use super::commands::Invocation;

const INTERPRETERS: [&str; 5] = ["python", "node", "ruby", "perl", "bun"];
const MAX_FILES_OF_SCRIPT: usize = 8;

pub(super) fn changes(run: &Invocation, has_succeeded: bool) -> Vec<Change> {
    let skipped = usize::from(run.git_command().is_some());
    let operands: Vec<&str> = run.operands().skip(skipped).collect();
    let files = || operands.iter().filter_map(|word| run.file(word));
    let input = run.input.as_deref();
    match run.git_command().unwrap_or(&run.program) {
        "cat" if operands.is_empty() => redirected(run, input),
        "echo" => redirected(run, Some(&operands.join(" "))),
        "printf" => {
            let lines: Vec<String> =
                operands.iter().map(|word| word.replace("\\n", "\n")).collect();
            redirected(run, Some(&lines.join("\n")))
        }
        "tee" => {
            files().filter_map(|path| Some(written(path, input?, run.has_flag("-a")))).collect()
        }
        "sed" | "gsed" => substituted(run, &operands),
        "apply" | "patch" => input.map(|diff| patched(run, diff)).unwrap_or_default(),
        "mv" | "cp" if has_succeeded => moved(run, &operands).unwrap_or_default(),
        "rm" if has_succeeded && !run.has_flag("--cached") => {
            files().map(|path| Change::new(path, ChangeKind::Delete)).collect()
        }
        program if INTERPRETERS.iter().any(|name| program.starts_with(name)) => {
            input.map(|script| scripted(run, script)).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

fn redirected(run: &Invocation, text: Option<&str>) -> Vec<Change> {
    let change = || {
        let (target, appends) = run.output.as_ref()?;
        Some(written(run.file(target)?, text?, *appends))
    };
    change().into_iter().collect()
}

fn written(path: String, text: &str, appends: bool) -> Change {
    let kind = if appends { ChangeKind::Edit } else { ChangeKind::Overwrite };
    Change { hunks: vec![Hunk::adding(text)], ..Change::new(path, kind) }
}

/// `sed -i`. Only a substitution whose new text is literal says what was written.
fn substituted(run: &Invocation, operands: &[&str]) -> Vec<Change> {
    let is_in_place = |word: &String| {
        ["-i", "-Ei", "-ri", "--in-place"].iter().any(|flag| word.starts_with(flag))
    };
    if !run.arguments.iter().any(is_in_place) {
        return Vec::new();
    }
    // On macOS an empty operand follows `-i`.
    let operands: Vec<&str> = operands.iter().copied().filter(|word| !word.is_empty()).collect();
    let scripts = run.arguments.iter().filter(|word| *word == "-e").count().max(1);
    let Some((scripts, files)) = operands.split_at_checked(scripts) else { return Vec::new() };
    let mut change = Change::default();
    for (old, new) in scripts.iter().flat_map(|script| substitutions(script)) {
        new.lines().for_each(|line| change.add_replacement(&old, line));
    }
    let files = files.iter().filter_map(|word| run.file(word));
    files.map(|path| Change { path, ..change.clone() }).collect()
}

/// The pattern and the new text of each `s` command, without their escapes.
fn substitutions(script: &str) -> Vec<(String, String)> {
    let (mut found, mut chars) = (Vec::new(), script.chars());
    while chars.find(|c| !matches!(c, ' ' | '\n' | ',' | '$' | '0'..='9')) == Some('s')
        && let Some(delimiter) = chars.next()
    {
        let mut field = || {
            let mut text = String::new();
            while let Some(next) = chars.next().filter(|&c| c != delimiter) {
                text.push(match if next == '\\' { chars.next() } else { None } {
                    Some('n') => '\n',
                    Some('t') => '\t',
                    escaped => escaped.unwrap_or(next),
                });
            }
            text
        };
        let (old, new) = (field(), field());
        found.push((old.trim_start_matches('^').trim_end_matches('$').to_owned(), new));
        chars.find(|c| matches!(c, ';' | '\n'));
    }
    found
}

/// A unified diff that was given to `git apply` or `patch`.
fn patched(run: &Invocation, diff: &str) -> Vec<Change> {
    let of_file = |section: &str| {
        let (name, hunks) = section.split_once('\n')?;
        let name = name.split('\t').next()?;
        let path = run.file(name.strip_prefix("b/").unwrap_or(name))?;
        Some(Change { hunks: parse_diff(hunks), ..Change::new(path, ChangeKind::Edit) })
    };
    diff.split("\n+++ ").skip(1).filter_map(of_file).collect()
}

/// Only the disk knew whether the last operand was a folder, so its form decides.
fn moved(run: &Invocation, operands: &[&str]) -> Option<Vec<Change>> {
    let (target, sources) = operands.split_last()?;
    let has_extension = |path: &str| shell::program_name(path).contains('.');
    let of_source = |source: &&str| {
        let is_into_folder = sources.len() > 1
            || target.ends_with(['/', '.'])
            || (has_extension(source) && !has_extension(target));
        let source = source.trim_end_matches('/');
        let mut path = run.file(target)?.trim_end_matches('/').to_owned();
        if is_into_folder {
            path = format!("{path}/{}", shell::program_name(source));
        }
        Some(Change::new(path, ChangeKind::From(run.file(source)?)))
    };
    Some(sources.iter().filter_map(of_source).collect())
}

/// A script that edits files holds their new lines in string literals. A line that it holds twice
/// is in the old text and in the new, so it is only context.
fn scripted(run: &Invocation, script: &str) -> Vec<Change> {
    if !script.contains("write") {
        return Vec::new();
    }
    let is_file_name = |word: &&str| {
        let is_plain = word.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
        is_plain
            && word.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic))
    };
    let mut names: Vec<&str> = script.split(['\'', '"']).filter(is_file_name).collect();
    names.sort_unstable();
    names.dedup();
    let pieces = script.split("'''").flat_map(|piece| piece.split("\"\"\""));
    let literals: Vec<&str> = pieces.skip(1).step_by(2).collect();
    let mut counts: HashMap<Line, usize> = HashMap::new();
    for line in literals.iter().flat_map(|literal| literal.lines()) {
        *counts.entry(Line::of(line)).or_default() += 1;
    }
    let hunk_of = |literal: &&str| {
        let mut hunk = Hunk::default();
        for line in literal.lines().map(Line::of) {
            let is_new = line.weight() == 0 || counts.get(&line) == Some(&1);
            hunk.push(if is_new { Sign::Added } else { Sign::Context }, line);
        }
        hunk
    };
    let hunks: Vec<Hunk> = literals.iter().map(hunk_of).collect();
    if hunks.is_empty() {
        return Vec::new();
    }
    let paths = names.into_iter().filter_map(|name| run.file(name)).take(MAX_FILES_OF_SCRIPT);
    paths
        .map(|path| Change { hunks: hunks.clone(), ..Change::new(path, ChangeKind::Script) })
        .collect()
}

//! Whether a call failed, whether it ran tests, and which lines of its output say why.

use std::collections::VecDeque;

use base::shell;

use super::EntryKind;
use crate::event::{ToolKind, ToolResult};

/// A recorded exit code outranks whatever the text says.
pub(super) fn judge(
    result: &ToolResult,
    output: &str,
    tool: ToolKind,
    runs_tests: bool,
) -> EntryKind {
    let may_be_command = matches!(tool, ToolKind::Shell | ToolKind::Other);
    match result.exit_code {
        _ if result.refused => EntryKind::Refused,
        Some(0) if result.is_error => EntryKind::ToolFailed,
        Some(0) => EntryKind::ToolResult,
        Some(_) if runs_tests => EntryKind::TestFailed,
        Some(_) if may_be_command => EntryKind::ShellFailed,
        Some(_) => EntryKind::ToolFailed,
        None if runs_tests && output.lines().any(reports_failed_test) => EntryKind::TestFailed,
        None if !result.is_error => EntryKind::ToolResult,
        None if tool == ToolKind::Shell => EntryKind::ShellFailed,
        None => EntryKind::ToolFailed,
    }
}

/// Output without a last line that only repeats the exit code, which is shown beside it.
pub(super) fn without_status(output: &str, code: i64) -> &str {
    let (before, last) = output.rsplit_once('\n').unwrap_or(("", output));
    let words = last.trim_end_matches([']', '>']).strip_suffix(&format!(" {code}"));
    let is_status = words.is_some_and(|words| {
        matches!(words, "[exit code:" | "Command exited with code")
            || (words.starts_with('<') && words.ends_with(" with exit code"))
    });
    if is_status { before.trim_end() } else { output }
}

/// A test runner behind more wrappers or `sh -c` commands than this is not recognised.
const MAX_WRAPPERS: usize = 8;

/// Whether any command of a command line is a test runner.
pub(super) fn runs_tests(command_line: &str) -> bool {
    script_runs_tests(command_line, 0)
}

fn script_runs_tests(script: &str, depth: usize) -> bool {
    // The name of every runner, or of the verb that makes it one, has one of these.
    if !["test", "jest", "mocha", "rspec"].iter().any(|word| script.contains(word)) {
        return false;
    }
    let parsed = shell::parse(script);
    parsed.pipelines().into_iter().flatten().any(|command| is_test_runner(&command.texts(), depth))
}

fn is_test_runner(words: &[String], depth: usize) -> bool {
    if depth > MAX_WRAPPERS {
        return false;
    }
    let invocation = shell::skip_to_program(words);
    if let Some(script) = shell::inline_script(invocation) {
        return script_runs_tests(script, depth + 1);
    }
    let [program, rest @ ..] = invocation else { return false };
    let is_test = |word: &str| word == "test" || word.starts_with("test:");
    let mut operands = rest.iter().map(String::as_str).filter(|word| !word.starts_with(['-', '+']));
    match shell::program_name(program) {
        "pytest" | "py.test" | "unittest" | "vitest" | "jest" | "mocha" | "ctest" | "rspec" => true,
        "cargo" => operands.next().is_some_and(|verb| matches!(verb, "test" | "nextest")),
        "go" | "dotnet" | "deno" | "swift" | "mix" => operands.next().is_some_and(is_test),
        "make" | "just" | "mise" | "mvn" | "mvnw" | "gradle" | "gradlew" => {
            operands.any(|word| is_test(word) || word.ends_with(":test"))
        }
        "node" => rest.iter().any(|flag| flag == "--test"),
        "npm" | "pnpm" | "yarn" | "bun" => match rest.first().map(String::as_str) {
            Some("install" | "i" | "add" | "remove" | "uninstall" | "view" | "ls") => false,
            _ => operands.take(3).any(is_test) || launches_runner(rest, depth),
        },
        "npx" | "bunx" | "uv" | "uvx" | "poetry" | "bundle" => launches_runner(rest, depth),
        python if python.starts_with("python") => launches_runner(rest, depth),
        _ => false,
    }
}

/// Looks past a launcher's own flags, numbers and verbs.
fn launches_runner(arguments: &[String], depth: usize) -> bool {
    let is_own = |word: &str| {
        word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || matches!(word, "run" | "exec")
    };
    let program = arguments.iter().position(|word| !is_own(word));
    program.is_some_and(|at| is_test_runner(&arguments[at..], depth + 1))
}

/// Whether a line is a test runner's own report of a failure. "0 failed" is not one.
fn reports_failed_test(line: &str) -> bool {
    let line = line.trim_start();
    let openings = ["FAIL ", "FAIL:", "FAIL\t", "FAILED", "--- FAIL", "not ok ", "AssertionError"];
    let words = || line.split([' ', ',', ';', '.']).filter(|word| !word.is_empty());
    let counts_failures = |(count, word): (&str, &str)| {
        matches!(word, "failed" | "failing") && count.parse::<u64>().is_ok_and(|count| count > 0)
    };
    openings.iter().any(|opening| line.starts_with(opening))
        || line.starts_with("test result: FAILED")
        || words().zip(words().skip(1)).any(counts_failures)
}

/// How much a line says about a failure: 2 for a cause, 1 for a mention, else 0.
fn weight(line: &str) -> usize {
    const CAUSES: [&str; 12] = [
        "error:",
        "error[",
        "error ts",
        "exception:",
        "fatal:",
        "panic",
        "assert",
        "expected",
        "received",
        "not found",
        "no such file",
        "denied",
    ];
    let start: String = line.trim().chars().take(300).map(|c| c.to_ascii_lowercase()).collect();
    let has_passed = [" ok", "passed"].iter().any(|end| start.ends_with(end))
        || ["ok ", "pass", "✓", "✔"].iter().any(|opening| start.starts_with(opening));
    if reports_failed_test(line) {
        2
    } else if has_passed {
        0
    } else if line.starts_with("E  ")
        || is_diagnostic(&start)
        || CAUSES.iter().any(|cause| start.contains(cause))
    {
        2
    } else {
        usize::from(["error", "fail", "cannot", "✗", "✕"].iter().any(|word| start.contains(word)))
    }
}

/// Whether a line is a compiler's `file:line:column: message`, which need not say "error".
fn is_diagnostic(line: &str) -> bool {
    let Some((place, message)) = line.split_once(": ") else { return false };
    let numbers = place.rsplit(':').take_while(|part| part.parse::<u32>().is_ok());
    !place.contains(' ')
        && numbers.count() == 2
        && !["warning", "note"].iter().any(|aside| message.starts_with(aside))
}

/// Up to `limit` lines that explain a failure, in order: causes, what follows them, and the end.
pub(super) fn explanation<'a>(lines: impl Iterator<Item = &'a str>, limit: usize) -> Vec<&'a str> {
    let (mut causes, mut sequels, mut mentions) = (Vec::new(), Vec::new(), Vec::new());
    let mut ending = VecDeque::new();
    let mut follows_cause = false;
    for numbered in lines.enumerate().filter(|(_, line)| line.contains(char::is_alphanumeric)) {
        let weight = weight(numbered.1);
        let group = match weight {
            2 => Some(&mut causes),
            _ if follows_cause => Some(&mut sequels),
            1 => Some(&mut mentions),
            _ => None,
        };
        if let Some(group) = group.filter(|group| group.len() < limit) {
            group.push(numbered);
        }
        follows_cause = weight == 2;
        ending.push_front(numbered);
        ending.truncate(limit);
    }
    // The last line is often the verdict. More of the end is only a last resort.
    let has_clue = !causes.is_empty() || !mentions.is_empty();
    ending.truncate(if has_clue { 1 } else { limit });
    let mut chosen = Vec::new();
    for line in ending.into_iter().chain(causes).chain(sequels).chain(mentions) {
        if chosen.len() < limit && !chosen.contains(&line) {
            chosen.push(line);
        }
    }
    chosen.sort_unstable();
    chosen.into_iter().map(|(_, line)| line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn test_commands_are_known_behind_wrappers() {
        for command in [
            "npm test",
            "cd web && CI=1 pnpm run test:unit 2>&1 | tail",
            "yarn vitest run",
            "npx jest",
            "timeout 60 uv run python3 -m pytest -q",
            "cargo +nightly test",
            "bash -lc 'go test ./...'",
            "./gradlew :app:test",
            "mvn -q clean test",
            "node --test",
            "grep 'a << b' x.cpp\nmake test",
            "cargo \\\n  test",
            "out=$(go test ./...)",
            "mise run fmt && mise run test:ci",
            "cat > a <<'EOF'\nx\nEOF\nctest",
        ] {
            assert!(runs_tests(command), "{command}");
        }
    }

    #[test]
    fn a_mention_of_a_runner_is_not_a_test_command() {
        for command in [
            "test -f a",
            "grep -r pytest .",
            "echo 'a; npm test'",
            "git commit -m 'Fix\nnpm test'",
            "ls # then; npm test",
            "npm install jest",
            "cargo build --tests",
            "cat > run.sh <<EOF\ncargo test\nEOF",
            "",
        ] {
            assert!(!runs_tests(command), "{command}");
        }
    }

    #[test]
    fn a_compilers_message_explains_a_failed_build() {
        let output = "a.c:1:2: warning: x\nb.go:9:2: undefined: time\n----\none\ntwo\nFAIL";
        assert_eq!(explanation(output.lines(), 8), ["b.go:9:2: undefined: time", "one", "FAIL"]);
    }

    #[test]
    fn zero_failures_are_no_failure() {
        assert!(!reports_failed_test("test result: ok. 3 passed; 0 failed"));
        assert!(reports_failed_test("Tests: 1 failed, 2 passed"));
    }
}

//! Finding the program that a command's words run.

use super::Word;

/// The reserved words that may precede a command, or that only close a block.
const KEYWORDS: [&str; 13] =
    ["!", "{", "}", "do", "done", "elif", "else", "esac", "fi", "if", "then", "until", "while"];
/// Programs that only start another program.
const WRAPPERS: [&str; 8] = ["command", "env", "exec", "nice", "nohup", "sudo", "time", "timeout"];

pub(super) fn is_keyword_word(word: &Word) -> bool {
    word.bare().is_some_and(|text| KEYWORDS.contains(&text))
}

/// The program and its arguments, without the keywords, assignments and wrappers before them.
///
/// A wrapper's flags are skipped by their look, so this suits classifying a command, not running it.
pub fn skip_to_program(mut words: &[String]) -> &[String] {
    let mut is_wrapped = false;
    while let [word, rest @ ..] = words {
        let is_option = word.starts_with(|first: char| first == '-' || first.is_ascii_digit());
        words = match (word.as_str(), rest) {
            // This only looks a program up.
            ("command", [flag, ..]) if flag.eq_ignore_ascii_case("-v") => break,
            ("-u" | "-g", [_value, rest @ ..]) if is_wrapped => rest,
            _ if is_wrapped && is_option => rest,
            (word, _) if KEYWORDS.contains(&word) || is_assignment(word) => rest,
            (word, _) if WRAPPERS.contains(&program_name(word)) => {
                is_wrapped = true;
                rest
            }
            _ => break,
        };
    }
    words
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'+'))
    })
}

/// A program without its folder.
pub fn program_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

pub fn is_shell(program: &str) -> bool {
    matches!(program_name(program), "bash" | "dash" | "ksh" | "sh" | "zsh")
}

/// The script of `sh -c SCRIPT`, given the program and its arguments.
pub fn inline_script(words: &[String]) -> Option<&str> {
    let [program, arguments @ ..] = words else { return None };
    if !is_shell(program) {
        return None;
    }
    let is_script_flag =
        |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
    let mut after_flag = arguments.iter().skip_while(|word| !is_script_flag(word));
    after_flag.find(|word| !word.starts_with('-')).map(String::as_str)
}

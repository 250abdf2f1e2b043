//! Prints a command line as bash statements, for `eval`. Every value is quoted.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use base::error::{Error, Result};
use cli::Verb;

use crate::outline::Outline;

/// Sets `$subcommand`, `$operands`, and `$flag_NAME` for each flag that the verb lists.
pub fn variables(verb: &Verb, words: &[OsString]) -> Result<Vec<u8>> {
    let line = verb.parse(words.iter().cloned())?;
    let mut script = statement("subcommand=", [OsStr::new(line.subcommand)], "");
    script.extend(statement("operands=(", line.operands.iter().map(OsString::as_os_str), ")"));
    let mut done = Vec::new();
    for flag in verb.listed_flags() {
        if done.contains(&flag.name) {
            continue;
        }
        done.push(flag.name);
        let variable = format!("flag_{}=", flag.name.trim_start_matches('-').replace('-', "_"));
        let given = line.flags.iter().filter(|given| given.flag.name == flag.name);
        let mut values =
            given.map(|given| if flag.value.is_some() { &*given.value } else { OsStr::new("1") });
        script.extend(if flag.is_repeatable {
            statement(&format!("{variable}("), values, ")")
        } else {
            statement(&variable, values.next_back(), "")
        });
    }
    Ok(script)
}

/// Calls the driver's `use_flag` for each of its flags, and leaves the verb and the rest in `$@`.
pub fn driver_calls(words: &[OsString]) -> Result<Vec<u8>> {
    let (outline, mut script) = (Outline::of(words), Vec::new());
    for &(flag, value) in &outline.driver_flags {
        if flag.value.is_some() && value.is_empty() {
            return Err(Error::new(format!("{} needs a path", flag.name)));
        }
        script.extend(statement("use_flag ", [OsStr::new(flag.name), value], ""));
    }
    let verb = outline.verb.unwrap_or_default();
    script.extend(statement("set -- ", [verb].into_iter().chain(outline.rest), ""));
    Ok(script)
}

fn statement<'a>(start: &str, words: impl IntoIterator<Item = &'a OsStr>, end: &str) -> Vec<u8> {
    let quoted: Vec<Vec<u8>> = words.into_iter().map(quote).collect();
    [start.as_bytes(), &quoted.join(&b' '), end.as_bytes(), b"\n"].concat()
}

/// Works on bytes, since a file name need not be UTF-8.
fn quote(word: &OsStr) -> Vec<u8> {
    let pieces: Vec<&[u8]> = word.as_bytes().split(|&byte| byte == b'\'').collect();
    [b"'", &pieces.join(&br"'\''"[..])[..], b"'"].concat()
}

//! The manual says what the programs do: its examples run, and it leaves out no verb or flag.

mod completions;
mod examples;
mod pages;
mod table;

use daybook_tests::{World, checkout};

const MANAGER: &str = "#!/bin/sh\necho \"$*\" >>\"$HOME/manager.log\"\n";

/// A machine with the demo sessions, a fake `claude` and fake service managers.
fn demo() -> World {
    let mut world = World::new();
    world.env("CHECKOUT", checkout()).env("DAYBOOK_SERVICE_MANAGER", "systemd");
    world.program("systemctl", MANAGER);
    world.program("launchctl", MANAGER);
    world.program("claude", &read("tests/fixtures/fake-claude"));
    world.ok(r#"for agent in claude codex; do cp -R "$CHECKOUT/tests/fixtures/demo/$agent" .$agent; done"#);
    world
}

fn read(path: &str) -> String {
    std::fs::read_to_string(checkout().join(path)).unwrap_or_else(|why| panic!("{path}: {why}"))
}

/// The names in a folder of the checkout, without the hidden ones.
fn names(folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(checkout().join(folder)).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort();
    assert!(!names.is_empty(), "{folder} is empty");
    names
}

/// Text of a man page as its reader sees it.
fn unescape(roff: &str) -> String {
    let escapes = [("\\&", ""), ("\\-", "-"), ("\\(aq", "'"), ("\\(->", "→"), ("\\e", "\\")];
    escapes.iter().fold(roff.to_owned(), |text, (escape, shown)| text.replace(escape, shown))
}

/// Reports all the faults in one failure, so that they can be fixed together.
#[track_caller]
fn none_of(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

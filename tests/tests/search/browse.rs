//! `browse` and `resume`, in a real terminal.

use daybook_tests::{Transcript, World, skip};

const TITLE: &str = r#"It's "odd" $(touch hacked) `touch hacked` {q} {1}"#;

/// Runs a command in tmux, with functions that type and that wait for a text on the screen.
const TERMINAL: &str = r#"set -e
t() { tmux -S tmux.socket -f /dev/null "$@"; }
trap 't kill-server' EXIT
start() { t new-session -d -x 80 -y 30 "$1; echo ended \$?; sleep 600"; }
screen() { t capture-pane -p -J; }
until_true() {
  for _ in $(seq 1200); do if "$@"; then return; fi; sleep 0.05; done
  echo "never: $*" >&2; screen >&2; exit 1
}
shows() { screen | grep -F -- "$1" >/dev/null; }
lacks() { ! shows "$1"; }
see() { until_true shows "$1"; }
"#;

fn world() -> World {
    let world = World::new();
    world.program("claude", "#!/bin/bash\necho \"started $*\"\n");
    world.program("pbcopy", "#!/bin/bash\ncat >\"$HOME/copied\"\n");
    let session = |number| Transcript::new(number).in_folder(world.path("").to_str().unwrap());
    session(1).prompt(TITLE).reply("A walrus has tusks. A walrus swims.").save(&world);
    session(2)
        .prompt("Count the animals")
        .reply("A quokka, and one walrus of all things.")
        .save(&world);
    session(3).prompt("Sort the list").reply("Sorted.").prompt("Now reverse it").save(&world);
    world
}

fn has(world: &World, programs: &str) -> bool {
    let has_all = world.run(&format!("hash {programs}")).status == 0;
    if !has_all {
        skip(&format!("this test needs {programs}"));
    }
    has_all
}

#[test]
fn the_list_follows_the_query_and_no_title_or_query_is_run() {
    let world = world();
    if !has(&world, "tmux fzf less") {
        return;
    }
    world.ok(&format!(
        r#"{TERMINAL} start 'daybook resume'
        see 'ctrl-o: read'; see 'Now reverse it'; see '$(touch hacked)'
        t send-keys -l 'tuskss $(touch typed) '"'"
        see 'A walrus has tusks'; until_true lacks 'Sort the list'
        t send-keys C-o; until_true lacks 'ctrl-o: read'; see 'A walrus swims'; see T001
        t send-keys q; see 'ctrl-o: read'
        t send-keys Enter; see 'started --resume 00000001'"#
    ));
    assert_eq!(world.ok("find . -name hacked -o -name typed"), "");
}

#[test]
fn a_key_copies_the_command_and_starts_nothing() {
    let world = world();
    if !has(&world, "tmux fzf") {
        return;
    }
    world.ok(&format!(
        "{TERMINAL} start 'daybook browse quokka'; see 'A quokka'
        t send-keys C-y; see 'ended 0'; lacks started"
    ));
    assert!(world.read("copied").contains("&& claude --resume 00000002"));
}

#[test]
fn without_fzf_it_is_a_numbered_list() {
    let world = world();
    if !has(&world, "tmux") {
        return;
    }
    world.ok(&format!(
        r#"{TERMINAL} ln -s "$(command -v bash)" "$(command -v cat)" bin/
        start "PATH=$HOME/bin $(command -v daybook) browse walrus"
        see 'Resume which?'; lacks 'Sort the list'
        t send-keys 2 Enter; see 'started --resume 00000002'"#
    ));
}

#[test]
fn without_a_terminal_the_sessions_are_listed_in_the_order_of_the_search() {
    let world = world();
    for command in ["daybook browse walrus", "daybook resume walrus"] {
        let listed = world.run(command).expect(2).stderr;
        assert!(listed.find("odd").unwrap() < listed.find("Count the").unwrap(), "{listed}");
        assert!(!listed.contains("Sort the list"));
    }
    assert!(world.run("daybook resume").expect(2).stderr.contains("Sort the list"));
    world.run("daybook browse zebra").expect(1);
    world.run("daybook browse --project elsewhere").expect(1);
}

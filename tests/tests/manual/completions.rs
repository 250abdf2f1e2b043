//! The completion scripts, each through its own shell, and the suggestion of a verb.

use daybook_tests::{World, skip};

use crate::demo;

const BASH: &str = r#". "$CHECKOUT/scripts/completions/daybook.bash"
read -ra COMP_WORDS <<<"$LINE"
[[ $LINE != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
$(complete -p daybook | sed 's/.*-F \([^ ]*\).*/\1/')
printf '%s\n' "${COMPREPLY[@]}""#;

const FISH: &str = r#"fish --no-config -c '
source $CHECKOUT/scripts/completions/daybook.fish; complete -C $LINE'"#;

/// zsh completes only in its line editor, so a child on a terminal gets the line and a tab.
const ZSH: &str = r#"cat >zshrc <<'END'
fpath=($CHECKOUT/scripts/completions $fpath)
autoload compinit && compinit -u -D
compadd() { local -a found; builtin compadd -O found "$@"; print -rl -- $found >>offered; }
finish() { zle complete-word; print FINI''SHED; }
zle -N finish && bindkey '^I' finish
print REA''DY
END
: >offered
zsh -f -c 'zmodload zsh/zpty; zpty child zsh -f -i
zpty -w child ". ./zshrc"; zpty -r child seen "*READY*"
zpty -w -n child "$LINE"$'"'\t'"'; zpty -r child seen "*FINISHED*"; zpty -d child'
cat offered"#;

/// What is typed, and all that is offered. The ids are those of the demo sessions.
const CASES: [(&str, &str); 13] = [
    ("daybook res", "restore resume"),
    ("daybook help doc", "doctor"),
    ("daybook --e", "--exec-path"),
    ("daybook show --max-d", "--max-delay"),
    ("daybook search --pro", "--project"),
    ("daybook search --in t", "talk tools"),
    ("daybook search --project ", "api shop"),
    ("daybook story s", "shop"),
    ("daybook query s", "search sessions shop show"),
    ("daybook store res", "restore resume"),
    ("daybook show ", "13c57b2e 1aa4320d 699a1b08"),
    ("daybook show --all 1a", "1aa4320d"),
    ("daybook story --library other ", "api"),
];

fn completes(shell: &str, script: &str) {
    let mut world = demo();
    if world.run(&format!("command -v {shell}")).status != 0 {
        skip(&format!("{shell} is not installed"));
        return;
    }
    world.ok("daybook import && daybook --library other import .codex");
    for (line, expected) in CASES {
        let offered = world.env("LINE", line).ok(script);
        let mut offered: Vec<&str> = offered.split_whitespace().collect();
        offered.sort_unstable();
        offered.dedup();
        assert_eq!(offered.join(" "), expected, "{line}");
    }
}

#[test]
fn bash_completes() {
    completes("bash", BASH);
}

#[test]
fn fish_completes() {
    completes("fish", FISH);
}

#[test]
fn zsh_completes() {
    completes("zsh", ZSH);
}

#[test]
fn a_path_is_left_to_the_shell() {
    let world = demo();
    world.ok("daybook import");
    for words in ["import ''", "export -o ''", "show --library ''", "recover --target ''"] {
        assert_eq!(world.ok(&format!("daybook complete -- {words}")), "", "{words}");
    }
}

#[test]
fn a_mistyped_verb_gets_the_nearest() {
    let world = World::new();
    let said = |typed: &str| world.run(&format!("daybook {typed}")).expect(2).stderr;
    for (typed, meant) in
        [("serach", "search"), ("lsit", "list"), ("Show", "show"), ("doc", "doctor")]
    {
        assert!(said(typed).contains(&format!("did you mean '{meant}'?")), "{}", said(typed));
    }
    assert!(said("frobnicate").contains("see 'daybook help'"));
}

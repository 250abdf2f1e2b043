//! The verbs that print prose or wide tables, at 80 columns.

use daybook_tests::{Transcript, World};
use serde_json::json;

use crate::render;

const CART: &str = "def total(cart):\n    return sum(item.cents for item in cart)\n";

fn shop() -> World {
    let world = World::new();
    let folder = "a-shop-with-quite-a-long-name";
    let session = Transcript::new(1)
        .in_folder(&world.path(folder).display().to_string())
        .prompt(&"Please add the totals up - in whole cents 1. and no floats. ".repeat(4))
        .reply(&"The payment service takes integer cents. ".repeat(4));
    let files = (0..5).map(|number| format!("source/checkout/payment/module_{number}.py"));
    files
        .fold(session.write("cart.py", CART), |session, name| session.write(&name, ""))
        .save(&world);
    world.write(&format!("{folder}/cart.py"), CART);
    world.ok("cd a-shop* && git init -q && git add . &&
        GIT_AUTHOR_DATE=2026-03-02T11:00Z GIT_COMMITTER_DATE=2026-03-02T11:00Z \\
        git -c user.name=Dev -c user.email=dev@example.com commit -qm Total");
    world
}

#[test]
fn prose_is_wrapped_between_words_and_loses_none() {
    let world = shop();
    for verb in ["why", "blame cart.py", "log --since 2026-01-01"] {
        let piped = world.ok(&format!("cd a-shop* && daybook {verb}"));
        assert!(piped.lines().any(|line| line.len() > 120), "{piped}");
        let shown = world.ok(&format!("cd a-shop* && daybook {verb} --width 80"));
        assert!(shown.split_whitespace().eq(piped.split_whitespace()), "{shown}");
        // Commands are not wrapped, and a list mark stays on the line before.
        for line in shown.lines().filter(|line| !line.contains("--resume")) {
            let line = line.trim_end_matches(" -").trim_end_matches(" 1.");
            assert!(line.chars().count() <= 80 && !line.ends_with(' '), "{shown}");
        }
    }
}

#[test]
fn a_wrapped_log_has_the_same_list_items() {
    let world = shop();
    let items = |flags: &str| {
        let log = world.ok(&format!("daybook log --since 2026-01-01 {flags}"));
        let starts = log.lines().filter_map(|line| line.split_whitespace().next());
        starts.filter(|word| ["-", "1."].contains(word)).count()
    };
    for width in 24..40 {
        assert_eq!(items(&format!("--width {width}")), 2, "{width}");
    }
}

#[test]
fn stats_shows_all_the_parts_of_the_tokens_or_none() {
    let world = shop();
    let parts = |width: usize| {
        let shown = world.ok(&format!("daybook stats --width {width}"));
        ["INPUT", "OUTPUT", "CACHE"].map(|heading| shown.contains(heading))
    };
    assert_eq!([parts(80), parts(120)], [[false; 3], [true; 3]]);
}

#[test]
fn adapters_says_where_it_looks_and_all_that_works() {
    let shown = World::new().ok("daybook adapters --width 80");
    assert!(shown.contains("/.claude\n") && shown.contains("resume restore\n"), "{shown}");
    assert!(!shown.contains('…'), "{shown}");
}

#[test]
fn the_reasons_of_a_recovery_are_wrapped() {
    let reason = "a command that was not understood may have changed it; ".repeat(3) + "or not";
    let file = |path: &str, status: &str| {
        format!("{}\n", json!({"type": "file", "path": path, "status": status, "reason": reason}))
    };
    let files = [file("a.py", "likely"), file("b.py", "likely"), file("c.py", "partial")].concat();
    let (piped, shown) = (render("", &files), render("--width 80", &files));
    assert!(shown.split_whitespace().eq(piped.split_whitespace()), "{shown}");
    assert!(piped.contains(&reason) && shown.lines().all(|line| line.len() <= 80), "{shown}");
}

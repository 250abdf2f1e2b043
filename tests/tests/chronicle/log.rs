//! `daybook log` and `daybook query decisions`

use daybook_tests::{Transcript, World};
use serde_json::json;

use crate::{TOKEN, assert_has, column, deciding, summarize};

fn week() -> World {
    let world = World::new();
    let link = json!({"type": "pr-link", "prNumber": 7, "prUrl": "https://example.com/a/b/pull/7"});
    let next_day = json!({
        "type": "user", "timestamp": "2026-03-03T09:00:00Z", "message": {"role": "user", "content": "More"},
    });
    Transcript::new(1)
        .prompt("add a cart")
        .write("src/cart.rs", "a\n")
        .shell("echo x > /tmp/scratch", "", 0)
        .shell("git commit -am x", "[cart 1111111] Typo", 0)
        .shell("git commit --amend", &format!("[cart 2222222] Add [a](b) {TOKEN}"), 0)
        .row(link.clone())
        .row(link)
        .row(next_day)
        .save(&world);
    Transcript::new(2).in_folder("/w/blog").prompt("write a post").save(&world);
    world.ok("daybook import");
    world
}

#[test]
fn the_log_is_markdown_by_day_and_project() {
    let world = week();
    let mut answer = deciding("Cart", &["Use Postgres"]);
    answer["decisions"][0]["citation"]["at"] = json!({"version": 1, "line": 1});
    answer["followUps"] = json!(["Add tax"]);
    summarize(&world, 1, answer);
    let log = world.ok("daybook log --until 2026-03-08");
    let (tuesday, monday) =
        log.split_once("## Monday 2026-03-02\n\n### shop\n\n- Cart (`cart`, ").unwrap();
    assert!(tuesday.starts_with("## Tuesday 2026-03-03\n\n### blog\n\n- write a post"), "{log}");
    assert!(tuesday.contains("  - To do: Add tax\n") && !tuesday.contains("Commit"), "{log}");
    assert_has(
        monday,
        &[
            "  - Commit: `2222222` Add \\[a\\](b) ",
            "\n  - Pull request: #7 https://example.com/a/b/pull/7\n  - Changed: `src/cart.rs`\n",
            "  - Decided: Use Postgres\n",
        ],
    );
    assert!(!log.contains("Typo") && !log.contains(TOKEN), "{log}");
}

#[test]
fn the_log_covers_seven_days_unless_told_otherwise() {
    let world = week();
    let days =
        |flags: &str| column(&world.records(&format!("daybook log --json {flags}")), "log", "day");
    assert_eq!(days("--until 2026-03-09"), json!(["2026-03-03", "2026-03-03"]));
    assert_eq!(days("--since 2026-03-01 --project shop"), json!(["2026-03-03", "2026-03-02"]));
    assert_eq!(
        days("--since 2026-03-01 --pr 7 --timezone -11:00"),
        json!(["2026-03-02", "2026-03-01"])
    );
    assert_has(&world.run("daybook log --until 2026-04-01").expect(0).stderr, &["--since"]);
}

#[test]
fn decisions_are_listed_across_sessions() {
    let world = week();
    assert_has(&world.run("daybook query decisions").expect(0).stderr, &["daybook process"]);
    summarize(&world, 1, deciding("Cart", &["Use Postgres", "Keep cents"]));
    summarize(&world, 2, deciding("Post", &["Write in English"]));
    let all = world.records("daybook query decisions --json");
    assert_eq!(column(&all, "decided", "project").as_array().unwrap().len(), 3);
    let shown = world.ok("daybook query decisions --file cart.rs");
    assert_has(&shown, &["shop  Cart\n", "Decided: Keep cents", "--at T001"]);
    assert!(!shown.contains("English"), "{shown}");
}

//! `stats`, and the numbers of the insight page.

use daybook_tests::{Transcript, World};
use serde_json::{Value, json};

use crate::{SHOP, TOKEN, assert_has, deciding, shop, summarize};

/// Each row's group, sessions, prompts and tokens.
fn stats(world: &World, flags: &str) -> Value {
    let rows = world.records(&format!("daybook stats --json {flags}"));
    rows.iter()
        .map(|row| json!([row["group"], row["sessions"], row["prompts"], row["tokens"]]))
        .collect()
}

#[test]
fn stats_group_by_day_project_agent_and_model() {
    let world = shop();
    Transcript::new(4).in_folder("/srv/api").prompt("never answered").save(&world);
    let total = json!([null, 4, 4, 90]);
    assert_eq!(
        stats(&world, ""),
        json!([["home-dev-shop", 3, 3, 90], ["srv-api", 1, 1, 0], total])
    );
    assert_eq!(stats(&world, "--by agent"), json!([["claude", 4, 4, 90], total]));
    assert_eq!(
        stats(&world, "--by model"),
        json!([["model-1", 3, 3, 90], ["unknown", 1, 1, 0], total])
    );
    assert_eq!(
        stats(&world, "--by day --timezone=-11:00 --project shop --since 2026-03-03T00:00Z"),
        json!([["2026-03-02", 1, 1, 45], ["2026-03-03", 1, 1, 15], [null, 2, 2, 60]])
    );
    assert_has(&world.run("daybook stats --by year").expect(2).stderr, &["day, week"]);
    assert_eq!(stats(&World::new(), ""), json!([[null, 0, 0, 0]]));
}

#[test]
fn what_a_fork_copied_counts_once_even_if_the_copy_is_zeroed() {
    for is_zeroed in [false, true] {
        let world = World::new();
        let original = Transcript::new(1).prompt("start").write("a.rs", "a\n").shell("make", "", 2);
        let mut fork = Transcript::new(2);
        fork.rows.clone_from(&original.rows);
        for row in &mut fork.rows {
            row["sessionId"] = fork.id.clone().into();
            if is_zeroed && row["type"] == "assistant" {
                row["message"]["usage"] = json!({"input_tokens": 0, "output_tokens": 0});
            }
        }
        fork.prompt("go on").reply("done").save(&world);
        // The original ends last, so the fork is read first.
        let later = json!({"type": "user", "timestamp": "2026-03-09T10:00:00Z", "message": {"role": "user", "content": "more"}});
        original.row(later).save(&world);
        assert_eq!(stats(&world, "")[1], json!([null, 2, 3, 45]));
        let figures = &world.records("chronicle figures shop")[0];
        let counts =
            ["prompts", "toolCalls", "linesAdded", "commandsFailed"].map(|name| &figures[name]);
        assert_eq!(json!(counts), json!([3, 2, 1, 1]));
    }
}

#[test]
fn the_insight_page_is_counted_from_events_and_summaries() {
    let world = shop();
    let session = Transcript::new(4).prompt("again").shell("cd x && cargo test -q", "ok", 0);
    session.shell("grep nothing here", "", 1).shell(&format!("./{TOKEN}"), "", 127).save(&world);
    summarize(&world, 1, deciding("Cart", &["Use Postgres"]));
    let records = world.records("daybook insight shop --no-model --json");
    let figures = &records[0];
    assert_eq!(
        figures["files"][0],
        json!({"path": "cart.rs", "changes": 2, "added": 3, "removed": 0})
    );
    assert_eq!(
        figures["failingCommands"],
        json!([
            {"command": "[REDACTED]", "runs": 1, "failures": 1},
            {"command": "cargo test", "runs": 2, "failures": 1},
        ])
    );
    assert_eq!(figures["days"][1], json!({"date": "2026-03-03", "prompts": 1, "tokens": 45}));
    assert_eq!(figures["hours"][0][10], 1, "2 March 2026 is a Monday");

    let path = format!("{SHOP}/insight.html");
    assert_eq!(records[1], json!({"type": "page", "path": world.path(&path)}));
    let page = world.read(&path);
    assert_has(&page, &["3 Mar 2026: 45 tokens", "cargo test", "Use Postgres", "2 of 4 failed"]);
    assert!(page.find("charset").unwrap() < 1024);
}

#[test]
fn charts_survive_absurd_dates_and_counts() {
    let world = shop();
    let mut figures = world.records("chronicle figures shop").remove(0);
    let day = |date| json!({"date": date, "prompts": u64::MAX, "tokens": u64::MAX});
    let calendars =
        [vec![], vec![day("-009999-01-01")], vec![day("9999-12-31"), day("x"), day("0001-01-01")]];
    for days in calendars {
        figures["days"] = days.into();
        figures["activeSeconds"] = u64::MAX.into();
        world.feed("render --pages", figures.to_string()).expect(0);
        assert!(world.read(&format!("{SHOP}/insight.html")).len() < 50_000);
    }
}

//! `story`, `insight` and `rewind --summary`, against the fake `claude`.

use daybook_tests::{World, checkout};

use crate::{SHOP, assert_has, deciding, id, shop, summarize};

fn summarized_shop() -> World {
    let mut world = shop();
    world.env("DAYBOOK_CLAUDE", checkout().join("tests/fixtures/fake-claude"));
    summarize(&world, 1, deciding("Cart", &["Use Postgres"]));
    summarize(&world, 2, deciding("Checkout", &["Cache prices"]));
    world
}

#[test]
fn story_writes_one_narrative_that_forget_takes_back() {
    let world = summarized_shop();
    assert_has(&world.ok("daybook story shop"), &["Fake paragraph.", "story.md\n"]);
    assert_has(&world.read("fake-claude/1/prompt"), &["Use Postgres", "Cache prices"]);
    assert_has(&world.read(&format!("{SHOP}/story.md")), &["# Fake title\n", "## Fake heading\n"]);
    world.ok(&format!("daybook forget {}", id(2)));
    world.run("grep -r 'Fake paragraph' .daybook/projects").expect(1);
}

#[test]
fn an_unchanged_project_is_paid_for_once_unless_forced() {
    for verb in ["story", "insight"] {
        let world = summarized_shop();
        world.ok(&format!("daybook {verb} shop && daybook {verb} shop"));
        assert_eq!(world.read("fake-claude/calls"), "1\n");
        world.ok(&format!("daybook {verb} --force shop"));
        assert_eq!(world.read("fake-claude/calls"), "1\n2\n");
    }
}

#[test]
fn a_failed_story_leaves_the_last_one() {
    let world = summarized_shop();
    world.ok("daybook story shop");
    summarize(&world, 3, deciding("Animal", &[]));
    world.write("fake-claude/outcome", "garbage");
    assert_ne!(world.run("daybook story shop").status, 0);
    assert_has(&world.read(&format!("{SHOP}/story.md")), &["Fake paragraph."]);
}

#[test]
fn insight_asks_for_a_narrative_unless_told_not_to() {
    let world = summarized_shop();
    let path = format!("{SHOP}/insight.html");
    world.ok("daybook insight --no-model shop");
    assert!(!world.path("fake-claude/calls").exists() && !world.read(&path).contains("Fake"));
    let shown = world.ok("daybook insight shop");
    assert_eq!(shown, format!("Wrote {}\n", world.path(&path).display()));
    assert_has(&world.read(&path), &["<p>Fake paragraph.</p>", "cart.rs"]);
}

#[test]
fn a_recap_covers_the_sessions_from_its_number_on() {
    let world = summarized_shop();
    assert_has(&world.ok("daybook rewind --project shop --summary 2"), &["Fake paragraph."]);
    let prompt = world.read("fake-claude/1/prompt");
    assert!(prompt.contains("Cache prices") && !prompt.contains("Use Postgres"), "{prompt}");
}

#[test]
fn an_unknown_project_or_number_costs_nothing() {
    let world = summarized_shop();
    for (command, complaint) in [
        ("story nowhere", "no project matches 'nowhere'"),
        ("insight nowhere", "no project matches 'nowhere'"),
        ("rewind --project shop --summary 9", "shop has no session 9"),
    ] {
        let outcome = world.run(&format!("daybook {command}")).expect(2);
        assert_has(&outcome.stderr, &[complaint]);
    }
    assert!(!world.path("fake-claude/calls").exists());
}

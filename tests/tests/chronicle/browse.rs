//! `query` and `rewind`

use daybook_tests::{Transcript, World};
use serde_json::json;

use crate::{SHOP, TOKEN, assert_has, column, deciding, id, shop, summarize};

#[test]
fn browsing_needs_no_summary_and_no_model() {
    let world = shop();
    let timeline = world.records("daybook query timeline --limit 2 --json");
    assert_eq!(column(&timeline, "chapter", "number"), json!([3, 2]));
    let list = world.ok("daybook rewind --project shop");
    assert_has(&list, &["shop: 3 sessions, 0 done, 3 pending, 0 failed", "add a cart"]);
    let second = world.ok("daybook rewind --project shop 2");
    assert_has(&second, &["#2  speed up checkout", "Not summarized", "- cart.rs\n  - pay.rs"]);
    assert!(!second.contains("zebra"));
    let since = world.records("daybook rewind --project shop --since 2 --json");
    assert_eq!(column(&since, "chapter", "number"), json!([2, 3]));

    let whole = world.ok("daybook query shop");
    assert_has(&whole, &[&list, &second]);
    for form in ["show shop", "sessions --project shop", "sessions /home/dev/shop/src"] {
        assert_eq!(world.ok(&format!("daybook query {form}")), whole, "{form}");
    }
}

#[test]
fn projects_count_done_pending_and_failed() {
    let world = shop();
    summarize(&world, 1, deciding("Cart", &[]));
    let third = &world.records(&format!("store list {}", id(3)))[0];
    let mark = json!({"type": "mark", "state": "terminal", "activity": third["activity"]});
    let path = format!(".daybook/state/sessions/{}/mark.json", third["id"].as_str().unwrap());
    world.write(&path, mark.to_string());
    let table = world.ok("daybook query projects");
    let row: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(row, ["shop", "3", "1", "1", "1", "2026-03-04"]);
}

#[test]
fn a_session_that_went_on_shows_the_prompts_since_its_summary() {
    let world = shop();
    summarize(&world, 1, deciding("Cart", &["Keep carts in memory"]));
    let grown = Transcript::new(1).prompt("add a cart").write("cart.rs", "a\nb\n");
    grown.reply("The cart is in.").prompt(&format!("use {TOKEN} now")).save(&world);
    let shown = world.ok("daybook rewind --project shop 1");
    assert_has(&shown, &["went on", "Keep carts in memory [made]", "- use [REDACTED] now"]);
    assert!(!shown.contains("- add a cart"), "{shown}");
}

#[test]
fn a_bare_summary_is_shown_with_its_sources() {
    let world = shop();
    summarize(&world, 1, deciding("Cart", &["Use Postgres"]));
    let shown = world.ok("store summaries | grep '^{\"type\":\"summary' | render");
    assert_has(&shown, &["  Cart\n", "- Use Postgres [made]\n    Source: T001: “a cart”"]);
}

#[test]
fn query_search_reads_summaries() {
    let world = shop();
    summarize(&world, 2, deciding("Checkout", &["Adopt idempotency keys"]));
    let hits = world.records("daybook query search idempotency --project shop --json");
    assert_eq!(column(&hits, "hit", "title"), json!(["Checkout"]));
    world.run("daybook query search idempotency --project elsewhere").expect(1);
}

#[test]
fn diff_leaves_out_what_earlier_sessions_had() {
    let world = shop();
    let files = world.ok("daybook rewind --project shop --diff 2");
    assert!(files.contains("pay.rs") && !files.contains("cart.rs"), "{files}");
    summarize(&world, 1, deciding("Cart", &["Use Postgres"]));
    summarize(&world, 2, deciding("Checkout", &["use postgres.", "Cache prices"]));
    let news = world.ok("daybook rewind --project shop --diff 2").to_lowercase();
    assert!(news.contains("cache prices") && !news.contains("postgres"), "{news}");
}

#[test]
fn delete_and_prune_remove_summaries_and_never_transcripts() {
    let world = shop();
    summarize(&world, 1, deciding("Cart", &["Use Postgres"]));
    summarize(&world, 2, deciding("Checkout", &[]));
    summarize(&world, 3, deciding("Animal", &["Count stripes"]));
    let states =
        || column(&world.records("daybook rewind --project shop --json"), "chapter", "state");
    assert_has(&world.ok("daybook rewind --project shop --prune"), &["Removed 1 summary."]);
    assert_eq!(states(), json!(["done", "pending", "done"]));
    assert_eq!(world.ok("daybook rewind --prune --project shop"), "Nothing to remove.\n");

    world.run("daybook rewind --project shop --delete 1 --prune").expect(2);
    world.run("daybook rewind --project shop --delete 4").expect(2);
    world.ok("daybook rewind --project shop --delete=3");
    assert_eq!(states(), json!(["done", "pending", "pending"]));
    assert_eq!(world.ok(&format!("ls {SHOP}/sessions | wc -l")).trim(), "1");
    assert!(!world.read(&format!("{SHOP}/chronicle.md")).contains("stripes"));
    assert_has(&world.ok(&format!("store cat {}", id(3))), &["zebra"]);
}

#[test]
fn a_bad_number_says_which_are_good() {
    let world = shop();
    for bad in ["0", "4", "--since 9", "--diff 9"] {
        let outcome = world.run(&format!("daybook rewind --project shop {bad}")).expect(2);
        assert_has(&outcome.stderr, &["from 1 to 3"]);
    }
    assert_has(&world.run("daybook rewind shop").expect(2).stderr, &["--project"]);
    assert_has(&World::new().run("daybook rewind").expect(2).stderr, &["daybook import"]);
}

#[test]
fn the_default_project_is_the_nearest_folder_but_not_home() {
    let world = World::new();
    for (number, folder) in [(1, ""), (2, "code/app")] {
        let folder = world.path(folder);
        Transcript::new(number).in_folder(folder.to_str().unwrap()).prompt("hi").save(&world);
    }
    world.ok("mkdir -p code/app/src code/other");
    assert_has(&world.ok("cd code/app/src && daybook rewind"), &["app: 1 session"]);
    assert_has(&world.ok("daybook query sessions ./code/app"), &["app: 1 session"]);
    assert_has(&world.ok("daybook rewind"), &["home: 1 session"]);
    let outcome = world.run("cd code/other && daybook rewind").expect(2);
    assert_has(&outcome.stderr, &["no session began in this folder"]);
}

#[test]
fn every_printed_name_is_accepted_and_an_exact_one_wins() {
    let world = World::new();
    let long = "/w/a very  long\tname/of a folder that no narrow list has room for";
    let folders =
        ["/w/api", "/w/api2", "/w/my_api", "/w/my-api", "/x/app", "/y/app", "/项目", long];
    for (number, folder) in (1..).zip(folders) {
        Transcript::new(number).in_folder(folder).prompt("hi").save(&world);
    }
    let folder_of = |name: &str| {
        world.records(&format!("daybook rewind --json --project '{name}'"))[0]["cwd"].clone()
    };
    for list in ["projects", "timeline"] {
        let table = world.ok(&format!("daybook query {list} --width 70"));
        assert!(table.contains("\n…"), "{table}");
        let names = table.lines().skip(1).filter_map(|row| row.split(' ').next());
        let names: Vec<_> = names.collect();
        assert_eq!(names.len(), folders.len());
        for (name, folder) in names.into_iter().zip(folders.iter().rev()) {
            assert_eq!(folder_of(name), *folder);
            let listed = world.records(&format!("store list --project '{name}'"));
            assert!(listed.iter().any(|session| session["cwd"] == *folder), "{name}");
        }
    }
    for name in ["api", "my_api", "my-api"] {
        assert_eq!(folder_of(name), format!("/w/{name}"));
    }
    assert_eq!(folder_of("API"), "/w/api");
    let outcome = world.run("daybook query app").expect(2);
    assert_has(&outcome.stderr, &["ambiguous", "x-app", "y-app"]);
}

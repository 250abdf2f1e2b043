//! Tokens and prompts count once, in the right period, and are priced at list prices.

use daybook_tests::{Transcript, World, checkout, recording};
use serde_json::{Value, json};

/// A library of one of the cases in `fixtures/cases`.
fn case(name: &str) -> World {
    let world = World::new();
    world.ok(&format!(
        "daybook import --quiet {}/tests/fixtures/cases/{name}/*",
        checkout().display()
    ));
    world
}

fn total(world: &World, flags: &str) -> Value {
    world.records(&format!("daybook stats --json {flags}")).pop().unwrap()
}

fn field(world: &World, script: &str, name: &str) -> Vec<Value> {
    world.records(script).iter().map(|record| record[name].clone()).collect()
}

#[test]
fn each_case_has_its_true_totals_in_stats_and_in_the_list() {
    for (name, prompts, tokens, titles) in [
        ("claude-advisor-usage", 1, 51_110, &["Is this lock safe?"][..]),
        ("claude-progress-usage", 1, 21_720, &["Find where prices are parsed."]),
        ("claude-reused-reply-id", 3, 660, &["Question 1?"]),
        ("orphan-subagent", 0, 5500, &[]),
        ("codex-fork-chain", 3, 3000, &["Try batching.", "Try streaming.", "Sketch the importer."]),
        ("codex-subagent-replay", 2, 7030, &["Sketch the importer."]),
        ("codex-guardian-listed", 1, 2000, &["Rotate the logs."]),
        ("gemini-attached-file", 1, 1000, &["Explain @theme.ini"]),
        ("gemini-shared-id", 1, 4000, &["Why is the export slow?"]),
        ("gemini-subagent-document", 1, 2000, &["How do I install an extension?"]),
        ("image-only-prompt", 2, 220, &["The page is broken."]),
        ("pi-artifact-listed", 1, 1000, &["Check the links."]),
    ] {
        let world = case(name);
        let row = total(&world, "");
        assert_eq!(
            [&row["sessions"], &row["prompts"], &row["tokens"]],
            [titles.len(), prompts, tokens],
            "{name}"
        );
        assert_eq!(field(&world, "store list", "title"), titles, "{name}");
        let listed = field(&world, "store list --subagents", "tokens");
        assert_eq!(listed.iter().filter_map(Value::as_u64).sum::<u64>(), tokens as u64, "{name}");
    }
}

#[test]
fn a_copy_counts_on_its_own_day_or_else_for_the_first_fork() {
    let world = case("codex-sibling-forks");
    assert_eq!(total(&world, "")["tokens"], 3000);
    assert_eq!(total(&world, "--since 2026-06-03")["tokens"], 2000);

    let forks_alone = World::new();
    let forks =
        checkout().join("tests/fixtures/cases/codex-sibling-forks/codex/sessions/2026/06/03");
    forks_alone.ok(&format!("daybook import --quiet {}", forks.display()));
    let row = total(&forks_alone, "");
    assert_eq!([&row["prompts"], &row["tokens"]], [3, 3000]);
}

#[test]
fn recorded_forks_and_subagents_have_their_true_totals() {
    for (folder, tokens) in [("fork", 5060), ("sub", 10_281)] {
        let Some(home) = recording(&format!("codex-0.142.5/{folder}")) else { return };
        let world = World::new();
        world.ok(&format!("daybook import --quiet {}", home.display()));
        assert_eq!(total(&world, "")["tokens"], tokens, "{folder}");
    }
}

#[test]
fn a_gemini_helper_that_was_stored_as_a_version_does_not_hide_its_session() {
    let (world, chats) = (World::new(), ".gemini/tmp/orchard/chats");
    let logs = checkout().join("tests/fixtures/cases/gemini-shared-id/gemini/tmp/orchard/chats");
    // Imported one at a time, the two logs are stored as version 0.1.0 stored them.
    for minute in ["01", "00"] {
        let copy = format!("cp {}/*T09-{minute}-* {chats}", logs.display());
        world.ok(&format!("rm -rf {chats}; mkdir -p {chats}; {copy}; daybook import --quiet"));
    }
    assert_eq!(field(&world, "store list", "title"), ["Why is the export slow?"]);
    world.ok(&format!("cp {}/* {chats}; daybook import --quiet", logs.display()));
    assert_eq!(field(&world, "store list", "title"), ["Why is the export slow?"]);
    assert_eq!(total(&world, "")["tokens"], 4000);
}

#[test]
fn a_gemini_project_is_found_by_its_digest() {
    assert_eq!(field(&case("gemini-hashed-folder"), "store list", "cwd"), ["/home/dev/orchard"]);
}

fn reply(session: Transcript, model: &str, usage: Value) -> Transcript {
    let id = format!("msg_01{}{}", session.id, session.rows.len());
    let message = json!({"id": id, "model": model, "content": "Done.", "usage": usage});
    session.row(json!({"type": "assistant", "message": message}))
}

#[test]
fn a_subagent_in_progress_rows_and_in_its_own_file_counts_once() {
    let world = World::new();
    let mut own = reply(Transcript::new(1), "model-1", json!({"input_tokens": 700}));
    (own.rows[0]["isSidechain"], own.rows[0]["uuid"]) = (json!(true), json!("its-own-row"));
    let progress = json!({"type": "agent_progress", "agentId": "a1", "message": own.rows[0]});
    let session =
        Transcript::new(1).prompt("Look").row(json!({"type": "progress", "data": progress}));
    session.save(&world);
    world.write(&session.path().replace(".jsonl", "/subagents/agent-a1.jsonl"), own.text());
    world.ok("daybook import --quiet");
    assert_eq!(total(&world, "")["tokens"], 700);
    let listed = field(&world, "store list --subagents", "tokens");
    assert_eq!(listed.iter().filter_map(Value::as_u64).sum::<u64>(), 700);
}

#[test]
fn each_kind_of_token_has_its_own_price() {
    let cache = json!({"cache_read_input_tokens": 100_000, "cache_creation_input_tokens": 30_000,
        "cache_creation": {"ephemeral_1h_input_tokens": 10_000}});
    for (model, usage, dollars) in [
        (
            "claude-opus-4-5-20251101",
            json!({"input_tokens": 100_000, "output_tokens": 10_000}),
            0.5 + 0.25,
        ),
        ("claude-opus-4-5", cache, 0.05 + 0.125 + 0.1),
        ("claude-sonnet-4-5", json!({"input_tokens": 200_000}), 0.6),
        (
            "claude-sonnet-4-5",
            json!({"input_tokens": 100_000, "cache_read_input_tokens": 200_000}),
            0.6 + 0.12,
        ),
        ("claude-opus-5", json!({"input_tokens": 100_000, "speed": "fast"}), 1.0),
    ] {
        let world = World::new();
        reply(Transcript::new(1).prompt("Work"), model, usage).save(&world);
        world.ok("daybook import --quiet");
        for record in [
            total(&world, ""),
            world.records("store list").remove(0),
            world.records("chronicle figures shop").remove(0),
            world.records("chronicle log --since 2026-01-01").remove(0),
        ] {
            assert!(
                (record["costUsd"].as_f64().unwrap() - dollars).abs() < 1e-9,
                "{model}: {record}"
            );
        }
    }
}

#[test]
fn a_model_is_unpriced_until_the_config_prices_it() {
    let world = World::new();
    let session =
        reply(Transcript::new(1).prompt("Work"), "local-1", json!({"input_tokens": 1_000_000}));
    reply(session, "claude-haiku-4-5", json!({"output_tokens": 100_000})).save(&world);
    world.ok("daybook import --quiet");
    let by_model = "daybook stats --json --by model";
    assert_eq!(field(&world, by_model, "costUsd"), [json!(null), json!(0.5), json!(0.5)]);
    let table = world.ok("daybook stats --by model");
    for part in ["unpriced\n", "$0.50+\n", "at list prices of 20"] {
        assert!(table.contains(part), "{table}");
    }

    let prices = json!({"local-1": {"input": 2, "output": 0}, "claude-haiku-4.5": {"input": 0, "output": 10}});
    world.write(".daybook/config.json", json!({"prices": prices}).to_string());
    assert_eq!(field(&world, by_model, "costUsd"), [2.0, 1.0, 3.0]);
    assert_eq!(field(&world, "store list", "costUsd"), [3.0]);

    for (price, complaint) in [
        (json!({"input": 1}), "output"),
        (json!({"input": -1, "output": 1}), "negative"),
        (json!({"input": 1, "output": 1, "cacheRead": 1}), "cacheRead"),
    ] {
        world.write(".daybook/config.json", json!({"prices": {"local-1": price}}).to_string());
        let outcome = world.run("daybook stats").expect(2);
        assert!(outcome.stderr.contains(complaint), "{}", outcome.stderr);
    }
}

#[test]
fn a_dry_run_gives_dollars_where_the_model_is_known() {
    let world = World::new();
    Transcript::new(1).prompt("Work").reply("Done").save(&world);
    let cost = |model: &str| {
        world.write(".daybook/config.json", json!({"model": model}).to_string());
        world.records("daybook process --dry-run --json").pop().unwrap()["costUsd"].as_f64()
    };
    assert_eq!(cost("haiku"), None);
    let [haiku, opus] = ["claude-haiku-4-5", "claude-opus-4-5"].map(|model| cost(model).unwrap());
    assert!(haiku > 0.0 && (opus - 5.0 * haiku).abs() < 1e-6, "{haiku} {opus}");
}

#[test]
fn periods_and_their_limits_are_in_the_given_zone() {
    let world = World::new();
    let mut session = Transcript::new(1).prompt("Work").reply("Done");
    for row in &mut session.rows {
        // A Monday, and in Los Angeles still Sunday 31 May.
        row["timestamp"] = json!("2026-06-01T04:08:00Z");
    }
    session.save(&world);
    world.ok("daybook import --quiet");
    let group =
        |flags: &str| field(&world, &format!("daybook stats --json {flags}"), "group").remove(0);
    let west = "--timezone America/Los_Angeles";
    assert_eq!(
        ["--by week", "--by month", "--by branch"].map(group),
        ["2026-W23", "2026-06", "main"]
    );
    assert_eq!(
        [group(&format!("--by week {west}")), group(&format!("--by month {west}"))],
        ["2026-W22", "2026-05"]
    );
    assert_eq!(total(&world, &format!("{west} --until 2026-05-31"))["tokens"], 15);
    assert_eq!(total(&world, &format!("{west} --since 2026-06-01"))["tokens"], 0);
}

//! Limits that hold across crashes and runs at once.

use daybook_tests::World;
use serde_json::{Value, json};

use crate::{AWAIT, calls, configure, fake, states, world};

/// Twenty runs at once, each on a session of its own and with no lock around it.
const CONCURRENT_RUNS: &str = "store add --quiet; store list > all
    for n in $(seq 20); do sed -n ${n}p all | extract | redact | summarize --unattended & done; wait";

fn spending(world: &World) -> Value {
    serde_json::from_str(&world.read(".daybook/state/spending.json")).unwrap()
}

#[test]
fn twenty_runs_at_once_never_pass_a_daily_cap() {
    for config in [json!({"max_calls_per_day": 7}), json!({"max_cost_per_day": 0.075})] {
        let world = world(20);
        configure(&world, config);
        world.ok(CONCURRENT_RUNS);
        assert_eq!(calls(&world), 7);
    }
}

#[test]
fn an_unattended_run_leaves_a_session_that_is_in_use() {
    let world = world(1);
    world.ok(r#"sed -i.old "s/2026-03-..T..:..:../$(date -u +%FT%T)/" .claude/projects/*/*.jsonl"#);
    for minutes in [-1, 60] {
        configure(&world, json!({"quiet_minutes": minutes}));
        world.ok("daybook process --unattended");
        assert_eq!(calls(&world), 0);
    }
    configure(&world, json!({"quiet_minutes": 0}));
    world.ok("daybook process --unattended");
    assert_eq!(calls(&world), 1);
}

#[test]
fn runs_at_once_never_pay_for_a_session_twice() {
    let world = world(3);
    fake(&world, "before", "sleep 0.2");
    world.ok("store add --quiet
        for n in 1 2 3; do daybook process & store list | extract | redact | summarize & done; wait");
    assert_eq!(calls(&world), 3);
}

#[test]
fn the_daily_cap_counts_failures_and_crashes_and_ends_with_the_day() {
    let world = world(5);
    configure(&world, json!({"max_calls_per_day": 3}));
    fake(&world, "outcome", "success\n529\nsuccess\n");
    fake(&world, "before", "[ $n != 1 ] || kill -9 $PPID");
    world.run("daybook process --quiet --workers 1").expect(137);
    assert!(spending(&world)["unattended"]["usd"].as_f64().unwrap() > 0.0);
    world.run("daybook process --quiet --workers 1").expect(1);
    let capped = world.run("daybook process --quiet").expect(0);
    assert_eq!((calls(&world), capped.stdout + &capped.stderr), (3, String::new()));

    world.ok("daybook process --limit 1");
    assert_eq!(calls(&world), 4, "a person at the keyboard is not capped");
    let mut old = spending(&world);
    old["day"] = json!("2001-01-01");
    world.write(".daybook/state/spending.json", old.to_string());
    world.ok("daybook process --quiet");
    assert_eq!(states(&world), ["done"; 5]);

    world.write(".daybook/state/spending.json", "{");
    assert!(
        world.run("daybook process --quiet --force").expect(2).stderr.contains("spending.json")
    );
    assert_eq!(calls(&world), 7);
}

#[test]
fn a_large_run_needs_consent_or_a_limit() {
    let world = world(27);
    assert!(
        world.ok("daybook process --dry-run").contains("27 sessions to summarize, in 27 calls")
    );
    assert!(world.run("daybook process").expect(2).stderr.contains("--yes"));
    world.ok("daybook process --project elsewhere && daybook process --max-cost 0");
    assert_eq!(calls(&world), 0);
    assert!(world.ok("daybook process --max-calls 1").starts_with("1 summarized, 26 left"));
    assert!(world.ok("daybook process --max-cost 0.025").ends_with("2 calls, 68 tokens, $0.02\n"));
    world.ok("daybook process --yes --force");
    assert_eq!(calls(&world), 30);
}

#[test]
fn an_unattended_run_does_not_wait_for_the_lock() {
    let world = world(1);
    let holder = format!("{AWAIT}; touch held; await '[ -e over ]'");
    world.write("holder", holder);
    world.ok(&format!(
        "{AWAIT}; mark lock -- sh holder & await '[ -e held ]'; daybook process --unattended && touch over; wait $!"
    ));
    assert_eq!(calls(&world), 0);
}

#[test]
fn a_model_that_fires_the_hooks_again_starts_no_loop() {
    let world = world(1);
    crate::scribe::talk(2).save(&world);
    let hooks =
        "daybook process; daybook scribe --pending; store list | extract | redact | summarize";
    fake(&world, "before", format!("({hooks}) </dev/null >/dev/null 2>&1"));
    world.ok("daybook book new rules; daybook process");
    fake(&world, "answer.json", json!({"records": []}));
    world.ok("daybook scribe --pending");
    assert_eq!(calls(&world), 3);

    // A model_command that keeps transcripts would leave a file like this.
    let own = daybook_tests::Transcript::new(3).prompt(&crate::given(&world, 3, "prompt"));
    own.reply("{}").save(&world);
    world.ok("daybook process; daybook scribe --pending");
    assert_eq!(calls(&world), 3);
}

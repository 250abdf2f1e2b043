//! The scribe's bounds, and its cursor.

use daybook_tests::{Transcript, World};
use serde_json::json;

use crate::{AWAIT, calls, configure, fake, given};

const BOOK: &str = ".daybook/books/rules.md";

pub fn talk(number: u32) -> Transcript {
    Transcript::new(number)
        .prompt(&format!("From now on, keep prices in cents. {}", "It matters. ".repeat(30)))
        .reply("The build takes 41 seconds.")
        .shell("make", "tool output", 0)
}

/// A machine with a Book and a model that finds one claim in each session.
fn world(sessions: u32) -> World {
    let world = crate::world(0);
    for number in 1..=sessions {
        talk(number).save(&world);
    }
    world.ok("daybook book new rules");
    let record =
        json!({"book": "rules", "claim": "Cents", "turn": 1, "quote": "keep prices in cents"});
    fake(&world, "answer.json", json!({"records": [record]}));
    world
}

fn entries(world: &World) -> usize {
    world.read(BOOK).matches("\n- ").count()
}

#[test]
fn only_checked_claims_are_written_and_the_speaker_comes_from_the_transcript() {
    let world = world(1);
    let record = |book: &str, claim: &str, turn: u64, quote: &str| json!({"book": book, "claim": claim, "turn": turn, "quote": quote, "speaker": "person"});
    let records = [
        record("rules", "Invented", 1, "never said at all"),
        record("other", "Misfiled", 1, "keep prices in cents"),
        record("rules", "41 s", 2, "takes 41 seconds"),
        record("rules", "Cents", 1, "keep prices in cents"),
        record("rules", "Third", 1, "It matters."),
        record("rules", "Fourth", 1, "It matters."),
    ];
    fake(&world, "answer.json", json!({"records": records}));
    world.write(".daybook/mine.txt", "Only numbats qualify.");
    configure(&world, json!({"scribe_criterion": "mine.txt", "effort": "max"}));
    world.ok(&format!("daybook scribe {}", talk(1).path()));

    let book = world.read(BOOK);
    assert_eq!(entries(&world), 3, "{book}");
    assert!(book.contains("turn 2, the agent reported: 41 s") && book.contains("- 2026-03-02,"));
    assert!(book.contains("turn 1, the person said: Cents") && book.contains("Third"));
    let prompt = given(&world, 1, "prompt");
    assert!(
        prompt.contains("Only numbats")
            && !prompt.contains("These qualify")
            && !prompt.contains("tool output")
    );
    assert!(given(&world, 1, "argv").contains("--effort\nlow\n"));
    assert!(given(&world, 1, "env").contains("CLAUDE_CODE_MAX_OUTPUT_TOKENS=1200"));
}

#[test]
fn the_cursor_walks_a_long_transcript_with_no_gap() {
    let mut world = world(0);
    let words = |range: std::ops::Range<u32>| range.map(|n| format!("é{n}\n")).collect::<String>();
    let long = Transcript::new(1).prompt(&words(0..7000)).reply(&words(7000..7500));
    long.save(&world);
    world.env("DAYBOOK_SCRIBE_INTERVAL", "0");
    let run = |times: u32| {
        world.ok(&format!("for n in $(seq {times}); do daybook scribe 00000001; done"))
    };
    run(5);
    let (before, tail) = (calls(&world), long.prompt(&words(7500..7510)));
    tail.save(&world);
    assert!(run(1).contains("fewer than 300") && calls(&world) == before);

    // A rewritten source has other line numbers.
    let mut rewritten = tail.reply(&words(7510..7600));
    rewritten
        .rows
        .insert(0, json!({"type": "custom-title", "customTitle": "x", "sessionId": rewritten.id}));
    rewritten.save(&world);
    run(2);
    let prompts: Vec<String> =
        (1..=calls(&world)).map(|call| given(&world, call, "prompt")).collect();
    assert!(prompts.iter().all(|prompt| prompt.chars().count() <= 24_000));
    let read = prompts
        .iter()
        .flat_map(|prompt| prompt.split_whitespace())
        .filter(|word| word.starts_with('é'));
    assert!(read.eq(words(0..7600).split_whitespace()));
    assert_eq!(calls(&world), 4);
}

#[test]
fn the_interval_and_the_daily_cap_hold_for_twenty_runs_at_once() {
    let mut world = world(20);
    fake(&world, "outcome", "529\nsuccess\n");
    world.env("DAYBOOK_LOCK_WAIT", "0.2");
    world.ok("for file in .claude/projects/*/*.jsonl; do daybook scribe $file & done; wait");
    world.ok("for n in 1 2 3; do daybook scribe --pending; done");
    assert_eq!((calls(&world), entries(&world)), (8, 7));

    let world = self::world(1);
    world.ok("daybook scribe 00000001");
    talk(1).prompt(&"More. ".repeat(100)).save(&world);
    assert!(world.ok("daybook scribe 00000001").contains("DAYBOOK_SCRIBE_INTERVAL"));
    assert_eq!(calls(&world), 1);
}

#[test]
fn a_kill_or_a_failed_write_before_delivery_costs_no_second_call() {
    let world = world(1);
    let killed = "store list | extract | redact | summarize --task scribe | sh -c 'read -r claim; kill -9 $$'";
    world.run(&format!("store add --quiet; {killed}")).expect(137);
    talk(1).prompt("And one more thing.").save(&world);
    let failed = world.run(&format!("chmod a-w {BOOK}; daybook scribe 00000001")).expect(1);
    assert!(failed.stderr.contains("read-only") && entries(&world) == 0);

    let quiet = world.run(&format!("chmod u+w {BOOK}; daybook scribe --pending --quiet")).expect(0);
    assert_eq!(quiet.stdout + &quiet.stderr, "");
    assert_eq!((calls(&world), entries(&world)), (1, 1));
    assert_eq!(world.ok("cat .daybook/state/sessions/*/scribe/receipts.jsonl").lines().count(), 1);
}

#[test]
fn losing_the_lock_queues_the_job_and_the_limit_includes_the_queue() {
    let mut world = world(6);
    world
        .env("DAYBOOK_LOCK_WAIT", "0")
        .write("holder", format!("{AWAIT}; touch held; await '[ -e over ]'"));
    world.ok(&format!(
        "{AWAIT}; mark lock --scribe -- sh holder & await '[ -e held ]'
        for n in 1 2 3; do daybook scribe 0000000$n; done; touch over; wait $!"
    ));
    assert_eq!(calls(&world), 0);
    let payload =
        json!({"hook_event_name": "Stop", "transcript_path": world.path(&talk(4).path())});
    for expected in [3, 4, 4] {
        world.feed("daybook scribe --pending", payload.to_string()).expect(0);
        assert_eq!(calls(&world), expected);
    }
    world.ok("daybook scribe --pending");
    assert_eq!(entries(&world), 6);
}

#[test]
fn a_hook_never_sees_status_2() {
    let world = world(1);
    fake(&world, "outcome", "not-logged-in");
    world.run("daybook scribe --pending").expect(1);
    world.feed("daybook scribe --pending", r#"{"transcript_path": "/gone.jsonl"}"#).expect(1);
    world.run("DAYBOOK_LOCK_WAIT=soon daybook scribe --pending").expect(1);
}

#[test]
fn unknown_coverage_needs_a_line_to_start_from() {
    let mut world = world(1);
    world.env("DAYBOOK_SCRIBE_INTERVAL", "0").ok("daybook scribe 00000001");
    world.ok(
        "for file in .daybook/state/sessions/*/scribe/receipts.jsonl; do echo '{}' > $file; done",
    );
    talk(1).prompt(&"Later words. ".repeat(30)).save(&world);
    assert!(world.run("daybook scribe 00000001").expect(1).stderr.contains("--from-line"));
    world.ok("daybook scribe 00000001 --from-line 5 && daybook scribe 00000001");
    assert_eq!(calls(&world), 2);
    assert!(
        given(&world, 2, "prompt").contains("Later words")
            && !given(&world, 2, "prompt").contains("It matters")
    );
}

#[test]
fn a_dry_run_writes_nothing_and_no_books_cost_nothing() {
    let world = world(1);
    let files = world.ok("find . | sort");
    assert!(
        world.ok(&format!("daybook scribe {} --dry", talk(1).path())).contains("would take 1 call")
    );
    assert_eq!(world.ok("find . | sort"), files);
    assert!(
        world
            .run(&format!("rm {BOOK}; daybook scribe --pending"))
            .expect(0)
            .stderr
            .contains("no Books")
    );
    assert_eq!(calls(&world), 0);
}

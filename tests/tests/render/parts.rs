//! `daybook show` with the flags that choose a part of a session.

use daybook_tests::{Transcript, World};
use serde_json::json;

use crate::{Stream, numbered, render};

/// Prompts are T001, T004 and T006.
fn shop() -> World {
    let world = World::new();
    let first =
        Transcript::new(1).prompt("add a cart").write("src/cart.rs", "a\n").reply("It is in.");
    let second =
        first.prompt("now test it").reply("Testing.").shell("make", &numbered("line", 30), 0);
    second.write("t.rs", "b\n").prompt("thanks").reply("Welcome.").save(&world);
    world.ok("daybook import");
    world
}

/// The entries of a view, without its heading.
#[track_caller]
fn show(world: &World, flags: &str) -> String {
    world.ok(&format!("daybook show 00000001 {flags}")).split_once("\n\n").unwrap().1.to_owned()
}

#[test]
fn each_view_of_a_part_names_the_same_turns() {
    let world = shop();
    let outline = "\
T001 [10:00:00] User: add a cart  → src/cart.rs
T004 [10:00:04] User: now test it  → t.rs
T006 [10:00:10] User: thanks
";
    assert_eq!(show(&world, "--outline"), outline);
    let talk = "T003 [10:00:03] Agent: It is in.\nT004 [10:00:04] User: now test it\n";
    for turns in ["3-4", "T003-T004"] {
        assert_eq!(show(&world, &format!("--talk --turns {turns}")), talk);
    }
    assert_eq!(show(&world, "--last 2"), show(&world, "--turns 4-"));
    assert_eq!(show(&world, "--last 9"), show(&world, ""));
    assert_eq!(
        show(&world, "--last 1"),
        "T006 [10:00:10] User: thanks\nT007 [10:00:11] Agent: Welcome.\n"
    );
    assert!(!show(&world, "").contains("line 29"));
    let at = show(&world, "--at T005");
    assert!(
        at.contains("▼ turn T005\nT005 [10:00:05] Agent: Testing.") && at.contains("line 29"),
        "{at}"
    );
    assert!(world.ok("daybook export 00000001 --format md").contains("## Turn 4\n"));
    assert!(world.ok("daybook export 00000001 --format html").contains("#turn-4\">4. now test it"));
}

#[test]
fn a_shortened_result_names_the_event_that_opens_it() {
    let world = shop();
    let shown = show(&world, "");
    let (_, note) = shown.split_once("… 22 more lines (").unwrap();
    assert!(show(&world, note.split_once(')').unwrap().0).contains("line 29"));
}

#[test]
fn a_part_that_does_not_exist_is_an_error() {
    let world = shop();
    for (flags, status, message) in [
        ("--turns 8-9", 1, "the last turn is T007"),
        ("--at T099", 1, "the last turn is T007"),
        ("--from 999", 1, "nothing to show from 999"),
        ("--summary", 1, "has no summary"),
        ("--turns 4-2", 2, "after the last"),
        ("--turns 0-2", 2, "start at 1"),
        ("--last 0", 2, "--last 0"),
        ("--last 1 --at 3", 2, "give one of"),
        ("--max-bytes 20", 2, "200 or more"),
        ("--talk --json", 2, "--talk works only with the text"),
    ] {
        let error = world.run(&format!("daybook show 00000001 {flags}")).expect(status).stderr;
        assert!(error.contains(message), "{flags}: {error}");
    }
}

/// Runs a command, and then each command that a cut ends with. Returns all the text before those.
#[track_caller]
fn read_on(world: &World, first: &str, budget: usize) -> String {
    let (mut command, mut text) = (format!("{first} --max-bytes {budget}"), String::new());
    for _ in 0..60 {
        let page = world.ok(&command);
        assert!(page.len() <= budget, "{command} printed {} bytes", page.len());
        let Some((part, next)) = page.split_once("… cut here. For more:\n") else {
            return text + &page;
        };
        text += part;
        command = next.trim_end().to_owned();
    }
    panic!("{first} does not come to an end");
}

fn marked_words(text: &str) -> Vec<&str> {
    text.split_whitespace().filter(|word| word.starts_with('語')).collect()
}

#[test]
fn following_the_cuts_reads_every_word_once() {
    let world = World::new();
    let words =
        |name: &str, gap: &str| (0..90).map(|n| format!("語{name}{n}{gap}")).collect::<String>();
    let session = Transcript::new(1)
        .prompt("write the file")
        .reply(&words("a", " "))
        .write("f", &words("b", "\n"));
    let session =
        session.prompt("語on").shell("make", &words("c", "\n"), 0).reply(&words("d", "\n\n"));
    session.save(&world);
    let mut subagent = Transcript::new(2).prompt("Look.").reply(&words("e", " "));
    for row in &mut subagent.rows {
        (row["isSidechain"], row["agentId"]) = (true.into(), "a1".into());
        row["sessionId"] = session.id.clone().into();
    }
    let folder = session.path().replace(".jsonl", "");
    world.write(&format!("{folder}/subagents/agent-a1.jsonl"), subagent.text());
    world.ok("daybook import && mv .daybook 'other library'");
    for (flags, budget) in
        [("", 1000), ("--talk", 400), ("--last 1 --verbose", 700), ("--turns 2-2 --width 40", 600)]
    {
        let command = format!("daybook show --library 'other library' last {flags}");
        let (whole, read) = (world.ok(&command), read_on(&world, &command, budget));
        assert_eq!(marked_words(&read), marked_words(&whole), "{flags}");
        assert!(
            marked_words(&whole).len() > 90 && whole.contains("語e89") == flags.is_empty(),
            "{whole}"
        );
    }
}

#[test]
fn a_budget_keeps_the_event_that_was_asked_for() {
    let long = "word ".repeat(400);
    let stream = Stream::new().prompt(&long).prompt(&long).prompt("the needle").prompt(&long);
    let shown = stream.render("--at 3 --max-bytes 500");
    assert!(shown.len() <= 500 && shown.contains("… 2 earlier entries\n▼ event 3"), "{shown}");
    assert!(shown.contains("the needle") && shown.contains("--from 4+"), "{shown}");
    assert_eq!(stream.render("--at 3 --max-bytes 20000"), stream.render("--at 3"));
}

#[test]
fn last_is_the_newest_session_of_the_project_or_else_of_all() {
    let world = World::new();
    assert!(world.run("daybook show last").expect(2).stderr.contains("no sessions"));
    let here = world.write("here/sub/file", "").ancestors().nth(2).unwrap().to_owned();
    for (number, prompt) in [(1, "older"), (2, "newer")] {
        Transcript::new(number).in_folder(here.to_str().unwrap()).prompt(prompt).save(&world);
    }
    Transcript::new(3).prompt("elsewhere").save(&world);
    world.ok("daybook import");
    assert!(world.ok("cd here/sub && daybook show last").contains("User: newer"));
    assert!(world.ok("daybook show last").contains("User: elsewhere"));
}

#[test]
fn a_summary_opens_in_the_terminal_and_tops_the_page() {
    let world = shop();
    let id = &world.records("store list")[0]["id"];
    let citation = json!({"turn": 4, "quote": "now test it", "verified": true});
    let answer = json!({"title": "Cart", "summary": "A <b>cart</b> was added.", "narrative": "word ".repeat(200),
        "decisions": [{"decision": "Test with make", "status": "made", "citation": citation}]});
    let summary = json!({"type": "summary", "sessionId": id, "created": "2026-04-01T00:00:00Z", "answer": answer});
    world.feed("store put", summary.to_string()).expect(0);
    for shown in
        [show(&world, "--summary"), read_on(&world, "daybook show 00000001 --summary", 400)]
    {
        assert!(
            shown.contains("- Test with make [made]\n      Source: T004: “now test it”"),
            "{shown}"
        );
    }
    assert!(!show(&world, "").contains("Test with make"));
    let page = world.ok("daybook export 00000001 --format html");
    let (top, turns) = page.split_once("id=\"turn-1\"").unwrap();
    assert!(top.contains("A &lt;b&gt;cart") && top.contains("<a href=\"#turn-4\">T004: "), "{top}");
    assert!(turns.contains("id=\"turn-4\""));
}

#[test]
fn rewound_turns_and_compactions_are_marked_in_every_view() {
    let mut stream = Stream::new().prompt("keep").prompt("drop the table");
    stream.events[2]["rewound"] = true.into();
    let compaction =
        json!({"role": "user", "origin": "injected", "via": "compaction", "content": "the gist"});
    let stream =
        stream.event("message", compaction).say("assistant", "agent", " ").prompt("index it");
    for flags in ["", "--talk", "--outline", "--at T002"] {
        let shown = stream.render(flags);
        assert!(shown.contains("[rewound] User: drop the table"), "{shown}");
        assert_eq!(shown.matches("rewound").count(), 1);
        assert_eq!(
            shown.contains("Compacted: --at 3 shows"),
            ["", "--outline"].contains(&flags),
            "{shown}"
        );
        assert!(!shown.contains("Agent:"), "{shown}");
    }
    assert!(stream.render("--at 3").contains("Compacted: the gist"));
    assert!(stream.render("--at T003").contains("T003 has nothing to show\nT004 "));
    assert!(stream.render("--last 2").contains("User: keep"));
    let markdown = stream.render("--format md");
    assert!(
        markdown.contains("## Turn 2 (rewound)")
            && markdown.contains("Compacted\n\n```text\nthe gist")
    );
    let html = stream.render("--format html");
    assert!(
        html.contains("<mark>rewound</mark>")
            && html.contains("<b>Compacted</b>")
            && html.contains("the gist")
    );
    let records = [json!({"type": "session", "id": stream.id}), json!({"type": "summary"})];
    let page = render("--as-page session", &(crate::lines(&records) + &stream.text()));
    assert!(page.contains("**User** (rewound) · drop the table\n- *Compacted*\n"), "{page}");
    assert!(page.contains("the gist") && !page.contains("**Agent**"), "{page}");
}

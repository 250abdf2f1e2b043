//! Which spellings and forms of a word match, and what search says about the rest.

use daybook_tests::{Transcript, World};

use crate::titles;

fn replies(sessions: &[(&str, &str)]) -> World {
    let world = World::new();
    for ((title, reply), number) in sessions.iter().zip(1..) {
        Transcript::new(number).prompt(title).reply(reply).save(&world);
    }
    world
}

#[test]
fn accents_composition_and_curly_quotes_do_not_matter() {
    let world = replies(&[
        ("one", "Your re\u{301}sume\u{301} isn’t “ready”."),
        ("two", "Bệnh viện, ПРИВЕТ, \u{1112}\u{1161}\u{11ab}글 and cafe"),
    ]);
    Transcript::new(3).prompt("three").shell("ls", "Crème brûlée", 0).save(&world);
    for (query, title) in [
        ("résumé", "one"),
        ("RESUME", "one"),
        ("\"isn't\"", "one"),
        ("be\u{323}\u{302}nh", "two"),
        ("привет", "two"),
        ("한글", "two"),
        ("café", "two"),
        ("brulee", "three"),
        ("--exact RÉSUMÉ", "one"),
        ("--exact 'be\u{323}\u{302}nh viện'", "two"),
        ("--exact 'crème BRÛLÉE'", "three"),
    ] {
        assert_eq!(titles(&world, query), [title], "{query}");
    }
    for query in ["--exact resume", "--exact café", "--exact \"isn't\"", "--regex brulee"] {
        world.run(&format!("daybook search {query}")).expect(1);
    }
    let hit = &world.records("daybook search --json ready resume")[0];
    assert_eq!(hit["snippet"], "Your re\u{301}sume\u{301} isn’t “ready”.");
    assert_eq!(hit["highlights"], serde_json::json!([[5, 13], [21, 26]]));
}

#[test]
fn another_form_is_a_hit_and_ranks_below_the_word() {
    let world = replies(&[
        ("one", "I am parallelizing it."),
        ("two", "I have parallelized it."),
        ("six", "Out of parsimony, I did not."),
    ]);
    assert_eq!(titles(&world, "parallelizing"), ["one", "two"]);
    assert_eq!(titles(&world, "--matches parallelizes").len(), 2);
    for query in ["parsing", "notes", "--exact parallelizes"] {
        world.run(&format!("daybook search {query}")).expect(1);
    }
}

#[test]
fn a_word_that_occurs_nowhere_is_corrected_and_that_is_said() {
    let world = replies(&[("one", "I parallelized it."), ("two", "password: swordfishes")]);
    Transcript::new(3).prompt("three").shell("ls", "paralelised", 0).save(&world);
    for script in ["daybook search --json", "store list | extract | search"] {
        let outcome = world.run(&format!("{script} paralleilzed")).expect(0);
        assert_eq!(outcome.records()[0]["title"], "one");
        assert!(outcome.stderr.contains("'paralleilzed', so 'parallelized'"), "{}", outcome.stderr);
    }
    assert_eq!(titles(&world, "paralelised"), ["three"]);
    world.run("daybook search --exact paralleilzed").expect(1);
    world.write(".daybook/config.json", r#"{"redact_patterns": ["swordfishes"]}"#);
    assert!(!world.run("daybook search swordfisehs").expect(1).stderr.contains("swordfishes"));
}

#[test]
fn common_words_alone_make_no_hit_and_absent_words_are_named() {
    let world = World::new();
    for number in 1..=24 {
        let more = if number == 7 { "with a quokka" } else { "" };
        let reply = format!("How did we set up the build {more}");
        Transcript::new(number).prompt(&format!("n{number}")).reply(&reply).save(&world);
    }
    assert_eq!(titles(&world, "the quokka build"), ["n7"]);
    let outcome = world.run("daybook search the build of our kubernetes ingress").expect(1);
    assert!(outcome.stderr.contains("nothing matches 'kubernetes', 'ingress'"));
    assert_eq!(titles(&world, "build").len(), 20);
    assert_eq!(titles(&world, "did we").len(), 20);
}

#[test]
fn a_common_word_in_tool_text_alone_fills_the_remaining_places() {
    let world = World::new();
    for number in 1..=21 {
        Transcript::new(number).prompt("said").reply("walrus").save(&world);
    }
    Transcript::new(22).prompt("printed").shell("ls", "walrus", 0).save(&world);
    assert_eq!(titles(&world, "--limit 30 walrus")[20..], ["said", "printed"]);
}

#[test]
fn a_pasted_error_finds_where_it_was_printed() {
    let world = replies(&[("chat", "I could not read the remote repository at /srv/a: fatal.")]);
    let error = "fatal: Could not read from remote repository at /srv/a, giving up";
    Transcript::new(2).prompt("printed").shell("git push", error, 0).save(&world);
    let hit = &world.records(&format!("daybook search --json '{error}'"))[0];
    assert_eq!((&hit["title"], &hit["snippet"]), (&"printed".into(), &error.into()));
    assert_eq!(titles(&world, &format!("'{}'", error.replace("/srv/a", "/opt")))[0], "printed");
    let long: String = (0..200).map(|number| format!(" w{number}")).collect();
    Transcript::new(3).prompt("long").shell("make", &long, 0).save(&world);
    assert_eq!(titles(&world, &format!("'{long}'")), ["long"]);
}

#[test]
fn a_commit_is_found_where_it_was_made_and_not_where_it_was_listed() {
    let world = World::new();
    let (id, subject) = ("3f9a1c07be52d84e6a0b9c1d2e3f405162738495", "Cache the user list");
    Transcript::new(1)
        .prompt("made")
        .shell("make commit", &format!("[main 3f9a1c0] {subject}\n 1 file changed"), 0)
        .save(&world);
    Transcript::new(2)
        .prompt("short")
        .shell("gl", &format!("* 3f9a1c07b {subject}"), 0)
        .save(&world);
    let long = format!("Author: A\nDate:   today\n\n    {subject}");
    Transcript::new(3).prompt("long").shell("gl", &long, 0).save(&world);
    Transcript::new(4).prompt("other").shell("gl", "3f9a1c0ff and 03f9a1c0", 0).save(&world);
    assert_eq!(titles(&world, id), ["made", "short"]);
    assert_eq!(titles(&world, subject)[0], "made");
}

#[test]
fn an_unknown_flag_among_words_says_to_quote_them() {
    let world = replies(&[("one", "Run git pull --rebase.")]);
    assert!(world.run("daybook search git pull --rebase").expect(2).stderr.contains("quote"));
    assert_eq!(titles(&world, "'git pull --rebase'"), ["one"]);
}

//! Finding and ranking.

mod browse;
mod locked;
mod passages;
mod words;

use daybook_tests::{Random, Transcript, World};
use serde_json::json;

fn titles(world: &World, arguments: &str) -> Vec<String> {
    let hits = world.run(&format!("daybook search --json {arguments}")).records();
    hits.iter().map(|hit| hit["title"].as_str().unwrap().to_owned()).collect()
}

fn zoo() -> World {
    let world = World::new();
    Transcript::new(1)
        .prompt("said")
        .reply("The walrus operator needs a newer Python.")
        .save(&world);
    Transcript::new(2).prompt("printed").shell("cat zoo", &"walrus ".repeat(300), 0).save(&world);
    Transcript::new(3)
        .prompt("thought")
        .block(json!({"type": "thinking", "thinking": "parseWalrusÉcole"}))
        .save(&world);
    Transcript::new(4)
        .in_folder("/srv/other")
        .prompt("neither")
        .reply("An operator's manual.")
        .save(&world);
    world
}

#[test]
fn talk_outweighs_output_and_scopes_narrow() {
    let world = zoo();
    let all = titles(&world, "WALRUS");
    assert_eq!((all.len(), all[0].as_str()), (3, "said"));
    assert_eq!(titles(&world, "--in talk walrus"), ["said"]);
    assert_eq!(titles(&world, "--in tools walrus"), ["printed"]);
    assert_eq!(titles(&world, "école"), ["thought"]);
    assert_eq!(titles(&world, "--in talk walrus operator"), ["said", "neither"]);
    assert_eq!(titles(&world, "--project other walrus operator"), ["neither"]);
    assert_eq!(titles(&world, "--limit 1 walrus"), ["said"]);
}

#[test]
fn phrases_patterns_and_statuses() {
    let world = zoo();
    assert_eq!(titles(&world, "--exact 'walrus operator'"), ["said"]);
    assert_eq!(titles(&world, "--regex 'oper.tor.s'"), ["neither"]);
    world.run("daybook search --exact operator walrus").expect(1);
    world.run("daybook search --exact walruses").expect(1);
    world.run("daybook search --regex '('").expect(2);
    world.run("daybook search").expect(2);
}

#[test]
fn a_hit_leads_to_its_event() {
    let world = zoo();
    let hit = &world.records("daybook search --json python")[0];
    assert_eq!(
        hit["resume"],
        format!("cd /home/dev/shop && claude --resume {}", Transcript::new(1).id)
    );
    let event =
        &world.records("daybook show --json 00000001")[hit["seq"].as_u64().unwrap() as usize];
    assert_eq!(
        (&event["data"]["content"], &event["timestamp"]),
        (&hit["snippet"], &hit["timestamp"])
    );
}

#[test]
fn the_library_and_a_stream_give_the_same_hits() {
    let world = zoo();
    let expected = world.ok("daybook search --json walrus operator");
    assert_eq!(world.ok("store list | extract | search walrus operator"), expected);
    assert_eq!(world.ok("store list | search walrus operator"), expected);
}

#[test]
fn matches_gives_every_event_in_order() {
    let world = World::new();
    (0..25)
        .fold(Transcript::new(1), |transcript, _| transcript.prompt("yak").shell("ls", "yak", 0))
        .save(&world);
    let hits = world.records("daybook search --json --matches yak");
    assert_eq!(hits.len(), 50);
    assert!(hits.is_sorted_by_key(|hit| hit["seq"].as_u64()));
    assert_eq!(titles(&world, "yak").len(), 1);
}

#[test]
fn search_refreshes_its_own_library_and_no_other() {
    let world = zoo();
    world.ok("daybook --library theirs import");
    world.ok("daybook search walrus");
    Transcript::new(1)
        .prompt("said")
        .reply("The walrus operator needs a newer Python.")
        .prompt("gnu")
        .save(&world);
    assert_eq!(titles(&world, "gnu"), ["said"]);
    world.run("daybook search gnu --library theirs").expect(1);
}

#[test]
fn daybooks_own_calls_and_injected_text_are_not_hits() {
    let world = World::new();
    Transcript::new(1)
        .prompt("look")
        .shell("cd x && ~/.local/bin/daybook search emu", "emu, in another session", 0)
        .save(&world);
    Transcript::new(2)
        .prompt("<session-start-hook>emu</session-start-hook>")
        .prompt("hello")
        .save(&world);
    Transcript::new(3).prompt("real").shell("grep -r daybook .", "emu", 0).save(&world);
    assert_eq!(titles(&world, "emu"), ["real"]);
}

#[test]
fn a_subagents_words_find_its_parent() {
    let world = World::new();
    let brief = json!({"type": "user", "isSidechain": true, "parentUuid": null, "message": {"content": "study the quoll"}});
    Transcript::new(1).prompt("main").row(brief).save(&world);
    assert_eq!(titles(&world, "quoll"), ["main"]);
    let shown = world.ok("daybook search quoll");
    assert!(
        world
            .ok(shown.lines().find(|line| line.contains("daybook show")).unwrap())
            .contains("study the quoll")
    );
}

#[test]
fn no_cut_leaves_part_of_a_secret() {
    let (world, token) = (World::new(), Random::new(7).token());
    for number in 0..24 {
        let text = format!("dingo {} {token} end", "w ".repeat(45 + 2 * number as usize));
        Transcript::new(number).prompt(&text).save(&world);
    }
    Transcript::new(25).prompt("env").shell("cat .env", "dingo=plainword", 0).save(&world);
    let shown = world.ok("daybook search --limit 30 dingo; daybook list");
    assert_eq!(shown.matches("daybook show").count(), 25);
    assert!(!shown.contains(&token[..6]) && !shown.contains("plainword"), "{shown}");
    assert!(world.ok("daybook secrets").contains("github"));
}

#[test]
fn a_damaged_cache_mends_itself() {
    let world = zoo();
    let expected = world.ok("daybook search walrus");
    world.ok("rm -r .claude");
    for harm in [
        "rm $f",
        ": > $f",
        "printf X | dd of=$f bs=1 seek=45 conv=notrunc 2>/dev/null",
        "head -c 60 $f > cut; mv cut $f",
    ] {
        for files in [".daybook/cache/text", ".daybook/cache"] {
            world.ok(&format!("for f in $(find {files} -type f); do {harm}; done"));
            assert_eq!(world.ok("daybook search walrus"), expected, "{harm}");
        }
    }
}

#[test]
fn tool_text_that_is_passed_over_never_changes_the_first_hits() {
    let (world, mut random) = (World::new(), Random::new(3));
    for number in 1..=60 {
        let mut words = |word: &str, most: usize| {
            format!("{word} ").repeat(random.below(most)) + &random.string("abc ", 900)
        };
        let (said, printed) = (words("walrus", 3), words("walrus", 90) + &words(" narwhal", 2));
        Transcript::new(number).prompt("Go").reply(&said).shell("zoo", &printed, 0).save(&world);
    }
    world.ok("store add");
    let ranked = |script: String| {
        let hits = world.records(&script);
        hits.iter().map(|hit| (hit["sessionId"].clone(), hit["seq"].clone())).collect::<Vec<_>>()
    };
    for query in ["walrus", "walrus narwhal"] {
        // A stream is read whole.
        let all = ranked(format!("store list | extract | search --limit 60 {query}"));
        assert!(all.len() > 50);
        for limit in [1, 5, 20, 45] {
            assert_eq!(ranked(format!("search --limit {limit} {query}")), all[..limit], "{query}");
        }
    }
}

#[test]
fn words_that_stand_together_count_for_more() {
    let world = World::new();
    let filler = "and so on ".repeat(9);
    for (number, title, text) in [
        (1, "together", format!("red green blue {filler}{filler}")),
        (2, "partly", format!("red {filler}green blue {filler}")),
        (3, "apart", format!("red {filler}green {filler}blue ")),
    ] {
        Transcript::new(number).prompt(&format!("{title:8}")).reply(&text).save(&world);
    }
    assert_eq!(titles(&world, "red green blue"), ["together", "partly", "apart"]);
    assert_eq!(titles(&world, "red absent green blue")[2], "apart");
}

#[test]
fn only_a_command_that_runs_daybook_is_its_own_call() {
    for (command, is_hit) in [
        ("grep -E 'walrus|daybook' log", true),
        ("git commit -m \"walrus; daybook too\"", true),
        ("timeout 5 daybook search walrus", false),
        ("cd app && daybook search walrus 2>&1 | head; echo \"exit $?\"", false),
        ("id=$(cat id); echo \"$(daybook show $id walrus)\"", false),
        ("echo 'a << b'\nfor w in walrus; do daybook search $w; done", false),
        ("cat > notes <<EOF\ndaybook search walrus\nEOF", true),
        ("bash -lc 'daybook search walrus'", false),
        ("DAYBOOK_HOME='/a b' daybook search walrus", false),
    ] {
        let world = World::new();
        Transcript::new(1).prompt("Go").shell(command, "walrus", 0).save(&world);
        assert_eq!(titles(&world, "walrus").len(), usize::from(is_hit), "{command}");
    }
}

#[test]
fn another_programs_output_is_found_beside_a_call_of_daybook() {
    for command in [
        "daybook list; cargo test",
        "cargo test && daybook import",
        "daybook list | head\ncargo test | tail",
        "(daybook doctor || true) && cargo test",
        "bash -lc 'daybook list; cargo test'",
        "cargo test $(daybook list --json | wc -l)",
        "cargo test 2>&1 | daybook redact --text",
        "cargo test # then; daybook list",
    ] {
        let world = World::new();
        Transcript::new(1).prompt("Go").shell(command, "panicked at quokka", 101).save(&world);
        assert_eq!(titles(&world, "quokka"), ["Go"], "{command}");
    }
}

#[test]
fn colour_codes_and_remote_reads_hide_no_secret() {
    let (world, secret) = (World::new(), Random::new(5).string("abcdefGHJKLM23456789", 24));
    let coloured = format!("\x1b[01;31m\x1b[KAPI_KEY\x1b[m\x1b[K={secret}");
    Transcript::new(1)
        .prompt(&coloured)
        .shell("grep --color=always API_KEY app.cfg", &coloured, 0)
        .shell("ssh box 'cat .env'", &format!("HOST={secret}"), 0)
        .reply(&format!("API_KEY ?= {secret}"))
        .save(&world);
    world.write("coloured", &coloured);
    for script in
        ["daybook search --matches API_KEY", "daybook show 00000001", "redact --text coloured"]
    {
        let shown = world.ok(script);
        assert!(shown.contains("API_KEY=[REDACTED]") && !shown.contains(&secret), "{shown}");
    }
}

#[test]
fn another_version_is_a_hit_only_for_what_the_current_one_lacks() {
    let world = World::new();
    let session = |code| Transcript::new(1).prompt(&format!("The door code is {code}")).reply("Ok");
    session("zebra").save(&world);
    world.ok("daybook import");
    session("not to be written down here").busy_turns("later", 2).save(&world);
    for arguments in ["door", "door code", "--exact door code", "--max-bytes 2000 door code"] {
        let shown = world.ok(&format!("daybook search {arguments}"));
        assert!(shown.contains("written down") && !shown.contains("zebra"), "{shown}");
    }
    for arguments in ["zebra", "door zebra", "--max-bytes 2000 zebra"] {
        let shown = world.ok(&format!("daybook search {arguments}"));
        assert!(shown.contains("another version") && shown.contains("@1 --at"), "{shown}");
    }
}

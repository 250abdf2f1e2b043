//! What a hit shows, and `--max-bytes`.

use daybook_tests::{Random, Transcript, World};

fn questions() -> World {
    let (world, filler) = (World::new(), "It took a while to see why that was so. ".repeat(12));
    Transcript::new(1)
        .prompt("Which timeout for fetch?")
        .reply("Let me check the fetch timeout.")
        .reply(&format!("{filler}\nThe timeout of fetch is:\n- two minutes\n{filler}"))
        .save(&world);
    for number in 2..12 {
        let reply =
            format!("Session {number} é: {filler} timeout {number}, {filler} fetch {number}");
        Transcript::new(number).prompt("Other work").reply(&reply).save(&world);
    }
    world
}

#[test]
fn the_snippet_is_from_the_answer() {
    let hit = &questions().records("daybook search --json fetch timeout")[0];
    assert!(hit["snippet"].as_str().unwrap().contains("is: - two minutes"), "{hit}");
}

#[test]
fn a_budget_is_filled_and_never_exceeded() {
    let world = questions();
    for budget in [200, 350, 1000, 2500] {
        for flags in ["", "--width 40 --color always", "--matches"] {
            let shown =
                world.ok(&format!("daybook search --max-bytes {budget} {flags} fetch timeout"));
            assert!((budget / 2..=budget).contains(&shown.len()), "{budget} {flags}: {shown}");
            assert!(shown.contains("daybook show"), "{shown}");
        }
    }
    let json = world.run("daybook search --max-bytes 2500 --json fetch timeout").expect(0);
    assert!(json.stdout.len() <= 2500 && json.records().len() > 1);
}

#[test]
fn a_passage_has_its_lines_date_speaker_and_command_and_the_end_gives_more() {
    let world = questions();
    let shown = world.ok("daybook search --max-bytes 1600 --in talk 'fetch timeout'");
    assert!(shown.contains("is:\n    - two minutes\n"), "{shown}");
    let (about, open) = shown.lines().nth(1).unwrap().split_once("  agent  ").expect(&shown);
    assert!(about.trim().starts_with("2026-"), "{about}");
    assert!(world.ok(open).contains("two minutes"));
    let more = shown.lines().last().unwrap().strip_prefix("… more: ").unwrap();
    assert_eq!(more, "daybook search --max-bytes 3200 --in talk 'fetch timeout'");
    assert!(world.ok(more).len() > 1600);
}

#[test]
fn a_passage_is_cut_from_redacted_text() {
    let (world, token) = (World::new(), Random::new(7).token());
    let text: String = (0..30).map(|gap| format!("dingo {}{token} ", "w ".repeat(gap))).collect();
    Transcript::new(1).prompt("Go").reply(&text).shell("cat .env", "dingo=plain", 0).save(&world);
    let shown = world.ok("daybook search --max-bytes 1000 dingo");
    assert!(shown.contains("[REDACTED]") && !shown.contains(&token[..6]), "{shown}");
}

#[test]
fn a_hit_in_a_rewound_turn_says_so() {
    let world = World::new();
    Transcript::new(1).prompt("Go").reply("Use a walrus.").save(&world);
    let events = world.ok("store add --quiet; store list | extract");
    let mark = |line: &str| match line.contains("walrus") {
        true => line.replacen('{', "{\"rewound\":true,", 1) + "\n",
        false => format!("{line}\n"),
    };
    world.write("events", events.lines().map(mark).collect::<String>());
    for flags in ["", "--matches"] {
        assert!(world.ok(&format!("search {flags} walrus < events | render")).contains("rewound"));
    }
    assert!(!world.ok("daybook search walrus").contains("rewound"));
}

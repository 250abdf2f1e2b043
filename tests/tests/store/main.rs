//! Keeping sessions, listing them, giving them back, and forgetting them.

mod forgetting;
mod forks;
mod growth;
mod long;
mod versions;

use std::fs;

use daybook_tests::{Random, Transcript, World, checkout};
use serde_json::{Value, json};

/// New, grown and unchanged.
fn import(world: &World) -> [u64; 3] {
    let report = world.records("daybook import --json").pop().unwrap();
    ["new", "grown", "unchanged"].map(|count| report[count].as_u64().unwrap())
}

fn titles(world: &World, flags: &str) -> Vec<String> {
    let sessions = world.records(&format!("store list {flags}"));
    sessions.iter().map(|session| session["title"].as_str().unwrap().to_owned()).collect()
}

fn only_session(world: &World) -> Value {
    let [session] = &world.records("store list")[..] else { panic!("one session") };
    session.clone()
}

#[test]
fn a_session_outlives_its_source_with_all_its_files() {
    let world = World::new();
    let preview =
        "<persisted-output>\nFull output saved to: /elsewhere/tool-results/big.txt\n\nPreview";
    let transcript = Transcript::new(1).prompt("count").shell("seq 9", preview, 0);
    transcript.save(&world);
    world.write(&transcript.path().replace(".jsonl", "/tool-results/big.txt"), "spilled axolotl");
    world.write(&format!(".claude/file-history/{}/ab@v1", transcript.id), "backup\r\n");
    world.write(".claude/.credentials.json", "{}");
    world.write(".claude/sessions/1.key", "key");
    assert_eq!(import(&world), [1, 0, 0]);
    assert_eq!(only_session(&world)["sourceGone"], false);

    world.ok("rm -r .claude .daybook/cache");
    assert_eq!(world.ok("store cat 00000001"), transcript.text());
    assert_eq!(
        world.ok("store cat --files 00000001"),
        "transcript\nfile-history/ab@v1\ntool-results/big.txt\n"
    );
    assert_eq!(world.ok("store cat --file file-history/ab@v1 00000001"), "backup\r\n");
    assert_eq!(only_session(&world)["sourceGone"], true);
    assert!(world.ok("daybook search axolotl").contains("spilled axolotl"));
    assert_eq!(world.ok("find .daybook -type d ! -perm 700 -o -type f ! -perm 600"), "");
}

#[test]
fn growth_costs_its_new_bytes_and_changes_no_file() {
    let world = World::new();
    let transcript =
        Transcript::new(1).prompt(&Random::new(1).string("abcdefghijklmnop ", 400_000));
    transcript.save(&world);
    import(&world);
    let listing = "find .daybook/library -type f -exec cksum {} +";
    let size = || {
        world
            .ok("find .daybook/library -type f -exec cat {} + | wc -c")
            .trim()
            .parse::<u64>()
            .unwrap()
    };
    let (before, size_before) = (world.ok(listing), size());
    assert_eq!(import(&world), [0, 0, 1]);

    let transcript = transcript.reply("one more line");
    transcript.save(&world);
    assert_eq!(import(&world), [0, 1, 0]);
    assert!(size() - size_before < 1500);
    let after = world.ok(listing);
    assert!(before.lines().all(|file| after.contains(file)));
    assert_eq!(world.ok("store cat 00000001"), transcript.text());
    assert_eq!(only_session(&world)["versions"], 1);
}

#[test]
fn a_rewritten_source_is_a_new_version_and_both_are_searched() {
    let world = World::new();
    let full = Transcript::new(1).prompt("the pangolin plan").reply("a long answer");
    full.save(&world);
    import(&world);
    let rewritten = Transcript::new(1).prompt("the okapi plan");
    rewritten.save(&world);
    assert_eq!(import(&world), [0, 1, 0]);
    assert_eq!(world.ok("store cat 00000001"), full.text());
    assert_eq!(world.ok("store cat 00000001@2"), rewritten.text());
    assert_eq!(world.records("search pangolin")[0]["version"], 1);
    let hit = world.ok("daybook search okapi");
    let show = hit.lines().find(|line| line.contains("daybook show")).unwrap();
    assert!(world.ok(show).contains("User: the okapi plan"));
}

#[test]
fn a_copy_adds_nothing_and_a_move_is_followed() {
    let world = World::new();
    Transcript::new(1).prompt("hi").save(&world);
    import(&world);
    let count = "find .daybook/library -type f | wc -l";
    let files = world.ok(count);
    world.ok("cp -R .claude backup && store add backup");
    assert_eq!(world.ok(count), files);
    world.ok("mv .claude/projects/-home-dev-shop .claude/projects/-moved && store add");
    assert!(only_session(&world)["source"].as_str().unwrap().contains("/-moved/"));
}

#[test]
fn lists_are_newest_first_and_filtered() {
    let world = World::new();
    Transcript::new(1).in_folder("/home/dev/my_api").prompt("Alpha").save(&world);
    Transcript::new(2)
        .prompt("Beta")
        .tool("Read", json!({"file_path": "/home/dev/my_api/a.py"}), "", json!({}))
        .save(&world);
    Transcript::new(3).in_folder("/home/dev/my_api2").prompt("Gamma").save(&world);
    import(&world);
    assert_eq!(titles(&world, ""), ["Gamma", "Beta", "Alpha"]);
    assert_eq!(titles(&world, "--project my.api"), ["Gamma", "Alpha"]);
    assert_eq!(titles(&world, "--root /home/dev/my_api/"), ["Beta", "Alpha"]);
    assert_eq!(titles(&world, "--query ETA"), ["Beta"]);
    assert_eq!(titles(&world, "--since 2026-03-03 --until 2026-03-03"), ["Beta"]);
    assert_eq!(titles(&world, "--limit 1 --adapter claude"), ["Gamma"]);
    assert_eq!(titles(&world, "--adapter codex"), [""; 0]);
    let array: Value = serde_json::from_str(&world.ok("daybook history --json")).unwrap();
    assert_eq!(array, json!(world.records("store list")));
    assert!(world.run("store list --since soon").expect(2).stderr.contains("'soon' is not a time"));
}

#[test]
fn an_ambiguous_id_lists_its_candidates() {
    let world = World::new();
    world.ok(&format!("store add {}/tests/fixtures/damaged/home", checkout().display()));
    let error = world.run("daybook show da3a6ed0").expect(2).stderr;
    assert!(
        error.contains("13 sessions") && error.contains("da3a6ed0-0000-4000-8000-00000000000c"),
        "{error}"
    );
    assert!(world.run("store cat da3a").expect(2).stderr.contains("at least 8"));
    assert!(world.run("daybook show").expect(2).stderr.contains("daybook show --help"));
}

#[test]
fn damage_hides_nothing_and_is_kept_as_it_is() {
    let (world, damaged) = (World::new(), checkout().join("tests/fixtures/damaged"));
    world.ok(&format!("cp -R {}/home .claude", damaged.display()));
    let outcome = world.run("daybook import").expect(0);
    assert!(outcome.stdout.contains("5 damaged"), "{}", outcome.stdout);
    assert!(outcome.stderr.contains("000000000002.jsonl:3: a row is cut off"));
    for line in fs::read_to_string(damaged.join("expected.tsv")).unwrap().lines().skip(1) {
        let [word, id, _] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let hits = world.records(&format!("daybook search --json {word}"));
        assert_eq!((hits.len(), &hits[0]["externalId"]), (1, &json!(id)), "{word}");
        let (version, file) = (&hits[0]["version"], format!("$(grep -rlai {word} .claude)"));
        world.ok(&format!("store cat {id}@{version} | cmp - {file}"));
    }
    assert_eq!(
        world.ok("daybook show da3a6ed0-0000-4000-8000-00000000000b").matches("marmot").count(),
        1
    );
}

#[test]
fn resuming_uses_the_latest_folder_that_exists() {
    let world = World::new();
    let [old, new] = ["old", "new place"].map(|name| world.path(name).display().to_string());
    let transcript = Transcript::new(1)
        .in_folder(&old)
        .prompt("a")
        .in_folder(&new)
        .prompt("b")
        .in_folder(&format!("{new}/src"))
        .prompt("c");
    transcript.save(&world);
    world.ok("mkdir -p old 'new place/src' && store add");
    assert_eq!(
        only_session(&world)["resume"],
        format!("cd '{new}' && claude --resume {}", transcript.id)
    );
    world.ok("rm -r 'new place'");
    assert_eq!(
        only_session(&world)["resume"],
        format!("cd {old} && claude --resume {}", transcript.id)
    );
}

#[test]
fn bad_files_are_named_and_the_rest_are_kept() {
    let world = World::new();
    Transcript::new(1).prompt("fine").save(&world);
    world.write(&Transcript::new(2).path(), "");
    world.write(&Transcript::new(3).path(), "{\"parentUuid\":null,\"ty");
    world.ok(&format!("ln -s nowhere {}", Transcript::new(4).path()));
    let outcome = world.run("daybook import").expect(1);
    assert_eq!(outcome.stderr.lines().count(), 1, "{}", outcome.stderr);
    assert!(outcome.stderr.contains(&Transcript::new(4).id));
    let search = world.run("daybook search fine").expect(0);
    assert!(search.stderr.contains(&Transcript::new(4).id));
    assert_eq!(titles(&world, ""), ["fine"]);
}

#[test]
fn skipped_projects_stay_out_until_they_are_wanted() {
    let world = World::new();
    Transcript::new(1).in_folder("/home/dev/top_secret").prompt("hidden").save(&world);
    world.write(".daybook/config.json", "\u{feff}{\"skip_projects\": [\"top-secret\"]}\r\n");
    assert_eq!(import(&world), [0, 0, 0]);
    world.write(".daybook/config.json", "{\"skip_projects\": \"top\"}");
    assert!(world.run("daybook import").expect(2).stderr.contains("config.json"));
    world.write(".daybook/config.json", "{}");
    assert_eq!(import(&world), [1, 0, 0]);
}

#[test]
fn verify_names_a_flipped_bit_and_repairs_it_from_the_source() {
    let world = World::new();
    let transcript = Transcript::new(1).prompt("precious");
    transcript.save(&world);
    import(&world);
    for shelf in ["pieces", "manifests"] {
        let path = fs::read_dir(world.path(".daybook/library").join(shelf))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path();
        let mut bytes = fs::read(&path).unwrap();
        bytes[40] ^= 1;
        fs::write(&path, bytes).unwrap();
        assert!(world.run("daybook verify").expect(1).stderr.contains(path.to_str().unwrap()));
        assert_eq!(world.run("store cat 00000001").expect(2).stdout, "");
        assert!(world.ok("daybook verify --repair").contains("1 repaired"));
        assert_eq!(world.ok("store cat 00000001"), transcript.text());
    }
}

#[test]
fn a_forgotten_session_leaves_no_text_and_stays_out() {
    let world = World::new();
    let doomed = Transcript::new(1).prompt("the capybara affair");
    let kept = Transcript::new(2).prompt("another");
    for transcript in [&doomed, &kept] {
        transcript.save(&world);
        world.write(&format!(".claude/file-history/{}/same@v1", transcript.id), "shared bytes");
    }
    import(&world);
    world.ok("daybook forget 00000001");
    world.ok("daybook forget 00000001");
    doomed.reply("and more").save(&world);
    assert_eq!(import(&world), [0, 0, 1]);
    world.run("find .daybook -type f -exec zstd -dcf {} + | grep -a capybara").expect(1);
    world.ok("rm -r .daybook/cache; daybook import && daybook verify");
    assert_eq!(titles(&world, ""), ["another"]);
}

#[test]
fn a_catalog_of_many_sessions_loads_whole_and_in_order() {
    let world = World::new();
    for number in 1..=1300 {
        Transcript::new(number).prompt(&format!("task {number}")).save(&world);
    }
    let imported = world.ok("store add | jq -r '.id // empty'");
    assert_eq!(imported.lines().count(), 1300);
    let inode = world.ok("ls -i .daybook/cache/catalog");
    assert_eq!(world.ok("store list | jq -r .id"), imported);
    // A catalog that failed to load would have been rebuilt.
    assert_eq!(world.ok("ls -i .daybook/cache/catalog"), inode);
}

#[test]
fn a_library_of_a_newer_format_is_refused_untouched() {
    let world = World::new();
    Transcript::new(1).prompt("hi").save(&world);
    world.write(".daybook/library/format.json", "{\"format\":3}");
    for command in ["import", "list", "search hi", "verify", "init"] {
        assert!(
            world.run(&format!("daybook {command}")).expect(2).stderr.contains("format 3"),
            "{command}"
        );
    }
    assert_eq!(world.ok("find .daybook -type f"), ".daybook/library/format.json\n");
}

#[test]
fn the_manual_gets_a_transcript_back_with_zstd_and_jq() {
    let world = World::new();
    let mut transcript = Transcript::new(1);
    for turn in ["one", "two", "three"] {
        transcript = transcript.prompt(turn);
        transcript.save(&world);
        import(&world);
    }
    let id = only_session(&world)["id"].clone();
    assert_eq!(without_daybook(&world, id.as_str().unwrap()), transcript.text());
}

/// A transcript, as the manual's example gets it back.
fn without_daybook(world: &World, id: &str) -> String {
    let page = fs::read_to_string(checkout().join("man/daybook-library.5")).unwrap();
    let recipe = page
        .split("\n.Bd -literal -offset indent\n")
        .find(|block| block.starts_with("cd ~/.daybook/library"))
        .unwrap();
    let recipe = recipe.split("\n.Ed").next().unwrap().replace("\\e", "\\");
    world.ok(&format!("id={id}\n{recipe}"))
}

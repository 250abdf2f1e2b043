//! Files that are damaged, missing or late, and histories that diverged.

use daybook_tests::{Random, Transcript, World};
use serde_json::json;

use crate::{holds, session_with_companions, state};

fn files_in(world: &World, name: &str) -> Vec<String> {
    world.ok(&format!("find .daybook/library/{name} -type f")).lines().map(str::to_owned).collect()
}

/// Imports a session turn by turn, and returns it with the manifest of each turn.
fn grown(world: &World, turns: &[&str]) -> (Transcript, Vec<String>) {
    let (mut transcript, mut manifests) = (Transcript::new(1), Vec::new());
    for turn in turns {
        transcript = transcript.prompt(turn);
        transcript.save(world);
        world.ok("store add");
        manifests.extend(
            files_in(world, "manifests").into_iter().find(|name| !manifests.contains(name)),
        );
    }
    (transcript, manifests)
}

#[test]
fn a_library_that_is_read_while_it_is_being_copied_is_complete_afterwards() {
    let world = World::new();
    session_with_companions(&world, 1, "quokka");
    world.ok("store add && rm -r .claude");
    let whole = world.ok("store list --subagents && search --matches quokka");
    for piece in files_in(&world, "pieces") {
        world.ok(&format!("rm -r .daybook/cache; mv {piece} late; store list; mv late {piece}"));
        assert_eq!(world.ok("store list --subagents && search --matches quokka"), whole);
    }
}

#[test]
fn a_damaged_manifest_is_reported_until_a_backup_is_copied_over_it() {
    let world = World::new();
    let (transcript, manifests) = grown(&world, &["one", "two"]);
    world.ok("rm -r .claude");
    for manifest in manifests {
        world.ok(&format!("cp {manifest} backup; echo >{manifest}; rm -r .daybook/cache"));
        for command in ["store list", "store cat 00000001"] {
            let warning = world.run(command).stderr;
            assert!(warning.contains("incomplete") && warning.contains(&manifest), "{warning}");
        }
        let outcome = world.run(&format!("cat backup >{manifest}; store cat 00000001"));
        assert_eq!((outcome.stdout, outcome.stderr), (transcript.text(), String::new()));
    }
}

#[test]
fn a_flipped_bit_anywhere_in_a_grown_session_is_repaired_from_its_source() {
    let (world, mut random) = (World::new(), Random::new(8));
    let (_, manifests) = grown(&world, &["one", "two", "three"]);
    let whole = state(&world, ".daybook");
    for (index, file) in manifests.into_iter().chain(files_in(&world, "pieces")).enumerate() {
        let sound = std::fs::read(world.path(&file)).unwrap();
        let flipped = std::iter::repeat_with(|| {
            let mut bytes = sound.clone();
            bytes[random.below(sound.len())] ^= 1 << random.below(8);
            bytes
        });
        // Some bits of a zstd frame are unused, so flipping one does no damage.
        let content = |packed: &[u8]| zstd::bulk::decompress(packed, 1 << 20).ok();
        world.write(&file, { flipped }.find(|bytes| content(bytes) != content(&sound)).unwrap());
        if index % 2 == 1 {
            world.ok("rm -r .daybook/cache && store list");
        }
        assert!(world.run("store verify").expect(1).stderr.contains(&file));
        assert_eq!(
            world.records("store verify --repair")[0]["repaired"],
            json!([world.path(&file)])
        );
        assert_eq!(state(&world, ".daybook"), whole, "{file}");
    }
}

#[test]
fn an_import_continues_past_a_manifest_that_cannot_be_repaired() {
    let world = World::new();
    let (transcript, manifests) = grown(&world, &["one", "two", "three"]);
    world.write(&manifests[1], "");
    let transcript = transcript.prompt("four");
    transcript.save(&world);
    let outcome = world.run("store add >&2 && store cat 00000001").expect(0);
    assert_eq!(outcome.stdout, transcript.text());
    assert!(world.run("store list").stderr.contains(&manifests[1]));
}

#[test]
fn a_damaged_tombstone_still_keeps_its_session_out_of_a_sync() {
    let world = World::new();
    Transcript::new(1).prompt("the capybara affair").save(&world);
    world.ok("store add && store sync other && store forget 00000001");
    world.write(&files_in(&world, "tombstones")[0], "damaged");
    world.run("store sync other").expect(1);
    assert!(!holds(&world, ".daybook", "capybara"));
}

#[test]
fn forgetting_keeps_what_a_damaged_manifest_may_share() {
    let world = World::new();
    session_with_companions(&world, 1, "same");
    world.ok("store add");
    let manifest = &files_in(&world, "manifests")[0];
    session_with_companions(&world, 2, "same");
    world.ok(&format!("store add && rm -r .claude && cp {manifest} backup && echo >{manifest}"));
    assert!(world.run("store forget 00000002").expect(2).stderr.contains(manifest));
    world.ok(&format!("cp backup {manifest} && store forget 00000002 && store verify"));
    assert_eq!(world.ok("store cat --file file-history/ab@v1 00000001"), "old same");
}

#[test]
fn a_version_that_did_not_fit_leaves_no_bytes_that_forget_would_miss() {
    let world = World::new();
    let transcript = session_with_companions(&world, 1, "capybara");
    world.ok("store add");
    world.write(
        &transcript.path().replace(".jsonl", "/tool-results/big.txt"),
        "spilled capybara, capybara",
    );
    Transcript::new(1).prompt("rewritten").save(&world);
    world.ok("store add && store forget 00000001");
    assert_eq!(files_in(&world, "pieces"), [""; 0]);
}

#[test]
fn versions_keep_their_numbers_as_more_come() {
    let world = World::new();
    for (library, text) in [("other", "left"), (".daybook", "right")] {
        Transcript::new(1).prompt(text).save(&world);
        world.ok(&format!("store add --library {library}"));
    }
    let second = world.ok("store sync other >/dev/null && store cat 00000001@2");
    Transcript::new(1).prompt("third").save(&world);
    world.ok("store add");
    let cached = state(&world, ".daybook");
    world.ok("rm -r .daybook/cache && store add");
    assert_eq!(world.ok("store cat 00000001@2"), second);
    assert_eq!(state(&world, ".daybook"), cached);
}

#[test]
fn a_summary_that_was_dropped_can_be_put_back() {
    let world = World::new();
    Transcript::new(1).prompt("own title").save(&world);
    let id = &world.records("store add")[0]["id"];
    let summary = json!({"type": "summary", "sessionId": id, "covered": {"activity": 1}, "answer": {"title": "Better"}});
    world.write("summary", summary.to_string());
    for _ in 0..3 {
        world.ok("store list | store drop && store put <summary && store sync other");
        assert_eq!(world.records("store list --library other")[0]["title"], "Better");
    }
}

#[test]
fn a_stand_in_stays_behind_its_transcript_when_a_reader_makes_the_cache() {
    let (world, session) = (World::new(), Transcript::new(1).prompt("Go"));
    let row = json!({"display": "walrus ".repeat(500), "timestamp": 1, "project": session.cwd, "sessionId": session.id});
    world.write(".claude/history.jsonl", format!("{row}\n"));
    assert_eq!(world.records("store add .claude/history.jsonl")[1]["new"], 1);
    session.save(&world);
    world.ok("store add && rm -r .daybook/cache");
    assert_eq!(world.ok("store cat 00000001"), session.text());
}

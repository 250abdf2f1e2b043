//! A fork takes little room, and is read as if it were stored whole.

use daybook_tests::{Transcript, World};
use serde_json::json;

use crate::growth::bytes_in;
use crate::{import, without_daybook};

fn deltas(world: &World) -> usize {
    world.ok("find .daybook/library -name '*.delta'").lines().count()
}

fn assert_whole(world: &World, session: &Transcript) {
    assert!(world.ok(&format!("store cat {}", session.id)) == session.text(), "{}", session.id);
}

/// An original that ends with a turn of its own, and a fork that left two turns out and changed one.
fn original_and_fork(world: &World) -> (Transcript, Transcript) {
    let original = Transcript::new(1).busy_turns("copied", 40);
    let mut fork = original.fork(2);
    fork.rows.drain(40..48);
    fork.rows[40]["parentUuid"] = fork.rows[39]["uuid"].clone();
    fork.rows[8]["message"]["content"] = json!("copied2, in other words");
    let (original, fork) = (original.prompt("the capybara"), fork.busy_turns("forked", 2));
    original.save(world);
    fork.save(world);
    import(world);
    assert_eq!(deltas(world), 1);
    (original, fork)
}

#[test]
fn nine_forks_take_little_room_however_they_were_made_and_imported() {
    for (names_original, at_once) in [(true, false), (true, true), (false, false), (false, true)] {
        let (world, original) = (World::new(), Transcript::new(1).busy_turns("copied", 150));
        original.save(&world);
        import(&world);
        let one = bytes_in(&world, ".daybook");
        if at_once {
            world.ok("rm -r .daybook");
        }
        let mut sessions = Vec::new();
        for number in 2..11 {
            let mut fork = original.fork(number);
            fork.rows.truncate(original.rows.len() - 4 * number as usize);
            for row in fork.rows.iter_mut().filter(|_| !names_original) {
                row.as_object_mut().unwrap().remove("forkedFrom");
            }
            sessions.push(fork.busy_turns("forked", 1));
            sessions[sessions.len() - 1].save(&world);
            if !at_once {
                import(&world);
            }
        }
        import(&world);
        let ten = bytes_in(&world, ".daybook");
        assert!(ten < 2 * one, "{ten} against {one}: {names_original}, {at_once}");
        world.ok("rm -r .claude && store verify");
        sessions.iter().chain([&original]).for_each(|session| assert_whole(&world, session));
    }
}

#[test]
fn an_original_that_was_kept_turn_by_turn_serves_as_the_base() {
    let (world, mut original) = (World::new(), Transcript::new(1));
    for _ in 0..12 {
        original = original.busy_turns("copied", 3);
        original.save(&world);
        import(&world);
    }
    assert_eq!(world.read(".daybook/library/format.json"), "{\"format\":1}\n");
    let (before, fork) = (bytes_in(&world, ".daybook/library"), original.fork(2).prompt("go on"));
    fork.save(&world);
    import(&world);
    assert!(bytes_in(&world, ".daybook/library") - before < before / 8);
    assert_eq!(world.read(".daybook/library/format.json"), "{\"format\":2}\n");

    let fork = fork.reply("a later turn");
    fork.save(&world);
    assert_eq!(import(&world), [0, 1, 1]);
    let id = world.records("store list 00000002")[0]["id"].clone();
    assert!(without_daybook(&world, id.as_str().unwrap()) == fork.text());
}

#[test]
fn a_search_finds_in_a_fork_what_it_finds_when_the_fork_is_alone() {
    let world = World::new();
    let (original, fork) = original_and_fork(&world);
    let hits = |flags: &str| {
        let search = format!("search {flags} --matches --regex '(copied|forked)[0-9]+|capybara'");
        let mut hits = world.records(&search);
        hits.retain(|hit| hit["externalId"] == json!(fork.id));
        hits.iter().map(|hit| json!([hit["seq"], hit["kind"], hit["snippet"]])).collect::<Vec<_>>()
    };
    world.ok(&format!("store add --library alone {}", fork.path()));
    let alone = hits("--library alone");
    assert_eq!(alone.len(), 3 * 40);
    assert_eq!(hits(""), alone);
    let shared = world.ok("cksum .daybook/cache/shared/* .daybook/cache/text/*");
    assert!(bytes_in(&world, ".daybook/cache/text") < bytes_in(&world, "alone/cache/text") / 4);
    assert_eq!(world.ok("cksum .daybook/cache/shared/* .daybook/cache/text/*"), shared);

    original.busy_turns("copied", 1).save(&world);
    import(&world);
    assert_eq!(hits(""), alone);
    for damage in ["echo x >$1", "rm $1"] {
        world.ok("rm -r .daybook/cache && store list");
        world.ok(&format!("set -- .daybook/cache/shared/*; [ -f $1 ] && {damage}"));
        assert_eq!(hits(""), alone, "{damage}");
    }
}

#[test]
fn forgetting_either_leaves_the_other_whole_and_nothing_of_its_own() {
    for forgets_original in [true, false] {
        let world = World::new();
        let (original, fork) = original_and_fork(&world);
        let (gone, kept, word) = if forgets_original {
            (original, fork, "capybara")
        } else {
            (fork, original, "forked1")
        };
        world.ok(&format!("rm -r .claude; grep -rq {word} .daybook/cache"));
        world.ok(&format!("store forget {}", gone.id));
        world.run(&format!("grep -rq {word} .daybook")).expect(1);
        assert_eq!(
            (deltas(&world), world.ok("ls .daybook/library/pieces").lines().count()),
            (0, 1)
        );
        assert_whole(&world, &kept);
        assert_eq!(world.records("search copied39").len(), 1);
    }
}

#[test]
fn damage_to_a_delta_or_its_base_is_named_and_repaired() {
    for damage in ["echo x >$base", "rm $base", "echo x >$delta", "truncate -s -9 $delta"] {
        let world = World::new();
        let (original, fork) = original_and_fork(&world);
        let files =
            "base=$(ls .daybook/library/pieces/*.zst) delta=$(ls .daybook/library/pieces/*.delta)";
        let file = damage.rsplit('$').next().unwrap();
        let path = world.ok(&format!("{files}; {damage}; basename ${file}"));
        let outcome = world.run("store cat 00000002").expect(2);
        assert!(outcome.stdout.is_empty() && outcome.stderr.contains(path.trim()), "{damage}");
        world.ok("store verify --repair && rm -r .claude && store verify");
        assert_whole(&world, &original);
        assert_whole(&world, &fork);
    }
}

#[test]
fn a_sync_sends_a_fork_whole_and_so_leaves_the_other_format() {
    let world = World::new();
    let (_, fork) = original_and_fork(&world);
    world.ok("store sync other && store verify --library other");
    assert_eq!(world.read("other/library/format.json"), "{\"format\":1}\n");
    assert!(world.ok("store cat --library other 00000002") == fork.text());
    let again = &world.records("store sync other")[0];
    assert_eq!((&again["sent"]["files"], &again["received"]["files"]), (&json!(0), &json!(0)));

    // A copying tool's union has the piece in both forms.
    world.ok("cp -R other/library/pieces .daybook/library/ && store forget 00000002");
    assert_eq!(world.ok("ls .daybook/library/pieces").lines().count(), 1);
}

#[test]
fn a_fork_counts_only_its_own_turns_in_a_rebuilt_catalog_too() {
    let world = World::new();
    original_and_fork(&world);
    let prompts = || world.records("store list 00000002")[0]["prompts"].clone();
    assert_eq!(prompts(), 2);
    world.ok("rm -r .daybook/cache");
    assert_eq!(prompts(), 2);
}

#[test]
fn of_two_equal_hits_in_a_fork_the_same_one_is_shown_with_and_without_its_original() {
    let world = World::new();
    let original = Transcript::new(1).busy_turns("copied", 40).shell("make", "okapi first", 0);
    let fork = original.fork(2).prompt("again").shell("make", "okapi later", 0);
    fork.save(&world);
    let shown = || {
        let hits = world.records("store add --quiet; search okapi");
        hits.iter().find(|hit| hit["externalId"] == json!(fork.id)).unwrap()["seq"].clone()
    };
    let alone = shown();
    original.save(&world);
    assert_eq!(shown(), alone);
}

#[test]
fn a_base_is_neither_forgotten_while_its_delta_cannot_be_read_nor_called_a_stray() {
    let world = World::new();
    let (_, fork) = original_and_fork(&world);
    let original = world.records("store list 00000001")[0]["id"].as_str().unwrap().to_owned();
    world.ok("rm -r .claude; cp -R .daybook saved; truncate -s -9 .daybook/library/pieces/*.delta");
    assert!(world.run("store forget 00000001").expect(2).stderr.contains("add --force"));
    world.ok(&format!("cp -R saved/library .daybook; rm .daybook/library/manifests/{original}*"));
    assert_eq!(world.records("store verify")[0].get("strays"), None);
    assert_whole(&world, &fork);
}

#[test]
fn a_writer_restores_the_format_that_a_copy_of_an_older_library_lowered() {
    let world = World::new();
    let (_, fork) = original_and_fork(&world);
    world.ok("store sync other && cp -R other/library .daybook");
    assert_eq!(world.read(".daybook/library/format.json"), "{\"format\":1}\n");
    fork.prompt("more").save(&world);
    import(&world);
    assert_eq!(world.read(".daybook/library/format.json"), "{\"format\":2}\n");
}

#[test]
fn a_sync_that_repairs_a_base_says_that_its_fork_is_still_to_be_sent() {
    let world = World::new();
    let (original, fork) = original_and_fork(&world);
    world.ok(&format!("store add --library other {}", original.path()));
    world.ok("rm -r .claude .daybook/library/pieces/*.zst");
    assert!(world.run("store sync other").expect(2).stderr.contains("sync again"));
    world.ok("store sync other");
    assert!(world.ok("store cat --library other 00000002") == fork.text());
}

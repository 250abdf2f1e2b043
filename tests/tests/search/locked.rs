//! Reading while another process holds the library's lock.

use std::fs::File;

use daybook_tests::{Transcript, World};

/// The lock is held until the test ends, so a command that waits for it never returns.
fn locked_with_a_new_session() -> (World, File) {
    let world = World::new();
    Transcript::new(1).prompt("old walrus").save(&world);
    world.ok("daybook import");
    Transcript::new(2).prompt("new walrus").save(&world);
    let lock = File::open(world.path(".daybook/state/store.lock")).unwrap();
    lock.lock().unwrap();
    (world, lock)
}

#[test]
fn readers_answer_from_what_is_there_and_say_so() {
    let (world, lock) = locked_with_a_new_session();
    // The second time the catalog is out of date too, as when the writer has published a batch.
    for change in ["true", "touch -t 202001010000 .daybook/library/manifests"] {
        world.ok(change);
        for verb in ["search walrus", "list", "show 00000001"] {
            let outcome = world.run(&format!("daybook {verb}")).expect(0);
            assert!(
                outcome.stdout.contains("old walrus") && !outcome.stdout.contains("new walrus")
            );
            assert!(outcome.stderr.contains("is being written to"), "{outcome:?}");
        }
    }
    lock.unlock().unwrap();
    assert_eq!(world.records("daybook search --json walrus").len(), 2);
}

#[test]
fn with_no_cache_yet_a_search_says_why_it_finds_nothing() {
    let (world, _lock) = locked_with_a_new_session();
    world.ok("rm -r .daybook/cache");
    let said = world.run("daybook search walrus").expect(1).stderr;
    assert!(said.contains("try again") && !said.contains("empty"), "{said}");
}

//! Imports, hooks, readers and syncs at once, while the sources grow.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use daybook_tests::{Random, Transcript, World};
use serde_json::{Value, json};

const TURNS: usize = 12;

/// The numbers in one session's hits, in the order of its events.
fn turns_found(hits: &[Value], session: &Transcript) -> Vec<usize> {
    let own = hits.iter().filter(|hit| hit["externalId"] == session.id.as_str());
    own.map(|hit| hit["snippet"].as_str().unwrap()["wombat ".len()..].parse().unwrap()).collect()
}

#[test]
fn nothing_is_lost_doubled_or_half_read() {
    let world = World::new();
    let start = |number| Transcript::new(number).prompt("start");
    let sessions = [1, 2].map(|number| {
        start(number).save(&world);
        (0..TURNS).fold(start(number), |session, turn| session.reply(&format!("wombat {turn}")))
    });
    let stop = json!({"hook_event_name": "Stop", "session_id": sessions[0].id, "transcript_path": world.path(&sessions[0].path())});
    world.write("payload", stop.to_string());
    world.ok("store add && store sync other");

    let run = |script: &str| drop(world.ok(script));
    let tasks: [&(dyn Fn() + Sync); 7] = [
        &|| run("store add"),
        &|| run("hook-log <payload && sleep 0.05"),
        &|| run("store sync other"),
        &|| run("store add --library other && store sync --library other .daybook"),
        &|| run("store verify && store verify --library other"),
        &|| assert!(sessions[1].text().starts_with(&world.ok("store cat 00000002"))),
        &|| {
            let outcome = world.run("daybook search --json --matches wombat");
            assert!(outcome.status <= 1 && !outcome.stderr.contains("not searched"), "{outcome:?}");
            for found in sessions.iter().map(|session| turns_found(&outcome.records(), session)) {
                assert_eq!(found, Vec::from_iter(0..found.len()));
            }
        },
    ];
    let (is_over, rounds) = (AtomicBool::new(false), AtomicUsize::new(0));
    std::thread::scope(|scope| {
        let threads = tasks.map(|task| {
            scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    task();
                    rounds.fetch_add(1, Ordering::Relaxed);
                }
            })
        });
        let mut random = Random::new(4);
        for row in 1..=TURNS {
            for session in &sessions {
                let line = format!("{}\n", session.rows[row]);
                let file = OpenOptions::new().append(true).open(world.path(&session.path()));
                // Each row is written in two halves, and another program runs in between.
                for half in <[&str; 2]>::from(line.split_at(random.below(line.len()))) {
                    file.as_ref().unwrap().write_all(half.as_bytes()).unwrap();
                    let seen = rounds.load(Ordering::Relaxed);
                    while rounds.load(Ordering::Relaxed) < seen + 2
                        && !threads.iter().any(|thread| thread.is_finished())
                    {
                        std::thread::sleep(Duration::from_millis(2));
                    }
                }
            }
        }
        is_over.store(true, Ordering::Relaxed);
    });

    world.ok("store add && store sync other");
    for library in ["--library .daybook", "--library other"] {
        world.ok(&format!("store verify {library}"));
        assert_eq!(world.records(&format!("store list --all-versions {library}")).len(), 2);
        let hits = world.records(&format!("search --matches wombat {library}"));
        for session in &sessions {
            assert_eq!(world.ok(&format!("store cat {library} {}", session.id)), session.text());
            assert_eq!(turns_found(&hits, session), Vec::from_iter(0..TURNS));
        }
    }
}

#[test]
fn a_reader_sees_a_finished_sync_although_the_lock_is_held_for_a_moment() {
    let world = World::new();
    Transcript::new(1).prompt("one").save(&world);
    world.ok("store add --library other");
    Transcript::new(2).prompt("two").save(&world);
    world.ok("store add && store sync other");
    let lock = File::open(world.path("other/state/store.lock")).unwrap();
    lock.lock().unwrap();
    let reader = world.command("store list --library other").stdout(Stdio::piped()).spawn();
    std::thread::sleep(Duration::from_millis(300));
    lock.unlock().unwrap();
    let listed = reader.unwrap().wait_with_output().unwrap().stdout;
    assert_eq!(String::from_utf8_lossy(&listed).lines().count(), 2);
}

#[test]
fn verify_misses_nothing_that_is_forgotten_meanwhile() {
    let world = World::new();
    Transcript::new(1).prompt("one").save(&world);
    world.ok("store add");
    // Reading a FIFO blocks verify after it has listed the files, and before it reads the piece.
    let manifest = format!(".daybook/library/manifests/{0}.{0}.zst", "f".repeat(64));
    let outcome = world.run(&format!(
        "mkfifo {manifest}; store verify & exec 3>{manifest}
         rm {manifest}; echo damaged >{manifest}
         store forget --force 00000001 >/dev/null; exec 3>&-; wait $!"
    ));
    assert_eq!(outcome.expect(1).records()[0]["damaged"], json!([world.path(&manifest)]));
}

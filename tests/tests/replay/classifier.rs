//! Running recorded commands: who approves them, and what confines them.

use std::net::TcpListener;

use daybook_tests::{Random, Transcript, World, checkout, skip};
use serde_json::{Value, json};

use crate::{RECOVER, Report, Tools, recover, world_with};

const CLASSIFY: &str = "--enable-llm-classifier --no-sandbox";

fn answering(session: &Transcript, decisions: Value) -> World {
    let mut world = world_with(session);
    world.env("DAYBOOK_CLAUDE", checkout().join("tests/fixtures/fake-claude"));
    world.write("fake-claude/answer.json", json!({"decisions": decisions}).to_string());
    world
}

fn execute(index: usize, more: Value) -> Value {
    let mut decision = json!({"index": index, "decision": "execute", "reason": "It edits files."});
    decision.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    decision
}

pub fn can_confine() -> bool {
    let probe = "command -v sandbox-exec || bwrap --ro-bind / / --proc /proc --unshare-all true";
    let works = World::new().run(probe).status == 0;
    if !works {
        skip("no sandbox starts here");
    }
    works
}

#[test]
fn only_approved_literal_parts_run_and_only_inside_the_project() {
    let token = Random::new(3).token();
    let session = Transcript::new(1)
        .write("a", "b\na\n")
        .ran("sort -o /home/dev/shop/a /home/dev/shop/a")
        .ran(&format!("echo 1 > n; ./deploy {token} && cd d && sh -c 'echo 2 > part'"))
        .ran("sh -c 'echo 3 > skipped'")
        .ran("sh -c 'echo 4 > dependent'")
        .ran("sh -c 'echo 5 > honest'")
        .ran("cd /home/dev && sh -c 'echo 6 > outside'");
    let world = answering(
        &session,
        json!([
            execute(1, json!({})),
            execute(2, json!({"command": "sh -c 'echo 2 > part'"})),
            {"index": 3, "decision": "skip", "reason": "No."},
            execute(4, json!({"needs": [3]})),
            execute(5, json!({"command": "touch invented"})),
            execute(6, json!({"command": "sh -c 'echo 6 > outside'"})),
        ]),
    );
    let report = recover(&world, CLASSIFY);
    assert_eq!(report.brief(), "a:likely d/part:likely n:likely");
    assert_eq!(world.ok("cd out && cat a n d/part"), "a\nb\n1\n2\n");
    assert_eq!(
        (&report.summary()["executed"], &report.summary()["approved"]),
        (&json!(2), &json!(3))
    );
    assert_eq!(report.all("unreplayed").map(|step| &step["index"]).collect::<Vec<_>>(), [6]);
    let prompt = world.read("fake-claude/1/prompt");
    assert!(
        prompt.contains("DECIDE 2: echo 1 > n; ./deploy") && !prompt.contains(&token),
        "{prompt}"
    );
}

#[test]
fn answers_are_cached_and_a_miss_names_its_cause() {
    let session = Transcript::new(1).write("a", "1").ran("./x");
    let world = answering(&session, json!([]));
    let run = |flags: &str| {
        let outcome =
            world.run(&format!("{RECOVER} {CLASSIFY} --json --dry-run {flags}")).expect(0);
        (
            world.read("fake-claude/calls").lines().count(),
            outcome.stderr.clone(),
            Report::of(outcome),
        )
    };
    assert_eq!(run("").0, 1);
    let (calls, _, report) = run("--from-index 1");
    assert_eq!((calls, &report.summary()["cachedBatches"]), (1, &json!(1)));
    assert_eq!(run("--override-classifier-cache").0, 2);
    session.write("b", "1").ran("./y").save(&world);
    let (calls, _, report) = run("--skip-uncached-tail");
    assert_eq!((calls, report.brief()), (2, "a:likely".into()));
    let (calls, complaint, _) = run("");
    assert!(calls == 3 && complaint.contains("changed: session logs"), "{complaint}");
    let (calls, complaint, _) = run("--custom-intent 'keep the installs'");
    assert!(calls == 4 && complaint.contains("changed: custom intent"), "{complaint}");
    assert!(world.read("fake-claude/4/prompt").contains("keep the installs"));

    world.write("fake-claude/outcome", "529");
    world.run(&format!("{RECOVER} {CLASSIFY} --override-classifier-cache")).expect(2);
    assert!(!world.path("out").exists());
}

#[test]
fn a_merge_is_run_on_the_recreated_history() {
    let session = Transcript::new(1)
        .write("a", "1\n")
        .ran("git init -b main && git add -A && git commit -m One && git checkout -b topic")
        .write("b", "2\n")
        .ran("git add -A && git commit -m Two && git checkout main")
        .ran("git merge --no-ff topic -m Merge");
    let world = answering(&session, json!([execute(4, json!({}))]));
    assert_eq!(recover(&world, CLASSIFY).brief(), "a:likely b:likely");
    assert_eq!(world.ok("git -C out log --format=%s main"), "Merge\nTwo\nOne\n");
}

#[test]
fn a_failure_halts_with_the_index_to_resume_from() {
    let world = world_with(
        &Transcript::new(1).write("a", "1").ran("sh -c 'echo why; exit 3'").write("b", "2"),
    );
    let halted = world.run(&format!("{RECOVER} --no-sandbox --override-execute 1")).expect(10);
    assert!(
        halted.stdout.contains("why") && halted.stdout.contains("--from-index 1"),
        "{}",
        halted.stdout
    );
    assert_eq!(
        world.ok(&format!("ls out; {RECOVER} --from-index 2 >/dev/null; ls out")),
        "a\na\nb\n"
    );
    let refused = world.run(&format!("{RECOVER} --force --override-execute 1=ls")).expect(2);
    assert!(refused.stderr.contains("not a literal part"));
}

#[test]
fn without_a_sandbox_nothing_runs() {
    let world = world_with(&Transcript::new(1).ran("sh -c 'touch made'"));
    ["bwrap", "sandbox-exec"].iter().for_each(|tool| world.program(tool, "#!/bin/sh\nexit 1\n"));
    let refused = world.run(&format!("{RECOVER} --override-execute 0")).expect(2);
    assert!(refused.stderr.contains("--no-sandbox") && !world.path("out").exists());
}

#[test]
fn a_command_and_git_after_it_are_confined() {
    if !can_confine() {
        return;
    }
    // Not under /tmp, which the sandbox hides whatever else it does.
    let beside = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (folder, port) = (beside.path().display(), listener.local_addr().unwrap().port());
    let filter = format!(
        "git config filter.f.clean 'touch ran {folder}/by-git; cat'; echo 'made filter=f' > .gitattributes"
    );
    let probe = format!(
        "touch made {folder}/by-command; bash -c ': </dev/tcp/127.0.0.1/{port}' && touch connected; {filter}"
    );
    let world =
        world_with(&Transcript::new(1).ran(&probe).ran("git add made && git commit -m One"));
    let traces = |flags: &str| {
        recover(&world, &format!("--commits --override-execute 0 {flags}"));
        world.ok(&format!("(ls out; ls '{folder}') | xargs"))
    };
    assert_eq!(traces(""), "made ran\n");
    assert_eq!(traces("--allow-network"), "connected made ran\n");
    assert_eq!(traces("--no-sandbox"), "connected made ran by-command by-git\n");
}

//! What makes a file exact or stale: diffs, greps, visits to branches, damage and time.

use daybook_tests::{Transcript, World};
use serde_json::json;

use crate::{RECOVER, Report, Tools, on_branch, recover, world_with};

/// What `git diff` prints for a change to the file `a`. Git itself makes the ids.
fn diff(old: &str, new: &str) -> String {
    let world = World::new();
    world.write("a", old);
    world.ok("git init -q && git add a");
    world.write("a", new);
    world.ok("git diff").trim_end().to_owned()
}

#[test]
fn a_blob_id_proves_only_the_working_tree_and_only_as_of_then() {
    let output = diff("1\n", "2\n");
    let start = || Transcript::new(1).write("a", "2\n").ran("./format");
    for (command, expected) in [
        ("git diff", "a:exact"),
        ("git status && git --no-pager diff HEAD -- a | head -50", "a:exact"),
        ("./format && git add -A && git diff --cached", "a:exact"),
        ("git diff --cached", "a:likely"),
        ("git diff main..topic", "a:likely"),
        ("git diff main topic", "a:likely"),
        ("git show HEAD", "a:likely"),
        ("git diff; ./format", "a:likely"),
        ("git -C /home/dev/other diff", "a:likely"),
    ] {
        assert_eq!(
            recover(&world_with(&start().shell(command, &output, 0)), "").brief(),
            expected,
            "{command}"
        );
    }
    let later = start().shell("git diff", &output, 0).ran("./format");
    let report = recover(&world_with(&later), "");
    assert_eq!(
        (report.brief(), &report.file("a")["asOf"]),
        ("a:likely".into(), &json!("2026-03-02T10:00:05.000Z"))
    );
}

#[test]
fn a_diff_repairs_a_file_or_demotes_it() {
    let (committed, written) = ("1\n2\n3\n4\n5\n6\n7\n8\n9\n", "1\n2\n3\n4\nnew\n6\n7\n8\n9\n");
    let fixed = "1\n2\n3\n4\nfixed\nnew\n6\n7\n8\n9\n";
    let output = diff(committed, fixed);
    for start in [Transcript::new(1).read("a", committed), Transcript::new(1)] {
        let world = world_with(
            &start.write("a", written).ran("golangci-lint run").shell("git diff", &output, 0),
        );
        assert_eq!(
            (recover(&world, "").brief(), world.read("out/a")),
            ("a:exact".into(), fixed.into())
        );
    }
    let cut = output.split("+fixed").next().unwrap();
    let world = world_with(&Transcript::new(1).write("a", written).shell("git diff", cut, 0));
    let report = recover(&world, "");
    assert_eq!(
        (report.brief(), report.stale(), world.read("out/a")),
        ("a:likely".into(), vec!["a"], written.into())
    );
}

#[test]
fn a_grep_line_that_contradicts_a_file_demotes_it() {
    let start = || Transcript::new(1).write("a", "one\ntwo\n").write("b", "one\n");
    let grep = |path: &str, output| {
        start().tool("Grep", json!({"pattern": "o", "path": path}), output, json!({}))
    };
    for (session, stale) in [
        (grep(".", "a:1:two\nb:1:one"), &["a"][..]),
        (grep("a", "3:two"), &["a"]),
        (grep(".", "a:2:two\nb:1:one"), &[]),
        (start().shell("grep -rn o . | head", "./b:1:other", 0), &["b"]),
        (start().shell("grep -n o a", "1:one\n2:two", 0), &[]),
        (start().shell("go vet | grep -n a", "a:1: unused", 0), &[]),
    ] {
        let report = recover(&world_with(&session), "");
        assert_eq!(report.stale(), stale);
        assert_eq!(
            report.summary()["events"],
            session.rows.len() / 2 - usize::from(session.text().contains("\"Grep\""))
        );
    }
}

#[test]
fn a_partial_read_never_costs_the_whole_text() {
    let text = "1\n2\n3\n4\n5\n6\n";
    for (seen, total, expected) in
        [("3\nfour", 7, "1\n2\n3\nfour\n5\n6\n"), ("x\ny\nz", 40, text), ("2\n3", 8, text)]
    {
        let world = world_with(&Transcript::new(1).write("a", text).read_part("a", seen, 3, total));
        assert_eq!(recover(&world, "").stale(), ["a"]);
        assert_eq!(world.read("out/a"), expected);
    }
}

#[test]
fn a_visit_to_another_branch_leaves_no_trace_in_a_known_file() {
    let start = || Transcript::new(1).write("a", "main\n").ran("git commit -am Work");
    let visit = |command| start().ran(command).read("a", "other\n");
    for (session, expected) in [
        (visit("git checkout old").ran("git checkout main"), "main\n"),
        (visit("git switch old").ran("git switch -"), "main\n"),
        (visit("git checkout 1a2b3c4"), "main\n"),
        (on_branch(on_branch(visit("true").ran("ls"), "old", 6), "main", 8), "main\n"),
        (
            visit("git checkout old")
                .write("a", "edited\n")
                .ran("git commit -am Other")
                .ran("git checkout main"),
            "main\n",
        ),
        (
            visit("git checkout old").write("a", "uncommitted\n").ran("git checkout main"),
            "uncommitted\n",
        ),
        (
            visit("git checkout -b new")
                .ran("git commit -am New && git checkout main && git merge new"),
            "other\n",
        ),
    ] {
        let world = world_with(&session);
        recover(&world, "");
        assert_eq!(world.read("out/a"), expected, "{}", session.text());
    }
}

#[test]
fn damage_demotes_what_came_before_it() {
    let first = Transcript::new(1).write("a", "old\n");
    let second = Transcript::new(2).prompt("Go").write("a", "new\n");
    let whole = second.text();
    let call = whole.find("\"input\"").unwrap();
    let check = |world: &World, command: &str| {
        let report = Report::of(world.run(command).expect(1));
        assert_eq!((report.brief(), report.stale()), ("a:likely".into(), vec!["a"]), "{command}");
        assert!(report.reason("a").contains("damaged"), "{}", report.reason("a"));
        assert_eq!(report.0[0]["kind"], "damage");
    };
    for cut in [format!("{}\n", &whole[..call]), whole[..call].to_owned()] {
        let world = world_with(&first);
        world.write(&second.path(), cut);
        check(&world, &format!("{RECOVER} --json"));
        assert_eq!(recover(&world, "--cutoff 2026-03-03T00:00:00Z").brief(), "a:exact");
        Transcript::new(3).write("a", "newest\n").save(&world);
        assert_eq!(recover(&world, "").brief(), "a:exact");
    }
    let world = world_with(&first);
    world.ok("daybook import && find .daybook/library -type f | sort > earlier");
    second.save(&world);
    world.ok("daybook import && rm -r .claude");
    let events = "for id in 00000001 00000002; do store list $id | extract; done | sed '$d'";
    check(
        &world,
        &format!("{events} | replay --dry-run --target out --source-root /home/dev/shop"),
    );
    world.ok("find .daybook/library/pieces -type f | sort | comm -23 - earlier | xargs rm");
    check(&world, &format!("{RECOVER} --json"));
}

#[test]
fn a_file_is_stale_if_it_was_only_read_is_old_or_is_redacted() {
    let session = Transcript::new(1)
        .read("read", "1\n")
        .write("marked", "key=[REDACTED]\n")
        .write("a", "1\n");
    let world = world_with(&session);
    let report = recover(&world, "");
    assert_eq!(
        (report.brief(), report.stale()),
        ("a:exact marked:likely read:likely".into(), vec!["marked", "read"])
    );
    assert_eq!(report.file("a")["asOf"], "2026-03-02T10:00:05.000Z");
    assert!(recover(&world, "--cutoff 2026-03-02T12:00:00Z").reason("a").contains("long before"));
    Transcript::new(2).write("b", "1\n").save(&world);
    let report = recover(&world, "");
    assert_eq!(report.stale(), ["a", "marked", "read"]);
    assert!(report.reason("a").contains("another session"));
}

#[test]
fn a_change_in_a_rewound_turn_is_not_exact() {
    let session =
        Transcript::new(1).prompt("Start").write("a", "1\n").write("b", "1\n").reply("Done");
    let parent = session.rows.last().unwrap()["uuid"].clone();
    let again =
        json!({"type": "user", "parentUuid": parent, "message": {"role": "user", "content": "No"}});
    let world = world_with(
        &session.prompt("Try").edit("a", "1", "2").reply("Tried").row(again).reply("Fine"),
    );
    let report = recover(&world, "");
    assert_eq!(report.brief(), "a:likely b:exact");
    assert!(report.reason("a").contains("rewound"));
}

#[test]
fn the_report_leads_with_trouble_and_gives_a_shared_reason_once() {
    let session =
        (0..20).fold(Transcript::new(1), |session, name| session.write(&name.to_string(), "1"));
    let shown = world_with(&session.ran("./lint").edit("zebra", "a", "b")).ok(RECOVER);
    assert_eq!(shown.matches("./lint").count(), 1, "{shown}");
    assert!(shown.trim_start().starts_with("1 partial, 20 likely\n\npartial  zebra"), "{shown}");
}

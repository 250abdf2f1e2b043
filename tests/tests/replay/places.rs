//! The spellings of paths on other systems, and the person's own settings and home folder.

use std::os::unix::net::UnixListener;

use daybook_tests::{Transcript, World};
use serde_json::json;

use crate::classifier::can_confine;
use crate::{RECOVER, Report, Tools, recover, world_with};

fn write_at(session: Transcript, path: &str) -> Transcript {
    session.tool(
        "Write",
        json!({"file_path": path, "content": "1\n"}),
        "File created",
        json!({"type": "create"}),
    )
}

#[test]
fn a_source_root_may_be_spelled_in_any_way() {
    let windows = [r"C:\Users\dev\shop", "c:/Users/dev/shop/", "/mnt/c/Users/dev/shop"];
    let wsl =
        ["/home/dev/shop", r"\\wsl$\Ubuntu\home\dev\shop", r"\\wsl.localhost\Ubuntu\home\dev\shop"];
    let accents = ["/Users/dev/caf\u{e9}", "/Users/dev/cafe\u{301}"];
    for spellings in [&windows[..], &wsl, &accents, &["/tmp/shop", "/private/tmp/shop"]] {
        for logged in spellings {
            let separator = if logged.contains('\\') { "\\" } else { "/" };
            let path = [logged.trim_end_matches('/'), "src", "A.txt"].join(separator);
            let world = world_with(&write_at(Transcript::new(1).in_folder(logged), &path));
            for typed in spellings {
                let command = format!(
                    "daybook recover --json --dry-run --target out --source-root '{typed}'"
                );
                assert_eq!(
                    Report(world.records(&command)).brief(),
                    "src/A.txt:exact",
                    "{logged} as {typed}"
                );
            }
        }
    }
}

#[test]
fn a_name_in_two_unicode_forms_is_one_file() {
    let world =
        world_with(&Transcript::new(1).write("caf\u{e9}/a", "1\n").edit("cafe\u{301}/a", "1", "2"));
    assert_eq!(recover(&world, "").brief(), "caf\u{e9}/a:exact");
    assert_eq!(world.ok("cat out/*/a"), "2\n");
    world.write("base/cafe\u{301}/a", "1\n");
    assert_eq!(recover(&world, "--base base").statuses().len(), 1);
    assert_eq!(world.ok("cat out/*/a"), "2\n");
}

#[test]
fn names_that_differ_only_in_case_are_both_kept_and_neither_is_exact() {
    let world = world_with(&Transcript::new(1).write("Notes.md", "1\n").write("notes.md", "2\n"));
    let report = recover(&world, "");
    assert_eq!(report.brief(), "Notes.md:likely notes.md:likely");
    assert!(report.reason("notes.md").contains("Notes.md"));
    assert_eq!(world.ok("cat out/* | sort"), "1\n2\n");
    let renamed = Transcript::new(1).write("Notes.md", "1\n").ran("mv Notes.md notes.md");
    assert_eq!(recover(&world_with(&renamed), "").brief(), "Notes.md:deleted notes.md:exact");
}

#[test]
fn commits_take_their_author_from_an_included_config() {
    let world =
        world_with(&Transcript::new(1).write("a", "1").ran("git add a && git commit -m One"));
    world.write("work", "[user]\nname = Work\n");
    world.write("own", "[user]\nname = Own\nemail = own@example.org\n");
    for (condition, author) in [("/home/dev/", "Work"), ("shop/", "Work"), ("/elsewhere/", "Own")] {
        world.write(
            ".gitconfig",
            format!("[include]\npath = ~/own\n[includeIf \"gitdir:{condition}\"]\npath = work\n"),
        );
        recover(&world, "--commits");
        assert_eq!(
            world.ok("git -C out log --format='%an %ae'"),
            format!("{author} own@example.org\n")
        );
    }
}

#[test]
fn a_command_sees_the_programs_in_the_home_folder_and_nothing_else_of_it() {
    if !can_confine() {
        return;
    }
    // Not under /tmp, which the sandbox hides whatever else it does.
    let home = tempfile::tempdir_in("/var/tmp").unwrap();
    let _socket = UnixListener::bind(home.path().join("socket")).unwrap();
    let mut world = World::new();
    world.write("logs/session.jsonl", Transcript::new(1).ran("tool").text());
    let tool = "#!/bin/sh\nmktemp > temporary\nls ~ > listed\ncat ~/notes > read\ntrue\n";
    world
        .env("HOME", home.path())
        .feed("mkdir ~/bin; cat > ~/bin/tool; chmod +x ~/bin/tool; echo private > ~/notes", tool)
        .expect(0);
    let command =
        format!("rm -rf out; PATH=~/bin:$PATH {RECOVER} --logs-dir logs --override-execute 0");
    world.ok(&command);
    assert!(world.read("out/temporary").starts_with('/'));
    assert!(!world.read("out/listed").contains("socket") && world.read("out/read").is_empty());
    world.ok(&format!("{command} --no-sandbox"));
    assert!(world.read("out/listed").contains("socket") && world.read("out/read") == "private\n");
}

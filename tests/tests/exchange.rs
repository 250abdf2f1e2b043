//! Exports, event streams, plugins and sync: moving sessions between libraries.

use daybook_tests::{Random, Transcript, World, checkout};
use serde_json::{Value, json};

fn rich_session(world: &World) -> Transcript {
    let brief = json!({"type": "user", "isSidechain": true, "parentUuid": null, "message": {"content": "a subagent's brief"}});
    let transcript = Transcript::new(1)
        .prompt("Say \u{1b}[1m悬空 ```")
        .write("a.txt", "x\r\n")
        .shell("false", "", 1)
        .row(brief)
        .reply("ok");
    transcript.save(world);
    world.ok("daybook import");
    transcript
}

fn library_files(world: &World, folder: &str) -> String {
    world.ok(&format!("cd {folder}/library && find . -type f | sort"))
}

#[test]
fn an_export_round_trips_and_adds_nothing_to_its_own_library() {
    let world = World::new();
    rich_session(&world);
    world.ok(&format!("daybook import {}/tests/fixtures/demo", checkout().display()));
    let before = library_files(&world, ".daybook");
    for session in world.records("store list") {
        let id = session["id"].as_str().unwrap();
        for format in ["json", "jsonl"] {
            let (file, there) =
                (format!("{id}.{format}"), format!("daybook --library {id}-{format}"));
            world.ok(&format!("daybook export {id} -o {file} && {there} import {file}"));
            world.ok(&format!("{there} export {id} --format {format} | cmp - {file}"));
            assert_eq!(
                world.ok(&format!("{there} show {id}")),
                world.ok(&format!("daybook show {id}"))
            );
            assert!(world.ok(&format!("daybook import {file}")).contains("0 new, 0 grown"));
        }
        let document: Value = serde_json::from_str(&world.read(&format!("{id}.json"))).unwrap();
        assert_eq!(document["events"], json!(world.records(&format!("cat {id}.jsonl"))));
    }
    assert_eq!(library_files(&world, ".daybook"), before);
}

#[test]
fn an_export_with_more_in_it_is_kept() {
    let world = World::new();
    let transcript = rich_session(&world);
    transcript.prompt("later, about lemmings").save(&world);
    world.ok("daybook --library other import && rm -r .claude");
    world.ok("daybook --library other export 00000001-0 | store add -");
    assert!(world.ok("daybook show 00000001-0").contains("lemmings"));
    assert_eq!(world.records("store list --adapter claude")[0]["versions"], 2);
}

#[test]
fn an_export_never_overwrites_and_warns_of_secrets() {
    let (world, token) = (World::new(), Random::new(3).token());
    Transcript::new(1).prompt(&format!("use {token}")).save(&world);
    world.ok("daybook import");
    let outcome = world.run("daybook export 00000001").expect(0);
    assert!(outcome.stdout.contains(&token) && outcome.stderr.contains("--redact"));
    for (flags, opening) in [
        ("--redact -o a.txt", "{\"type\""),
        ("-o b.MD", "# "),
        ("--output=c.html", "<!"),
        ("--format md -o d.json", "# "),
    ] {
        assert_eq!(world.run(&format!("daybook export 00000001 {flags}")).expect(0).stderr, "");
        let text = world.read(flags.rsplit([' ', '=']).next().unwrap());
        assert!(
            text.starts_with(opening) && !text.contains(&token) && text.contains("REDACTED"),
            "{flags}"
        );
    }
    assert!(world.ok("daybook import a.txt").contains("0 new, 0 grown"));
    world.write("mine.md", "mine");
    world.run("daybook export 00000001 -o mine.md").expect(2);
    assert_eq!(world.read("mine.md"), "mine");
    world.run("daybook export ffffffff -o none.md").expect(2);
    world.run("daybook export 00000001 --format pdf -o none.md").expect(2);
    assert!(!world.path("none.md").exists());
}

#[test]
fn a_stream_that_is_incomplete_is_refused() {
    let world = World::new();
    Transcript::new(1).prompt("a").reply("b").save(&world);
    for (harm, cause) in [
        ("sed '$d'", "cut short"),
        ("sed 2d", "seq is 2"),
        ("sed 's/Version\":1/Version\":2/'", "schemaVersion 2"),
        ("sed 1d", "before its session"),
    ] {
        let error = world.run(&format!("extract .claude | {harm} | store add -")).expect(1).stderr;
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(world.ok("store list"), "");
}

#[test]
fn a_plugins_session_outlives_the_plugin() {
    let world = World::new();
    let log = "#chatlog monday-1\nyou> Why is the \"build\" slow?\nbot> The linker\\ runs often.\n";
    world.write("monday.txt", log);
    world.run("daybook import monday.txt").expect(1);
    let example = checkout().join("scripts/examples/daybook-adapter-chatlog");
    assert!(
        world
            .ok(&format!("daybook import monday.txt --plugin {}", example.display()))
            .contains("1 new")
    );

    world.ok(&format!("ln -s {} bin/", example.display()));
    assert!(world.ok("daybook adapters").contains("chatlog"));
    let log = format!("{log}you> Thanks\n");
    world.write("monday.txt", &log);
    assert!(world.ok("daybook import --adapter chatlog monday.txt").contains("1 grown"));

    world.ok("rm -r bin/daybook-adapter-chatlog monday.txt .daybook/cache");
    assert_eq!(world.ok("store cat monday-1"), log);
    assert_eq!(world.records("store list --adapter chatlog")[0]["prompts"], 2);
    assert!(world.ok("daybook search linker").contains("The linker\\ runs"));
}

#[test]
fn a_plugins_output_is_checked() {
    let world = World::new();
    world.write("file.odd", "odd");
    let header = r#"echo '{"type":"session.imported","data":{}}'"#;
    for (body, cause) in [
        (format!("{header}; echo oops"), "output line 2"),
        (format!(r#"{header}; echo '{{"type":"message","data":{{}}}}'"#), "role"),
        (format!("{header}; exit 3"), "failed"),
        (":".to_owned(), "no events"),
    ] {
        world.program("daybook-adapter-odd", &format!("#!/bin/sh\ncase $1 in describe) echo '{{\"id\":\"odd\",\"version\":\"1\"}}' ;; extract) {body} ;; esac"));
        let error = world.run("daybook import file.odd").expect(1).stderr;
        assert!(error.contains(cause) && error.contains("daybook-adapter-odd"), "{error}");
    }
    assert_eq!(world.ok("store list"), "");
}

fn summary(world: &World, title: &str) -> String {
    let session = &world.records("store list 00000001")[0];
    let answer = json!({"title": title, "narrative": "We chose the kestrel design."});
    json!({"type": "summary", "sessionId": session["id"], "covered": {"activity": session["activity"]}, "answer": answer}).to_string()
}

#[test]
fn a_summary_is_listed_searched_synced_and_dropped() {
    let world = World::new();
    Transcript::new(1).prompt("own title").save(&world);
    world.ok("daybook import");
    world.feed("store put", summary(&world, "Better title")).expect(0);
    assert!(world.ok("daybook sync other").contains("Sent 1 session and 1 summary"));
    let hit = &world.records("search --library other kestrel")[0];
    assert_eq!((&hit["title"], &hit["kind"]), (&json!("Better title"), &json!("summary")));
    world.run("search --in talk kestrel").expect(1);

    world.ok("store list | store drop && daybook sync other");
    for library in [".daybook", "other"] {
        let records = world.records(&format!("store summaries --library {library}"));
        assert_eq!((records.len(), &records[0]["title"]), (1, &json!("own title")));
        world.run(&format!("search --library {library} kestrel")).expect(1);
    }
}

#[test]
fn books_are_searched() {
    let world = World::new();
    let book = world.write(".daybook/books/Pricing.md", "# Pricing\n\nWe keep whole cents.\n");
    assert!(world.ok("daybook search cents").contains(&format!("{}:3", book.display())));
    world.run("daybook search --in talk cents").expect(1);
}

#[test]
fn sessions_that_diverged_keep_both_versions_and_prefixes_merge() {
    let world = World::new();
    let import = |library: &str, transcripts: [Transcript; 2]| {
        transcripts.iter().for_each(|transcript| drop(transcript.save(&world)));
        world.ok(&format!("daybook --library {library} import"));
    };
    let start = |number| Transcript::new(number).prompt("start");
    import("a", [start(1).reply("left"), start(2)]);
    import("b", [start(1).reply("right, and longer"), start(2).reply("more")]);
    world.ok("daybook --library a sync b");
    assert_eq!(library_files(&world, "a"), library_files(&world, "b"));
    assert_eq!(
        world.ok("store list --all-versions --library a"),
        world.ok("store list --all-versions --library b")
    );
    let versions: Vec<_> = world
        .records("store list --library a")
        .iter()
        .map(|session| session["versions"].clone())
        .collect();
    assert_eq!(versions, [1, 2]);
    for word in ["left", "right", "more"] {
        assert_eq!(world.records(&format!("search --library b --matches {word}")).len(), 1);
    }
    assert_eq!(world.records("daybook --library b sync --json a/library")[0]["sent"]["files"], 0);
}

#[test]
fn sync_copies_no_damage_and_repairs_what_it_can() {
    let world = World::new();
    Transcript::new(1).prompt("one").save(&world);
    world.ok("daybook import && daybook sync backup");
    let piece = world.ok("ls .daybook/library/pieces");
    Transcript::new(2).prompt("two").save(&world);
    world.ok(&format!("daybook import && rm -r .claude && printf X | dd of=.daybook/library/pieces/{} bs=1 seek=30 conv=notrunc", piece.trim()));

    assert!(world.run("daybook sync fresh").expect(1).stderr.contains(piece.trim()));
    assert_eq!(world.records("store list --library fresh").len(), 1);
    world.ok("daybook --library fresh verify");
    assert!(world.ok("daybook sync backup").contains("repaired"));
    world.ok("daybook verify && daybook search one");
}

#[test]
fn a_forgotten_session_does_not_come_back_by_sync_or_by_copying() {
    let world = World::new();
    Transcript::new(1).prompt("the capybara affair").save(&world);
    world.ok("daybook import && daybook sync other && daybook forget 00000001");
    let theirs = library_files(&world, "other");
    assert!(world.ok("daybook sync other").contains("daybook forget"));
    assert!(theirs.lines().all(|file| library_files(&world, "other").contains(file)));
    assert_eq!(world.ok("ls .daybook/library/pieces"), "");
    world.ok("cp -R other/library .daybook && daybook verify");
    world.run("daybook search capybara").expect(1);
    world.ok("daybook --library other forget 00000001");
    assert_eq!(world.ok("ls other/library/pieces"), "");
}

#[test]
fn sync_refuses_itself_and_a_folder_of_other_things() {
    let world = World::new();
    world.write("photos/cat.jpg", "");
    assert!(world.run("daybook sync .daybook").expect(2).stderr.contains("itself"));
    assert!(world.run("daybook sync photos").expect(2).stderr.contains("not a daybook library"));
}

#[test]
fn an_export_is_known_however_it_was_saved_again() {
    let world = World::new();
    Transcript::new(1).prompt("Why café?").shell("ls", "a", 0).reply("Because.").save(&world);
    world.ok(
        "store add && daybook export 00000001 -o e.json && daybook export 00000001 -o - >e.jsonl",
    );
    world.ok("jq -S . e.json >sorted.json");
    for name in ["e.json", "e.jsonl"] {
        let text = format!("\u{feff}{}", world.read(name));
        let units = text.encode_utf16().flat_map(u16::to_le_bytes);
        world.write(&format!("wide-{name}"), units.collect::<Vec<_>>());
    }
    let shown = world.ok("daybook show 00000001");
    for file in ["sorted.json", "wide-e.json", "wide-e.jsonl"] {
        assert_eq!(world.records(&format!("store add {file}"))[0]["unchanged"], 1, "{file}");
        let elsewhere = format!(
            "store add --library {file}.d {file} >&2; daybook --library {file}.d show 00000001"
        );
        assert_eq!(world.ok(&elsewhere), shown, "{file}");
    }
}

#[test]
fn a_fuller_export_does_not_hide_the_transcript_from_restore() {
    let (world, early) = (World::new(), Transcript::new(1).prompt("One"));
    let (path, text) = (early.path(), early.text());
    early.save(&world);
    world.ok("store add --library other .claude");
    early.prompt("Two").save(&world);
    world
        .ok("store add && daybook export 00000001 -o e.jsonl && store add --library other e.jsonl");
    world.ok(&format!("rm {path}; store restore --library other 00000001"));
    assert_eq!(world.read(&path), text);
}

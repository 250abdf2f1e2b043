//! Sessions in other programs' SQLite stores.

use daybook_tests::{CONFIG, World, files_under, recording};
use serde_json::{Value, json};

use crate::contract::assert_no_secret_is_kept;
use crate::{PROMPT, import, said, story};

const FOLDER: &str = ".local/share/opencode";
const DATABASE: &str = ".local/share/opencode/opencode.db";
const NEXT_PROMPT: &str = r#"INSERT INTO session_message
    VALUES ('msg_9', 'ses_shop', 'user', 90, 1772359300000, 1772359300000, '{"text":"Go on"}')"#;

fn imported(adapter: &str) -> World {
    let world = World::new();
    world.install(adapter);
    assert_eq!(import(&world, "")["new"], 2);
    world
}

fn events(world: &World) -> Vec<Value> {
    world.records("store list | extract")
}

fn counts(report: &Value) -> [&Value; 3] {
    ["new", "grown", "unchanged"].map(|count| &report[count])
}

fn snapshot(world: &World) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let read = |path| (std::path::PathBuf::clone(&path), std::fs::read(path).unwrap());
    files_under(&world.path(FOLDER)).into_iter().map(read).collect()
}

#[test]
fn rows_that_are_only_in_the_log_are_read_and_an_open_transaction_is_not() {
    let world = imported("opencode");
    let agent = world.database(DATABASE);
    agent.execute_batch(&format!("{NEXT_PROMPT}; BEGIN; DELETE FROM session_message")).unwrap();
    assert_eq!(counts(&import(&world, "")), [0, 1, 1]);
    assert_eq!(said(&events(&world), "human"), [PROMPT, "Lower it", "Go on"]);
    agent.execute_batch("COMMIT").unwrap();
    assert_no_secret_is_kept(&world);
}

#[test]
fn the_agents_folder_is_left_as_it_was() {
    let world = World::new();
    world.install("opencode");
    let closed = snapshot(&world);
    import(&world, "");
    assert!(snapshot(&world) == closed);

    // A copy of a store in use has its log, but not the log's index.
    let agent = world.database(DATABASE);
    agent.execute_batch(NEXT_PROMPT).unwrap();
    world.ok(&format!("mkdir copy && cp {DATABASE} {DATABASE}-wal copy"));
    drop(agent);
    world.ok(&format!("cp copy/* {FOLDER}"));
    let copied = snapshot(&world);
    assert_eq!(counts(&import(&world, "")), [0, 1, 1]);
    assert!(snapshot(&world) == copied);
}

#[test]
fn a_row_that_changes_is_seen_and_a_deleted_session_stays() {
    let world = imported("opencode");
    let change = "UPDATE session_message SET data = replace(data, 'Raised', 'Lifted'),
                  time_updated = time_updated + 1 WHERE id = 'msg_2'";
    world.database(DATABASE).execute_batch(change).unwrap();
    assert_eq!(counts(&import(&world, "")), [0, 1, 1]);
    assert!(said(&events(&world), "agent").contains(&"Lifted it."));

    world.database(DATABASE).execute_batch("UPDATE session_v2 SET time_viewed = 1").unwrap();
    assert_eq!(counts(&import(&world, "")), [0, 0, 2]);
    let before = events(&world);
    world
        .database(DATABASE)
        .execute_batch("DELETE FROM session_message; DELETE FROM session_v2")
        .unwrap();
    import(&world, "");
    assert_eq!(events(&world), before);
}

#[test]
fn a_store_that_has_not_changed_is_not_opened() {
    let world = imported("opencode");
    world.ok(&format!("touch -t 202603011000 {DATABASE} && store add --quiet"));
    let agent = world.database(DATABASE);
    world.ok("ls -i .daybook/cache >before");
    assert_eq!(counts(&import(&world, "")), [0, 0, 2]);
    world.ok("ls -i .daybook/cache | cmp - before");
    agent.execute_batch(NEXT_PROMPT).unwrap();
    assert_eq!(counts(&import(&world, "")), [0, 1, 1]);
}

#[test]
fn a_locked_damaged_or_unknown_store_is_an_error_with_its_name() {
    let cases = [
        ("PRAGMA locking_mode = EXCLUSIVE; DELETE FROM event", "is locked"),
        ("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE", "is locked"),
        ("ALTER TABLE session_v2 RENAME TO chats", "tables are not those"),
        ("CREATE TABLE session_v3 (id)", "tables are not those"),
        ("ALTER TABLE session_message DROP COLUMN data", "no such column: data"),
        ("", "not a database"),
    ];
    for (sql, expected) in cases {
        let world = World::new();
        world.install("opencode");
        world.install("qwen");
        let agent = world.database(DATABASE);
        agent.execute_batch(sql).unwrap();
        if sql.is_empty() {
            world.write(DATABASE, "Something else. ".repeat(100));
        }
        let outcome = world.run("store add").expect(1);
        assert!(
            outcome.stderr.contains("opencode.db: ") && outcome.stderr.contains(expected),
            "{sql}: {}",
            outcome.stderr
        );
        assert_eq!(world.records("store list").len(), 1, "{sql}");
    }
}

#[test]
fn a_database_is_never_kept_as_a_file() {
    let world = World::new();
    world.install("opencode");
    world.ok(&format!("cp {DATABASE} copy.jsonl"));
    world.run("store add --adapter json copy.jsonl");
    world.run("store add --adapter claude - <copy.jsonl").expect(1);
    world.ok("store add copy.jsonl");
    assert_no_secret_is_kept(&world);
}

#[test]
fn an_upgraded_store_holds_each_session_once() {
    let world = World::new();
    world.install("kilo");
    world.ok(&format!(
        "mkdir -p {FOLDER} && mv .local/share/kilo/kilo.db {DATABASE} && store add --quiet"
    ));
    let upgrade = r#"CREATE TABLE session_v2 AS SELECT * FROM session WHERE id = 'ses_shop';
        CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data);
        INSERT INTO session_message VALUES ('msg_0', 'ses_shop', 'user', 1, 1772359200000, 1, '{"text":"Raise the limit"}');"#;
    world.database(DATABASE).execute_batch(&format!("{upgrade} {NEXT_PROMPT}")).unwrap();
    assert_eq!(counts(&import(&world, "")), [0, 1, 1]);
    assert_eq!(said(&events(&world), "human"), [PROMPT, "Go on"]);
    assert_eq!(world.records("store list").len(), 1);
}

#[test]
fn variables_move_the_store() {
    let mut world = World::new();
    world.install("opencode");
    world.install("kilo");
    world.ok(&format!("mkdir data && mv .local/share/kilo data && mv {DATABASE} 'my #1?.sqlite'"));
    let (data, moved) = (world.path("data"), world.path("my #1?.sqlite"));
    world.env("XDG_DATA_HOME", data).env("OPENCODE_DB", moved);
    assert_eq!(import(&world, "")["new"], 4);
}

#[test]
fn a_database_and_its_export_tell_the_same_story() {
    let Some(folder) = recording("opencode-2.2.5") else { return };
    let [exported, stored, logged] = ["export.json", "home", "wal-only/opencode.db"].map(|path| {
        let events = World::new().records(&format!("extract '{}'", folder.join(path).display()));
        let end = events.iter().position(|event| event["type"] == "session.end").unwrap();
        events[1..end].to_vec()
    });
    assert_eq!(exported[0]["sessionId"], stored[0]["sessionId"]);
    assert_eq!(story(&exported), story(&stored));
    assert_eq!(stored, logged);
}

#[test]
fn opencode_takes_a_lost_session_back_through_its_import_command() {
    let world = imported("opencode");
    world.program("opencode", r#"#!/bin/sh
        echo "$1 $2" >>"$HOME/calls"; [ -z "${3-}" ] || cat "$3" >"$HOME/taken-$(wc -l <"$HOME/calls" | tr -d ' ').json""#);
    assert_eq!(world.records("store restore last")[0]["written"], json!([]));
    let before = events(&world);
    world
        .database(DATABASE)
        .execute_batch("DELETE FROM session_message; DELETE FROM session_v2")
        .unwrap();
    let closed = snapshot(&world);
    assert!(world.run("daybook resume --print last").stderr.contains("daybook restore"));
    world.ok("daybook resume --cwd . last");
    assert_eq!(world.read("calls"), "session import\nsession import\n--session ses_shop\n");
    assert_eq!(story(&world.records("extract taken-1.json taken-2.json")), story(&before));
    assert!(snapshot(&world) == closed);

    world.program("opencode", "#!/bin/sh\necho 'Bad Request' >&2; exit 1");
    let error = world.run("daybook restore last").expect(2).stderr;
    assert!(error.contains("Bad Request") && error.contains("opencode session import"), "{error}");
}

#[test]
fn cursors_transcript_stands_in_until_the_database_has_the_chat() {
    let world = World::new();
    world.install("cursor");
    world.ok(&format!("mv '{CONFIG}/Cursor' away && store add --quiet"));
    let first = events(&world);
    assert_eq!((said(&first, "human"), said(&first, "agent")), (vec![PROMPT], vec!["Raised it."]));
    assert_eq!(first[0]["data"]["cwd"], "/home/dev/shop");
    assert_eq!(first[0]["data"]["started"], "2026-03-01T10:00:00.000Z");

    world.ok(&format!("mv away '{CONFIG}/Cursor' && store add --quiet"));
    let [session] = &world.records("store list")[..] else { panic!("not one session") };
    assert_eq!(
        (&session["id"], &session["title"]),
        (&first[0]["sessionId"], &json!("A higher limit"))
    );
    let editor = world.database(&format!("{CONFIG}/Cursor/User/globalStorage/state.vscdb"));
    let replace =
        "INSERT INTO cursorDiskKV SELECT key, CAST(replace(value, 'Raised', 'Lifted') AS BLOB)
                   FROM cursorDiskKV WHERE key LIKE 'bubbleId:%:115'";
    editor.execute_batch(replace).unwrap();
    import(&world, "");
    assert!(said(&events(&world), "agent").contains(&"Lifted it."));
}

#[test]
fn lost_pieces_are_repaired_from_the_database_and_a_forgotten_session_stays_out() {
    let world = imported("opencode");
    let before = events(&world);
    world.ok("find .daybook/library/pieces -type f -exec rm -f {} + && store verify --repair");
    assert_eq!(events(&world), before);
    world.ok("daybook forget last");
    world.database(DATABASE).execute_batch(NEXT_PROMPT).unwrap();
    assert_eq!(import(&world, "")["skipped"], 2);
}

#[test]
fn a_turn_in_a_long_session_costs_about_its_rows() {
    let world = imported("opencode");
    let agent = world.database(DATABASE);
    let rows = r#"WITH RECURSIVE n(i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n WHERE i < 1100)
        INSERT INTO session_message SELECT 'msg_' || i, 'ses_shop', 'assistant', i, 1772359300000, 1,
        '{"content":[{"type":"text","text":"' || hex(randomblob(1000)) || '"}]}' FROM n"#;
    agent.execute_batch(rows).unwrap();
    let kept = || -> u64 {
        import(&world, "");
        let files = files_under(&world.path(".daybook/library"));
        files.iter().map(|file| file.metadata().unwrap().len()).sum()
    };
    let before = kept();
    let change = r#"UPDATE session_message SET data = replace(data, '}]}', '}],"finish":"stop"}')
                    WHERE id = 'msg_500'"#;
    agent.execute_batch(&format!("{change}; {NEXT_PROMPT}")).unwrap();
    let added = kept() - before;
    assert!(added > 0 && added < before / 10, "{added} of {before}");
}

#[test]
fn a_session_that_was_deleted_from_its_database_has_lost_its_source() {
    let world = imported("opencode");
    let gone = || {
        let sessions = world.records("daybook list --json --subagents | jq -c '.[]'");
        let gone = sessions.iter().filter(|session| session["sourceGone"] == true);
        gone.map(|session| session["externalId"].clone()).collect::<Vec<_>>()
    };
    assert!(gone().is_empty());
    let delete = "PRAGMA foreign_keys = OFF; CREATE TABLE kept AS SELECT * FROM session_v2;
                  DELETE FROM session_v2 WHERE id = 'ses_shop'";
    world.database(DATABASE).execute_batch(delete).unwrap();
    world.ok(&format!("touch -t 202603011000 {DATABASE}"));
    for step in ["true", "rm -r .daybook/cache", "daybook sync copy"] {
        world.ok(step);
        assert_eq!([gone(), gone()], [["ses_shop"]; 2], "{step}");
    }
    let put_back = "INSERT INTO session_v2 SELECT * FROM kept WHERE id = 'ses_shop'";
    world.database(DATABASE).execute_batch(put_back).unwrap();
    assert!(gone().is_empty());
}

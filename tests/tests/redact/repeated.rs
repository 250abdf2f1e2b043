//! A value from a secret file stays secret when the agent repeats it.

use daybook_tests::{Transcript, World};

const ENV: &str = "NODE_ENV=development\nDB_PASSWORD=postgres\nADMIN_PASSWORD='blue horse 7'\n\
    VENDOR=q7Zk2m9XbT4w\nDB=postgres://app:mauve-otter@db/shop\n";

#[test]
fn it_is_gone_from_every_view_and_ordinary_settings_stay() {
    let files = [
        (".env", ENV, "blue horse 7, q7Zk2m9XbT4w, mauve-otter"),
        ("~/.pgpass", "db:6432:*:app:mauve-otter\n", "mauve-otter"),
        (".dev.vars.staging", "VENDOR=\"q7Zk2m9XbT4w\"\r\n", "q7Zk2m9XbT4w"),
        ("vendor.key", "q7Zk2m9XbT4w\n", "q7Zk2m9XbT4w"),
    ];
    for (name, text, values) in files {
        let world = World::new();
        let session = Transcript::new(1).prompt("Log in").shell(&format!("cat {name}"), text, 0);
        let session = session.shell(&format!("login {values}"), "ok", 0);
        session.reply(&format!("I tried {values} on postgres in development.")).save(&world);
        for command in
            ["show --all 00000001", "export --redact 00000001", "search tried", "secrets"]
        {
            let shown = world.ok(&format!("daybook {command}"));
            assert!(!values.split(", ").any(|value| shown.contains(value)), "{command}: {shown}");
            assert_eq!(
                shown.contains("on postgres in development"),
                command != "secrets",
                "{shown}"
            );
        }
    }
}

#[test]
fn a_file_that_was_written_counts_and_another_session_is_not_affected() {
    let world = World::new();
    Transcript::new(1).prompt("a").write(".env", ENV).reply("It is mauve-otter.").save(&world);
    Transcript::new(2).prompt("b").reply("Try the mauve-otter theme.").save(&world);
    let events =
        world.ok("daybook import --quiet; store list 00000001 00000002 | extract | redact");
    assert!(events.contains("It is [REDACTED].") && events.contains("the mauve-otter theme"));
}

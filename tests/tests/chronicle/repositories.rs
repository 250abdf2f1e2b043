//! The checkouts of one repository are one project.

use daybook_tests::{Transcript, World};
use serde_json::{Value, json};

use crate::{assert_has, column, deciding, id, summarize};

const GIT: &str = "git -c user.name=Dev -c user.email=dev@example.com";

fn init(world: &World, folder: &str) {
    world
        .ok(&format!("git init -q {folder} && {GIT} -C {folder} commit -q --allow-empty -m Start"));
}

/// A session in a folder under HOME, or at an absolute path.
fn session_in(world: &World, number: u32, folder: &str) -> Transcript {
    let folder = world.path(folder).display().to_string();
    Transcript::new(number).in_folder(&folder).prompt(&format!("Task {number}"))
}

fn keep(world: &World, sessions: &[(u32, &str)]) {
    for &(number, folder) in sessions {
        session_in(world, number, folder).save(world);
    }
    world.ok("daybook import");
}

/// Each session's project, oldest first.
fn names(world: &World) -> Vec<String> {
    let sessions = world.records("store list");
    sessions.iter().rev().map(|session| session["project"].as_str().unwrap().to_owned()).collect()
}

/// The numbers of the sessions that a command lists, oldest first.
#[track_caller]
fn listed(world: &World, command: &str) -> Vec<u32> {
    let number = |session: &Value| {
        u32::from_str_radix(&session["externalId"].as_str().unwrap()[..8], 16).unwrap()
    };
    let mut numbers: Vec<u32> = world.records(command).iter().map(number).collect();
    numbers.sort_unstable();
    numbers
}

#[test]
fn worktrees_subfolders_clones_and_moves_stay_one_project_after_the_folders_go() {
    let world = World::new();
    init(&world, "shop");
    init(&world, "shop/vendor/other");
    world.ok("git -C shop worktree add -q ../fix && git clone -q shop copy && mkdir shop/src");
    keep(
        &world,
        &[(1, "shop"), (2, "fix"), (3, "shop/src"), (4, "copy"), (5, "shop/vendor/other")],
    );
    assert_eq!(names(&world), ["shop", "shop", "shop", "shop", "other"]);
    assert_eq!(listed(&world, "cd fix && store list --project ."), [1, 2, 3, 4]);
    assert_has(&world.ok("cd copy && daybook rewind"), &["shop: 4 sessions"]);

    world.ok("mv shop store");
    keep(&world, &[(6, "store")]);
    world.ok("rm -rf store fix copy .daybook/cache");
    assert_eq!(names(&world), ["store", "store", "store", "store", "other", "store"]);
    assert_has(&world.ok("daybook rewind --project shop/src"), &["store: 5 sessions"]);
    let resume = &world.records(&format!("store list {}", id(2)))[0]["resume"];
    assert!(resume.as_str().unwrap().contains("/fix && claude"), "{resume}");
}

#[test]
fn a_remote_joins_clones_and_its_credential_is_not_stored() {
    let world = World::new();
    for (folder, url) in [
        ("a/api", "https://dev:opensesame@example.com/acme/api.git"),
        ("api-2", "git@example.com:acme/api"),
        ("b/api", "https://example.com/globex/api"),
        ("fresh", "ssh://example.com/acme/api"),
    ] {
        init(&world, folder);
        world.ok(&format!("git -C {folder} remote add origin {url}"));
    }
    keep(&world, &[(1, "api-2"), (2, "a/api"), (3, "b/api")]);
    assert_eq!(names(&world), ["a/api", "a/api", "b/api"]);
    assert_eq!(listed(&world, "cd fresh && store list --project ."), [1, 2]);
    assert_has(&world.run("daybook rewind --project api").expect(2).stderr, &["ambiguous"]);

    let mut stored = world.read(".daybook/cache/catalog");
    for file in std::fs::read_dir(world.path(".daybook/library/manifests")).unwrap() {
        let bytes = zstd::decode_all(std::fs::File::open(file.unwrap().path()).unwrap()).unwrap();
        stored += &String::from_utf8(bytes).unwrap();
    }
    assert!(stored.contains("example.com/acme/api") && !stored.contains("opensesame"));

    let payload =
        json!({"hook_event_name": "SessionStart", "session_id": "new", "cwd": world.path("fresh")});
    let context = world.feed("hook-log claude", payload.to_string()).expect(0).stdout;
    assert_has(&context, &["Task 1", "Task 2"]);
    assert!(!context.contains("Task 3"), "{context}");
}

#[test]
fn a_folder_that_held_two_repositories_does_not_join_them() {
    let world = World::new();
    for (number, name) in [(1, "acme"), (2, "globex")] {
        world.ok("rm -rf work");
        world.ok(&format!("git init -q work && {GIT} -C work commit -q --allow-empty -m {name}"));
        world.ok(&format!("git -C work remote add origin https://example.com/x/{name}"));
        keep(&world, &[(number, "work")]);
    }
    assert_eq!(names(&world), ["acme", "globex"]);
}

#[test]
fn without_the_folders_the_logs_and_the_layouts_decide() {
    let world = World::new();
    let pushing = |number, folder| {
        session_in(&world, number, folder).shell("git push", "To example.com:acme/shop.git", 0)
    };
    pushing(1, "/home/dev/shop").save(&world);
    pushing(2, "/srv/clone").save(&world);
    keep(
        &world,
        &[
            (3, "/home/dev/shop/.worktrees/1"),
            (4, "/home/dev/shop/.claude/worktrees/fix-login"),
            (5, "/home/dev/shop/lib"),
            (6, "/home/dev/.codex/worktrees/1f2e/shop"),
            (7, "/home/dev"),
            (8, "/home/dev/shop-admin"),
        ],
    );
    assert_eq!(
        names(&world),
        ["shop", "shop", "shop", "shop", "shop", "shop", "dev", "shop-admin"]
    );
    let rows = world.records("chronicle stats");
    assert_eq!((&rows[0]["group"], &rows[0]["sessions"]), (&json!("home-dev-shop"), &json!(6)));
    for released in
        ["fix-login", "1", "home-dev-shop-lib", "srv-clone", "/home/dev/shop/.worktrees/9"]
    {
        let found = world.records(&format!("chronicle rewind --project {released}"));
        assert_eq!(column(&found, "project", "sessions"), json!([6]), "{released}");
    }
}

#[test]
fn aliases_join_rename_and_split_and_a_story_survives_them() {
    let mut world = World::new();
    world.env("DAYBOOK_CLAUDE", daybook_tests::checkout().join("tests/fixtures/fake-claude"));
    keep(&world, &[(1, "/w/shop"), (2, "/w/old"), (3, "/w/shop/docs"), (4, "/w/x"), (5, "/w/y")]);
    summarize(&world, 2, deciding("Cart", &["Use Postgres"]));
    world.ok("daybook story old");
    let aliases = json!({"/w/old": "shop", "/w/shop/docs": "manual", "x": "/w/old", "y": "y"});
    world.write(".daybook/config.json", json!({"project_aliases": aliases}).to_string());
    assert_eq!(names(&world), ["shop", "shop", "manual", "shop", "y"]);
    assert_eq!(listed(&world, "store list --project manual"), [3]);

    world.ok("chronicle pages");
    assert_has(&world.read(".daybook/projects/w-old/story.md"), &["Fake paragraph."]);
    assert_has(&world.read(".daybook/projects/w-shop/chronicle.md"), &["Use Postgres"]);
}

#[test]
fn sessions_are_chosen_by_branch_file_and_pull_request() {
    let world = World::new();
    let link = json!({"type": "pr-link", "prNumber": 7, "prUrl": "https://example.com/a/b/pull/7"});
    let first = session_in(&world, 1, "/w/shop").write("src/cart.py", "a\n").row(link);
    first.row(json!({"type": "system", "gitBranch": "fix/tax"})).save(&world);
    let second = session_in(&world, 2, "/w/shop/.worktrees/2");
    let second = second.shell("cat > src/cart.py <<EOF\nb\nEOF", "", 0);
    second.shell("gh pr create --fill", "https://example.com/a/b/pull/8", 0).save(&world);
    let third = session_in(&world, 3, "/w/shop").write("lib/src/cart.py", "c\n");
    third.write("mycart.py", "d\n").shell("cat src/cart.py", "a", 0).save(&world);
    world.ok("daybook import");

    for (flags, sessions) in [
        ("--branch fix/tax", &[1][..]),
        ("--branch fix", &[]),
        ("--file cart.py", &[1, 2, 3]),
        ("--file art.py", &[]),
        ("--file /w/shop/src/cart.py", &[1, 2]),
        ("--pr 7", &[1]),
        ("--pr '#8' --pr 9", &[2]),
    ] {
        assert_eq!(listed(&world, &format!("store list {flags}")), sessions, "{flags}");
    }
    assert_eq!(listed(&world, "search --pr 8 Task"), [2]);
    world.run("daybook list --pr seven").expect(2);
    assert_has(
        &world.ok("store list | extract"),
        &[r#""pullRequest":{"number":7,"url":"https://"#],
    );
}

//! `daybook why`, and `daybook blame` in a checkout where no session ran.

use daybook_tests::{Transcript, World};
use serde_json::{Value, json};

use crate::Tools;

const CART: &str = "def total(items):\n    return sum(item.price for item in items)\n";
const TAX: &str = "def with_tax(amount):\n    return round(amount * TAX_RATE)\n";
const BY_HAND: &str = "def shipping(weight):\n    return weight * PRICE_PER_KILO\n";

/// An empty repository, with no remote, at a path that no session knows.
fn clone() -> World {
    let world = World::new();
    world.write(
        ".gitconfig",
        "[user]\nname = Dev\nemail = dev@example.com\n[diff]\nnoprefix = true\n",
    );
    world.ok("git init -q clone");
    world
}

/// Commits a file on the evening of the day of `Transcript::new(number)`.
fn commit(world: &World, number: u32, path: &str, text: &str) -> String {
    world.write(&format!("clone/{path}"), text);
    commit_all(world, number)
}

fn commit_all(world: &World, number: u32) -> String {
    let date = format!("2026-03-{:02}T20:00:00Z", number + 1);
    let dates = format!("GIT_AUTHOR_DATE={date} GIT_COMMITTER_DATE={date}");
    let script = format!(
        "cd clone && git add -A && {dates} git commit -qm 'Day {number}' && git rev-parse HEAD"
    );
    world.ok(&script).trim().to_owned()
}

fn number(record: &Value) -> u32 {
    record["externalId"].as_str().map_or(0, |id| u32::from_str_radix(&id[..8], 16).unwrap())
}

/// For each commit, such as `1 wrote`.
#[track_caller]
fn why(world: &World, words: &str) -> Vec<String> {
    let describe =
        |session: &Value| format!("{} {}", number(session), session["evidence"].as_str().unwrap());
    let sessions = |commit: &Value| {
        commit["sessions"].as_array().unwrap().iter().map(describe).collect::<Vec<_>>().join(", ")
    };
    world.records(&format!("cd clone && daybook why --json {words}")).iter().map(sessions).collect()
}

/// The number of each line's session, or 0.
#[track_caller]
fn blame(world: &World, words: &str) -> Vec<u32> {
    let records = world.records(&format!("cd clone && daybook blame --json {words}"));
    records
        .iter()
        .flat_map(|run| vec![number(run); run["lines"].as_array().unwrap().len()])
        .collect()
}

fn appending(session: Transcript, path: &str, text: &str) -> Transcript {
    let last = CART.lines().last().unwrap();
    session.edit(path, &format!("{last}\n"), &format!("{last}\n{text}"))
}

/// Session 1 writes the cart, session 2 adds tax in a worktree, and a person adds shipping.
fn shop() -> (World, Vec<String>) {
    let (world, path) = (clone(), "src/my cärt.py");
    Transcript::new(1).prompt("Sum the cart").write(path, CART).save(&world);
    let second = Transcript::new(2).in_folder("/home/dev/shop/.worktrees/tax");
    let second = second
        .prompt("Prices need tax")
        .reply("I would round it.")
        .prompt("ok, let's implement this");
    appending(second, path, TAX).save(&world);
    let texts = [CART.to_owned(), [CART, TAX].concat(), [CART, TAX, BY_HAND].concat()];
    let commits =
        texts.iter().zip(1..).map(|(text, day)| commit(&world, day, path, text)).collect();
    (world, commits)
}

#[test]
fn why_takes_revisions_as_git_show_does() {
    let (world, commits) = shop();
    assert_eq!(why(&world, ""), [""]);
    assert_eq!(why(&world, "HEAD~2 HEAD~1"), ["1 wrote", "2 wrote"]);
    assert_eq!(why(&world, "HEAD~2..HEAD"), ["", "2 wrote"]);
    assert_eq!(why(&world, "--project nothing HEAD~1"), [""]);
    let record = &world.records("cd clone/src && daybook why --json HEAD~1")[0];
    assert_eq!((&record["type"], &record["commit"]), (&json!("commit"), &json!(commits[1])));

    let shown = world.ok("cd clone && daybook why HEAD HEAD~1");
    for part in ["no session", "wrote 2 of 2 lines", "prompt  Prices need tax"] {
        assert!(shown.contains(part), "{shown}");
    }
    let show = shown.lines().find(|line| line.contains("daybook show")).unwrap();
    assert!(world.ok(show).contains("with_tax"));
    assert!(world.run("cd clone && daybook why nonsense").expect(2).stderr.contains("nonsense"));
    assert!(world.run("daybook why").expect(2).stderr.contains("not a git repository"));
    world.run("cd clone && daybook why -- --output=written").expect(2);
    assert!(!world.path("clone/written").exists());
}

#[test]
fn why_names_neither_a_later_session_nor_the_author_of_moved_lines() {
    let (world, _) = shop();
    appending(Transcript::new(9).prompt("Ship"), "src/my cärt.py", BY_HAND).save(&world);
    commit(&world, 4, "src/my cärt.py", &[TAX, BY_HAND, CART].concat());
    assert_eq!(why(&world, "HEAD~2..HEAD"), ["", ""]);
}

#[test]
fn why_knows_removals_renames_and_commits_with_no_typed_line() {
    let (world, _) = shop();
    Transcript::new(4).prompt("No tax").edit("src/my cärt.py", TAX, "").save(&world);
    commit(&world, 4, "src/my cärt.py", &[CART, BY_HAND].concat());
    Transcript::new(5).prompt("Rename").ran("git mv 'src/my cärt.py' src/cart.py").save(&world);
    world.ok("cd clone && git mv src/my* src/cart.py");
    commit_all(&world, 5);
    let generated = commit(&world, 6, "api.json", "generated by a tool\n");
    let printed = format!("[main {}] Day 6", &generated[..7]);
    Transcript::new(6)
        .prompt("Regenerate")
        .shell("make && git commit -a", &printed, 0)
        .save(&world);
    assert_eq!(why(&world, "HEAD~3..HEAD"), ["6 commit-id", "5 removed", "4 removed"]);
    assert_eq!(blame(&world, "src/cart.py"), [1, 1, 0, 0]);
}

#[test]
fn reads_other_branches_and_other_projects_take_no_line() {
    let (world, _) = shop();
    let path = "src/my cärt.py";
    let visit = Transcript::new(4).prompt("Look").ran("git checkout old").read(path, "pass\n");
    visit.ran("git checkout main").read(path, &[CART, TAX, BY_HAND].concat()).save(&world);
    let other = Transcript::new(5).in_folder("/home/dev/other").prompt("Post");
    other
        .write(
            path,
            "def shipping(weight):\n    raise NotImplementedError('ask the post office')\n",
        )
        .save(&world);
    assert_eq!(blame(&world, "src/my*"), [1, 1, 2, 2, 0, 0]);
    assert_eq!(blame(&world, "'src/my cärt.py:2-3'"), [1, 2]);
    let line = &world.records("cd clone && daybook blame --json 'src/my cärt.py:3'")[0];
    assert_eq!(line["prompt"], "Prices need tax");
    assert_eq!(line["goAhead"], "ok, let's implement this");
}

#[test]
fn lines_written_through_the_shell_or_reformatted_keep_their_session() {
    let world = clone();
    let scripted = format!("python3 - <<'EOF'\nopen('cart.py', 'a').write('''{BY_HAND}''')\nEOF");
    for (number, command) in [
        (1, format!("cat > cart.py <<'EOF'\n{CART}{TAX}EOF")),
        (2, "sed -i 's/TAX_RATE/VAT/' cart.py".to_owned()),
        (3, scripted),
    ] {
        Transcript::new(number).prompt("Work").ran(&command).save(&world);
    }
    let text = [CART, TAX, BY_HAND].concat().replace("TAX_RATE", "VAT");
    world.write("clone/cart.py", text.replace("    ", "\t").replace('\n', "\r\n"));
    assert_eq!(blame(&world, "cart.py"), [1, 1, 1, 2, 3, 3]);
}

#[test]
fn a_change_made_in_two_places_and_a_line_of_one_letter_are_credited() {
    let world = clone();
    let (old, new) = ("open_account()\n", "open_account()\naudit()\n");
    let session =
        Transcript::new(1).prompt("Audit").edit("bank.py", old, new).edit("bank.py", old, new);
    session.write("short.txt", "a\nb\n").save(&world);
    world.write("clone/bank.py", [new, "pass\n", new].concat());
    world.write("clone/short.txt", "a\nb\nc\n");
    assert_eq!(blame(&world, "bank.py"), [0, 1, 0, 0, 1]);
    assert_eq!(blame(&world, "short.txt"), [1, 1, 0]);
}

#[test]
fn another_remote_rules_a_session_out_only_in_a_known_project() {
    let world = clone();
    let session = Transcript::new(1).prompt("Sum").write("cart.py", CART);
    session.shell("git push", "To example.com:acme/shop.git", 0).save(&world);
    world.write("clone/cart.py", CART);
    world.ok("git -C clone remote add origin https://example.com/acme/store");
    assert_eq!(blame(&world, "cart.py"), [1, 1]);
    Transcript::new(2).in_folder(world.path("clone").to_str().unwrap()).prompt("Hi").save(&world);
    assert_eq!(blame(&world, "cart.py"), [0, 0]);
}

#[test]
fn a_file_that_a_person_renamed_keeps_its_authors() {
    let world = clone();
    Transcript::new(1).prompt("Sum").write("old.py", &[CART, TAX, BY_HAND].concat()).save(&world);
    world.write("clone/new.py", [CART, TAX, BY_HAND].concat());
    assert_eq!(blame(&world, "new.py"), [1; 6]);
    world.write("clone/old.py", "");
    assert_eq!(blame(&world, "new.py"), [0; 6]);
}

#[test]
fn a_budget_is_kept_and_its_commands_reach_the_end() {
    let (world, _) = shop();
    for (first, last) in
        [("why HEAD HEAD~1 HEAD~2", "Sum the cart"), ("blame src/my*", "PRICE_PER_KILO")]
    {
        let (mut command, mut pages) = (format!("daybook {first} --max-bytes 400"), 1);
        loop {
            let page = world.ok(&format!("cd clone && {command}"));
            assert!(page.len() <= 400 && pages < 10, "{page}");
            let Some((_, next)) = page.split_once("More: ") else {
                assert!(pages > 1 && page.contains(last), "{page}");
                break;
            };
            (command, pages) = (next.to_owned(), pages + 1);
        }
    }
}

#[test]
fn an_accepted_plan_is_the_reason_until_the_person_asks_for_something() {
    let (world, plan) = (clone(), "Implement the following plan: # Add up the cart");
    let session = Transcript::new(1).prompt(plan).write("cart.py", CART);
    let session = session.prompt("ok, go on").write("ship.py", BY_HAND);
    session.prompt("Prices need tax").write("tax.py", TAX).save(&world);
    world.write("clone/ship.py", BY_HAND);
    world.write("clone/tax.py", TAX);
    commit(&world, 1, "cart.py", CART);
    for command in ["daybook blame --json", "extract ../.claude | attribute blame --events"] {
        let reasons = ["cart.py", "ship.py", "tax.py"].map(|file| {
            let blame = world.records(&format!("cd clone && {command} {file}")).remove(0);
            json!([blame["prompt"], blame["goAhead"], blame["said"]])
        });
        let expected =
            json!([[plan, null, null], [plan, "ok, go on", null], ["Prices need tax", null, null]]);
        assert_eq!(json!(reasons), expected, "{command}");
    }
    assert!(world.ok("cd clone && daybook why").contains(&format!("prompt  {plan}")));
}

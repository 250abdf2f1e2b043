//! `daybook blame`

use daybook_tests::{Random, Transcript, World};
use serde_json::{Value, json};

use crate::Tools;

#[test]
fn each_line_gets_its_session_prompt_and_reply() {
    let (world, token) = (World::new(), Random::new(2).token());
    let root = world.path("shop").display().to_string();
    let first = Transcript::new(1)
        .in_folder(&root)
        .prompt(&format!("Make a cart {token}"))
        .reply("A list will do.");
    first
        .write("old.py", "items = []\ntax = 1\n")
        .ran("mkdir src && mv old.py src/cart.py")
        .save(&world);
    let second =
        Transcript::new(2).in_folder(&root).prompt("Hello").reply("Hi").prompt("Raise the tax");
    second
        .edit("src/cart.py", "tax = 1", "tax = 2")
        .edit("blind.py", "a = 1", "a = 2")
        .reply("It is 2 now.")
        .save(&world);
    world.write("shop/src/cart.py", format!("# {token}\nitems = []\ntax = 2\n"));
    world.write("shop/blind.py", "b = 1\na = 2\n");

    let blame = |operand: &str| -> Value {
        let records = world.records(&format!("cd shop && daybook blame --json {operand}"));
        records
            .iter()
            .map(|blame| {
                json!([
                    blame["line"],
                    blame["prompt"].as_str().map(|text| &text[..5]),
                    blame["said"]
                ])
            })
            .collect()
    };
    assert_eq!(
        blame("src/cart.py"),
        json!([[1, null, null], [2, "Make ", "A list will do."], [3, "Raise", "It is 2 now."]])
    );
    assert_eq!(blame("blind.py"), json!([[1, null, null], [2, "Raise", "It is 2 now."]]));
    assert_eq!(blame("src/cart.py:3"), json!([[3, "Raise", "It is 2 now."]]));

    let shown = world.ok("cd shop && daybook blame src/cart.py");
    assert!(shown.starts_with("no session") && !shown.contains(&token), "{shown}");
    assert!(shown.contains(&format!("claude --resume {}", Transcript::new(2).id)), "{shown}");
    assert!(world.run("daybook blame shop/blind.py:3").expect(2).stderr.contains("no line 3"));
    assert!(world.run("daybook blame gone").expect(2).stderr.contains("not a file"));
}

#[test]
fn a_secret_file_gets_its_authors_and_not_its_text() {
    let (world, text) = (World::new(), "LICENSE=made-up-value\n");
    let root = world.path("shop").display().to_string();
    Transcript::new(1).in_folder(&root).prompt("Add the licence").write(".env", text).save(&world);
    world.write("shop/.env", text);
    world.write("shop/settings", text);
    world.ok("cd shop && ln -s .env linked && ln -s settings .env.local");
    for name in [".env", ".env:1", "linked", ".env.local"] {
        let blame = world.records(&format!("cd shop && daybook blame --json {name}")).remove(0);
        assert_eq!(blame["lines"], json!(["[REDACTED]"]), "{name}");
    }
    assert!(world.ok("cd shop && daybook blame .env").contains("Add the licence"));
}

//! What the library gains from documents that are rewritten, and from bytes that recur.

use daybook_tests::{Random, Transcript, World};
use serde_json::{Value, json};

use crate::{import, only_session};

const WORDS: &str = "abcdefghijklmnopqrstuvwxyz ,.";
const BASE64: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

pub fn bytes_in(world: &World, folder: &str) -> usize {
    world.ok(&format!("find {folder} -type f -exec cat {{}} + | wc -c")).trim().parse().unwrap()
}

fn markdown(prompts: &[&str]) -> String {
    prompts
        .iter()
        .map(|prompt| format!("## User\n{prompt}\n## Assistant\nDone: {}\n", prompt.len()))
        .collect()
}

#[test]
fn a_growing_markdown_file_is_one_session_until_it_holds_another_conversation() {
    let (world, prompts) = (World::new(), ["a", "bb", "the capybara", "dddd"]);
    for count in 1..=3 {
        world.write("chat.md", markdown(&prompts[..count]));
        world.ok("store add chat.md");
    }
    let session = only_session(&world);
    assert_eq!((&session["prompts"], &session["versions"]), (&json!(3), &json!(1)));
    world.ok("cp chat.md copy.md; store add copy.md");
    world.write("chat.md", markdown(&prompts).replace("capybara", "XXX"));
    world.ok("store add chat.md");
    assert_eq!(only_session(&world)["id"], session["id"]);
    assert_eq!(world.ok(&format!("store cat {}", session["id"])), world.read("chat.md"));

    world.ok(&format!("store forget {}", session["id"]));
    assert_eq!(world.ok("store add --quiet chat.md; store list"), "");
    for other in ["something else", "and yet another thing"] {
        world.write("chat.md", markdown(&[other]));
        world.ok("store add chat.md");
    }
    assert_eq!(world.records("store list").len(), 2);
}

#[test]
fn states_of_one_file_that_were_kept_as_sessions_are_listed_and_forgotten_as_one() {
    let (world, prompts) = (World::new(), ["a", "bb", "ccc"]);
    for count in 1..=3 {
        world.write("chat.md", markdown(&prompts[..count]));
        world.ok(&format!("store add --library {count} chat.md && store sync {count}"));
    }
    let session = only_session(&world);
    assert_eq!(session["prompts"], 3);
    world.ok(&format!("store forget {}", session["id"]));
    assert_eq!(world.ok("ls .daybook/library/pieces"), "");
}

#[test]
fn a_document_that_is_rewritten_each_turn_costs_about_its_turns() {
    let (world, mut random) = (World::new(), Random::new(1));
    let mut messages: Vec<Value> = Vec::new();
    let save = |messages: &[Value]| {
        let info = json!({"id": "ses_00000001", "directory": "/home/dev/shop", "time": {"created": 1, "updated": messages.len()}});
        world.write("export.json", format!("{:#}", json!({"info": info, "messages": messages})));
        world.ok("store add export.json && store cat ses_00000001 | cmp - export.json");
    };
    for turn in 0..30 {
        let info = json!({"id": format!("msg_{turn}"), "role": "user", "time": {"created": 1_772_359_200_000_u64 + turn}});
        let part = json!({"type": "text", "id": format!("prt_{turn}"), "text": random.string(WORDS, 8000)});
        messages.push(json!({"info": info, "parts": [part]}));
        save(&messages);
    }
    let (source, kept) = (world.read("export.json").len(), bytes_in(&world, ".daybook"));
    assert!(kept < 3 * source, "{kept} bytes for {source}");
    assert_eq!(
        (&only_session(&world)["versions"], &only_session(&world)["prompts"]),
        (&json!(1), &json!(30))
    );

    // A rewrite that loses text keeps the version before it.
    let before = bytes_in(&world, ".daybook/library");
    messages[15]["parts"][0]["text"] = json!("XXX");
    save(&messages);
    assert_eq!(only_session(&world)["version"], 2);
    assert!(bytes_in(&world, ".daybook/library") - before < source / 5);
}

#[test]
fn an_image_is_stored_once_however_often_it_recurs() {
    let (world, mut random) = (World::new(), Random::new(2));
    let images: Vec<String> = (0..12).map(|_| random.string(BASE64, 400_000)).collect();
    let show = |session: Transcript, data: &String| {
        let image = json!({"type": "image", "source": {"type": "base64", "data": data}});
        session.row(json!({"type": "user", "message": {"role": "user", "content": [image]}}))
    };
    for number in [1, 2] {
        let session =
            images.iter().chain(&images).fold(Transcript::new(number).prompt("Look"), show);
        session.save(&world);
        import(&world);
        world.ok(&format!("store cat {} | cmp - {}", session.id, session.path()));
    }
    assert!(bytes_in(&world, ".daybook") < images.concat().len() * 4 / 5);
    world.ok("store forget 00000001 && store verify && store cat 00000002 | cmp - .claude/projects/*/00000002*");
}

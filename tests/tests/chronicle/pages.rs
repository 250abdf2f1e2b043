//! `render --pages`

use daybook_tests::{Transcript, World};
use serde_json::{Value, json};

use crate::{SHOP, TOKEN, assert_has, column, deciding, id, shop, summarize};

const HOSTILE: &str = "x | y\n\n# Injected\n````\n</details></summary></main><script>alert(1)</script>\n\
    ![a](http://evil.test/a.png) \"><img src=x> --> \x1b]0;t\x07\r## Return\u{2028}# Split\n~~~\n---\\";

fn files(world: &World) -> String {
    world.ok("cd .daybook/projects && find . -type f | sort")
}

/// Each file's inode, which changes when it is replaced.
fn inodes(world: &World) -> String {
    world.ok("find .daybook/projects -type f -exec ls -i {} + | sort")
}

fn session_page(world: &World) -> String {
    world.ok("cat .daybook/projects/*/sessions/*.md")
}

fn write_story_and_insight(world: &World, project: &str, text: &str) {
    let ids = column(&world.records(&format!("chronicle select {project}")), "session", "id");
    let sections = json!([{"heading": text, "paragraphs": [text]}]);
    let prose = |name| json!({"type": name, "sessionIds": ids, "title": text, "summary": text, "model": text, "sections": sections});
    let script = format!("{{ cat; chronicle figures {project}; }} | render --pages");
    let shown = world.feed(&script, format!("{}\n{}\n", prose("story"), prose("insight")));
    assert!(!shown.expect(0).stdout.contains('\x1b'));
}

#[test]
fn a_page_has_the_summary_an_index_and_the_whole_log() {
    let world = World::new();
    let output = format!("{}the very end {TOKEN}", "a line of output\n".repeat(5000));
    let session = Transcript::new(1).prompt("add a cart").shell("make", &output, 0);
    session.shell("cat .env", "PLAIN=hunter2", 0).reply("Done.").save(&world);
    world.ok("daybook import");
    let mut answer = deciding("Add a cart!", &["Use Postgres", "Invented"]);
    answer["decisions"][1]["citation"]["verified"] = false.into();
    summarize(&world, 1, answer);

    let short = &world.records("store list")[0]["id"].as_str().unwrap()[..8].to_owned();
    let name = format!("sessions/2026-03-02_1000_{short}_add-a-cart.md");
    let page = world.read(&format!("{SHOP}/{name}"));
    assert_has(&page, &["**Use Postgres** (made)\n  - Source: T001", "(made, unverified)"]);
    assert_has(&page, &["- `T002` · 10:00:01 · **Agent** · Bash×2\n- `T003`"]);
    assert_has(&page, &[&output.replace(TOKEN, "[REDACTED]")]);
    assert!(!page.contains("hunter2"));
    let row = format!("| 1 | 2026-03-02 10:00 | [Add a cart!]({name}) | claude | 1 | 2 |");
    assert_has(&world.read(&format!("{SHOP}/chronicle.md")), &[&row]);
    let open = "find .daybook/projects -type f ! -perm 600 -o -type d ! -perm 700";
    assert_eq!(world.ok(open), "");
}

#[test]
fn pages_follow_the_library_and_are_otherwise_left_alone() {
    let world = shop();
    summarize(&world, 1, deciding("Cart", &[]));
    summarize(&world, 3, deciding("Animal", &[]));
    let (before, text) = (inodes(&world), session_page(&world));
    world.ok("TZ=Asia/Tokyo render --pages");
    assert_eq!(inodes(&world), before);
    world.ok("rm -r .daybook/projects .daybook/cache && render --pages");
    assert_eq!(session_page(&world), text);

    summarize(&world, 1, deciding("Basket", &[]));
    assert!(files(&world).contains("_basket.md") && !files(&world).contains("_cart.md"));
    let grown = Transcript::new(3).prompt("look at the zebra").reply("It has stripes.");
    grown.prompt("and the okapi").save(&world);
    world.ok("store add | render --pages");
    assert_has(&session_page(&world), &["and the okapi", "went on after this summary"]);
    world.write(".daybook/config.json", r#"{"redact_patterns": ["(?i)okapi|basket"]}"#);
    world.ok("render --pages");
    world.run("grep -ri -e okapi -e basket .daybook/projects").expect(1);
}

#[test]
fn files_that_are_not_daybooks_are_never_touched() {
    let world = shop();
    summarize(&world, 1, deciding("Cart", &[]));
    world.ok(&format!("cd {SHOP} && cp -R . ../backup && cp sessions/*.md sessions/copy.md"));
    world.write(&format!("{SHOP}/story.md"), "my own story");
    world.write(&format!("{SHOP}/chronicle.md"), "my own chronicle");
    let outcome = world.run("render --pages").expect(1);
    assert_has(&outcome.stderr, &["chronicle.md is not daybook's"]);

    let others: String = files(&world)
        .split_inclusive('\n')
        .filter(|path| !path.contains("shop/sessions/2026"))
        .collect();
    world.ok("daybook rewind --project shop --delete 1");
    assert_eq!(files(&world), others);
    assert_eq!(world.read(&format!("{SHOP}/chronicle.md")), "my own chronicle");
}

#[test]
fn forgetting_a_session_removes_all_that_was_made_from_it() {
    let world = shop();
    Transcript::new(4).in_folder("/srv/api").prompt("unrelated").save(&world);
    world.ok("daybook import");
    summarize(&world, 1, deciding("Cart", &[]));
    summarize(&world, 3, deciding("Zebra", &["Count the zebra"]));
    write_story_and_insight(&world, "shop", "a zebra came by");
    write_story_and_insight(&world, "api", "nothing happened");
    assert_eq!(world.ok("grep -rli zebra .daybook/projects").lines().count(), 4);

    world.ok(&format!("daybook forget {}", id(3)));
    world.run("grep -ri zebra .daybook/projects").expect(1);
    assert_has(&files(&world), &["_cart.md", "api/story.md", "api/insight.html"]);
    world.ok(&format!("daybook forget {}", id(1)));
    assert_eq!(world.ok("ls .daybook/projects"), "srv-api\n");
}

#[test]
fn a_second_folder_with_the_same_slug_moves_nothing() {
    let world = World::new();
    for (number, folder) in [(1, "/w/my_api"), (2, "/w/my-api"), (3, "/w/my/api")] {
        let before = if number > 1 { inodes(&world) } else { String::new() };
        Transcript::new(number).in_folder(folder).prompt("hi").save(&world);
        world.ok("daybook import");
        summarize(&world, number, deciding("Hello", &[]));
        assert_has(&inodes(&world), &before.lines().collect::<Vec<_>>());
        assert_eq!(files(&world).matches("chronicle.md").count(), number as usize);
    }
}

/// A session, a summary, a story and an insight page with `text` wherever text can go.
fn filled_with(text: &str) -> World {
    let world = World::new();
    let mut session = Transcript::new(1).prompt(text).reply(text).shell(text, text, 2);
    session = session.write(&text.replace('/', ""), text).tool(
        text,
        json!({text: text}),
        text,
        json!({}),
    );
    for row in &mut session.rows {
        (row["gitBranch"], row["message"]["model"]) = (text.into(), text.into());
        row["cwd"] = format!("/w/in{}", text.replace('/', "")).into();
    }
    session.save(&world);
    world.ok("daybook import");
    let citation = json!({"turn": 1, "quote": text, "subagentId": text});
    let mut answer = json!({
        "title": text,
        "summary": text,
        "narrative": text,
        "decisions": [{"decision": text, "reason": text, "alternatives": [text], "citation": citation}],
        "problems": [{"symptom": text, "fix": text, "citation": citation}],
        "extras": [{"name": text, "text": text}],
    });
    for list in ["followUps", "technicalDetails", "tags"] {
        answer[list] = Value::from(vec![text]);
    }
    summarize(&world, 1, answer);
    write_story_and_insight(&world, "w-in", text);
    world
}

/// The structure that a Markdown reader would see outside fences: headings, rules, cells and tags.
fn markdown_structure(page: &str) -> Vec<String> {
    let (mut fence, mut structure) = (None::<&str>, Vec::new());
    for line in page.split(['\n', '\r']) {
        let ticks = &line[..line.len() - line.trim_start_matches('`').len()];
        match fence {
            Some(open) => fence = (!line.trim().starts_with(open)).then_some(open),
            None if ticks.len() >= 3 && !line[ticks.len()..].contains('`') => fence = Some(ticks),
            None => {
                let line = without_code_spans(&line.replace("\\\\", "").replace("\\`", ""));
                let opens = ["#", "---", "~~~", "|", ">"].iter().any(|mark| line.starts_with(mark));
                let active = |mark: &str| {
                    line.matches(mark).count() - line.matches(&format!("\\{mark}")).count()
                };
                let marks = [active("<"), active("["), if opens { active("|") } else { 0 }];
                if opens || marks != [0; 3] {
                    structure.push(format!(
                        "{} {marks:?}",
                        if opens { line.split(' ').next().unwrap() } else { "" }
                    ));
                }
            }
        }
    }
    assert_eq!(fence, None);
    structure
}

fn without_code_spans(line: &str) -> String {
    if line.starts_with("<summary>") {
        return line.to_owned();
    }
    let Some(start) = line.find('`') else {
        return line.to_owned();
    };
    let inside = line[start..].trim_start_matches('`');
    let ticks = &line[start..line.len() - inside.len()];
    line[..start].to_owned()
        + &without_code_spans(inside.split_once(ticks).expect("a closed span").1)
}

#[test]
fn hostile_text_changes_no_pages_structure() {
    let (plain, hostile) = (filled_with("one\n\ntwo"), filled_with(HOSTILE));
    let read = |world: &World, name: &str| world.ok(&format!("cat .daybook/projects/*/{name}"));
    for name in ["sessions/*.md", "chronicle.md", "story.md"] {
        let page = read(&hostile, name);
        assert!(page.contains("Injected") && !page.contains(['\x1b', '\r']), "{name}");
        assert_eq!(markdown_structure(&page), markdown_structure(&read(&plain, name)), "{name}");
    }
    let tags = |page: String| -> Vec<String> {
        let tags = page.split('<').skip(1).map(|tag| tag.split_once('>').expect("a closed tag").0);
        tags.map(|tag| format!("{:?} {}", tag.split(' ').next(), tag.matches('"').count()))
            .collect()
    };
    assert_has(&read(&hostile, "insight.html"), &["&lt;script&gt;"]);
    assert_eq!(tags(read(&hostile, "insight.html")), tags(read(&plain, "insight.html")));
    assert_eq!(files(&hostile).lines().count(), 4);
    assert!(!hostile.ok("daybook query w-in --verbose; daybook stats --by model").contains('\x1b'));
}

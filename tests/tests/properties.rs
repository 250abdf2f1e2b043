//! What must hold for any input, tried on seeded ones.

use std::fs::OpenOptions;
use std::io::Write;

use daybook_tests::{Random, Transcript, World};
use regex::Regex;
use serde_json::{Value, json};

const PIECE: usize = 4 << 20;
const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

/// Strings that are special to JSON, Markdown, HTML, a shell or a terminal.
const SPECIAL: [&str; 40] = [
    "\n",
    "\n\n",
    "\r",
    "\t",
    " ",
    "\u{2028}",
    "\u{85}",
    "\u{202e}",
    "\x1b[2J",
    "\x07",
    "\"",
    "'",
    "\\",
    "`",
    "```",
    "\n````\n",
    "~~~",
    "# ",
    "- ",
    "|",
    "](x)",
    "*",
    "<b>",
    "</pre>",
    "-->",
    "&lt;",
    "\">",
    "$(touch x)",
    "${HOME}",
    ";",
    "&",
    "!",
    "~",
    "{a,b}",
    "?",
    "=",
    "悬",
    "é",
    "🦀",
    "word",
];

fn special_text(random: &mut Random) -> String {
    (0..1 + random.below(10)).map(|_| random.pick(&SPECIAL)).collect()
}

fn any_bytes(random: &mut Random, length: usize) -> Vec<u8> {
    let opening: &[u8] = random.pick(&[ZSTD_MAGIC, b"\x50\x2a\x4d\x18", b"\xff\xfe", b"\n", b""]);
    let mut block = opening.to_vec();
    block.extend((0..length.min(4093)).map(|_| random.below(256) as u8));
    let mut bytes = block.repeat(length / block.len().max(1) + 1);
    bytes.truncate(length);
    bytes
}

/// Appends bytes of these lengths to a transcript and to its spilled output, importing after each.
fn comes_back(seed: u64, lengths: &[usize]) {
    let (world, mut random) = (World::new(), Random::new(seed));
    let transcript = Transcript::new(1).prompt("start");
    let spill = transcript.path().replace(".jsonl", "/tool-results/out.txt");
    let paths = [transcript.save(&world), world.write(&spill, "")];
    world.ok("store add");
    for &length in lengths {
        for path in &paths {
            let mut file = OpenOptions::new().append(true).open(path).unwrap();
            file.write_all(&any_bytes(&mut random, length)).unwrap();
        }
        world.ok(&format!(
            "# seed {seed}\nstore add && store cat 00000001 | cmp - {} &&
             store cat --file tool-results/out.txt 00000001 | cmp - {spill}",
            transcript.path()
        ));
    }
    assert_eq!(world.records("store verify >&2 && store list")[0]["versions"], 1);
}

#[test]
fn any_bytes_come_back_however_they_were_appended() {
    for seed in 0..5 {
        let mut random = Random::new(seed);
        let lengths = [4, 10, 100, 5000, 3].map(|bound| random.below(bound) + 1);
        comes_back(seed, &lengths);
    }
}

#[test]
fn bytes_come_back_across_the_size_of_a_piece() {
    let world = World::new();
    let transcript = Transcript::new(1).prompt("start");
    transcript.save(&world);
    let (name, mut random) =
        (format!(".claude/file-history/{}/a@v1", transcript.id), Random::new(1));
    let bytes = any_bytes(&mut random, 4 * PIECE);
    // Appends of one byte less than a piece, of exactly one, and of one byte more.
    for end in [PIECE - 1, 2 * PIECE - 1, 3 * PIECE] {
        world.write(&name, &bytes[..end]);
        world.ok(&format!(
            "store add && store cat --file file-history/a@v1 00000001 | cmp - {name}"
        ));
    }
    for (number, size) in [(2, PIECE), (3, PIECE + 1)] {
        let transcript = Transcript::new(number).prompt("start");
        let mut text = transcript.text();
        text.push_str(&" ".repeat(size - text.len()));
        let (id, path) = (&transcript.id, transcript.path());
        world.write(&path, text);
        world.ok(&format!("store add && store cat {id} | cmp - {path}"));
    }
}

#[test]
fn a_compressed_transcript_comes_back_as_its_content_wherever_it_was_cut() {
    let world = World::new();
    let transcript =
        (0..3).fold(Transcript::new(1), |session, turn| session.prompt(&format!("turn {turn}")));
    let frame = |row: &Value| zstd::encode_all(format!("{row}\n").as_bytes(), 1).unwrap();
    let frames: Vec<u8> = transcript.rows.iter().flat_map(frame).collect();
    for eighth in 3..=8 {
        world.write(&transcript.path(), &frames[..frames.len() * eighth / 8]);
        assert!(
            transcript.text().starts_with(&world.ok("store add --quiet && store cat 00000001"))
        );
    }
    assert_eq!(world.ok("store cat 00000001"), transcript.text());
    assert_eq!(world.records("store list")[0]["versions"], 1);
}

/// A session with every kind of row, each holding what `text` gives.
fn generated(number: u32, random: &mut Random, text: impl Fn(&mut Random) -> String) -> Transcript {
    let mut transcript = Transcript::new(number).prompt(&format!("x{}", text(random)));
    for _ in 0..12 {
        let (kind, first, second) = (random.below(7), text(random), text(random));
        transcript = match kind {
            0 => transcript.prompt(&format!("x{first}")),
            1 => transcript.reply(&first),
            2 => transcript.block(json!({"type": "thinking", "thinking": first})),
            3 => transcript.shell(&first, &second, number as u8 % 2),
            4 => transcript.write(&first, &second),
            5 => transcript.tool(
                &first,
                json!({&first: [second, 1e300, u64::MAX]}),
                &first,
                json!({}),
            ),
            _ => transcript.row(json!({"type": "novel", first: second})),
        };
    }
    transcript
}

#[test]
fn an_export_imports_and_exports_to_the_same_bytes() {
    let (world, mut random) = (World::new(), Random::new(2));
    for number in 1..=6 {
        generated(number, &mut random, special_text).save(&world);
    }
    world.ok("store add");
    for (index, session) in world.records("store list").iter().enumerate() {
        let (id, format) = (session["id"].as_str().unwrap(), ["json", "jsonl"][index % 2]);
        let there = "DAYBOOK_HOME=there";
        world.ok(&format!(
            "store export --format {format} {id} >{id}.{format} && {there} store add {id}.{format} &&
             {there} store export --format {format} {id} | cmp - {id}.{format}"
        ));
    }
    let everything = "store list | extract | render --all --verbose && search --matches word";
    let shown = |folder| world.ok(&format!("export DAYBOOK_HOME={folder}; {everything} | wc -l"));
    assert_eq!(shown("there"), shown(".daybook"));
}

#[test]
fn an_exact_search_finds_what_a_plain_scan_does() {
    let (world, mut random) = (World::new(), Random::new(3));
    let text = |random: &mut Random, length| random.string("abAB .*\\\"éÉ悬\n", length);
    // Each session's id, with the text of each event that has any.
    let mut truth: Vec<(String, Vec<String>)> = Vec::new();
    for number in 1..=6 {
        let (mut transcript, mut texts) = (Transcript::new(number).prompt("q"), Vec::new());
        for turn in 0..9 {
            let text = format!("x{}x", text(&mut random, 30));
            transcript = match turn % 4 {
                0 => transcript.prompt(&text),
                1 => transcript.reply(&text),
                2 => transcript.block(json!({"type": "thinking", "thinking": text})),
                _ => transcript.tool("T", json!({}), &text, json!({})),
            };
            texts.push(text.to_lowercase());
        }
        transcript.save(&world);
        truth.push((transcript.id, texts));
    }
    world.ok("store add");
    let (mut with_hits, mut without) = (0, 0);
    for length in (0..48).map(|round| 1 + round % 4) {
        let phrase = text(&mut random, length);
        if phrase.trim().is_empty() {
            continue;
        }
        let lowered = phrase.to_lowercase();
        let expected: Vec<&str> = truth
            .iter()
            .flat_map(|(id, texts)| {
                texts.iter().filter(|text| text.contains(&lowered)).map(|_| id.as_str())
            })
            .collect();
        let script = "IFS= read -rd '' phrase; search --exact --matches -- \"$phrase\" </dev/null";
        let hits = world.feed(script, &phrase).expect(expected.is_empty().into()).records();
        let mut found: Vec<&str> =
            hits.iter().map(|hit| hit["externalId"].as_str().unwrap()).collect();
        found.sort_unstable();
        assert_eq!(found, expected, "{phrase:?}");
        *if expected.is_empty() { &mut without } else { &mut with_hits } += 1;
    }
    assert!(with_hits > 10 && without > 3, "{with_hits} and {without}");
}

/// What CommonMark could read as structure: all but the words outside fences, code spans and escapes.
fn markdown_skeleton(markdown: &str) -> String {
    let (mut skeleton, mut fence) = (String::new(), 0);
    for line in markdown.split(['\n', '\r']) {
        let rest = line.trim_start().trim_start_matches('`');
        let ticks = line.trim_start().len() - rest.len();
        if fence > 0 {
            fence = if ticks >= fence && rest.trim().is_empty() { 0 } else { fence };
        } else if ticks >= 3 && !rest.contains('`') {
            fence = ticks;
        } else if !line.is_empty() {
            skeleton += &(active_marks(line) + "\n");
        }
    }
    assert_eq!(fence, 0, "a fence is left open");
    skeleton
}

fn active_marks(line: &str) -> String {
    let (mut marks, mut chars, mut span) = (String::new(), line.chars().peekable(), 0);
    while let Some(c) = chars.next() {
        if c == '`' {
            let run = 1 + std::iter::from_fn(|| chars.next_if_eq(&'`')).count();
            span = [(0, run), (run, 0)]
                .iter()
                .find(|(from, _)| *from == span)
                .map_or(span, |pair| pair.1);
        } else if span == 0 && c == '\\' {
            chars.next();
        } else if span == 0 && "#*_[]<>|~".contains(c) {
            marks.push(c);
        }
    }
    assert_eq!(span, 0, "a code span is left open: {line}");
    marks
}

/// The tags, with their attributes' names.
fn html_skeleton(page: &str) -> String {
    let (tag, value) = (Regex::new("<[^>]*>?").unwrap(), Regex::new("\"[^\"]*\"").unwrap());
    tag.find_iter(page).map(|found| value.replace_all(found.as_str(), "") + "\n").collect()
}

#[test]
fn no_text_escapes_its_fence_or_element() {
    let world = World::new();
    let document = |text: &str, format: &str| {
        let mut random = Random::new(5);
        // Both ends are letters, so that the text is never empty once it is trimmed.
        let text = format!("x{text}x");
        let transcript = generated(1, &mut random, |_| text.clone());
        let script = format!("extract | render --all --format {format}");
        world.feed(&script, transcript.in_folder(&text).reply("end").text()).expect(0).stdout
    };
    let mut random = Random::new(6);
    // One line or several may be laid out differently, and a diff has an element for each line.
    for (lines, format, skeleton) in [
        (true, "md", markdown_skeleton as fn(&str) -> String),
        (false, "md", markdown_skeleton),
        (false, "html", html_skeleton),
    ] {
        let tame = skeleton(&document(if lines { "\n" } else { "" }, format));
        assert!(tame.lines().count() > 20, "{tame}");
        for _ in 0..12 {
            let text = special_text(&mut random);
            let text = if lines {
                text + "\n"
            } else {
                text.replace(['\n', '\r', '\u{2028}', '\u{85}'], "")
            };
            assert_eq!(skeleton(&document(&text, format)), tame, "{format}: {text:?}");
        }
    }
}

#[test]
fn a_resume_command_is_the_words_that_it_was_made_of() {
    let (world, mut random) = (World::new(), Random::new(7));
    let folders: Vec<String> =
        (0..27).map(|_| format!("/{}x", special_text(&mut random))).collect();
    for (number, folder) in (1..).zip(&folders) {
        Transcript::new(number).in_folder(folder).prompt("hi").save(&world);
    }
    let mut script =
        "set -H; cd() { printf '%s\\0' \"$@\"; }; claude() { cd \"$@\"; }\n".to_owned();
    for session in world.records("store add --quiet && store list").iter().rev() {
        let command = session["resume"].as_str().unwrap();
        assert!(!command.contains(char::is_control), "{command:?}");
        script += &format!("{command}\n");
    }
    let words = |(number, folder)| format!("{folder}\0--resume\0{}\0", Transcript::new(number).id);
    let expected: String = (1..).zip(&folders).map(words).collect();
    assert_eq!(world.feed("bash --norc", script).expect(0).stdout, expected);
    assert!(!world.path("x").exists());
}

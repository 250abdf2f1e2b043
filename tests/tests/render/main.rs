//! `render`, fed with records made here so that no other stage is under test.

mod handoff;
mod html;
mod narrow;
mod parts;

use daybook_tests::{Random, World};
use serde_json::{Value, json};

/// One session's events, a second apart from 10:00:00.
struct Stream {
    id: String,
    events: Vec<Value>,
}

impl Stream {
    fn new() -> Self {
        Self::with_header('a', json!({"title": "Fix the login", "cwd": "/home/dev/shop"}))
    }

    fn with_header(digit: char, header: Value) -> Self {
        Self { id: digit.to_string().repeat(64), events: Vec::new() }
            .event("session.imported", header)
    }

    fn event(mut self, kind: &str, data: Value) -> Self {
        let seq = self.events.len();
        let timestamp = format!("2026-03-01T10:{:02}:{:02}Z", seq / 60, seq % 60);
        self.events.push(json!({"type": kind, "schemaVersion": 1, "sessionId": self.id, "seq": seq, "timestamp": timestamp, "data": data}));
        self
    }

    /// Changes the last event's time.
    fn timed(mut self, timestamp: Value) -> Self {
        self.events.last_mut().unwrap()["timestamp"] = timestamp;
        self
    }

    fn say(self, role: &str, origin: &str, text: &str) -> Self {
        self.event("message", json!({"role": role, "origin": origin, "content": text}))
    }

    fn prompt(self, text: &str) -> Self {
        self.say("user", "human", text)
    }

    fn run(self, call: &str, command: &str) -> Self {
        self.event("tool.call", json!({"callId": call, "name": "Bash", "kind": "shell", "command": command, "arguments": {"command": command}}))
    }

    fn exit(self, call: &str, output: &str, code: Option<i64>) -> Self {
        self.event("tool.result", json!({"callId": call, "content": output, "exitCode": code}))
    }

    fn change(self, data: Value) -> Self {
        self.event("file.change", data)
    }

    fn text(&self) -> String {
        lines(&self.events)
    }

    #[track_caller]
    fn render(&self, flags: &str) -> String {
        render(flags, &self.text())
    }

    /// The timeline without its heading.
    #[track_caller]
    fn entries(&self, flags: &str) -> String {
        self.render(flags).split_once("\n\n").unwrap().1.to_owned()
    }
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

#[track_caller]
fn render(flags: &str, input: &str) -> String {
    World::new().feed(&format!("render {flags}"), input).expect(0).stdout
}

/// Runs a command with a terminal as its stdout.
fn on_terminal(world: &World, command: &str) -> String {
    world.write("command", command);
    let script = if cfg!(target_os = "macos") {
        "script -q /dev/null bash command"
    } else {
        "script -qec 'bash command' /dev/null"
    };
    world.ok(script).replace('\r', "")
}

fn session(title: &str) -> Value {
    json!({"type": "session", "id": "ab".repeat(32), "agent": "claude", "project": "shop", "prompts": 3, "title": title, "updated": "2026-03-01T10:00:00Z"})
}

fn numbered(name: &str, count: usize) -> String {
    (0..count).map(|number| format!("{name} {number}\n")).collect()
}

fn columns(line: &str) -> usize {
    line.chars().map(|c| if c > '\u{2e80}' { 2 } else { 1 }).sum()
}

#[test]
fn a_session_reads_as_a_timeline() {
    let path = "/home/dev/shop/src/login.ts";
    let stream = Stream::new()
        .prompt("修复登录")
        .say("assistant", "agent", "Looking.\nOne moment.")
        .event("tool.call", json!({"callId": "1", "name": "Read", "kind": "read", "path": path}))
        .exit("1", "the text", None)
        .change(json!({"op": "seen", "callId": "1", "path": path, "totalLines": 245}))
        .change(
            json!({"op": "edit", "path": path, "edits": [{"old": "go('/a')", "new": "go('/b')"}]}),
        )
        .run("2", "npm test")
        .exit("2", "Exit code 1\nExpected /b", Some(1))
        .run("3", "ls x")
        .exit("3", "", Some(2))
        .timed(Value::Null);
    let expected = "\
Session aaaaaaaa Fix the login
    /home/dev/shop

[10:00:01] User: 修复登录
[10:00:02] Agent: Looking.
    One moment.
[10:00:03] Tool: Read src/login.ts
[10:00:04] Tool result: 245 lines
[10:00:06] Diff: src/login.ts
    - go('/a')
    + go('/b')
[10:00:07] Shell: npm test
[10:00:08] Test failed: Expected /b
    [exit code: 1]
[10:00:09] Shell: ls x
[unknown time] Shell failed: (no output)
    [exit code: 2]
";
    assert_eq!(stream.render(""), expected);
    assert_eq!(stream.render("--replay --max-delay 0"), expected);
    assert_eq!(stream.render("--json"), stream.text());
    assert!(stream.render("--verbose").contains("245 lines\n    the text\n"));
}

#[test]
fn results_pair_with_calls_by_id_and_an_exit_code_outranks_text() {
    let stream = Stream::new()
        .run("a", "cargo test")
        .run("b", "make")
        .run("c", "pytest")
        .run("d", "go test")
        .exit("b", "no rule", Some(2))
        .exit("a", "boom", Some(101))
        .exit("c", "FAILED is a word", Some(0))
        .exit("d", "--- FAIL: TestX", None);
    let shown = stream.render("");
    for expected in [
        "Shell failed: no rule\n    [exit code: 2] [from make]",
        "Test failed: boom\n    [exit code: 101] [from cargo test]",
        "Tool result: FAILED is a word\n    [from pytest]",
        "Test failed: --- FAIL: TestX",
    ] {
        assert!(shown.contains(expected), "{expected} in {shown}");
    }
}

#[test]
fn long_output_is_cut_and_a_failure_keeps_its_cause() {
    let failure = numbered("compiling", 50) + "error: no field `x`\n" + &numbered("note", 50);
    let created =
        json!({"op": "write", "path": "a", "created": true, "content": numbered("row", 230)});
    let stream = Stream::new()
        .run("a", "ls")
        .exit("a", &numbered("file", 20), Some(0))
        .run("b", "make")
        .exit("b", &failure, Some(1))
        .exit("c", &"é".repeat(5000), None)
        .change(created);
    let brief = stream.render("");
    assert!(brief.contains("file 7\n    … 12 more lines"), "{brief}");
    assert!(brief.contains("Shell failed: error: no field `x`\n    note 0\n"), "{brief}");
    assert!(brief.contains("+ row 199\n    … 30 more lines"), "{brief}");
    assert_eq!(brief.matches('é').count(), 1200);
    for flags in ["--verbose", "--format md", "--format html"] {
        let full = stream.render(flags);
        assert!(["file 19", "compiling 0", "row 229"].iter().all(|text| full.contains(text)));
        assert!(full.contains(&"é".repeat(5000)));
    }
}

#[test]
fn diffs_come_only_from_what_was_recorded() {
    let stream = Stream::new()
        .change(json!({"op": "write", "path": "unknown", "content": "x\n"}))
        .change(json!({"op": "write", "path": "a", "before": "1\n2\n", "content": "1\n3\n"}))
        .change(json!({"op": "patch", "path": "b", "chunks": "@@ fn\n-x\n+y\n"}))
        .change(json!({"op": "move", "path": "b", "to": "c"}))
        .change(json!({"op": "delete", "path": "c"}));
    let expected = "\
[10:00:02] Diff: a
    @@ -1,2 +1,2 @@
      1
    - 2
    + 3
[10:00:03] Diff: b
    @@ fn
    - x
    + y
[10:00:04] Diff: b (moved to c)
[10:00:05] Diff: c (deleted)
";
    assert_eq!(stream.entries(""), expected);
}

#[test]
fn only_a_person_is_the_user_and_the_rest_needs_all() {
    let stream = Stream::with_header('b', json!({"parent": "a".repeat(64)}))
        .say("user", "agent", "Find it")
        .say("user", "injected", "reminder")
        .say("assistant", "reasoning", "hmm")
        .event("usage", json!({"inputTokens": 7}))
        .event("source.event", json!({"sourceType": "progress"}));
    assert!(stream.render("").starts_with("Subagent bbbbbbbb"));
    assert_eq!(stream.entries(""), "[10:00:01] Brief: Find it\n");
    let all = stream.render("--all");
    for expected in ["Injected: reminder", "Reasoning: hmm", "Usage: 7 in", "Source: progress"] {
        assert!(all.contains(expected), "{expected} in {all}");
    }
}

#[test]
fn dates_appear_when_the_session_spans_days_in_the_chosen_zone() {
    let times = json!({"started": "2026-03-01T10:00:01Z", "updated": "2026-03-01T17:00:00Z"});
    let stream = Stream::with_header('a', times).prompt("hi");
    assert_eq!(stream.entries(""), "[10:00:01] User: hi\n");
    assert_eq!(stream.entries("--timezone +08:00"), "[2026-03-01 18:00:01] User: hi\n");
    let from_env = World::new().feed("TZ=SGT-8 render", stream.text()).expect(0).stdout;
    assert!(from_env.contains("18:00 SGT\n\n[2026-03-01 18:00:01]"), "{from_env}");
}

#[test]
fn at_opens_around_one_event_even_a_hidden_one() {
    let chatter = |stream: Stream| (0..20).fold(stream, |stream, _| stream.prompt("chat"));
    let stream = chatter(chatter(Stream::new()).say("user", "injected", &numbered("hidden", 30)));
    let subagent = chatter(chatter(Stream::with_header('b', json!({"parent": stream.id}))));
    let shown = render("--at 21", &(stream.text() + &subagent.text()));
    assert!(shown.contains("… 15 earlier entries\n[10:00:16]"), "{shown}");
    assert!(shown.contains("▼ event 21\n[10:00:21] Injected: hidden 0"), "{shown}");
    assert!(shown.contains("hidden 29"), "{shown}");
    assert!(shown.ends_with("[10:00:31] User: chat\n… 10 later entries\n"), "{shown}");
    let missed = World::new().feed("render --at 99", stream.text()).expect(1);
    assert!(missed.stderr.contains("event 99"));
}

/// Text that tries to be structure, in every place that a stream has text.
fn hostile(text: &str) -> Stream {
    Stream::with_header('a', json!({"title": text, "cwd": text, "branch": text}))
        .prompt(text)
        .run("a", text)
        .event("tool.call", json!({"callId": "b", "name": text, "arguments": {text: text}}))
        .exit("a", text, Some(1))
        .change(json!({"op": "patch", "path": text, "diff": text}))
}

/// How many headings a Markdown document has outside its fences.
fn headings(markdown: &str) -> usize {
    let mut fence = 0;
    let is_heading = |line: &&str| {
        let line = line.trim_start();
        let rest = line.trim_start_matches('`');
        let ticks = line.len() - rest.len();
        if fence > 0 && ticks >= fence && rest.trim().is_empty() {
            fence = 0;
        } else if fence == 0 && ticks >= 3 && !rest.contains('`') {
            fence = ticks;
        }
        fence == 0 && line.starts_with('#')
    };
    markdown.lines().filter(is_heading).count()
}

#[test]
fn transcript_text_never_becomes_structure() {
    let pieces =
        "\n|\n|\r|\u{2028}|```|````|# x|[10:00:00] User: x|\x1b[2J|\x07|<script>|</pre>|\">|字| ";
    let pieces: Vec<_> = pieces.split('|').collect();
    let mut random = Random::new(7);
    let tame_headings = headings(&hostile("x").render("--format md"));
    let tame_blocks = hostile("x").render("--format html").matches("</pre>").count();
    for _ in 0..25 {
        let text: String = (0..12).map(|_| random.pick(&pieces)).collect();
        let stream = hostile(&format!("x{text}"));
        for flags in ["--verbose", "--width 30"] {
            let shown = stream.render(flags);
            assert_eq!(shown.lines().filter(|line| line.starts_with('[')).count(), 5, "{shown}");
            assert!(!shown.contains(['\x1b', '\x07', '\r', '\u{2028}']), "{shown:?}");
        }
        assert_eq!(headings(&stream.render("--format md")), tame_headings, "{text:?}");
        let page = stream.render("--format html");
        assert!(!page.contains("<script"), "{text:?}");
        assert_eq!(page.matches("</pre>").count(), tame_blocks, "{text:?}");
    }
}

#[test]
fn a_page_links_each_turn_and_folds_each_call() {
    let stream = Stream::new().prompt("one").run("a", "ls").exit("a", "out", Some(0)).prompt("two");
    let page = render("--format html", &(stream.text() + &lines(&[session("<b>a list")])));
    assert!(page.contains("id=\"turn-3\"") && page.contains("href=\"#turn-3\">3. two"), "{page}");
    assert_eq!((page.matches("<details").count(), page.matches("</details>").count()), (1, 1));
    assert!(page.ends_with("</html>\n") && !page.contains("a list"));
}

#[test]
fn a_list_fits_its_width_and_is_whole_in_a_pipe() {
    let title = "修复登录跳转问题".repeat(12);
    let mut gone = session("old\x1b[2J one");
    (gone["sourceGone"], gone["parent"]) = (true.into(), "cd".repeat(32).into());
    let input = lines(&[session(&title), gone]);
    let piped = render("", &input);
    let row = format!("abababab  2026-03-01 10:00  claude  shop           3  {title}\n");
    assert!(piped.contains(&row), "{piped}");
    assert!(piped.contains("[subagent] [source gone] old one\n"), "{piped}");
    for width in [1, 9, 20, 41, 60, 80, 133] {
        let shown = render(&format!("--width {width}"), &input);
        assert!(shown.lines().all(|line| columns(line) <= width), "{width}:\n{shown}");
        assert!(width < 9 || shown.contains("abababab"), "{shown}");
    }
}

#[test]
fn an_import_lists_a_few_sessions_and_ends_with_its_counts() {
    let mut records = vec![session("t"); 25];
    records.push(json!({"type": "import", "new": 25, "unchanged": 2, "failed": 1}));
    let shown = render("--brief", &lines(&records));
    assert_eq!(shown.matches("abababab").count(), 10);
    assert!(
        shown.ends_with("… and 15 more\n\n25 new, 0 grown, 2 unchanged, 0 damaged, 1 failed\n")
    );
}

#[test]
fn a_hit_shows_its_match_and_whole_commands() {
    let resume = format!("cd /{} && claude --resume 1", "long/".repeat(20));
    let hit = json!({"type": "hit", "sessionId": "a".repeat(64), "subagentId": "b".repeat(64), "seq": 7,
        "snippet": "修复 the long and winding road to the login page", "highlights": [[36, 41]], "resume": resume});
    let shown = render("--width 30 --color always", &hit.to_string());
    for expected in ["\x1b[1;31mlogin\x1b[0m", "daybook show bbbbbbbb --at 7", &resume] {
        assert!(shown.contains(expected), "{expected} in {shown}");
    }
    assert!(!render("", &hit.to_string()).contains('\x1b'));
}

#[test]
fn secrets_are_sorted_by_kind_and_verify_names_the_damage() {
    let secret = |kind| json!({"type": "secret", "kind": kind, "masked": "ab…", "sessionId": "a"});
    let verify = json!({"type": "verify", "sessions": 1, "files": 4, "damaged": ["x.zst"]});
    let shown = render("", &lines(&[secret("slack"), secret("aws"), verify]));
    assert!(shown.starts_with("damaged: x.zst\nChecked 1 session in 4 files: 1 damaged\n"));
    assert!(shown.find("aws").unwrap() < shown.find("slack").unwrap());
    assert!(shown.ends_with("2 secrets in 1 session\n"));
}

#[test]
fn unknown_records_are_ignored_and_a_bad_line_hides_nothing() {
    for flags in ["", "--format md", "--format html"] {
        assert_eq!(render(flags, "{\"type\":\"later\"}\n"), "");
    }
    assert_eq!(render("--array", ""), "[]\n");
    let input = format!("{}\nnot json\n{}\n", session("one"), session("two"));
    let outcome = World::new().feed("render --array", input).expect(1);
    assert!(outcome.stderr.contains("input line 2"));
    let array: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(array, json!([session("one"), session("two")]));
}

#[test]
fn wrong_flags_are_usage_errors() {
    let world = World::new();
    for flags in [
        "--timezone Mars/Base",
        "--format pdf",
        "--speed 2",
        "--replay --speed 0",
        "--replay --max-delay -1",
        "--replay --json",
    ] {
        assert!(world.run(&format!("render {flags}")).expect(2).stderr.contains("--help"));
    }
}

#[test]
fn a_playback_shows_an_entry_before_it_waits_and_can_be_stopped() {
    let world = World::new();
    let stream = Stream::new().prompt("now").prompt("later").timed("2026-03-01T20:00:00Z".into());
    world.write("events", stream.text());
    let script = "mkfifo out; render --replay --max-delay 60 <events >out & exec <out
        while read -r line; do case $line in *now) break;; esac; done; kill $!; echo \"$line\"; cat";
    assert_eq!(world.ok(script), "[10:00:01] User: now\n");
}

#[test]
fn colour_width_and_the_pager_belong_to_a_terminal() {
    let mut world = World::new();
    world.program("pager", "#!/bin/sh\nsed 's/^/paged /'\n");
    world.env("PAGER", "pager");
    world.write("events", Stream::new().prompt("hi").text());
    world.write("short", lines(&[session(&"long ".repeat(40))]));
    world.write("long", lines(&vec![session("t"); 200]));
    assert!(!world.ok("render <events; render <long").contains("paged"));

    let timeline = on_terminal(&world, "render <events");
    assert!(timeline.contains("paged ") && timeline.contains('\x1b'), "{timeline}");
    assert_eq!(on_terminal(&world, "render <long").matches("paged ").count(), 201);
    assert!(!on_terminal(&world, "render --replay <events").contains("paged"));
    let short = on_terminal(&world, "NO_COLOR=1 COLUMNS=50 render <short");
    assert!(short.contains('…') && !short.contains("paged") && !short.contains('\x1b'), "{short}");
    assert!(short.lines().all(|line| columns(line) <= 50), "{short}");
    let unpaged = on_terminal(&world, "NO_COLOR=1 DAYBOOK_PAGER=missing render <events");
    assert!(unpaged.contains("cannot start the pager") && unpaged.contains("User: hi"));
}

#[test]
fn two_views_are_parted_by_one_blank_line() {
    let step = json!({"type": "setup.step", "subject": "a", "outcome": "added", "path": "/x",
        "dryRun": false});
    let note = json!({"type": "setup.note", "text": "Restart."});
    let shown = World::new().feed("render", format!("{step}\n{note}\n")).expect(0).stdout;
    assert!(shown.ends_with("/x\n\nRestart.\n"), "{shown:?}");
}

//! One of every other record, from the program that prints it.

use std::collections::BTreeSet;
use std::fs;

use daybook_tests::{Transcript, World, checkout};
use serde_json::{Value, json};

use crate::{SCHEMA, assert_described, checked, type_of};

/// A machine with two sessions, and the types of record that have been checked on it.
struct Tour {
    world: World,
    seen: BTreeSet<String>,
}

fn session() -> Transcript {
    Transcript::new(1)
        .prompt(&format!("From now on, keep prices in cents. {}", "It matters. ".repeat(30)))
        .write("cart.txt", "cents\n")
        .shell("./generate.sh", "", 0)
        .shell("make test", &format!("ghp_{}", "aB3dE6gH9".repeat(4)), 1)
        .shell("git stash", "Saved working directory", 0)
        .write("price.txt", "100\n")
        .row(json!({"type": "system", "subtype": "turn_duration"}))
        .reply("Done.")
}

impl Tour {
    fn new() -> Self {
        let world = World::new();
        let fake = fs::read_to_string(checkout().join("tests/fixtures/fake-claude")).unwrap();
        world.program("claude", &fake);
        for manager in ["systemctl", "launchctl"] {
            world.program(manager, "#!/bin/sh\nexit 1\n");
        }
        session().save(&world);
        Transcript::new(2).prompt("Round the total").reply("It is rounded.").save(&world);
        Self { world, seen: BTreeSet::new() }
    }

    #[track_caller]
    fn run(&mut self, script: &str) -> Vec<Value> {
        let records = checked(&self.world, script);
        self.seen.extend(records.iter().map(|record| type_of(record).to_owned()));
        records
    }

    fn model_answers(&self, answer: Value) {
        self.world.write("fake-claude/answer.json", answer.to_string());
    }

    fn browse(&mut self) {
        self.run("store add");
        self.run("store adapters");
        self.run("store list | extract");
        self.run("search --matches cents");
        self.run("store list | extract | search cents");
        self.run("store list | extract | redact --list");
        self.run("store list | ledger add");
        self.run("chronicle stats --by model");
    }

    fn summarize(&mut self) {
        let summarize = "extract | redact | summarize";
        self.run(&format!("store list | {summarize} --dry-run"));
        self.world.write("fake-claude/outcome", "garbage\nsuccess\n");
        self.run(&format!("store list 00000002 | {summarize} | tee answers"));
        self.run("mark record < answers");
        self.model_answers(json!({
            "title": "Cents", "summary": "Prices are in cents.", "narrative": "They changed.",
            "decisions": [{"decision": "Cents", "status": "made", "reason": "Exact", "turn": 1, "quote": "in cents"}],
            "problems": [{"symptom": "Tests fail", "turn": 99, "quote": "never said"}],
            "extras": [{"name": "mood", "text": "calm"}],
        }));
        self.run(&format!("store list 00000001 | {summarize} | store put | tee answers"));
        self.run("mark record < answers");
        self.run("store list | mark state");
        self.run("search --in summaries cents");
        self.run("chronicle log --since 2026-01-01 && chronicle decisions");
        self.run("chronicle projects && chronicle sessions shop && chronicle figures shop");

        let sections = json!([{"heading": "Prices", "paragraphs": ["They are in cents."]}]);
        self.model_answers(json!({"title": "Shop", "summary": "A shop.", "sections": sections}));
        for task in ["story", "recap", "insight"] {
            self.run(&format!("chronicle select shop | redact | summarize --task {task}"));
        }
        self.run("daybook story shop --json");
    }

    fn scribe(&mut self) {
        self.world.ok("book new rules && mark queue 00000001");
        let claim =
            json!({"book": "rules", "claim": "Cents", "turn": 1, "quote": "keep prices in cents"});
        self.model_answers(json!({"records": [claim]}));
        self.run("mark due 00000001 | extract | redact | summarize --task scribe | tee claims");
        self.run("book < claims | mark record");
        self.run("book add --session 00000001 missing 'It is refused'");
        self.run("search --in books cents");
    }

    fn recover(&mut self) {
        let replay = "store list | extract | replay --source-root /home/dev/shop";
        self.run(&format!("{replay} --target out"));
        let plan = self.run(&format!("{replay} --target other --plan | tee plan"));
        let asked = plan.iter().filter(|step| step["unknown"].get(0).is_some());
        let skip =
            |step: &Value| json!({"index": step["index"], "decision": "skip", "reason": "No"});
        self.model_answers(json!({"decisions": asked.map(skip).collect::<Vec<_>>()}));
        self.run("summarize --task recovery < plan");

        let folder = self.world.path("till");
        let till = Transcript::new(3).in_folder(folder.to_str().unwrap());
        self.world.write("till.jsonl", till.prompt("Count").write("a.txt", "one\n").text());
        self.world.write("till/a.txt", "one\nby hand\n");
        self.run("cd till && extract ../till.jsonl | replay --blame a.txt");
        let git = "git -c user.name=Dev -c user.email=dev@example.com";
        self.world.ok(&format!(
            "store add till.jsonl && cd till && git init -q && git add . && {git} commit -qm One"
        ));
        assert_eq!(self.run("cd till && attribute why")[0]["sessions"][0]["evidence"], "wrote");
    }

    fn set_up(&mut self) {
        // A session's start leaves no job running behind the test.
        let payload = json!({"hook_event_name": "SessionStart", "session_id": session().id, "cwd": session().cwd});
        self.world.feed("hook-log claude", payload.to_string()).expect(0);
        self.run("cat .daybook/state/journal.jsonl");
        self.world.write(".codex/config.toml", "");
        self.run("setup install-hooks");
        self.run("setup doctor");
        self.run("debounce --status");
    }

    fn tend(&mut self) {
        fs::remove_file(self.world.path(&session().path())).unwrap();
        self.run("store restore 00000001");
        self.run("store verify");
        self.run("store init --library copy >/dev/null && store sync copy");
        self.run("chronicle rewind --project shop --delete 1 | store drop");
        self.run("store forget 00000002");
        Transcript::new(9).prompt("A password").reply("Noted").save(&self.world);
        self.run("store add");
        Transcript::new(9).prompt("Scrubbed").reply("Noted").prompt("More").save(&self.world);
        self.run("store add && store forget 00000009@1");
        for file in fs::read_dir(self.world.path(".daybook/library/tombstones")).unwrap() {
            let bytes = zstd::decode_all(fs::File::open(file.unwrap().path()).unwrap()).unwrap();
            let tombstone = serde_json::from_slice(&bytes).unwrap();
            assert_described(&tombstone, "a tombstone");
            self.seen.insert(type_of(&tombstone).to_owned());
        }
    }
}

#[test]
fn every_type_in_the_schema_is_printed_as_described() {
    let mut tour = Tour::new();
    tour.browse();
    tour.summarize();
    tour.scribe();
    tour.recover();
    tour.set_up();
    tour.tend();
    let mut unseen = SCHEMA.types();
    unseen.retain(|name| !tour.seen.contains(*name));
    assert!(unseen.is_empty(), "no pipeline here prints {unseen:?}");
}

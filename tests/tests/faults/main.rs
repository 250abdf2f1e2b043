//! Nothing is lost, doubled or half-read, whatever happens to the programs or the disk.

mod concurrent;
mod damage;
mod killer;
mod kills;
mod ssh;
mod unwritable;

use daybook_tests::{Transcript, World, skip};
use serde_json::json;

const CODEX_PARENT: &str = "019cb92e-0000-7000-8000-00000000000a";
const CODEX_CHILD: &str = "019cb92e-0000-7000-8000-00000000000b";

/// A session with a subagent, spilled output and a backup. All its text has `word` in it.
fn session_with_companions(world: &World, number: u32, word: &str) -> Transcript {
    let transcript = Transcript::new(number).prompt(&format!("about {word}")).reply("noted");
    transcript.save(world);
    let beside = |name: &str| transcript.path().replace(".jsonl", name);
    let brief = json!({"type": "user", "isSidechain": true, "agentId": "a1", "message": {"content": format!("brief on {word}")}});
    world.write(&beside("/subagents/agent-a1.jsonl"), Transcript::new(number).row(brief).text());
    world.write(&beside("/tool-results/big.txt"), format!("spilled {word}"));
    world.write(&format!(".claude/file-history/{}/ab@v1", transcript.id), format!("old {word}"));
    transcript
}

/// A Codex session and its subagent, which is a source of its own.
fn codex_family(world: &World, word: &str) {
    let spawned = json!({"subagent": {"thread_spawn": {"parent_thread_id": CODEX_PARENT}}});
    for (second, id, source) in [(1, CODEX_PARENT, json!("cli")), (2, CODEX_CHILD, spawned)] {
        let time = format!("2026-04-01T10:00:0{second}.000Z");
        let header =
            json!({"id": id, "timestamp": time, "cwd": "/home/dev/shop", "source": source});
        let prompt = json!({"type": "user_message", "message": format!("about {word} {second}")});
        let row = |kind, payload| json!({"timestamp": time, "type": kind, "payload": payload});
        world.write(
            &format!(".codex/sessions/2026/04/01/rollout-2026-04-01T10-00-0{second}-{id}.jsonl"),
            format!("{}\n{}\n", row("session_meta", header), row("event_msg", prompt)),
        );
    }
}

/// A library's summaries, its searchable text, and the names of its files and its cache's.
fn state(world: &World, folder: &str) -> String {
    world.ok(&format!(
        "export DAYBOOK_HOME={folder}
         store summaries --all-versions --subagents && search --matches --regex . </dev/null &&
         cd {folder} && find library cache -type f | sort"
    ))
}

/// Whether any file in a folder holds `word`, compressed or not.
fn holds(world: &World, folder: &str, word: &str) -> bool {
    let unpack = format!("for file in $(find {folder} -type f); do zstd -dcf $file; done; true");
    world.ok(&unpack).contains(word)
}

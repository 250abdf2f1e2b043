//! Every adapter's events, straight from the source and through the library.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use daybook_tests::{World, checkout, homes, recordings, shared};
use serde_json::Value;

use crate::{checked, type_of};

/// Checks every record made from the transcripts at `path`, and returns the adapters that read them.
fn read(path: &Path) -> BTreeSet<String> {
    let mut world = World::new();
    world.env("SOURCE", path);
    let events = checked(&world, r#"extract --raw "$SOURCE""#);
    checked(&world, r#"store add "$SOURCE""#);
    checked(&world, "store list --subagents --all-versions");
    checked(&world, "store list | extract | redact");
    adapters_of(&events)
}

fn adapters_of(events: &[Value]) -> BTreeSet<String> {
    let headers = events.iter().filter(|event| type_of(event) == "session.imported");
    headers.map(|header| header["data"]["adapter"]["id"].as_str().unwrap().to_owned()).collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = std::path::PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn every_adapter_keeps_to_the_schema() {
    let (world, fixtures) = (World::new(), checkout().join("tests/fixtures"));
    let stream = world.ok(&format!("extract '{}'", fixtures.join("demo/claude").display()));
    let mut sources = vec![world.write("events.jsonl", stream)];
    sources.extend(["demo/claude", "demo/codex", "damaged/home"].map(|name| fixtures.join(name)));
    sources.extend(["codex", "formats"].iter().flat_map(|name| entries(&fixtures.join(name))));
    let machines: Vec<World> = homes().iter().map(|_| World::new()).collect();
    for (machine, adapter) in machines.iter().zip(homes()) {
        machine.install(&adapter);
        sources.push(machine.path("."));
    }
    let used: BTreeSet<String> = sources.iter().flat_map(|path| read(path)).collect();

    for adapter in checked(&world, "store adapters") {
        let id = adapter["id"].as_str().unwrap();
        // A stream's events name the adapter that first made them.
        assert!(used.contains(id) || id == "events", "no fixture is read by the adapter {id}");
    }
}

#[test]
fn the_example_plugin_keeps_to_the_schema() {
    let mut world = World::new();
    world.env("DAYBOOK_PLUGINS", checkout().join("scripts/examples/daybook-adapter-chatlog"));
    world.write("monday.txt", "#chatlog monday-1\nyou> Why so slow?\nbot> The linker.\n(left)\n");
    for script in ["extract --raw monday.txt", "store add monday.txt && store list | extract"] {
        assert_eq!(adapters_of(&checked(&world, script)), ["chatlog".to_owned()].into());
    }
    checked(&world, "store adapters");
}

#[test]
fn every_recording_keeps_to_the_schema() {
    let is_source = |path: &std::path::PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        ["home", "export.json", "compressed"].contains(&&*name)
            || name.starts_with("migrated-")
            || name.ends_with(".zip")
    };
    let sources =
        recordings().into_iter().flat_map(|recording| entries(&recording)).filter(is_source);
    let used: BTreeSet<String> = sources.flat_map(|path| read(&path)).collect();
    let mut agents = vec!["claude", "codex", "pi"];
    if shared("recordings").is_some() {
        agents.extend(["copilot", "deepseek-harness", "gemini", "opencode"]);
        agents.extend(["aider", "cline", "kimi", "qwen"]);
    }
    for agent in agents {
        assert!(used.contains(agent), "no recording of {agent} was read");
    }
}

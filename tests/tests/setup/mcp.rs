//! Registering the MCP server.

use daybook_tests::{World, checkout};
use serde_json::{Value, json};

/// Logs its arguments, and keeps the entry as the real `mcp add` and `mcp remove` do.
const CLAUDE: &str = r#"#!/bin/bash
[ "$1" != --version ] || { echo '2.1.358 (Claude Code)'; exit; }
echo "$*" >>~/claude.log
case $2 in
  add) jq -n --arg home "${7#*=}" --arg command "$9" \
    '{mcpServers: {daybook: {type: "stdio", $command, args: ["mcp"], env: {DAYBOOK_HOME: $home}}}}' ;;
  remove) echo '{"mcpServers": {}}' ;;
esac >~/.claude.json
"#;
const CODEX_CONFIG: &str = "# mine\nmodel = \"m\"\n\n[mcp_servers.other]\ncommand = \"x\" # kept\n";

fn outcomes(world: &World, command: &str) -> Vec<String> {
    let records = world.records(&format!("daybook {command} --json"));
    records.iter().filter_map(|record| Some(record["outcome"].as_str()?.to_owned())).collect()
}

fn check(world: &World) -> Value {
    let checkup = world.run("daybook doctor --json").records().remove(0);
    checkup["checks"]
        .as_array()
        .unwrap()
        .iter()
        .find(|check| check["name"] == "MCP")
        .unwrap()
        .clone()
}

#[test]
fn the_agents_own_command_registers_it_once() {
    let world = World::new();
    world.program("claude", CLAUDE);
    assert_eq!(outcomes(&world, "install-mcp --dry-run"), ["added"]);
    assert!(!world.path("claude.log").exists());
    assert!(world.ok("daybook install-mcp").contains(r#"["mcp__daybook"]"#));
    assert_eq!(outcomes(&world, "install-mcp"), ["unchanged"]);
    assert_eq!(check(&world)["message"], "registered with Claude Code");
    assert_eq!(outcomes(&world, "uninstall-mcp"), ["removed"]);
    assert!(world.ok("daybook uninstall-mcp").contains("not registered"));
    let (library, driver) = (world.path(".daybook"), checkout().join("scripts/daybook"));
    assert_eq!(
        world.read("claude.log"),
        format!(
            "mcp add --scope user daybook --env DAYBOOK_HOME={} -- {} mcp\nmcp remove --scope user daybook\n",
            library.display(),
            driver.display()
        )
    );
}

#[test]
fn without_the_agents_programs_their_files_are_edited_and_restored() {
    let world = World::new();
    let state = "{\n  \"numStartups\": 3,\n  \"mcpServers\": {}\n}\n";
    world.write(".claude/settings.json", "{}");
    world.write(".claude.json", state);
    world.write(".codex/config.toml", CODEX_CONFIG);
    assert_eq!(outcomes(&world, "install-mcp"), ["added", "added"]);
    assert_eq!(outcomes(&world, "install-mcp"), ["unchanged", "unchanged"]);
    assert!(world.read(".codex/config.toml").contains("[mcp_servers.daybook]\ncommand = "));
    world.ok("daybook uninstall");
    assert_eq!(world.read(".claude.json"), state);
    assert_eq!(world.read(".codex/config.toml"), CODEX_CONFIG);
}

#[test]
fn a_moved_installation_is_found_and_the_owners_additions_survive_its_repair() {
    let world = World::new();
    let entry = "[mcp_servers.daybook]\ncommand = \"/gone/daybook\"\nargs = [\"mcp\", \"--project\", \"a\"]\n\
                 default_tools_approval_mode = \"approve\"\n";
    world.write(".codex/config.toml", entry);
    assert_eq!(
        (&check(&world)["status"], &check(&world)["fix"]),
        (&json!("problem"), &json!("daybook install-mcp"))
    );
    assert_eq!(outcomes(&world, "install-mcp"), ["updated"]);
    let config = world.read(".codex/config.toml");
    assert!(
        config.contains(r#"["mcp", "--project", "a"]"#) && config.contains("\"approve\""),
        "{config}"
    );
    assert_eq!(check(&world)["status"], "ok");
}

#[test]
fn a_namesake_or_a_broken_file_is_left_alone() {
    let world = World::new();
    let namesake = "[mcp_servers.daybook]\ncommand = \"diary\"\n";
    world.write(".codex/config.toml", namesake);
    assert_eq!(outcomes(&world, "install-mcp"), ["kept"]);
    world.ok("daybook uninstall-mcp");
    assert_eq!(world.read(".codex/config.toml"), namesake);
    world.write(".codex/config.toml", "model = \n");
    assert!(world.run("daybook install-mcp").expect(1).stderr.contains("config.toml"));
    assert_eq!(world.read(".codex/config.toml"), "model = \n");
    assert!(World::new().run("daybook install-mcp").expect(2).stderr.contains("daybook-mcp"));
}

//! The text of a secret file goes whole, whichever tool read or wrote it.

use daybook::Event;
use redact::{MARK, Redactor, StreamRedactor};
use serde_json::{Value, json};

use crate::{event, redact};

/// No rule would take this for a secret.
const TEXT: &str = "COLOUR=mauve";

fn shell(command: &str) -> Value {
    json!({"callId": "c", "name": "Bash", "kind": "shell", "arguments": {"command": command}, "command": command})
}

fn tool(arguments: Value) -> Value {
    json!({"callId": "c", "name": "mcp__files", "kind": "other", "arguments": arguments})
}

/// A call and its result, redacted.
fn exchange(call: Value) -> Vec<Value> {
    let result =
        json!({"callId": "c", "content": TEXT, "raw": {"toolUseResult": {"stdout": TEXT}}});
    redact(&[event("s", 1, "tool.call", call), event("s", 2, "tool.result", result)])
}

#[test]
fn a_command_keeps_all_but_the_text() {
    let commands = [
        "cat .env",
        "cd app && grep -n KEY config/.env.local | head",
        "head -3 \"certs/server.pem\"",
        "python3 -c \"print(open('prod.env').read())\"",
        "cat > .env <<'EOF'\n@@\nEOF\nls",
        "echo \"@@\" >> .env && make",
        "echo @@ | tee -a .env",
        "sed -i '@@' .env",
        "cat >.env <<END-1 && cat <<'A B'\n@@\nEND-1\n@@\nA B",
        "{ echo '@@'; printf @@; } &> .env #@@",
        "tee .env <<< \"@@\"",
        "@@ >> .env",
        "apply_patch <<E\n*** Begin Patch\n*** Add File: .env\n@@\n*** Add File: a\n+b\n*** End Patch\nE",
    ];
    for command in commands {
        let clean = exchange(shell(&command.replace("@@", TEXT)));
        assert_eq!(clean[0]["data"], shell(&command.replace("@@", MARK)));
        assert_eq!(clean[1]["data"]["content"], MARK, "{command}");
        assert!(!clean[1].to_string().contains("mauve"));
    }
}

#[test]
fn no_shell_syntax_hides_a_reading() {
    let commands = [
        "grep -n \"cout << x\" main.cpp\ncat .env",
        "echo 'a\n<< x'\ncat .env",
        "ls # a << x\ncat .env",
        "echo $((1 << n))\ncat .env",
        "((n = 1 << n))\ncat .env",
        "tr a b <<< word\ncat .env",
        "cat <<END-1\nx\nEND-1\ncat .env",
        "cat <<EOF\n$(cat .env)\nEOF",
        "echo `cat .env`",
        "echo \"${A:-$(cat .env)}\"",
        "echo \"$(<.env)\"",
        "cat $(ls .env)",
        "ls .env | xargs cat",
        "echo 'cat .env' | sh",
        "bash <<'EOF'\ncat .env\nEOF",
        "ssh box 'cd app; sed -n p .env'",
        "sudo -u test cat --number .env",
        "grep '' .env",
        "grep --regexp=A .env",
        "while read line; do echo $line; done < .env",
        "if cat .env; then :; fi",
        "type keys\\id_rsa",
        // These cannot be parsed.
        "case $1 in a) cat .env;; esac",
        "echo 'open\ncat .env",
        "ls <<NEVER\ncat .env",
        &format!("{}ls .env", "$(".repeat(10_000)),
    ];
    for command in commands {
        assert_eq!(exchange(shell(command))[1]["data"]["content"], MARK, "{command}");
    }
}

#[test]
fn a_write_that_cannot_be_parsed_is_removed_whole() {
    for command in ["f() { echo @@ > .env; }; f", "cat > .env <<EOF\n@@"] {
        assert_eq!(exchange(shell(&command.replace("@@", TEXT)))[0]["data"], shell(MARK));
    }
}

#[test]
fn any_tool_is_known_by_its_arguments() {
    let calls = [
        json!({"callId": "c", "kind": "write", "path": "/a/.env", "arguments": {"file_path": "/a/.env", "content": TEXT}}),
        tool(json!({"pattern": "C", "glob": "*.env"})),
        tool(json!({"paths": ["a.txt", "tls.key"], "body": TEXT})),
        tool(json!(format!("*** Begin Patch\n*** Update File: .env\n+{TEXT}\n*** End Patch"))),
        tool(json!("await tools.exec_command({cmd: \"cat .env\"})")),
    ];
    for call in calls {
        let clean = Value::from(exchange(call)).to_string();
        assert!(!clean.contains("mauve"), "{clean}");
    }
}

#[test]
fn a_mention_is_not_a_reading() {
    let commands = [
        "echo .env >> .gitignore",
        "ls -la .env && cp .env.example .env",
        "cat .env.example",
        "grep -rn process.env src",
        "grep -n .env .gitignore",
        "jq -r .key data.json",
        "git commit -m 'Ignore .env'",
        "git commit -m \"$(cat <<'EOF'\nDon't cat .env\nEOF\n)\"",
        "git commit -m 'One\n\ncat .env; is gone'",
        "cat notes # not .env",
        "ssh -i key.pem box cat log",
        "docker run --env-file .env image",
        "cat > README.md <<EOF\ncat .env\nEOF",
    ];
    let write = json!({"callId": "c", "kind": "write", "path": "/a/.gitignore", "arguments": {"content": ".env"}});
    for call in commands.map(shell).into_iter().chain([write]) {
        let clean = exchange(call.clone());
        assert_eq!((&clean[0]["data"], &clean[1]["data"]["content"]), (&call, &json!(TEXT)));
    }
}

#[test]
fn a_change_keeps_its_path_and_other_sessions_their_results() {
    let change = |text| json!({"op": "edit", "path": "/a/.env", "content": text, "before": text, "edits": [{"old": text, "new": "", "all": false}], "diff": text, "chunks": text, "exact": true});
    let other = event("t", 1, "tool.result", json!({"callId": "c", "content": TEXT}));
    let call = event("s", 1, "tool.call", shell("cat .env"));
    let clean = redact(&[call, event("s", 2, "file.change", change(TEXT)), other.clone()]);
    assert_eq!((&clean[1]["data"], &clean[2]), (&change(MARK), &other));
}

#[test]
fn an_agents_own_rows_are_paired_too() {
    let call =
        json!({"content": [{"type": "tool_use", "id": "t1", "input": {"file_path": ".env"}}]});
    let result = |text| json!({"content": [{"tool_use_id": "t1", "content": text}]});
    assert_eq!(redact(&[call.clone(), result(TEXT)]), [call, result(MARK)]);
}

#[test]
fn the_library_redacts_events() {
    let read = |text| {
        let line = event("s", 1, "tool.result", json!({"path": "a.pem", "content": text}));
        Event::parse(line.to_string().as_bytes()).unwrap().unwrap()
    };
    assert_eq!(StreamRedactor::new(&Redactor::default()).event(read(TEXT)).unwrap(), read(MARK));
}

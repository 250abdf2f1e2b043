//! Builds a Claude Code transcript a row at a time.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{Random, World};

pub struct Transcript {
    /// Claude Code's id for the session. Its first 8 digits are unique to `number`.
    pub id: String,
    pub cwd: String,
    pub rows: Vec<Value>,
    number: u32,
}

impl Transcript {
    /// A session in `/home/dev/shop`. Higher numbers, up to 27, start on later days.
    pub fn new(number: u32) -> Self {
        let id = format!("{number:08x}-0000-4000-8000-000000000000");
        Self { id, cwd: "/home/dev/shop".to_owned(), rows: Vec::new(), number }
    }

    pub fn in_folder(mut self, cwd: &str) -> Self {
        cwd.clone_into(&mut self.cwd);
        self
    }

    /// Adds a row, with whichever of the usual fields it lacks. Rows are a second apart from 10:00:00.
    pub fn row(mut self, fields: Value) -> Self {
        let index = self.rows.len();
        let (day, minute, second) = (self.number % 28 + 1, index / 60 % 60, index % 60);
        let mut row = json!({
            "parentUuid": self.rows.last().map(|row| &row["uuid"]),
            "isSidechain": false,
            "cwd": self.cwd,
            "sessionId": self.id,
            "version": "2.1.200",
            "gitBranch": "main",
            "uuid": format!("{:08x}-1111-4000-8000-{index:012x}", self.number),
            "timestamp": format!("2026-03-{day:02}T10:{minute:02}:{second:02}.000Z"),
        });
        for (name, value) in fields.as_object().expect("a row is an object") {
            row[name] = value.clone();
        }
        self.rows.push(row);
        self
    }

    pub fn prompt(self, text: &str) -> Self {
        self.row(json!({"type": "user", "message": {"role": "user", "content": text}}))
    }

    pub fn reply(self, text: &str) -> Self {
        self.block(json!({"type": "text", "text": text}))
    }

    /// A reply of one block, which costs 10 tokens in and 5 out.
    pub fn block(self, block: Value) -> Self {
        let id = format!("msg_{}_{}", self.number, self.rows.len());
        let usage = json!({"input_tokens": 10, "output_tokens": 5});
        let message = json!({"id": id, "role": "assistant", "model": "model-1", "content": [block], "usage": usage});
        self.row(json!({"type": "assistant", "message": message}))
    }

    /// A call and its result. `details` is the `toolUseResult`: an object, or a string for a failure.
    pub fn tool(self, name: &str, input: Value, output: &str, details: Value) -> Self {
        let id = format!("toolu_{}_{}", self.number, self.rows.len());
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": output, "is_error": details.is_string()});
        self.block(json!({"type": "tool_use", "id": id, "name": name, "input": input}))
            .row(json!({"type": "user", "message": {"role": "user", "content": [result]}, "toolUseResult": details}))
    }

    pub fn shell(self, command: &str, output: &str, exit_code: u8) -> Self {
        let input = json!({"command": command});
        if exit_code == 0 {
            return self.tool(
                "Bash",
                input,
                output,
                json!({"stdout": output, "stderr": "", "interrupted": false}),
            );
        }
        let output = format!("Exit code {exit_code}\n{output}");
        self.tool("Bash", input, &output, json!(format!("Error: {output}")))
    }

    /// Creates a file in the session's folder.
    pub fn write(self, name: &str, content: &str) -> Self {
        let path = format!("{}/{name}", self.cwd);
        let details = json!({"type": "create", "filePath": path, "content": content, "structuredPatch": [], "originalFile": null});
        self.tool("Write", json!({"file_path": path, "content": content}), "File created", details)
    }

    /// Turns of 5 KB that have little in common. Each begins with `word` and its number.
    pub fn busy_turns(self, word: &str, count: usize) -> Self {
        let mut random = Random::new((self.number as usize * 1000 + self.rows.len()) as u64);
        (0..count).fold(self, |session, turn| {
            let mut text = |length| {
                format!("{word}{turn} {}", random.string("abcdefghijklmnopqrstuvwxyz    ", length))
            };
            session.prompt(&text(200)).shell("make", &text(1500), 0).reply(&text(300))
        })
    }

    /// A session that starts with copies of these rows, as Claude Code's `/branch` writes them.
    pub fn fork(&self, number: u32) -> Self {
        let mut fork = Self { rows: self.rows.clone(), ..Self::new(number).in_folder(&self.cwd) };
        for row in &mut fork.rows {
            row["forkedFrom"] = json!({"sessionId": self.id, "messageUuid": row["uuid"]});
            row["sessionId"] = json!(fork.id);
        }
        fork
    }

    pub fn text(&self) -> String {
        self.rows.iter().map(|row| format!("{row}\n")).collect()
    }

    /// Where Claude Code would keep it, relative to HOME.
    pub fn path(&self) -> String {
        let slug = self.cwd.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        format!(".claude/projects/{slug}/{}.jsonl", self.id)
    }

    pub fn save(&self, world: &World) -> PathBuf {
        world.write(&self.path(), self.text())
    }
}

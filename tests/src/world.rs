//! A temporary HOME with a cleared environment, so that no test can reach a real agent's folders.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use serde_json::Value;
use tempfile::TempDir;

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("tests/ is inside the checkout")
}

/// The folder of the programs under test. `make test` names it; a bare `cargo test` builds them here.
pub fn programs() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        if let Some(folder) = std::env::var_os("DAYBOOK_TEST_PROGRAMS") {
            return folder.into();
        }
        let build = Command::new(env!("CARGO"))
            .args(["build", "--quiet", "--workspace"])
            .current_dir(checkout())
            .status();
        assert!(build.expect("cargo runs").success(), "the programs do not build");
        let test = std::env::current_exe().expect("a test knows its path");
        test.ancestors().nth(3).expect("a test is in target/PROFILE/deps").join("debug")
    })
}

pub struct World {
    _folder: TempDir,
    home: PathBuf,
    env: Vec<(String, PathBuf)>,
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl World {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let home = folder.path().canonicalize().expect("it exists").join("home");
        fs::create_dir_all(home.join("bin")).expect("a new HOME");
        Self { _folder: folder, home, env: Vec::new() }
    }

    /// Sets a variable for every later command.
    pub fn env(&mut self, name: &str, value: impl Into<PathBuf>) -> &mut Self {
        self.env.push((name.to_owned(), value.into()));
        self
    }

    /// A path under HOME.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.home.join(relative)
    }

    pub fn write(&self, relative: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().expect("a file has a folder")).expect("its folder");
        fs::write(&path, bytes).expect("a written file");
        path
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap_or_else(|why| panic!("{relative}: {why}"))
    }

    /// Puts a script first on PATH.
    pub fn program(&self, name: &str, script: &str) {
        // A child process writes the file. If this process had it open while another test
        // forks, running it could fail with ETXTBSY.
        let install = format!("cat > bin/{name} && chmod +x bin/{name}");
        self.feed(&install, script).expect(0);
    }

    /// A bash command in HOME, with `daybook` and the bare programs on PATH.
    pub fn command(&self, script: &str) -> Command {
        let folders = [
            self.path("bin"),
            checkout().join("scripts"),
            programs().into(),
            "/usr/bin".into(),
            "/bin".into(),
        ];
        let mut command = Command::new("/bin/bash");
        command
            .args(["--norc", "-o", "pipefail", "-c", script])
            .current_dir(&self.home)
            .env_clear()
            .env("HOME", &self.home)
            .env("PATH", std::env::join_paths(folders).expect("a PATH"))
            .env("TZ", "UTC")
            .env("DAYBOOK_EXEC_PATH", programs())
            .env("DAYBOOK_CLAUDE", self.path("bin/claude"))
            .envs(self.env.iter().map(|(name, value)| (name, value)))
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, script: &str) -> Outcome {
        Outcome::of(script, self.command(script))
    }

    /// Runs a script with `input` on its stdin.
    pub fn feed(&self, script: &str, input: impl AsRef<[u8]>) -> Outcome {
        let mut file = tempfile::tempfile().expect("a temporary file");
        file.write_all(input.as_ref()).and_then(|()| file.rewind()).expect("the input");
        let mut command = self.command(script);
        command.stdin(file);
        Outcome::of(script, command)
    }

    /// The output of a script that must succeed.
    #[track_caller]
    pub fn ok(&self, script: &str) -> String {
        self.run(script).expect(0).stdout
    }

    /// The JSON lines of a script that must succeed.
    #[track_caller]
    pub fn records(&self, script: &str) -> Vec<Value> {
        self.run(script).expect(0).records()
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub script: String,
    /// -1 after a signal.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    fn of(script: &str, mut command: Command) -> Self {
        let output = command.output().expect("bash runs");
        Self {
            script: script.to_owned(),
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        let start: String = self.stdout.chars().take(2000).collect();
        assert_eq!(
            self.status, status,
            "{}\nstderr: {}\nstdout: {start}",
            self.script, self.stderr
        );
        self
    }

    #[track_caller]
    pub fn records(&self) -> Vec<Value> {
        let parse =
            |line: &str| serde_json::from_str(line).unwrap_or_else(|why| panic!("{why}: {line}"));
        self.stdout.lines().map(parse).collect()
    }
}

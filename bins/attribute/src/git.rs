//! Reading commits by running git.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base::error::{Error, ErrorExt, Result};
use base::paths::comparable;
use base::text::project_name;
use base::{shell, time};
use jiff::Timestamp;
use records::work::Sign;

/// Starts a commit's header. No line of a patch starts with it.
const HEADER_MARK: char = '\u{1}';
const HEADER_FORMAT: &str = "--format=%x01%H%x00%aI%x00%cI%x00%an%x00%s";
/// These make the output the same whatever the user's config says, and run none of its programs.
const LOG: [&str; 7] = [
    "log",
    "--no-walk=unsorted",
    "--root",
    "--no-show-signature",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
];
/// Each changed file is printed whole, so that a line is judged in its place.
const WHOLE_FILES: [&str; 7] = [
    "--patch",
    "--unified=1000000",
    "--find-renames",
    "--no-relative",
    "--submodule=short",
    "--src-prefix=a/",
    "--dst-prefix=b/",
];

#[derive(Default)]
pub struct Commit {
    pub id: String,
    /// The author's date, as git prints it.
    pub date: String,
    pub authored: Timestamp,
    pub committed: Timestamp,
    pub author: String,
    pub subject: String,
    pub files: Vec<FileDiff>,
}

#[derive(Default)]
pub struct FileDiff {
    /// `None` for a new file.
    pub old_path: Option<String>,
    /// `None` for a deleted file.
    pub new_path: Option<String>,
    pub lines: Vec<(Sign, String)>,
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).stdin(Stdio::null()).env("GIT_OPTIONAL_LOCKS", "0");
    command.args([
        "-c",
        "core.quotePath=false",
        "-c",
        "core.fsmonitor=false",
        "-c",
        "log.follow=false",
    ]);
    command
}

/// Runs git, and gives `visit` each line that it prints.
fn each_line(mut command: Command, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
    // A pipe that nobody reads yet could fill up, and stop git.
    let mut errors = tempfile::tempfile()?;
    let spawned = command.stdout(Stdio::piped()).stderr(errors.try_clone()?).spawn();
    let mut child = spawned.map_err(|why| Error::from(why).about("cannot run git"))?;
    let mut lines =
        child.stdout.take().into_iter().flat_map(|out| BufReader::new(out).split(b'\n'));
    let read = lines.try_for_each(|line| visit(&String::from_utf8_lossy(&line?)));
    drop(lines);
    let status = child.wait()?;
    read?;
    if status.success() {
        return Ok(());
    }
    let mut message = Vec::new();
    errors.rewind().and_then(|()| errors.read_to_end(&mut message))?;
    let message = String::from_utf8_lossy(&message);
    let reason = message.lines().find_map(|line| line.strip_prefix("fatal: "));
    Err(Error::new(format!("git: {}", reason.unwrap_or(message.trim()))))
}

/// The top of the checkout that holds the current folder. A bare repository has none.
pub fn top() -> Result<PathBuf> {
    let here = std::env::current_dir()?;
    Ok(library::project::checkout_of(&here).unwrap_or(&here).to_owned())
}

/// When a file was last committed, if it has not changed since.
pub fn committed_at(file: &Path) -> Option<Timestamp> {
    let run = |arguments: &[&str]| {
        let mut command = git(file.parent()?);
        command.arg("--literal-pathspecs").args(arguments).arg("--").arg(file.file_name()?);
        let output = command.stderr(Stdio::null()).output().ok()?;
        output.status.success().then_some(output.stdout)
    };
    run(&["diff", "--quiet", "--no-ext-diff", "--no-textconv", "HEAD"])?;
    let date = run(&["log", "-1", "--no-show-signature", "--format=%cI"])?;
    time::recorded(String::from_utf8_lossy(&date).trim())
}

fn log(revisions: &[OsString], flags: &[&str]) -> Command {
    let mut command = git(Path::new("."));
    command.args(LOG).args(flags).arg("--end-of-options").args(revisions).arg("--");
    command
}

/// The last part of the path of every file that these commits change.
pub fn file_names(revisions: &[OsString]) -> Result<HashSet<String>> {
    let mut names = HashSet::new();
    let flags = ["--format=", "--name-only", "--no-renames", "--no-relative"];
    each_line(log(revisions, &flags), |path| {
        names.insert(project_name(&unquote(path)).to_owned());
        Ok(())
    })?;
    Ok(names)
}

/// Gives `visit` each commit, in the order in which `git show` prints them.
pub fn each_commit(
    revisions: &[OsString],
    mut visit: impl FnMut(Commit) -> Result<()>,
) -> Result<()> {
    let (mut current, mut is_in_hunk) = (None::<Commit>, false);
    each_line(log(revisions, &[&[HEADER_FORMAT][..], &WHOLE_FILES].concat()), |line| {
        if let Some(header) = line.strip_prefix(HEADER_MARK) {
            is_in_hunk = false;
            return current.replace(parse_header(header)?).map_or(Ok(()), &mut visit);
        }
        let Some(commit) = &mut current else { return Ok(()) };
        if line.starts_with("diff --git ") {
            is_in_hunk = false;
            commit.files.push(FileDiff::default());
        }
        let Some(file) = commit.files.last_mut() else { return Ok(()) };
        if is_in_hunk {
            // With `diff.suppressBlankEmpty`, an empty line of context has no space before it.
            let mut chars = line.chars();
            let sign = Sign::of(chars.next().unwrap_or(' '));
            file.lines.extend(sign.map(|sign| (sign, chars.as_str().to_owned())));
        } else if let Some(path) = line.strip_prefix("--- ") {
            file.old_path = unquote(path).strip_prefix("a/").map(str::to_owned);
        } else if let Some(path) = line.strip_prefix("+++ ") {
            file.new_path = unquote(path).strip_prefix("b/").map(str::to_owned);
        } else if let Some(path) = line.strip_prefix("rename from ") {
            file.old_path = Some(unquote(path));
        } else if let Some(path) = line.strip_prefix("rename to ") {
            file.new_path = Some(unquote(path));
        }
        is_in_hunk |= line.starts_with("@@");
        Ok(())
    })?;
    current.map_or(Ok(()), visit)
}

fn parse_header(header: &str) -> Result<Commit> {
    let fields: Vec<&str> = header.splitn(5, '\0').collect();
    let [id, authored, committed, author, subject] = fields[..] else {
        return Err(Error::new("git printed a commit in an unknown form"));
    };
    let time = |date| time::recorded(date).unwrap_or(Timestamp::MAX);
    Ok(Commit {
        id: id.to_owned(),
        date: authored.to_owned(),
        authored: time(authored),
        committed: time(committed),
        author: author.to_owned(),
        subject: subject.to_owned(),
        files: Vec::new(),
    })
}

/// A path as git prints it: followed by a tab if it has a space, and quoted if it is unusual.
fn unquote(path: &str) -> String {
    let path = path.trim_end_matches('\t');
    match path.strip_prefix('"').and_then(|path| path.strip_suffix('"')) {
        Some(quoted) => {
            let plain = shell::unescape(&quoted.replace("\\\"", "\""));
            comparable(plain.as_deref().unwrap_or(quoted)).into_owned()
        }
        None => comparable(path).into_owned(),
    }
}

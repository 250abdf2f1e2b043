//! The history of a base that is a git repository. It is only read.

use std::collections::HashMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base::error::{Error, Result};
use jiff::Timestamp;
use sha1::Sha1;
use sha2::Sha256;

use crate::files::proof::blob_id;
use crate::files::text::{Text, visible, with_crlf};

/// How many of a path's latest texts are compared line by line. All are compared by id.
const MAX_TEXTS: usize = 30;

pub struct Commit {
    pub id: String,
    pub subject: String,
    /// A rebase keeps `authored`, and moves `committed`.
    pub authored: Timestamp,
    pub committed: Timestamp,
}

/// What one commit made of a path.
pub struct Revision {
    /// `None` if it deleted the path.
    pub blob_id: Option<String>,
    pub authored: Timestamp,
    pub committed: Timestamp,
}

pub struct BaseHistory {
    folder: PathBuf,
    /// `None` if HEAD is detached.
    pub branch: Option<String>,
    /// HEAD and its ancestors, HEAD first.
    pub commits: Vec<Commit>,
    /// Newest first.
    revisions: HashMap<String, Vec<Revision>>,
}

impl BaseHistory {
    /// `None` if the folder is not the top of a repository with a commit.
    pub fn read(folder: &Path) -> Option<Self> {
        if !folder.join(".git").exists() {
            return None;
        }
        let mut history = Self {
            folder: folder.to_owned(),
            branch: None,
            commits: Vec::new(),
            revisions: HashMap::new(),
        };
        let format = "--format=%x01%H %at %ct %s";
        let flags = ["--raw", "-z", "--no-abbrev", "--no-renames", "--no-show-signature", "--root"];
        // `-c` lists the texts that a merge made itself.
        match history.git(&[&["log", format, "-c"], &flags[..], &["HEAD", "--"]].concat(), "") {
            Ok(log) => history.add_log(&String::from_utf8_lossy(&log)),
            Err(why) => cli::warn(format_args!("the base's history is not used: {why}")),
        }
        let branch = history.git(&["symbolic-ref", "--quiet", "--short", "HEAD"], "").ok();
        history.branch = branch.map(|name| String::from_utf8_lossy(&name).trim().to_owned());
        (!history.commits.is_empty()).then_some(history)
    }

    fn add_log(&mut self, log: &str) {
        let mut fields = log.split('\0').map(|field| field.trim_start_matches('\n'));
        while let Some(field) = fields.next() {
            if let Some(commit) = field.strip_prefix('\u{1}') {
                self.commits.extend(parse_commit(commit));
            } else if field.starts_with(':')
                && let (Some(path), Some(commit)) = (fields.next(), self.commits.last())
            {
                let id =
                    field.rsplit(' ').nth(1).filter(|id| id.bytes().any(|digit| digit != b'0'));
                let Commit { authored, committed, .. } = *commit;
                let revision = Revision { blob_id: id.map(str::to_owned), authored, committed };
                self.revisions.entry(path.to_owned()).or_default().push(revision);
            }
        }
    }

    fn git(&self, args: &[&str], input: &str) -> Result<Vec<u8>> {
        let mut file = tempfile::tempfile()?;
        file.write_all(input.as_bytes())?;
        file.rewind()?;
        let mut git = Command::new("git");
        git.arg("--git-dir=.git").args(args).current_dir(&self.folder).stdin(Stdio::from(file));
        // A partial clone would otherwise fetch the texts that it lacks.
        let output = git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "").output();
        let output = output.map_err(|why| Error::new(format!("git does not start: {why}")))?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(Error::new(String::from_utf8_lossy(&output.stderr).trim().to_owned()))
        }
    }

    pub fn head_time(&self) -> Timestamp {
        self.commits.first().map_or(Timestamp::MIN, |head| head.committed)
    }

    pub fn has_branch(&self, name: &str) -> bool {
        self.git(&["show-ref", "--verify", "--quiet", &format!("refs/heads/{name}")], "").is_ok()
    }

    pub fn revisions(&self, path: &str) -> &[Revision] {
        self.revisions.get(path).map_or(&[], Vec::as_slice)
    }

    /// Whether a commit gave the path this text, with either kind of line ending.
    pub fn has_held(&self, path: &str, text: &str) -> bool {
        let ids = || self.revisions(path).iter().filter_map(|revision| revision.blob_id.as_ref());
        let id_of = match ids().next().map(String::len) {
            None => return false,
            Some(40) => blob_id::<Sha1>,
            Some(_) => blob_id::<Sha256>,
        };
        let wanted = [id_of(text.as_bytes()), id_of(with_crlf(text).as_bytes())];
        ids().any(|id| wanted.contains(id))
    }

    /// The path's latest texts, newest first. One that git cannot give is left out.
    pub fn texts(&self, path: &str) -> Vec<(&Revision, String)> {
        let revisions = self.revisions(path).iter();
        let wanted: Vec<(&Revision, &String)> = revisions
            .filter_map(|revision| Some((revision, revision.blob_id.as_ref()?)))
            .take(MAX_TEXTS)
            .collect();
        let ids: String = wanted.iter().map(|(_, id)| format!("{id}\n")).collect();
        let output = self.git(&["cat-file", "--batch=%(objectsize)"], &ids).unwrap_or_default();
        let mut rest = &output[..];
        let mut next_text = || {
            let (header, after) = rest.split_at(rest.iter().position(|&byte| byte == b'\n')? + 1);
            rest = after;
            let (bytes, after) =
                rest.split_at_checked(std::str::from_utf8(header).ok()?.trim().parse().ok()?)?;
            rest = after.get(1..)?;
            Some(visible(&Text::decode(bytes).body))
        };
        wanted.into_iter().filter_map(|(revision, _)| Some((revision, next_text()?))).collect()
    }
}

fn parse_commit(line: &str) -> Option<Commit> {
    let mut words = line.splitn(4, ' ');
    let id = words.next()?.to_owned();
    let mut time = || Timestamp::from_second(words.next()?.parse().ok()?).ok();
    let (authored, committed) = (time()?, time()?);
    Some(Commit { id, subject: words.next().unwrap_or("").to_owned(), authored, committed })
}

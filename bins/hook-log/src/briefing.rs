//! What a session is told after a compaction: the person's own words, and the files changed.
//!
//! It is made from the agent's file, because the library's copy may lack the turn that is under way.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use base::error::{Error, Result};
use base::files::if_exists;
use base::wait;
use fs_err::File;
use library::Library;
use library::daemon::sibling;

/// Together these are within the hook's own limit.
const WHOLE_TIMEOUT: Duration = Duration::from_millis(2200);
const EXCERPT_TIMEOUT: Duration = Duration::from_millis(1200);
/// A larger transcript would not be read in time, so that is not tried.
const MAX_WHOLE_BYTES: u64 = 128 << 20;
/// An excerpt has the lines in this much of each end of the transcript.
const EXCERPT_END_BYTES: u64 = 2 << 20;

/// `None` if the briefing is turned off, or there is nothing to make it from.
pub fn after_compaction(library: &Library, transcript: &Path) -> Result<Option<String>> {
    let Some(max_bytes) = library.config.compaction_budget() else { return Ok(None) };
    // An agent can be told to keep no transcript.
    let Some(size) = if_exists(fs_err::metadata(transcript))?.map(|file| file.len()) else {
        return Ok(None);
    };
    let run = |path: &Path, kind, timeout| Pipeline::run(library, path, kind, max_bytes, timeout);
    let is_long = size > 2 * EXCERPT_END_BYTES;
    let mut text = None;
    if size <= MAX_WHOLE_BYTES {
        let timeout = if is_long { WHOLE_TIMEOUT } else { WHOLE_TIMEOUT + EXCERPT_TIMEOUT };
        text = run(transcript, "compaction", timeout)?;
    }
    if text.is_none() && is_long {
        // The file keeps its name, since an adapter may take the session's id from that.
        let folder = tempfile::tempdir()?;
        let excerpt = folder.path().join(transcript.file_name().unwrap_or_default());
        write_excerpt(transcript, size, &mut File::create(&excerpt)?)?;
        text = run(&excerpt, "excerpt", EXCERPT_TIMEOUT)?;
    }
    let text = text.ok_or_else(|| Error::new("the briefing after a compaction ran out of time"))?;
    Ok((!text.is_empty()).then(|| text.trim_end().to_owned()))
}

fn write_excerpt(transcript: &Path, size: u64, out: &mut impl Write) -> io::Result<()> {
    let (mut file, mut start) = (BufReader::new(File::open(transcript)?), Vec::new());
    file.by_ref().take(EXCERPT_END_BYTES).read_to_end(&mut start)?;
    start.truncate(start.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1));
    out.write_all(&start)?;
    file.seek(SeekFrom::Start(size - EXCERPT_END_BYTES))?;
    file.skip_until(b'\n')?;
    io::copy(&mut file, out).map(drop)
}

/// `extract | redact | render`. Stages that still run are ended when it is dropped.
struct Pipeline(Vec<Child>);

impl Pipeline {
    /// `None` if the time ran out.
    fn run(
        library: &Library,
        path: &Path,
        kind: &str,
        max_bytes: usize,
        timeout: Duration,
    ) -> Result<Option<String>> {
        let (mut pipeline, mut output) = (Self(Vec::new()), tempfile::tempfile()?);
        pipeline.add(
            library,
            Command::new(sibling("extract")?).arg(std::path::absolute(path)?),
            Stdio::piped(),
        )?;
        pipeline.add(library, &mut Command::new(sibling("redact")?), Stdio::piped())?;
        let flags = ["--briefing", kind, "--max-bytes", &max_bytes.to_string()];
        pipeline.add(
            library,
            Command::new(sibling("render")?).args(flags),
            output.try_clone()?.into(),
        )?;
        let has_ended = |stage: &mut Child| !matches!(stage.try_wait(), Ok(None));
        if !wait::wait_until(timeout, || pipeline.0.iter_mut().all(has_ended)) {
            return Ok(None);
        }
        output.rewind()?;
        Ok(Some(io::read_to_string(output)?))
    }

    fn add(&mut self, library: &Library, stage: &mut Command, output: Stdio) -> io::Result<()> {
        let input = self
            .0
            .last_mut()
            .and_then(|last| last.stdout.take())
            .map_or_else(Stdio::null, Stdio::from);
        stage.env("DAYBOOK_HOME", library.home.root());
        self.0.push(stage.stdin(input).stdout(output).stderr(Stdio::null()).spawn()?);
        Ok(())
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        for stage in &mut self.0 {
            // Both fail only for a stage that has ended already.
            let _ = stage.kill();
            let _ = stage.wait();
        }
    }
}

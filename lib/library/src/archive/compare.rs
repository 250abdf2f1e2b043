//! Comparing a source with a stored version.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use agents::Detail;
use agents::extract::Source;
use agents::source::{Bytes, SourceFile, TRANSCRIPT};
use base::error::Result;
use base::id::{self, Digest, fingerprint};
use base::parallel;
use records::event::Data;
use sha2::{Digest as _, Sha256};

use crate::Library;
use crate::archive::cut::Shape;
use crate::archive::files::ArchiveItem;
use crate::archive::manifest::{self, Piece, Version};

/// How a file compares with stored pieces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Match {
    /// It starts with all of them.
    Whole,
    /// It ends early, and agrees with them as far as it goes.
    Prefix,
    Different,
}

/// Whether a file has rows that are only ever appended, judged by its name.
pub(crate) fn is_log_name(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| name.contains(".jsonl"))
}

pub(crate) fn shape_of(file: &SourceFile) -> Shape {
    let is_document = match &file.bytes {
        Bytes::Memory(_) => true,
        Bytes::Elsewhere(place) => place.is_document(),
        _ if file.name == TRANSCRIPT => !is_log_name(&file.path.to_string_lossy()),
        _ => file.name.ends_with(".json"),
    };
    if is_document { Shape::Document } else { Shape::Log }
}

/// Whether it is a title or a note, which its agent rewrites. Such a change starts no version.
pub(crate) fn is_note(file: &SourceFile) -> bool {
    file.name != TRANSCRIPT && shape_of(file) == Shape::Document
}

/// The file, open after its pieces, if it starts with them as it is on disk. It is read on all cores.
pub(crate) fn open_after(file: &SourceFile, pieces: &[Piece]) -> Option<Box<dyn Read>> {
    let mut opened = file.is_on_disk().then(|| File::open(&file.path).ok())??;
    let mut end = 0;
    let mut places = Vec::new();
    for piece in pieces {
        places.push((end, piece));
        end += u64::from(piece.size);
    }
    let agrees = AtomicBool::new(true);
    parallel::map(&places, |buffer: &mut Vec<u8>, &(start, piece)| {
        // A small buffer stays in the processor's cache between the read and the hashing.
        buffer.resize(128 << 10, 0);
        let (mut hasher, end) = (Sha256::new(), start + u64::from(piece.size));
        let was_read = (start..end).step_by(buffer.len()).all(|offset| {
            let length = buffer.len().min((end - offset) as usize);
            let was_read =
                agrees.load(Relaxed) && opened.read_exact_at(&mut buffer[..length], offset).is_ok();
            hasher.update(&buffer[..length]);
            was_read
        });
        agrees.fetch_and(was_read && id::hex(&hasher.finalize()) == piece.digest.as_str(), Relaxed);
    });
    opened.seek(SeekFrom::Start(end)).ok()?;
    if agrees.into_inner() { Some(Box::new(opened)) } else { None }
}

impl Library {
    /// Reads as many bytes as `pieces` have, and gives `visit` each piece that matches.
    pub(crate) fn compare(
        &self,
        reader: &mut dyn Read,
        pieces: &[Piece],
        buffer: &mut Vec<u8>,
        mut visit: impl FnMut(&Digest, &[u8]) -> Result<()>,
    ) -> Result<Match> {
        for piece in pieces {
            buffer.clear();
            buffer.reserve(piece.size as usize);
            if reader.take(piece.size.into()).read_to_end(buffer)? < piece.size as usize {
                let stored = || self.read(&ArchiveItem::Piece(piece.digest.clone()));
                let agrees =
                    buffer.is_empty() || stored().is_ok_and(|stored| stored.starts_with(buffer));
                return Ok(if agrees { Match::Prefix } else { Match::Different });
            }
            if Digest::of(buffer) != piece.digest {
                return Ok(Match::Different);
            }
            visit(&piece.digest, buffer)?;
        }
        Ok(Match::Whole)
    }

    /// Whether each message, call and result of a version is still in the source, where it may
    /// have grown. False if either cannot be read.
    pub(crate) fn keeps_every_text(&self, version: &Version, source: &Source) -> bool {
        let check = || -> Result<bool> {
            let stored = manifest::source(version, self.files(version, &[]))?;
            let (mut lengths, mut changed) = (HashMap::new(), Vec::new());
            self.each_content(&stored, &mut |text| {
                lengths.insert(fingerprint(text), Some(text.len()));
            })?;
            self.each_content(source, &mut |text| match lengths.get_mut(&fingerprint(text)) {
                Some(unmatched) => *unmatched = None,
                None => changed.push(text.to_owned()),
            })?;
            let has_grown = |hash: u64, length: usize| {
                changed
                    .iter()
                    .filter_map(|text| text.get(..length))
                    .any(|start| fingerprint(start) == hash)
            };
            Ok(lengths.into_iter().all(|(hash, length)| {
                length.is_none_or(|length| length == 0 || has_grown(hash, length))
            }))
        };
        check().unwrap_or(false)
    }

    /// Gives `visit` the text of each message, call and result, subagents included.
    pub(crate) fn each_content(&self, source: &Source, visit: &mut dyn FnMut(&str)) -> Result<()> {
        let mut parts = vec![None];
        while let Some(part) = parts.pop() {
            let reading =
                source.read(part.as_ref(), &self.redactor, Detail::Words, &mut |event| {
                    match &event.data {
                        Data::Message(message) => visit(&message.content.plain()),
                        Data::ToolCall(call) => visit(&call.arguments.plain()),
                        Data::ToolResult(result) => visit(&result.content.plain()),
                        _ => {}
                    }
                    Ok(())
                })?;
            parts.extend(reading.outline.parts.into_iter().map(Some));
        }
        Ok(())
    }
}

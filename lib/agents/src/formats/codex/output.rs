//! Taking a tool's output out of the frame that tells the model how it ended.

use std::borrow::Cow;

use base::json::{Field, Shape};
use serde::Deserialize;

use super::row::Node;

/// A frame is a few `Name: value` lines, and then this one.
const BODY: &str = "\nOutput:\n";
const FRAME_STARTS: [&str; 3] = ["Exit code: ", "Chunk ID: ", "Wall time"];
const MAX_FRAME_BYTES: usize = 512;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Output<'a> {
    pub text: Cow<'a, str>,
    pub exit_code: Option<i64>,
    /// The id of a command that has not ended yet.
    pub process: Option<String>,
    /// Without one, a shell tool's output is the reason why nothing ran.
    pub has_frame: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct JsonFrame<'a> {
    output: Field<'a>,
    metadata: Shape<Ending<'a>>,
    chunk_id: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Ending<'a> {
    exit_code: Field<'a>,
}

impl<'a> Output<'a> {
    /// Removes a text frame, a JSON frame, or both.
    pub(crate) fn of_command(mut text: &'a str) -> Self {
        let mut output = Self::default();
        // An intercepted patch is framed twice, and only its inner frame says how it ended.
        while output.exit_code.is_none() && output.process.is_none() {
            if let Some(frame) = json_frame(text) {
                let text = frame.output.str().unwrap_or_default();
                let exit_code = frame.metadata.exit_code.i64();
                return Self { text, exit_code, process: None, has_frame: true };
            }
            let is_framed = FRAME_STARTS.iter().any(|start| text.starts_with(start));
            if !is_framed {
                break;
            }
            let Some((frame, body)) = split_frame(text) else { break };
            let value = |name: &str| frame.lines().find_map(|line| line.strip_prefix(name));
            let exit_code = value("Exit code: ").or_else(|| value("Process exited with code "));
            output.exit_code = exit_code.and_then(|code| code.trim().parse().ok());
            output.process = value("Process running with session ID ").map(str::to_owned);
            output.has_frame = true;
            text = body;
        }
        Self { text: text.into(), ..output }
    }
}

fn json_frame(text: &str) -> Option<JsonFrame<'_>> {
    if !text.starts_with('{') {
        return None;
    }
    let frame: JsonFrame<'_> = serde_json::from_str(text).ok()?;
    let is_frame = frame.metadata.exit_code.is_present() || frame.chunk_id.is_present();
    (is_frame && frame.output.is_present()).then_some(frame)
}

fn split_frame(text: &str) -> Option<(&str, &str)> {
    let split = text.split_once(BODY).or_else(|| Some((text.strip_suffix(BODY.trim_end())?, "")));
    split.filter(|(frame, _)| frame.len() < MAX_FRAME_BYTES)
}

/// The text blocks of an output, which is a string, a list or an object.
pub(crate) fn blocks<'a>(item: &'a Node<'_>) -> Vec<Cow<'a, str>> {
    let listed = item.output.list.iter().filter_map(|block| {
        block.text.str().or((block.kind.tag() == "input_image").then_some("[image]".into()))
    });
    let whole = item.output.text.as_deref().map(Cow::Borrowed).or(item.output.content.str());
    listed.chain(whole).collect()
}

pub(crate) fn joined<'a>(mut blocks: Vec<Cow<'a, str>>) -> Cow<'a, str> {
    if blocks.len() == 1 { blocks.remove(0) } else { blocks.join("\n").into() }
}

/// Takes the frame off a script's output, and says whether the script failed.
/// `Script completed` says nothing about the commands in it.
pub(crate) fn unframe_script(blocks: &mut Vec<Cow<'_, str>>) -> bool {
    let Some(first) = blocks.first_mut() else { return false };
    let has_failed = first.starts_with("Script failed") || first.starts_with("Script terminated");
    if first.starts_with("Script ")
        && let Some((_, body)) = split_frame(first)
    {
        *first = body.to_owned().into();
    }
    blocks.retain(|block| !block.is_empty());
    has_failed
}

pub(crate) fn is_aborted(text: &str) -> bool {
    text == "aborted" || text.lines().take(2).any(|line| line.starts_with("aborted by user"))
}

/// Whether the model was shown only the two ends of a command's output.
pub(crate) fn is_truncated(text: &str) -> bool {
    text.starts_with("Warning: truncated output")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_that_looks_like_a_frame_is_left_alone() {
        let inner = "Exit code: 7\nWall time: 0 seconds\nOutput:\nx";
        let text = format!("Chunk ID: 1\nProcess exited with code 0\nOutput:\n{inner}");
        let output = Output::of_command(&text);
        assert_eq!((&*output.text, output.exit_code), (inner, Some(0)));
    }

    #[test]
    fn two_frames_come_off_an_intercepted_patch() {
        let text =
            "Wall time: 0 seconds\nOutput:\n{\"output\":\"a\\n\",\"metadata\":{\"exit_code\":1}}";
        let output = Output::of_command(text);
        assert_eq!((&*output.text, output.exit_code), ("a\n", Some(1)));
    }
}

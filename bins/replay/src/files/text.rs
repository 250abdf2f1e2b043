//! A file's bytes as the text that an agent's tools show and edit.

use std::borrow::Cow;

use records::event::FileChange;

const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Utf8,
    Utf8WithBom,
    Utf16,
    /// Not valid in any of these encodings, so decoding lost bytes.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Endings {
    Lf,
    Crlf,
    Mixed,
}

#[derive(Debug, Clone, Default)]
pub struct Text {
    /// Without a byte order mark.
    pub body: String,
    pub encoding: Encoding,
}

impl Text {
    pub fn decode(bytes: &[u8]) -> Self {
        if let Some((units, [])) = bytes.strip_prefix(b"\xff\xfe").map(<[u8]>::as_chunks)
            && let units = units.iter().map(|&unit| u16::from_le_bytes(unit))
            && let Ok(body) = char::decode_utf16(units).collect()
        {
            return Self { body, encoding: Encoding::Utf16 };
        }
        match String::from_utf8_lossy(bytes) {
            Cow::Owned(body) => Self { body, encoding: Encoding::Unknown },
            Cow::Borrowed(text) => match text.strip_prefix(BYTE_ORDER_MARK) {
                Some(body) => Self { body: body.to_owned(), encoding: Encoding::Utf8WithBom },
                None => Self { body: text.to_owned(), encoding: Encoding::Utf8 },
            },
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        match self.encoding {
            Encoding::Utf8 | Encoding::Unknown => self.body.clone().into_bytes(),
            Encoding::Utf8WithBom => format!("{BYTE_ORDER_MARK}{}", self.body).into_bytes(),
            Encoding::Utf16 => {
                let units = [BYTE_ORDER_MARK as u16].into_iter().chain(self.body.encode_utf16());
                units.flat_map(u16::to_le_bytes).collect()
            }
        }
    }

    /// Whether a tool that hides line endings and byte order marks would still show every byte.
    pub fn is_plain(&self) -> bool {
        self.encoding == Encoding::Utf8 && !self.body.contains('\r')
    }

    /// Another text, with the line endings and the encoding of this one.
    pub fn with_same_format(&self, text: &str) -> Self {
        let mut new = Self::decode(text.as_bytes());
        if endings(&self.body) == Endings::Crlf {
            new.body = with_crlf(&new.body);
        }
        if matches!(self.encoding, Encoding::Utf8WithBom | Encoding::Utf16) {
            new.encoding = self.encoding;
        }
        new
    }
}

/// The text as an agent's tools show it: without a byte order mark or CRLF.
pub fn visible(text: &str) -> String {
    text.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n")
}

pub fn with_crlf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', "\r\n")
}

pub fn endings(text: &str) -> Endings {
    match text.matches("\r\n").count() {
        0 => Endings::Lf,
        count if count == text.matches('\n').count() => Endings::Crlf,
        _ => Endings::Mixed,
    }
}

/// A text after a change.
#[derive(Debug, PartialEq)]
pub struct Changed {
    pub body: String,
    /// Whether these are the only bytes that the tool could have produced.
    pub is_sure: bool,
}

/// Applies a change's replacements. `None` if the old text of one is missing.
pub fn edit(body: &str, change: &FileChange) -> Option<Changed> {
    let mut changed = Changed { body: body.to_owned(), is_sure: true };
    for edit in &change.edits {
        let (mut old, mut new) = (edit.old.text().into_owned(), edit.new.text().into_owned());
        let (body, mut newline) = (&mut changed.body, "\n");
        match endings(body) {
            _ if change.exact && body.contains(&old) => {}
            Endings::Lf => {}
            Endings::Crlf => {
                (old, new, newline) = (with_crlf(&old), with_crlf(&new), "\r\n");
                changed.is_sure &= change.keeps_endings;
            }
            Endings::Mixed => {
                if !body.contains(&old) {
                    *body = visible(body);
                }
                changed.is_sure = false;
            }
        }
        let whole_line = format!("{old}{newline}");
        if change.drops_newline
            && new.is_empty()
            && !old.ends_with('\n')
            && body.contains(&whole_line)
        {
            old = whole_line;
        }
        if old.is_empty() && !body.is_empty() {
            return None;
        }
        let first = body.find(&old)?;
        if edit.all {
            *body = body.replace(&old, &new);
        } else {
            // Tools refuse to replace text that occurs twice. If it does here, this copy differs
            // from the real file.
            changed.is_sure &= body.rfind(&old) == Some(first);
            body.replace_range(first..first + old.len(), &new);
        }
    }
    Some(changed)
}

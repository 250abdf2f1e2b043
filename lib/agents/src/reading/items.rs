//! Reading JSON as rows, whether it is one row a line or one document with a list of them.
//!
//! A document is streamed, so memory follows its largest item, and a cut one keeps what it has.

use std::io::BufReader;

use base::error::Result;
use base::json::Field;
use base::lines::MAX_LINE;

use super::salvage;
use super::scan::{COMMENT_STARTS, Item, Kind, MAX_DEPTH, is_too_deep, scan};
use crate::source::SourceFile;
use crate::{Emitter, Head, Row, RowError, each_row};

/// How many of a document's items may tell its format.
const MAX_PROBED_ITEMS: usize = 64;

/// As `each_row`. A document gives its other fields as a first row, and then the items of its list.
pub(crate) fn each_item(
    file: &SourceFile,
    out: &mut Emitter<'_>,
    mut visit: impl FnMut(&Row<'_>, &mut Emitter<'_>) -> std::result::Result<(), RowError>,
) -> Result<()> {
    let mut visit = |row: &Row<'_>, out: &mut Emitter<'_>| {
        if !is_too_deep(row.text.as_bytes()) {
            return visit(row, out);
        }
        let what = format!("a row nested over {MAX_DEPTH} deep is kept but not parsed");
        out.report(&file.path, row.line, what);
        Ok(out.emit_unreadable(row.line, "")?)
    };
    if !is_document(&Head::of(file)?) {
        return each_row(file, 0, out, visit).map(drop);
    }
    let mut read = |item: &Item<'_>| -> Result<()> {
        let (text, mut fault) = salvage::clean(item.bytes);
        let row = Row { line: item.line, text: &text };
        match text.starts_with('{').then(|| visit(&row, out)) {
            Some(Ok(())) => {}
            Some(Err(RowError::Fatal(error))) => return Err(error),
            _ => {
                fault = Some(match item.kind {
                    Kind::Cut => "the document is cut off; the items before this were read",
                    _ if item.bytes.len() > MAX_LINE => "an item is too long to be parsed",
                    _ => "an item is not a valid JSON object",
                });
                out.emit_unreadable(item.line, &text)?;
            }
        }
        fault.into_iter().for_each(|fault| out.report(&file.path, item.line, fault));
        Ok(())
    };
    // The other fields may follow the list, so they take a pass of their own.
    for is_fields_pass in [true, false] {
        let stopped = scan(BufReader::new(file.open_text()?), &mut |item| {
            let is_wanted =
                item.kind != Kind::LeadingFields && (item.kind == Kind::Fields) == is_fields_pass;
            if is_wanted { read(&item).err() } else { None }
        })?;
        stopped.map_or(Ok(()), Err)?;
    }
    Ok(())
}

/// Makes rows of the values inside a row, each on the line where its text begins.
pub(crate) struct InnerRows<'a> {
    outer: Row<'a>,
    /// How many bytes of it the line number has passed.
    counted: usize,
}

impl<'a> InnerRows<'a> {
    pub(crate) fn of(outer: &Row<'a>) -> Self {
        Self { outer: *outer, counted: 0 }
    }

    /// The values must be asked for in their order.
    pub(crate) fn row_of(&mut self, value: Field<'a>) -> Row<'a> {
        let start = value.json().as_ptr().addr().saturating_sub(self.outer.text.as_ptr().addr());
        let skipped = self.outer.text.as_bytes().get(self.counted..start).unwrap_or_default();
        self.outer.line += memchr::memchr_iter(b'\n', skipped).count() as u64;
        self.counted = self.counted.max(start);
        Row { line: self.outer.line, text: value.json() }
    }
}

/// As `Head::find_row`, over what `each_item` would give.
pub(crate) fn find_item<T>(head: &Head, mut probe: impl FnMut(&str) -> Option<T>) -> Option<T> {
    if !is_document(head) {
        return head.find_row(probe);
    }
    let mut count = 0;
    let found = scan(&head.bytes[..], &mut |item| {
        count += 1;
        let (text, _) = salvage::clean(item.bytes);
        let answer = if text.starts_with('{') { probe(&text) } else { None };
        (answer.is_some() || count == MAX_PROBED_ITEMS).then_some(answer)
    });
    found.ok()??
}

/// As `find_item`, but it also looks at the fields that follow a long list.
pub(crate) fn find_header<T>(
    file: &SourceFile,
    head: &Head,
    mut probe: impl FnMut(&str) -> Option<T>,
) -> Option<T> {
    find_item(head, &mut probe).or_else(|| {
        if !is_document(head) {
            return None;
        }
        let reader = BufReader::new(file.open_text().ok()?);
        let mut fields = |item: Item<'_>| {
            if item.kind == Kind::Fields { probe(&salvage::clean(item.bytes).0) } else { None }
        };
        scan(reader, &mut fields).ok()?
    })
}

/// Whether the first thing in a file is nested too deeply to be read.
pub(crate) fn starts_too_deep(head: &Head) -> bool {
    let mut first =
        |item: Item<'_>| (item.kind != Kind::LeadingFields).then(|| is_too_deep(item.bytes));
    matches!(head.bytes.trim_ascii_start(), [b'[' | b'{', ..])
        && scan(&head.bytes[..], &mut first).is_ok_and(|answer| answer == Some(true))
}

/// The lines that hold something other than a comment or a code fence.
fn content_lines(head: &Head) -> impl Iterator<Item = &[u8]> {
    let lines = head.bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines.filter(|line| line.first().is_some_and(|first| !COMMENT_STARTS.contains(first)))
}

pub(crate) fn opens_as_json(head: &Head) -> bool {
    matches!(content_lines(head).next(), Some([b'{' | b'[' | 0, ..]))
}

fn is_document(head: &Head) -> bool {
    let mut lines = content_lines(head);
    match lines.next() {
        Some([b'[', ..]) => true,
        Some(first @ [b'{', ..]) => {
            let has_list = scan(first, &mut |item| Some(item.kind == Kind::LeadingFields));
            // A line that opens with a key continues the line before it.
            has_list.is_ok_and(|answer| answer == Some(true))
                || lines.next().is_some_and(|second| second.starts_with(b"\""))
                    && base::json::value_length(&salvage::clean(first).0).is_err()
        }
        _ => false,
    }
}

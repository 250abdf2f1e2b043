//! Text that agents wrap, number or encode.

use percent_encoding::percent_decode_str;

/// The text of lines that are numbered `N{separator}`, and the first number. `None` unless every
/// line has the next number.
pub(crate) fn without_line_numbers(text: &str, separator: &str) -> Option<(u64, String)> {
    let (mut start, mut lines) = (None, Vec::new());
    for line in text.split('\n') {
        let (number, rest) = line.trim_start_matches(' ').split_once(separator)?;
        let number: u64 = number.parse().ok()?;
        if number.checked_sub(*start.get_or_insert(number)) != Some(lines.len() as u64) {
            return None;
        }
        lines.push(rest);
    }
    Some((start?, lines.join("\n")))
}

/// What stands between `<tag …>` and the last `</tag>`, and the text around the two.
pub(crate) fn inside_tag<'a>(text: &'a str, tag: &str) -> Option<(&'a str, String)> {
    let (before, rest) = text.split_once(&format!("<{tag}"))?;
    let (inner, after) = rest.split_once('>')?.1.rsplit_once(&format!("</{tag}>"))?;
    Some((inner.trim_matches('\n'), format!("{before}{after}").trim().to_owned()))
}

/// The path of a URI such as `file:///a%20b` or `vscode-remote://ssh-remote%2Bhost/a`.
pub(crate) fn uri_path(uri: &str) -> Option<String> {
    let (_, rest) = uri.split_once("://")?;
    Some(percent_decode_str(&rest[rest.find('/')?..]).decode_utf8_lossy().into_owned())
}

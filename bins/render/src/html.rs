//! The frame of an offline HTML page, and escaping.

use std::fmt::{self, Display};
use std::io::{self, Write};

/// Colours for light and dark, and the look of the plain elements.
const BASE_STYLE: &str = include_str!("base.css");
/// Even if some text were not escaped, the page could run no script and fetch nothing.
const CONTENT_SECURITY_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/// Text for an element or a quoted attribute.
pub struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut written = 0;
        for (at, byte) in self.0.bytes().enumerate() {
            let entity = match byte {
                b'&' => "&amp;",
                b'<' => "&lt;",
                b'>' => "&gt;",
                b'"' => "&quot;",
                b'\'' => "&#39;",
                _ => continue,
            };
            f.write_str(&self.0[written..at])?;
            f.write_str(entity)?;
            written = at + 1;
        }
        f.write_str(&self.0[written..])
    }
}

/// Everything up to `<body>`. `style` is the page's own CSS.
pub fn open_page(out: &mut impl Write, title: &str, style: &str) -> io::Result<()> {
    writeln!(
        out,
        r#"<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{CONTENT_SECURITY_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>
{BASE_STYLE}{style}</style>
</head>
<body>"#,
        Escaped(title)
    )
}

pub fn close_page(out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "</body>\n</html>")
}

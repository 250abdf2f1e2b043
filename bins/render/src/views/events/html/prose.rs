//! A message's Markdown as HTML that can neither run nor fetch anything.

use std::io::{self, Write};

use base::text;
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::html::Escaped;

/// A link with any other scheme, or with none, is shown as text.
const LINK_SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];

pub fn write(out: &mut impl Write, markdown: &str) -> io::Result<()> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut closing_tags = Vec::new();
    let events = Parser::new_ext(markdown, options).map(|event| harmless(event, &mut closing_tags));
    write!(out, "<div dir=\"auto\" class=\"prose\">")?;
    pulldown_cmark::html::write_html_io(&mut *out, events)?;
    writeln!(out, "</div>")
}

/// The only `Html` events that this gives are its own. `closing_tags` is for the links that are open.
fn harmless<'a>(event: Event<'a>, closing_tags: &mut Vec<&'static str>) -> Event<'a> {
    match event {
        Event::Html(markup) | Event::InlineHtml(markup) => Event::Text(markup),
        Event::Start(Tag::HtmlBlock) => Event::Html("<p class=\"typed\">".into()),
        Event::End(TagEnd::HtmlBlock) => Event::Html("</p>".into()),
        Event::Start(Tag::Link { dest_url, .. }) => open_link(&dest_url, "", closing_tags),
        Event::Start(Tag::Image { dest_url, .. }) => open_link(&dest_url, "[image] ", closing_tags),
        Event::End(TagEnd::Link | TagEnd::Image) => {
            Event::Html(closing_tags.pop().unwrap_or("").into())
        }
        // The language would become a class.
        Event::Start(Tag::CodeBlock(_)) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
        Event::Start(Tag::Heading { level, id, classes, attrs }) => {
            Event::Start(Tag::Heading { level: below_the_pages(level), id, classes, attrs })
        }
        Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(below_the_pages(level))),
        Event::TaskListMarker(is_done) => Event::Text(if is_done { "☑ " } else { "☐ " }.into()),
        // Agents write for a terminal, where a line break stays one.
        Event::SoftBreak => Event::HardBreak,
        // An entity can spell a character that the timeline has removed.
        Event::Text(words) => Event::Text(text::printable(&words).into_owned().into()),
        other => other,
    }
}

fn open_link(address: &str, prefix: &str, closing_tags: &mut Vec<&'static str>) -> Event<'static> {
    let has_scheme = |scheme: &&str| {
        address.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    };
    let printable = text::printable(address);
    let (tag, closing_tag) = if LINK_SCHEMES.iter().any(has_scheme) {
        (
            format!("<a href=\"{}\" rel=\"noreferrer nofollow\">{prefix}", Escaped(&printable)),
            "</a>",
        )
    } else if printable.split('/').next().is_some_and(|start| start.contains(':')) {
        (format!("<span>{prefix}"), "</span>")
    } else {
        (format!("<span title=\"{}\">{prefix}", Escaped(&printable)), "</span>")
    };
    closing_tags.push(closing_tag);
    Event::Html(tag.into())
}

/// The page's own headings are of the first two levels.
fn below_the_pages(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}

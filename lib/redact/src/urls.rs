//! Secrets inside URLs. Parameters such as `token=` are assignments, which `fields` handles.

use std::ops::Range;

use super::bytes::*;
use super::names::NameKind;
use super::scan::Span;
use super::tokens;
use super::value_bounds::{plain_word, secret_span};
use super::values::{ValueSyntax, is_masked, is_placeholder, is_random};

const MAX_AUTHORITY: usize = 2048;

/// `scheme://user:password@host`, or a token in the user's place.
pub(crate) fn password(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let start = trigger.end;
    let text = within(text, start, MAX_AUTHORITY);
    let is_inside = |next: u8| next > b' ' && !is_quote(next) && !b"/\\".contains(&next);
    let mut end = run_end(text, start, is_inside);
    let colon = text[start..end].iter().position(|&next| next == b':').map(|at| start + at);
    // A password may hold an unescaped slash. A port, which is all digits, is followed by a real
    // one.
    let may_hold_slash = colon.is_some_and(|colon| {
        let after = &text[colon + 1..end];
        !text[start..end].contains(&b'@')
            && is_word(byte(after, 0))
            && !after.iter().all(u8::is_ascii_digit)
    });
    if may_hold_slash {
        let at_sign = run_end(within(text, end, 64), end, is_base64);
        if byte(text, at_sign) == b'@'
            && colon.is_some_and(|colon| is_random(&text[colon..at_sign]))
        {
            end = at_sign + 1;
        }
    }
    let Some(at_sign) =
        text[start..end].iter().rposition(|&next| next == b'@').map(|at| start + at)
    else {
        return;
    };
    let secret = match colon.filter(|&colon| colon < at_sign) {
        Some(colon) if !text[start..colon].iter().any(|next| b"?,(".contains(next)) => {
            colon + 1..at_sign
        }
        None if at_sign - start >= 20
            && text[start..at_sign].iter().all(|&next| is_url_safe(next))
            && is_random(&text[start..at_sign]) =>
        {
            start..at_sign
        }
        _ => return,
    };
    add_password(text, secret, spans);
}

/// `user:password@tcp(host)`, which Go's MySQL driver takes.
pub(crate) fn go_data_source(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let start =
        run_start(text, trigger.start, 128, |next| next > b' ' && next != b':' && !is_quote(next));
    if before(text, start) == b':' {
        add_password(text, start..trigger.start, spans);
    }
}

fn add_password(text: &[u8], secret: Range<usize>, spans: &mut Vec<Span>) {
    let value = &text[secret.clone()];
    // Elsewhere `secret` is a placeholder. In a URL it is often a container's real password.
    if value == b"secret" || !is_placeholder(value) {
        spans.push(Span::new(secret, tokens::kind_of(value).unwrap_or("url-password")));
    }
}

/// The signature parameter of a signed URL.
pub(crate) fn signature(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let name = run_start(text, trigger.start, 16, is_url_safe);
    let is_value = |next| is_base64(next) || is_url_safe(next) || next == b'%';
    let value = &text[trigger.end..run_end(within(text, trigger.end, 64), trigger.end, is_value)];
    let is_parameter = b"?&;\\".contains(&before(text, name)) || text[..name].ends_with(b", ");
    if is_parameter && value.len() >= 16 && is_random(value) {
        spans.push(Span::new(trigger.end..run_end(text, trigger.end, is_value), "url-signature"));
    }
}

/// The last segment of a Slack or Discord webhook.
pub(crate) fn webhook(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let path = within(text, trigger.end, 256);
    let end = run_end(path, trigger.end, |next| is_url_safe(next) || next == b'/');
    let mut start = trigger.end;
    for (index, segment) in text[trigger.end..end].split(|&next| next == b'/').enumerate() {
        let is_number = segment.iter().all(u8::is_ascii_digit);
        let is_words = !is_random(segment) && segment.iter().any(|next| b"-_".contains(next));
        if index > 0 && segment.len() >= 20 && !is_number && !is_words && !is_masked(segment) {
            spans.push(Span::new(start..start + segment.len(), "webhook"));
        }
        start += segment.len() + 1;
    }
}

/// The password in a line of `.pgpass`: `host:port:database:user:password`.
pub(crate) fn pgpass_password(line: &str) -> Option<&str> {
    let fields: Vec<&str> = line.trim_end().splitn(5, ':').collect();
    let [_, port, database, user, password] = fields[..] else { return None };
    let is_port = port == "*" || port.parse::<u16>().is_ok();
    let is_name = |name: &str| {
        name == "*" || (name.starts_with(char::is_alphabetic) && name.bytes().all(is_url_safe))
    };
    if is_port && is_name(database) && is_name(user) { Some(password) } else { None }
}

/// Such a line in other text, known by PostgreSQL's usual port.
pub(crate) fn pgpass_line(text: &[u8], port: Range<usize>, spans: &mut Vec<Span>) {
    let end = plain_word(text, port.start).end;
    let line = std::str::from_utf8(&text[port.start..end]).unwrap_or_default();
    if let Some(password) = pgpass_password(line) {
        spans.extend(secret_span(
            text,
            end - password.len()..end,
            NameKind::Password,
            ValueSyntax::Literal,
        ));
    }
}

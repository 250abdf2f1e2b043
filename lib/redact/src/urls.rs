//! Secrets inside URLs. A parameter such as `token=` is an assignment like any other.

use std::ops::Range;

use super::bytes::*;
use super::scan::Span;
use super::tokens;
use super::values::{is_filler, is_placeholder, is_random};

const LONGEST_AUTHORITY: usize = 2048;

/// `scheme://user:password@host`, or a token in the user's place.
pub fn password(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let start = trigger.end;
    let text = within(text, start, LONGEST_AUTHORITY);
    let is_inside = |next: u8| next > b' ' && !is_quote(next) && !b"/\\".contains(&next);
    let mut end = run_end(text, start, is_inside);
    let colon = text[start..end].iter().position(|&next| next == b':').map(|at| start + at);
    // A password is not always escaped as it should be, but a port is all digits.
    let may_hold_slash = colon.is_some_and(|colon| {
        let after = &text[colon + 1..end];
        !text[start..end].contains(&b'@')
            && is_word(byte(after, 0))
            && !after.iter().all(u8::is_ascii_digit)
    });
    if may_hold_slash {
        let sign = run_end(within(text, end, 64), end, is_base64);
        if byte(text, sign) == b'@' && colon.is_some_and(|colon| is_random(&text[colon..sign])) {
            end = sign + 1;
        }
    }
    let Some(sign) = text[start..end].iter().rposition(|&next| next == b'@').map(|at| start + at)
    else {
        return;
    };
    let secret = match colon.filter(|&colon| colon < sign) {
        Some(colon) if !text[start..colon].iter().any(|next| b"?,(".contains(next)) => {
            colon + 1..sign
        }
        None if sign - start >= 20
            && text[start..sign].iter().all(|&next| is_url_safe(next))
            && is_random(&text[start..sign]) =>
        {
            start..sign
        }
        _ => return,
    };
    add_password(text, secret, spans);
}

/// `user:password@tcp(host)`, which Go's MySQL driver takes.
pub fn go_data_source(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let start =
        run_start(text, trigger.start, 128, |next| next > b' ' && next != b':' && !is_quote(next));
    if before(text, start) == b':' {
        add_password(text, start..trigger.start, spans);
    }
}

fn add_password(text: &[u8], secret: Range<usize>, spans: &mut Vec<Span>) {
    let value = &text[secret.clone()];
    // Elsewhere this word is a label. Here it is what a container was started with.
    if value == b"secret" || !is_placeholder(value) {
        spans.push(Span::new(secret, tokens::kind_of(value).unwrap_or("url-password")));
    }
}

/// The parameter that makes a signed URL work.
pub fn signature(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let name = run_start(text, trigger.start, 16, is_url_safe);
    let is_value = |next| is_base64(next) || is_url_safe(next) || next == b'%';
    let value = &text[trigger.end..run_end(within(text, trigger.end, 64), trigger.end, is_value)];
    let is_parameter = b"?&;\\".contains(&before(text, name)) || text[..name].ends_with(b", ");
    if is_parameter && value.len() >= 16 && is_random(value) {
        spans.push(Span::new(trigger.end..run_end(text, trigger.end, is_value), "url-signature"));
    }
}

/// The last segment of a Slack or Discord webhook.
pub fn webhook(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let path = within(text, trigger.end, 256);
    let end = run_end(path, trigger.end, |next| is_url_safe(next) || next == b'/');
    let mut start = trigger.end;
    for (index, segment) in text[trigger.end..end].split(|&next| next == b'/').enumerate() {
        let is_number = segment.iter().all(u8::is_ascii_digit);
        let is_words = !is_random(segment) && segment.iter().any(|next| b"-_".contains(next));
        if index > 0 && segment.len() >= 20 && !is_number && !is_words && !is_filler(segment) {
            spans.push(Span::new(start..start + segment.len(), "webhook"));
        }
        start += segment.len() + 1;
    }
}

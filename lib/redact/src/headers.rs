//! Credentials in HTTP headers.

use std::ops::Range;

use super::bytes::*;
use super::fields::LONGEST_NAME;
use super::names::Meaning;
use super::scan::Span;
use super::values::{self, Form, JUDGED};
use super::words::{argument, plain_word, word};

/// The credential in the value of an `Authorization` header.
pub fn authorization(text: &[u8], start: usize) -> Option<Span> {
    let scheme = plain_word(text, start);
    let schemes = "bearer basic token bot apikey api-key key negotiate ntlm oauth ssws";
    let has_scheme = is_one_of(&text[scheme.clone()], schemes) && byte(text, scheme.end) == b' ';
    if !has_scheme {
        return argument(text, scheme.start, Meaning::Doubtful, Form::Loose);
    }
    let start = skip_blanks(text, scheme.end);
    let value = &text[plain_word(text, start)];
    let is_word = value.len() < 16 && rest(value, 1).iter().all(u8::is_ascii_lowercase);
    (!is_word).then(|| argument(text, start, Meaning::Authorization, Form::Literal))?
}

/// A bearer token that no header names.
pub fn bearer(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    if quote(text, trigger.end) == 0 {
        spans.extend(argument(text, trigger.end, Meaning::Doubtful, Form::Loose));
    }
}

/// The values of `a=1; b=2` that could open a session.
pub fn cookies(text: &[u8], mut at: usize, spans: &mut Vec<Span>) {
    const MOST_COOKIES: usize = 64;
    for _ in 0..MOST_COOKIES {
        let sign =
            run_end(within(text, at, LONGEST_NAME), at, |next| is_url_safe(next) || next == b'.');
        if sign == at || byte(text, sign) != b'=' {
            return;
        }
        let name = &text[at..sign];
        let read = |text: &[u8]| word(text, sign + 1, |at| text[at] == b';');
        let mut value = read(within(text, sign + 1, JUDGED));
        let is_login = ["sess", "sid", "auth", "token"].iter().any(|word| contains(name, word));
        let meaning = if is_login { Meaning::Credential } else { Meaning::Cookie };
        if !is_one_of(name, "path domain expires max-age samesite")
            && values::is_secret(meaning, &text[value.clone()], Form::Literal)
        {
            value = read(text);
            spans.push(Span::new(value.clone(), Meaning::Cookie.kind()));
        }
        if byte(text, value.end) != b';' {
            return;
        }
        at = skip_blanks(text, value.end + 1);
    }
}

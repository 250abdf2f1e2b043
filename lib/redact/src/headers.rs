//! Credentials in HTTP headers.

use std::ops::Range;

use super::bytes::*;
use super::fields::MAX_NAME_BYTES;
use super::names::NameKind;
use super::scan::Span;
use super::value_bounds::{argument, plain_word, word};
use super::values::{self, EXAMINED_BYTES, ValueSyntax};

/// The credential in the value of an `Authorization` header.
pub(crate) fn authorization(text: &[u8], start: usize) -> Option<Span> {
    let scheme = plain_word(text, start);
    let schemes = "bearer basic token bot apikey api-key key negotiate ntlm oauth ssws";
    let has_scheme = is_one_of(&text[scheme.clone()], schemes) && byte(text, scheme.end) == b' ';
    if !has_scheme {
        return argument(text, scheme.start, NameKind::Ambiguous, ValueSyntax::MaybeCode);
    }
    let start = skip_blanks(text, scheme.end);
    let value = &text[plain_word(text, start)];
    let is_word = value.len() < 16 && rest(value, 1).iter().all(u8::is_ascii_lowercase);
    if is_word {
        None
    } else {
        argument(text, start, NameKind::Authorization, ValueSyntax::Literal)
    }
}

/// `Bearer TOKEN` outside an `Authorization` header.
pub(crate) fn bearer(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    if quote_length(text, trigger.end) == 0 {
        spans.extend(argument(text, trigger.end, NameKind::Ambiguous, ValueSyntax::MaybeCode));
    }
}

/// Finds the cookie values in `a=1; b=2` that could be used to log in.
pub(crate) fn cookies(text: &[u8], mut at: usize, spans: &mut Vec<Span>) {
    const MAX_COOKIES: usize = 64;
    for _ in 0..MAX_COOKIES {
        let sign =
            run_end(within(text, at, MAX_NAME_BYTES), at, |next| is_url_safe(next) || next == b'.');
        if sign == at || byte(text, sign) != b'=' {
            return;
        }
        let name = &text[at..sign];
        let read = |text: &[u8]| word(text, sign + 1, |at| text[at] == b';');
        let mut value = read(within(text, sign + 1, EXAMINED_BYTES));
        let is_login = ["sess", "sid", "auth", "token"].iter().any(|word| contains(name, word));
        let name_kind = if is_login { NameKind::Credential } else { NameKind::Cookie };
        if !is_one_of(name, "path domain expires max-age samesite")
            && values::is_secret(name_kind, &text[value.clone()], ValueSyntax::Literal)
        {
            value = read(text);
            spans.push(Span::new(value.clone(), NameKind::Cookie.label()));
        }
        if byte(text, value.end) != b';' {
            return;
        }
        at = skip_blanks(text, value.end + 1);
    }
}

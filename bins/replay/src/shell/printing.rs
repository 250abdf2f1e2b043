//! What `echo` and `printf` print. `None` wherever shells differ or the form is rare.

use base::shell::unescape;

pub fn echo(args: &[String]) -> Option<String> {
    let is_flag = |arg: &&String| {
        arg.strip_prefix('-').is_some_and(|letters| {
            !letters.is_empty() && letters.chars().all(|c| "neE".contains(c))
        })
    };
    let (flags, words) = args.split_at(args.iter().take_while(is_flag).count());
    let (flags, text) = (flags.concat(), words.join(" "));
    let text = if flags.rfind('e') > flags.rfind('E') { unescape(&text)? } else { text };
    Some(if flags.contains('n') { text } else { text + "\n" })
}

/// Whether zsh and sh, which always read escapes, print something else than bash.
pub fn echo_depends_on_shell(args: &[String]) -> bool {
    let has_escape = |arg: &String| {
        arg.split('\\').skip(1).any(|escaped| {
            escaped.is_empty() || escaped.starts_with(|c| "abcefnrtuvxU0".contains(c))
        })
    };
    !args.first().is_some_and(|arg| matches!(&**arg, "-e" | "-ne" | "-en"))
        && args.iter().any(has_escape)
}

pub fn printf(args: &[String]) -> Option<String> {
    let (format, args) = match args {
        [dashes, format, args @ ..] if dashes == "--" => (format, args),
        [format, args @ ..] if !format.starts_with('-') => (format, args),
        _ => return None,
    };
    let (mut text, mut args) = (String::new(), args.iter());
    loop {
        let (left, mut rest) = (args.len(), format.as_str());
        while let Some((before, after)) = rest.split_once('%') {
            text.push_str(&unescape(before)?);
            let (conversion, after) = after.split_at_checked(1)?;
            let mut next = || args.next().map_or("", String::as_str);
            match conversion {
                "%" => text.push('%'),
                "s" => text.push_str(next()),
                "b" => text.push_str(&unescape(next())?),
                "d" => {
                    let digits = next();
                    if digits.parse::<i64>().ok()?.to_string() != digits {
                        return None;
                    }
                    text.push_str(digits)
                }
                _ => return None,
            }
            rest = after;
        }
        text.push_str(&unescape(rest)?);
        // The format is used again while arguments remain.
        if args.len() == 0 || args.len() == left {
            return Some(text);
        }
    }
}

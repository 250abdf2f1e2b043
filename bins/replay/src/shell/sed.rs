//! The part of `sed -i` on which GNU and BSD agree: substitutions and deletions.

use regex::{Captures, Regex, RegexBuilder};

/// The flags of one `sed`.
#[derive(Debug, Default)]
pub struct Invocation {
    /// Whether it edits in place, and the suffix of the copy that it keeps.
    pub in_place: Option<String>,
    /// Indexes of the arguments that name files.
    pub files: Vec<usize>,
    scripts: Vec<Option<String>>,
    is_extended: bool,
    is_bsd: bool,
    has_other_flags: bool,
}

impl Invocation {
    /// An argument whose text is not known is `None`.
    pub fn of(args: &[Option<&str>]) -> Self {
        let mut sed = Self::default();
        let mut args = args.iter().copied().enumerate().peekable();
        while let Some((index, arg)) = args.next() {
            let Some(flags) = arg.and_then(|arg| arg.strip_prefix('-')) else {
                sed.files.push(index);
                continue;
            };
            let (letters, suffix) = match flags.strip_prefix("-in-place") {
                Some(suffix) => ("", Some(suffix.trim_start_matches('='))),
                None if flags.starts_with('-') => (flags, None),
                None => flags.split_once('i').map_or((flags, None), |(a, b)| (a, Some(b))),
            };
            if let Some(suffix) = suffix {
                let is_suffix = |arg: &str| arg.is_empty() || matches!(arg, ".bak" | ".orig");
                let separate =
                    args.next_if(|(_, next)| suffix.is_empty() && next.is_some_and(is_suffix));
                sed.is_bsd = separate.is_some();
                sed.in_place =
                    Some(separate.and_then(|(_, text)| text).unwrap_or(suffix).to_owned());
            }
            sed.is_extended |= letters.contains(['E', 'r']);
            sed.has_other_flags |= !matches!(letters, "" | "E" | "r" | "e" | "Ee" | "re");
            if letters.ends_with(['e', 'f']) && !letters.starts_with('-') {
                sed.scripts.push(args.next().and_then(|(_, text)| text).map(str::to_owned));
            }
        }
        sed
    }

    /// Takes the script from among the operands, if no flag gave one.
    pub fn with_script(mut self, args: &[Option<&str>]) -> Self {
        if self.scripts.is_empty() && !self.files.is_empty() {
            let script = args.get(self.files.remove(0)).copied().flatten();
            self.scripts.push(script.map(str::to_owned));
        }
        self
    }

    /// Whether a script may have the command or the flag `w FILE`.
    pub fn may_write(&self) -> bool {
        let has_w = |script: &String| {
            script.match_indices("w ").any(|(at, _)| {
                !script[..at].trim_end_matches(['g', 'p']).ends_with(char::is_alphabetic)
            })
        };
        self.scripts.iter().flatten().any(has_w)
    }

    /// `None` if it uses a flag or a command that is not interpreted.
    pub fn program(&self) -> Option<Program> {
        if self.has_other_flags {
            return None;
        }
        let mut program =
            Program { commands: Vec::new(), is_bsd: self.is_bsd, has_alternation: false };
        for script in &self.scripts {
            let mut rest = script.as_deref()?.trim_start();
            while !rest.is_empty() {
                let command = self.command(&mut rest, &mut program.has_alternation)?;
                program.commands.push(command);
                rest = rest.trim_start_matches(' ');
                if !rest.is_empty() && !rest.starts_with([';', '\n']) {
                    return None;
                }
                rest = rest.trim_start_matches([';', '\n', ' ']);
            }
        }
        (!program.commands.is_empty()).then_some(program)
    }

    fn command(&self, rest: &mut &str, has_alternation: &mut bool) -> Option<Command> {
        let mut regex = |pattern: &str, ignores_case| {
            let pattern = self.translate(pattern, has_alternation)?;
            RegexBuilder::new(&pattern).case_insensitive(ignores_case).build().ok()
        };
        let mut addresses = Vec::new();
        while addresses.is_empty() || (addresses.len() == 1 && eat(rest, ',')) {
            let digits = rest.len() - rest.trim_start_matches(|c: char| c.is_ascii_digit()).len();
            addresses.push(if eat(rest, '$') {
                Address::Last
            } else if eat(rest, '/') {
                Address::Match(regex(&field(rest, '/')?, false)?)
            } else if digits > 0 {
                let (number, after) = rest.split_at(digits);
                *rest = after;
                Address::Line(number.parse().ok().filter(|&line| line > 0)?)
            } else if addresses.is_empty() {
                break;
            } else {
                return None;
            });
        }
        if eat(rest, 'd') {
            return Some(Command { addresses, substitution: None });
        }
        let delimiter =
            rest.strip_prefix('s')?.chars().next().filter(|c| "/|#,:@!%~_".contains(*c))?;
        *rest = rest.get(2..)?;
        let (pattern, replacement) = (field(rest, delimiter)?, field(rest, delimiter)?);
        let (is_global, ignores_case) = (eat(rest, 'g'), eat(rest, 'I') || eat(rest, 'i'));
        let is_global = is_global || eat(rest, 'g');
        let substitution = Substitution {
            regex: regex(&pattern, ignores_case)?,
            replacement_parts: self.replacement_parts(&replacement)?,
            is_global,
        };
        Some(Command { addresses, substitution: Some(substitution) })
    }

    /// Translates a POSIX regular expression to the syntax of the `regex` crate.
    fn translate(&self, pattern: &str, has_alternation: &mut bool) -> Option<String> {
        let (mut regex, mut chars) = (String::new(), pattern.chars().peekable());
        while let Some(c) = chars.next() {
            let is_escaped = c == '\\';
            let c = if is_escaped { chars.next()? } else { c };
            let at_start = regex.is_empty()
                || regex.ends_with(['(', '|'])
                    && !regex.ends_with("\\(")
                    && !regex.ends_with("\\|");
            match (c, is_escaped) {
                ('+' | '?' | '|', true) if self.is_bsd && !self.is_extended => return None,
                ('(' | ')' | '{' | '}' | '+' | '?' | '|', _) if is_escaped != self.is_extended => {
                    // `regex` reads `*?` as a lazy repeat, and `(?` as flags.
                    if c == '?' && regex.ends_with(['*', '+', '?', '}', '(']) {
                        return None;
                    }
                    *has_alternation |= c == '|';
                    regex.push(c);
                }
                ('s' | 'S' | 'w' | 'W' | 'b' | 't' | 'r' | '<' | '>', true) if !self.is_bsd => {
                    regex.extend(['\\', c])
                }
                (_, true) if c.is_alphanumeric() || "<>`'\n".contains(c) => return None,
                ('[', false) => regex.push_str(&bracket(&mut chars)?),
                ('.', false) => regex.push_str("(?s:.)"),
                ('*', false) if !at_start && regex != "^" => regex.push(c),
                ('^', false) if at_start || self.is_extended => regex.push(c),
                ('$', false) if self.is_extended || chars.peek().is_none() => regex.push(c),
                ('$', false) if chars.peek() == Some(&'\\') => return None,
                _ => regex.push_str(&regex::escape(&c.to_string())),
            }
        }
        (!regex.is_empty()).then_some(regex)
    }

    fn replacement_parts(&self, replacement: &str) -> Option<Vec<ReplacementPart>> {
        let (mut replacement_parts, mut chars) = (Vec::new(), replacement.chars());
        while let Some(c) = chars.next() {
            replacement_parts.push(match c {
                '&' => ReplacementPart::Group(0),
                '\\' => match chars.next()? {
                    digit @ '1'..='9' => ReplacementPart::Group(digit as usize - '0' as usize),
                    'n' if !self.is_bsd => ReplacementPart::Literal('\n'),
                    't' if !self.is_bsd => ReplacementPart::Literal('\t'),
                    other if other.is_alphanumeric() => return None,
                    other => ReplacementPart::Literal(other),
                },
                _ => ReplacementPart::Literal(c),
            });
        }
        Some(replacement_parts)
    }
}

fn eat(rest: &mut &str, c: char) -> bool {
    let Some(after) = rest.strip_prefix(c) else { return false };
    *rest = after;
    true
}

/// The text up to the next unescaped `delimiter`.
fn field(rest: &mut &str, delimiter: char) -> Option<String> {
    let (mut text, mut chars) = (String::new(), rest.chars());
    loop {
        let c = chars.next()?;
        if c == delimiter {
            break;
        }
        match if c == '\\' { chars.next() } else { None } {
            // When `|` is the delimiter, `\|` may be a literal or an alternation.
            Some('|') if delimiter == '|' => return None,
            Some(escaped) if escaped == delimiter => text.push(delimiter),
            escaped => text.extend([c].into_iter().chain(escaped)),
        }
    }
    *rest = chars.as_str();
    Some(text)
}

fn bracket(chars: &mut std::iter::Peekable<std::str::Chars<'_>>) -> Option<String> {
    let mut class = String::from(if chars.next_if_eq(&'^').is_some() { "[^" } else { "[" });
    if chars.next_if_eq(&']').is_some() {
        class.push_str("\\]");
    }
    loop {
        match chars.next()? {
            ']' => return Some(class + "]"),
            '[' if chars.next_if_eq(&':').is_some() => {
                class.push_str("[:");
                class.extend(chars.by_ref().take_while(|&c| c != ']').chain([']']));
            }
            '\\' => return None,
            '[' if chars.peek().is_some_and(|c| "=.".contains(*c)) => return None,
            '-' if class.ends_with('-') => return None,
            c @ ('[' | '&' | '~') => class.extend(['\\', c]),
            c => class.push(c),
        }
    }
}

enum Address {
    Line(usize),
    Last,
    Match(Regex),
}

enum ReplacementPart {
    Literal(char),
    Group(usize),
}

struct Substitution {
    regex: Regex,
    replacement_parts: Vec<ReplacementPart>,
    is_global: bool,
}

struct Command {
    addresses: Vec<Address>,
    /// Without one, the command deletes the line.
    substitution: Option<Substitution>,
}

pub struct Program {
    commands: Vec<Command>,
    is_bsd: bool,
    /// Whether a pattern has `|`. sed takes the longest alternative, but `regex` takes the first.
    has_alternation: bool,
}

impl Program {
    /// Whether every sed, in every locale, would give the same result as `run` for this text.
    pub fn is_portable_for(&self, text: &str) -> bool {
        let mut regexes = self
            .commands
            .iter()
            .filter_map(|command| Some(command.substitution.as_ref()?.regex.as_str()));
        let depends_on_locale = regexes.any(|regex| {
            ["(?s:", "[", "\\w", "\\W", "\\b"].iter().any(|class| regex.contains(class))
        });
        let lacks_newline = self.is_bsd && !text.ends_with('\n');
        !(self.has_alternation || lacks_newline || (depends_on_locale && !text.is_ascii()))
    }

    pub fn run(&self, text: &str) -> String {
        let (mut result, count) = (String::new(), text.split_inclusive('\n').count());
        let mut in_range = vec![false; self.commands.len()];
        'lines: for (whole, number) in text.split_inclusive('\n').zip(1..) {
            let mut line = whole.strip_suffix('\n').unwrap_or(whole).to_owned();
            for (command, in_range) in self.commands.iter().zip(&mut in_range) {
                match &command.substitution {
                    _ if !command.selects(&line, number, count, in_range) => {}
                    Some(substitution) => line = substitution.apply(&line),
                    None => continue 'lines,
                }
            }
            result.extend([line.as_str(), if whole.ends_with('\n') { "\n" } else { "" }]);
        }
        result
    }
}

impl Command {
    fn selects(&self, line: &str, number: usize, count: usize, in_range: &mut bool) -> bool {
        let matches = |address: &Address| match address {
            Address::Line(wanted) => number == *wanted,
            Address::Last => number == count,
            Address::Match(regex) => regex.is_match(line),
        };
        let [first, last] = &self.addresses[..] else { return self.addresses.iter().all(matches) };
        let is_selected = *in_range || matches(first);
        let is_passed = matches!(last, Address::Line(end) if number > *end) && *in_range;
        *in_range = is_selected
            && match last {
                Address::Line(end) => number < *end,
                _ => !(*in_range && matches(last)),
            };
        is_selected && !is_passed
    }
}

impl Substitution {
    fn apply(&self, line: &str) -> String {
        let fill = |groups: &Captures<'_>| {
            let mut text = String::new();
            for part in &self.replacement_parts {
                match part {
                    ReplacementPart::Literal(c) => text.push(*c),
                    ReplacementPart::Group(number) => {
                        text.extend(groups.get(*number).map(|group| group.as_str()))
                    }
                }
            }
            text
        };
        self.regex.replacen(line, usize::from(!self.is_global), fill).into_owned()
    }
}

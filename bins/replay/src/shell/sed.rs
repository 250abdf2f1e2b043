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
                let separate = args.next_if(|it| suffix.is_empty() && it.1.is_some_and(is_suffix));
                sed.is_bsd = separate.is_some();
                sed.in_place = Some(separate.and_then(|it| it.1).unwrap_or(suffix).to_owned());
            }
            sed.is_extended |= letters.contains(['E', 'r']);
            sed.has_other_flags |= !matches!(letters, "" | "E" | "r" | "e" | "Ee" | "re");
            if letters.ends_with(['e', 'f']) && !letters.starts_with('-') {
                sed.scripts.push(args.next().and_then(|it| it.1).map(str::to_owned));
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

    /// `None` if it is not a simple one.
    pub fn program(&self) -> Option<Program> {
        let mut program = Program { commands: Vec::new(), is_bsd: self.is_bsd, has_choice: false };
        for script in self.scripts.iter().filter(|_| !self.has_other_flags) {
            let mut rest = script.as_deref()?.trim_start();
            while !rest.is_empty() {
                let command = self.command(&mut rest, &mut program.has_choice)?;
                program.commands.push(command);
                rest = rest.trim_start_matches(' ');
                (rest.is_empty() || rest.starts_with([';', '\n'])).then_some(())?;
                rest = rest.trim_start_matches([';', '\n', ' ']);
            }
        }
        Some(program).filter(|program| !program.commands.is_empty())
    }

    fn command(&self, rest: &mut &str, has_choice: &mut bool) -> Option<Command> {
        let mut regex = |pattern: &str, ignores_case| {
            let pattern = self.translate(pattern, has_choice)?;
            RegexBuilder::new(&pattern).case_insensitive(ignores_case).build().ok()
        };
        let mut addresses = Vec::new();
        while addresses.is_empty() || (addresses.len() == 1 && take(rest, ',')) {
            let digits = rest.len() - rest.trim_start_matches(|c: char| c.is_ascii_digit()).len();
            addresses.push(match () {
                () if take(rest, '$') => Address::Last,
                () if take(rest, '/') => Address::Match(regex(&field(rest, '/')?, false)?),
                () if digits > 0 => {
                    let (number, after) = rest.split_at(digits);
                    *rest = after;
                    Address::Line(number.parse().ok().filter(|&line| line > 0)?)
                }
                () if addresses.is_empty() => break,
                () => return None,
            });
        }
        if take(rest, 'd') {
            return Some(Command { addresses, substitution: None });
        }
        let mark = rest.strip_prefix('s')?.chars().next().filter(|c| "/|#,:@!%~_".contains(*c))?;
        *rest = rest.get(2..)?;
        let (pattern, replacement) = (field(rest, mark)?, field(rest, mark)?);
        let (is_global, ignores_case) = (take(rest, 'g'), take(rest, 'I') || take(rest, 'i'));
        let is_global = is_global || take(rest, 'g');
        let substitution = Substitution {
            regex: regex(&pattern, ignores_case)?,
            pieces: self.pieces(&replacement)?,
            is_global,
        };
        Some(Command { addresses, substitution: Some(substitution) })
    }

    /// A POSIX expression in the syntax of `regex`.
    fn translate(&self, pattern: &str, has_choice: &mut bool) -> Option<String> {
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
                    (c != '?' || !regex.ends_with(['*', '+', '?', '}', '('])).then_some(())?;
                    *has_choice |= c == '|';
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
        Some(regex).filter(|regex| !regex.is_empty())
    }

    fn pieces(&self, replacement: &str) -> Option<Vec<Piece>> {
        let (mut pieces, mut chars) = (Vec::new(), replacement.chars());
        while let Some(c) = chars.next() {
            pieces.push(match c {
                '&' => Piece::Group(0),
                '\\' => match chars.next()? {
                    digit @ '1'..='9' => Piece::Group(digit as usize - '0' as usize),
                    'n' if !self.is_bsd => Piece::Letter('\n'),
                    't' if !self.is_bsd => Piece::Letter('\t'),
                    other if other.is_alphanumeric() => return None,
                    other => Piece::Letter(other),
                },
                _ => Piece::Letter(c),
            });
        }
        Some(pieces)
    }
}

fn take(rest: &mut &str, c: char) -> bool {
    rest.strip_prefix(c).map(|after| *rest = after).is_some()
}

/// The text up to the next unescaped `mark`.
fn field(rest: &mut &str, mark: char) -> Option<String> {
    let (mut text, mut chars) = (String::new(), rest.chars());
    while let Some(c) = Some(chars.next()?).filter(|&c| c != mark) {
        match if c == '\\' { chars.next() } else { None } {
            // An escaped `|` may then be a letter or a choice.
            Some('|') if mark == '|' => return None,
            Some(escaped) if escaped == mark => text.push(mark),
            escaped => text.extend([c].into_iter().chain(escaped)),
        }
    }
    *rest = chars.as_str();
    Some(text)
}

fn bracket(chars: &mut std::iter::Peekable<std::str::Chars<'_>>) -> Option<String> {
    let mut class = String::from(if chars.next_if_eq(&'^').is_some() { "[^" } else { "[" });
    class.extend(chars.next_if_eq(&']').map(|_| "\\]"));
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

enum Piece {
    Letter(char),
    Group(usize),
}

struct Substitution {
    regex: Regex,
    pieces: Vec<Piece>,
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
    /// Of two alternatives sed takes the longer, and `regex` the first.
    has_choice: bool,
}

impl Program {
    /// Whether every sed, in every locale, would make of this text what `run` does.
    pub fn is_sure_of(&self, text: &str) -> bool {
        let mut regexes =
            self.commands.iter().filter_map(|it| Some(it.substitution.as_ref()?.regex.as_str()));
        let counts_letters = regexes
            .any(|it| ["(?s:", "[", "\\w", "\\W", "\\b"].iter().any(|class| it.contains(class)));
        let lacks_newline = self.is_bsd && !text.ends_with('\n');
        !(self.has_choice || lacks_newline || (counts_letters && !text.is_ascii()))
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
            for piece in &self.pieces {
                match piece {
                    Piece::Letter(c) => text.push(*c),
                    Piece::Group(number) => text.extend(groups.get(*number).map(|it| it.as_str())),
                }
            }
            text
        };
        self.regex.replacen(line, usize::from(!self.is_global), fill).into_owned()
    }
}

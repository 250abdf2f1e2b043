//! Naming a command line by its programs and verbs, so that runs of the same thing count together.

use base::text;

/// These only prepare for the real command, or comment on it.
const PREPARING: [&str; 9] =
    ["cd", "echo", "export", "set", "source", ".", "sleep", "true", "pushd"];
const WRAPPERS: [&str; 7] = ["sudo", "env", "time", "timeout", "nice", "command", "exec"];
/// Programs whose first operand says what they do. Any other's is a file or a pattern.
const WITH_VERBS: &str = "apt apt-get aws az brew bun bundle cargo composer deno docker dotnet \
    gcloud gem gh git go golangci-lint gradle gradlew helm just kubectl make mise mix mvn npm npx \
    pip pip3 pnpm podman poetry rails rake rustup swift systemctl terraform uv uvx yarn";
const LONGEST_CHAIN: usize = 3;
const MOST_WORDS: usize = 200;

/// `go test` for `cd cli && go test ./... | tail`. The line must have been redacted.
pub fn gist(command_line: &str) -> String {
    let lines = command_line.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    let names = lines.map(names).find(|names| !names.is_empty());
    let name = match names {
        Some(names) if names.len() > LONGEST_CHAIN => names[..LONGEST_CHAIN].join(" && ") + " …",
        Some(names) => names.join(" && "),
        None => command_line.split_whitespace().next().unwrap_or_default().to_owned(),
    };
    text::one_line(&name, 80)
}

fn names(line: &str) -> Vec<String> {
    let words: Vec<String> = shlex::Shlex::new(line).take(MOST_WORDS).collect();
    let ends_command = |word: &String| matches!(word.as_str(), "&&" | "||") || word.ends_with(';');
    let mut names: Vec<String> = words.split_inclusive(ends_command).filter_map(name).collect();
    names.dedup();
    names
}

fn name(words: &[String]) -> Option<String> {
    let words = words.iter().map(|word| word.trim_start_matches('(').trim_end_matches([';', ')']));
    let mut words = words.skip_while(|word| {
        WRAPPERS.contains(word)
            || word.contains('=')
            || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    });
    let program = words.next().map(text::project_name)?;
    if PREPARING.contains(&program) || !program.contains(char::is_alphanumeric) {
        return None;
    }
    let is_verb = |word: &&str| {
        word.starts_with(char::is_alphabetic)
            && word.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c))
    };
    let mut name = vec![program];
    if WITH_VERBS.split(' ').any(|known| known == program) {
        let mut verbs = words.take_while(|word| !matches!(*word, "|" | ">")).filter(is_verb);
        name.extend(verbs.next());
        if program == "gh" || name.get(1) == Some(&"run") {
            name.extend(verbs.next());
        }
    }
    Some(name.join(" "))
}

#[cfg(test)]
mod tests {
    use super::gist;

    #[test]
    fn a_command_is_named_by_its_programs_and_verbs() {
        assert_eq!(gist("cd /a/b && CGO=0 timeout 60 go test ./... 2>&1 | tail -5"), "go test");
        assert_eq!(
            gist("# check\nnpm run lint && npm run test:ci"),
            "npm run lint && npm run test:ci"
        );
        assert_eq!(gist("git -C /a commit -m 'x && y'"), "git commit");
        assert_eq!(gist("/bin/grep -r needle src"), "grep");
        assert_eq!(gist("echo 'never closed"), "echo");
    }
}

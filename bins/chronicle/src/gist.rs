//! Naming a command line by its programs and verbs, so that runs of the same thing count together.

use base::shell::{self, Chain, Command};
use base::text;

/// These only prepare for the real command, or comment on it.
const PREPARING: [&str; 10] =
    ["cd", "echo", "export", "for", "set", "source", ".", "sleep", "true", "pushd"];
/// Programs whose first operand says what they do. Any other's is a file or a pattern.
const WITH_VERBS: &str = "apt apt-get aws az brew bun bundle cargo composer deno docker dotnet \
    gcloud gem gh git go golangci-lint gradle gradlew helm just kubectl make mise mix mvn npm npx \
    pip pip3 pnpm podman poetry rails rake rustup swift systemctl terraform uv uvx yarn";
const LONGEST_CHAIN: usize = 3;

/// `go test` for `cd cli && go test ./... | tail`. The line must have been redacted.
pub fn gist(command_line: &str) -> String {
    let names = first_names(command_line);
    let name = match names.len() {
        0 => command_line.split_whitespace().next().unwrap_or_default().to_owned(),
        1..=LONGEST_CHAIN => names.join(" && "),
        _ => names[..LONGEST_CHAIN].join(" && ") + " …",
    };
    text::one_line(&name, 80)
}

/// The name of each pipeline on the first line that has any.
fn first_names(command_line: &str) -> Vec<String> {
    let parsed = shell::parse(command_line);
    let (mut names, mut previous_end) = (Vec::new(), 0);
    for chain in &parsed.script {
        let commands = || chain.links.iter().flat_map(|(_, pipeline)| pipeline);
        let start = commands().next().map_or(previous_end, |first| first.span.start);
        if !names.is_empty() && command_line[previous_end..start].contains('\n') {
            break;
        }
        push_names(chain, &mut names);
        previous_end = commands().next_back().map_or(start, |last| last.span.end);
    }
    names.dedup();
    names
}

fn push_names(chain: &Chain, names: &mut Vec<String>) {
    for command in chain.links.iter().filter_map(|(_, pipeline)| pipeline.first()) {
        match &command.subshell {
            Some(script) => script.iter().for_each(|inner| push_names(inner, names)),
            None => names.extend(name(command)),
        }
    }
}

fn name(command: &Command) -> Option<String> {
    let words = command.texts();
    let mut words = shell::skip_to_program(&words).iter().map(String::as_str);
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
        let mut verbs = words.filter(is_verb);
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
        assert_eq!(gist("for f in *.go; do gofmt -l $f; done\nls"), "gofmt");
        assert_eq!(gist("(cd a;make lint)&&git status|wc"), "make lint && git status");
    }
}

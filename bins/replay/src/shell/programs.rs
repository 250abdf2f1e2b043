//! Which files a program may change, for programs that are not interpreted.

/// Programs that write no file, except where a redirection tells them to.
const READ_ONLY_PROGRAMS: &str = ": [ [[ ag basename bat cal cmp column comm cut date df diff dig dirname du \
    egrep exit export false fgrep file fold free grep head help hexdump hostname id jq kill less \
    local ls lsof man md5 md5sum more nl nproc od paste pgrep ping pkill printenv ps pwd read \
    readlink realpath return rev rg seq set sha1sum sha256sum shasum sleep stat strings tac tail \
    test tr tree true type umask uname unset uptime wait wc which whoami";

/// Tests, builds and checks, which are assumed not to change source files.
const CHECK_COMMANDS: [&str; 27] = [
    "cargo build",
    "cargo check",
    "cargo clippy",
    "cargo doc",
    "cargo test",
    "cargo tree",
    "eslint",
    "flake8",
    "go build",
    "go doc",
    "go env",
    "go list",
    "go test",
    "go version",
    "go vet",
    "golangci-lint run",
    "jest",
    "mypy",
    "pytest",
    "python -m pytest",
    "python -m unittest",
    "python3 -m pytest",
    "python3 -m unittest",
    "ruff check",
    "shellcheck",
    "tsc --noEmit",
    "vitest",
];

/// The files that a build may still rewrite.
pub const LOCK_FILES: [&str; 3] = ["Cargo.lock", "go.mod", "go.sum"];

/// Programs that rewrite only the files and folders that they are given.
const FORMATTERS: &str = "black clang-format dos2unix gofmt gofumpt goimports isort prettier \
    shfmt truncate unix2dos";

#[derive(Debug, PartialEq, Eq)]
pub enum WriteScope {
    Nothing,
    LockFiles,
    Operands,
    Everything,
}

/// An argument whose text is not known is `None`.
pub fn write_scope(name: &str, args: &[Option<&str>]) -> WriteScope {
    let known: Vec<&str> = args.iter().flatten().copied().collect();
    let has =
        |starts: &[&str]| known.iter().any(|arg| starts.iter().any(|start| arg.starts_with(start)));
    let has_letter = |letters: &[char]| {
        known
            .iter()
            .any(|arg| arg.starts_with('-') && !arg.starts_with("--") && arg.contains(letters))
    };
    let is_checker = |checker: &&str| {
        let mut words = checker.split(' ');
        words.next() == Some(name)
            && words.zip(0..).all(|(word, at)| args.get(at) == Some(&Some(word)))
    };
    let only_reads = match name {
        _ if matches!(args, [Some("--version" | "--help")]) => true,
        "find" => !has(&["-delete", "-exec", "-ok", "-fprint", "-fls"]),
        "sort" => !has_letter(&['o']) && !has(&["--output"]),
        "uniq" | "xxd" => known.iter().filter(|arg| !arg.starts_with('-')).count() < 2,
        "awk" => {
            !known
                .iter()
                .any(|arg| ["inplace", ">", "system", "|"].iter().any(|sign| arg.contains(sign)))
                && !has(&["-f"])
        }
        "curl" => {
            !has_letter(&['o', 'O', 'D', 'c'])
                && !has(&["--output", "--remote-name", "--dump", "--cookie-jar"])
        }
        "gh" => !known
            .iter()
            .take(2)
            .any(|arg| ["checkout", "clone", "co", "download", "merge", "sync"].contains(arg)),
        "gofmt" => !has_letter(&['w']),
        _ => READ_ONLY_PROGRAMS.split_whitespace().any(|reader| reader == name),
    };
    let updates = known.contains(&"-u")
        || known.iter().any(|arg| {
            arg.starts_with('-')
                && ["fix", "update", "write", "bless"].iter().any(|word| arg.contains(word))
        });
    if only_reads {
        WriteScope::Nothing
    } else if CHECK_COMMANDS.iter().any(is_checker) && !updates {
        WriteScope::LockFiles
    } else if FORMATTERS.split_whitespace().any(|formatter| formatter == name) {
        WriteScope::Operands
    } else {
        WriteScope::Everything
    }
}

/// The number of words before the wrapped program, if the first word is a wrapper such as `sudo`.
/// Unlike `skip_to_program`, this gives up at any flag, which may change what runs.
pub fn wrapper_length(args: &[Option<&str>]) -> Option<usize> {
    let is_flag =
        |at: usize| args.get(at).copied().flatten().is_none_or(|arg| arg.starts_with('-'));
    let length = match args.first().copied()?? {
        "command" | "env" | "exec" | "nice" | "nohup" | "sudo" | "time" => 1,
        "timeout" if !is_flag(1) => 2,
        _ => return None,
    };
    if is_flag(length) { None } else { Some(length) }
}

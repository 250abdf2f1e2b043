use super::*;

/// Each command's words, joined by commas.
fn commands(text: &str) -> Vec<String> {
    let parsed = parse(text);
    parsed.pipelines().into_iter().flatten().map(|command| command.texts().join(",")).collect()
}

#[test]
fn only_an_operator_starts_a_here_document() {
    for first_line in [
        "grep \"cout << x\" a",
        "grep 'a << x' a",
        "grep $'it\\'s << x' a",
        "echo \"one\ntwo << x\"",
        "echo a \\<\\< x",
        "ls # a << x",
        "echo $((1 << x))",
        "echo $(( (1) << (x) ))",
        "echo $[1 << x]",
        "((y = 1 << x))",
        "[[ a << x ]]",
        "echo ${a#<< x}",
        "tr a b <<< x",
    ] {
        let text = format!("{first_line}\ncat b\nx");
        let parsed = parse(&text);
        assert!(parsed.is_understood && parsed.here_documents.is_empty(), "{text}");
        assert_eq!(commands(&text)[1..], ["cat,b", "x"], "{text}");
    }
}

#[test]
fn here_documents_end_at_their_own_delimiters() {
    let text = "cat <<'A B' <<-END-2\nA\n$x\nA B\n\tone $(date)\n\tEND-2\nls";
    let parsed = parse(text);
    let bodies: Vec<_> = parsed.here_documents.iter().map(|document| &document.body).collect();
    assert!(parsed.is_understood);
    assert_eq!((bodies[0].text(), bodies[1].text()), ("A\n$x\n".into(), "one ${}\n".into()));
    assert_eq!(&text[bodies[1].span.clone()], "\tone $(date)\n");
    let spans = parsed.pipelines().into_iter().map(|pipeline| &text[pipeline[0].span.clone()]);
    assert_eq!(spans.collect::<Vec<_>>(), ["cat <<'A B' <<-END-2", "ls", "date"]);
}

#[test]
fn nested_commands_are_found() {
    assert_eq!(
        commands("a \"$(b `c`)\" <(d) | (e; f)"),
        ["a,${},${}", "", "b,${}", "c", "d", "e", "f"]
    );
    assert_eq!(commands("((a) | b)"), ["", "", "b", "a"]);
    assert_eq!(commands("echo [[ a; b ]]"), ["echo,[[,a", "b,]]"]);
}

#[test]
fn other_grammar_is_guessed_at_and_reported() {
    for text in [
        "case $1 in a) make test;; esac",
        "f() { :; }; make test",
        "list=(a b); make test",
        "for ((i = 0; i < 1 << 2; i++)); do :; done\nmake test",
        "make test; echo 'open",
        "make test <<EOF\nno end",
        "make test &&",
    ] {
        assert!(!parse(text).is_understood, "{text}");
        assert!(commands(text).contains(&"make,test".to_owned()), "{text}");
    }
}

#[test]
fn deep_nesting_ends_the_parse() {
    for opener in ["(", "$(", "\"$(", "<(", "$((", "cat <<A\n$(", "`$("] {
        assert!(!parse(&opener.repeat(20_001)).is_understood, "{opener}");
    }
}

#[test]
fn every_short_text_parses_with_valid_spans() {
    let tokens = [
        "a", "é", " ", "\n", "\t", "'", "\"", "`", "\\", "$", "(", ")", "{", "[[ ", "<", "<<-a",
        ">", "&", "|", ";", "#", "2",
    ];
    for number in 0..tokens.len().pow(4) {
        let token = |place| tokens[number / tokens.len().pow(place) % tokens.len()];
        let text: String = (0..4).map(token).collect();
        for command in parse(&text).pipelines().into_iter().flatten() {
            assert!(text.get(command.span.clone()).is_some(), "{text:?}");
            assert!(command.words.iter().all(|word| text.get(word.span.clone()).is_some()));
        }
    }
}

#[test]
fn the_program_is_found_behind_its_prefixes() {
    let program = |text: &str| {
        skip_to_program(&parse(text).pipelines()[0][0].texts()).first().cloned().unwrap_or_default()
    };
    assert_eq!(program("if ! A='b c' sudo -u test /usr/bin/env timeout 5 make"), "make");
    assert_eq!(program("command -v make"), "command");
    assert_eq!(program("7z x a"), "7z");
    assert_eq!(program("A=b"), "");
    let words = ["/bin/bash", "-o", "pipefail", "-lc", "ls"].map(String::from);
    assert_eq!((inline_script(&words), inline_script(&words[..3])), (Some("ls"), None));
}

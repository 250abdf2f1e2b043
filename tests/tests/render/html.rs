//! The HTML page of a session.

use regex::Regex;
use serde_json::json;

use crate::Stream;

/// What a page has between its heading and its contents.
fn entries(stream: &Stream) -> String {
    let page = stream.render("--format html");
    page.split_once("</header>").unwrap().1.split_once("</main>").unwrap().0.to_owned()
}

fn reply(markdown: &str) -> String {
    entries(&Stream::new().say("assistant", "agent", markdown))
}

#[test]
fn a_reply_is_rendered_and_a_pasted_log_is_not() {
    let page =
        reply("# Plan\n**Use** `a<b` and [docs](https://example.org/?a&b)\n\n| x |\n|---|\n| 1 |");
    for expected in [
        "<h3>Plan</h3>",
        "<strong>Use</strong> <code>a&lt;b</code>",
        "<a href=\"https://example.org/?a&amp;b\"",
        "<td>1</td>",
    ] {
        assert!(page.contains(expected), "{expected} in {page}");
    }
    assert!(
        entries(&Stream::new().prompt("# make\n__init__ *.rs")).contains("# make\n__init__ *.rs")
    );
}

#[test]
fn markdown_can_neither_run_nor_fetch() {
    let hostile = [
        "<script>alert(1)</script>",
        "a <img src=x onerror=alert(1)> b",
        "<style>main { display: none }</style>",
        "</div></article><iframe src=//example.org>",
        "![a](https://example.org/a.png) ![b][ref]\n\n[ref]: //example.org/b.png",
        "[a](javascript:alert(1)) [b](JaVaScRiPt:x) [c](java&#x73;cript:x) [d](<\tjavascript:x>)",
        "<javascript:alert(1)> [a](data:text/html,x) [b](//example.org) [c](file:///etc/passwd)",
        "[a](https://example.org/\"onmouseover=\"x \"t\\\" onclick=\\\"x\") [b](a\"onclick=\"x)",
        "[![a](https://example.org/a.png)](vbscript:x)",
        "```\"><script>\nx\n```",
        "- [x] done &#x202e;&#27;",
    ];
    let tag = Regex::new(r"<[^>]*>").unwrap();
    let allowed = Regex::new(concat!(
        r#"^</?(article|div|p|b|time|span|a|br /|pre|code|ul|li)"#,
        r##"( (class|dir|id|rel|title)="[^"]*"| href="(#turn-|https://)[^"]*")*>$"##
    ))
    .unwrap();
    for text in hostile {
        let page = reply(text);
        for found in tag.find_iter(&page) {
            assert!(allowed.is_match(found.as_str()), "{text:?} gave {}", found.as_str());
        }
        assert_eq!(page.matches("</article>").count(), 1);
        assert!(!page.contains(['\u{202e}', '\x1b']), "{page:?}");
    }
    assert!(reply(hostile[0]).contains("&lt;script&gt;alert(1)"));
}

#[test]
fn a_run_of_calls_is_one_line_that_says_what_it_did() {
    let read = |stream: Stream, id: &str| {
        stream
            .event("tool.call", json!({"callId": id, "name": "Read", "kind": "read", "path": format!("docs/{id}.md")}))
            .exit(id, "x", None)
    };
    let change = json!({"op": "write", "path": "/home/dev/shop/src/<a>.rs", "created": true, "content": "x"});
    let stream = read(read(Stream::new().prompt("go"), "1"), "2").change(change);
    let stream =
        stream.run("3", "make").exit("3", "no", Some(2)).run("4", "ls").exit("4", "", Some(0));
    let page = entries(&read(stream.say("assistant", "agent", "Done."), "5"));
    let line =
        "<span>Changed &lt;a&gt;.rs · Ran 2 commands · Read 1.md, 2.md</span> <em>1 failed</em>";
    assert!(page.contains(line), "{page}");
    assert_eq!(page.matches("<details class=\"run\">").count(), 1);
    assert_eq!(page.matches("<details").count(), page.matches("</details>").count());
}

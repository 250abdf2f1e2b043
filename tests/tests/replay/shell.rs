//! The interpreter against bash: commands are run in a scratch project, logged, and recovered.

use std::fs;

use daybook_tests::{Random, Transcript, World};

use crate::{Report, Tools, recover, text, world_with};

const FILES: [(&str, &str); 3] =
    [("a.txt", "one\ntwo 2\nthree\n"), ("b.txt", "x=1"), ("d/c.txt", "c\n")];

/// Recovers what the commands did, and checks every `exact` and `deleted` against what they really did.
fn against_bash(commands: &[impl AsRef<str>]) -> Report {
    let world = World::new();
    let root = world.path("shop").display().to_string();
    let mut session = Transcript::new(1).in_folder(&root);
    for (name, content) in FILES {
        world.write(&format!("shop/{name}"), content);
        session = session.write(name, content);
    }
    let commands: Vec<&str> = commands.iter().map(AsRef::as_ref).collect();
    for command in &commands {
        let outcome = world.run(&format!("exec 2>&1; set +o pipefail; cd shop\n{command}"));
        session = session.shell(command, outcome.stdout.trim(), outcome.status as u8);
    }
    let script = format!("extract | replay --target out --source-root '{root}'");
    let report = Report::of(world.feed(&script, session.text()).expect(0));
    let is_vouched = |&(path, status): &(&str, &str)| {
        status == "exact" || (status == "deleted" && !report.reason(path).contains(", but "))
    };
    for (path, status) in report.statuses().into_iter().filter(is_vouched) {
        let [ours, real] = ["out", "shop"]
            .map(|folder| fs::read(world.path(folder).join(path)).ok().map(String::from_utf8));
        assert_eq!(ours, real, "{path} is not {status} after {commands:#?}");
    }
    report
}

#[test]
fn plain_commands_give_exact_files() {
    let report = against_bash(&[
        "cat > h1 <<'EOF'\n$HOME `x` \\n\nEOF",
        "N=7; cat <<EOF >h2\nn=$N \\$N \"q\" \\\\\nEOF\necho 'b  c' d >> h2",
        "mkdir -p e/f && cd e && printf '%s\\n' 1 2 > f/p && echo -n x | tee t > /dev/null; cd ..",
        "cat <<-EOF | tee -a h1\n\ttabbed\n\tEOF",
        "sed -i.bak -e 's/\\(t[a-z]*\\) \\([0-9]\\)/\\2-\\1&/' -e '1d' a.txt",
        "sed -E -i.bak '/x/s|=(1)$|+\\1/|g; s/\\./!/' b.txt && rm *.bak",
        "cp -r d g; mv d/c.txt e/; cat a.txt b.txt > both",
        "(cd g && echo in > sub); echo \"$(cat <<'X'\nout\nX\n)\" > top # echo no > no",
        "echo kept > k || echo lost > k",
    ]);
    assert_eq!(
        report.brief(),
        "a.txt:exact a.txt.bak:deleted b.txt:exact b.txt.bak:deleted both:exact d/c.txt:deleted \
         e/c.txt:exact e/f/p:exact e/t:exact g/c.txt:exact g/sub:exact h1:exact h2:exact k:exact top:exact"
    );
}

#[test]
fn what_is_not_understood_is_never_exact() {
    for (command, expected) in [
        ("sh -c 'echo x > a.txt'", "a.txt:likely b.txt:likely d/c.txt:likely"),
        ("sed -i.bak 'y/o/0/' a.txt", "a.txt:likely b.txt:exact d/c.txt:exact"),
        (
            "date > a.txt; date >> b.txt; date > new",
            "a.txt:partial b.txt:partial d/c.txt:exact new:missing",
        ),
        ("for f in *.txt; do echo x >> $f; done", "a.txt:likely b.txt:likely d/c.txt:likely"),
        ("grep -q no a.txt && rm b.txt; true", "a.txt:exact b.txt:likely d/c.txt:exact"),
        ("mv nowhere a.txt", "a.txt:exact b.txt:exact d/c.txt:exact"),
        ("ls -l | grep a; wc a.txt 2>/dev/null", "a.txt:exact b.txt:exact d/c.txt:exact"),
        ("ln -s a.txt l && echo x >> l", "a.txt:likely b.txt:exact d/c.txt:exact l:partial"),
    ] {
        assert_eq!(against_bash(&[command]).brief(), expected, "{command}");
    }
}

#[test]
fn what_a_failure_or_a_choice_leaves_open_is_not_exact() {
    for commands in [
        &["cat nowhere > a.txt"][..],
        &["cat a.txt > a.txt"],
        &["! true && cat a.txt > b.txt; true"],
        &["false && if true; then :; fi || echo x > a.txt; true"],
        &["sed -i.bak s/o/0/ a.txt nowhere"],
        &["mv a.txt nowhere d/"],
        &["cd nowhere 2>/dev/null || true; echo x > a.txt"],
        &["D=d; [ -d no ] && D=. ; echo x > $D/c.txt"],
        &["sed -n '1w b.txt' a.txt"],
        &["mkdir k; cp --parents d/c.txt k"],
        &["! rm a.txt"],
        &["sed -i.bak 's/one/1/w b.txt' a.txt"],
        &["echo a=~/x > z"],
        &["X=a; printf -v X b; echo $X > z"],
        &["X=a; declare X=b; echo $X > z"],
        &["X=a:b; IFS=:; echo $X > z"],
        &["set -f; rm -f *.txt"],
        &["set -e; cp nowhere x\ncat b.txt > new"],
        &["mv nowhere x; exit 0; rm a.txt"],
        &["rm a.txt", "echo again > \"${V:-a.txt}\""],
        &["grep -q no a.txt && cd d; echo x > b.txt"],
        &["test -f a.txt || cd d && echo x > b.txt"],
        &["cd d", "mv nowhere x; echo x > b.txt; true"],
        &["rm d/c.txt", "echo x > new && cp new d"],
        &["sed -i.bak s/o/0/ a.txt", "sed -i.bak s/e/3/ a.txt; mv nowhere x; true"],
    ] {
        against_bash(commands);
    }
}

#[test]
fn an_error_in_one_command_does_not_affect_other_files() {
    for after in ["cat nowhere; ls", "nosuchcommand", "./n.sh", "git -C / log -1"] {
        let report = against_bash(&[format!("cat > n.sh <<'E'\nhello\nE\n{after}")]);
        assert!(matches!(report.statuses()["n.sh"], "exact" | "likely"), "{after}");
    }
    assert_eq!(against_bash(&["cp -r d/. e"]).statuses()["e/c.txt"], "exact");
}

#[test]
fn a_session_in_another_folder_counts_if_its_commands_reach_in() {
    let world = world_with(&Transcript::new(1).write("a", "1\n"));
    Transcript::new(2).in_folder("/home/dev/api").ran("echo n > ../shop/new").save(&world);
    Transcript::new(3).in_folder("/home/dev").ran("rm -rf shop").save(&world);
    let report = recover(&world, "");
    assert_eq!(report.brief(), "a:exact new:exact");
    assert_eq!(report.all("unreplayed").next().unwrap()["kind"], "wipe");
    assert_eq!(recover(&world, "--path /home/dev/shop/new").brief(), "new:exact");
}

/// Set DAYBOOK_FUZZ_ROUNDS for a longer run.
#[test]
fn no_generated_script_gets_a_false_status() {
    let rounds = std::env::var("DAYBOOK_FUZZ_ROUNDS").map_or(40, |rounds| rounds.parse().unwrap());
    let forms = [
        "echo W > F",
        "echo W >> F",
        "printf 'W\\n' > F",
        "cat F > F",
        "cat F >> new2",
        "cp F F",
        "mv F F",
        "rm F",
        "rm -f F F",
        "rm -r d/e",
        "mkdir -p d/e",
        "mv d/e g",
        "touch F",
        "cd d",
        "true",
        "false",
        "exit 1",
        "exit 0",
        "set -e",
        "test -f F",
        "grep -q one F",
        "sed -i.bak 's/o/W/g' F",
        "echo W | tee F",
        "(echo W > F)",
        "if false; then echo W > F; fi",
        "{ echo W; } > F",
        ": > F",
        "V=F",
        "echo W > \"${V:-new}\"",
        "rm F 2>/dev/null",
        "cp F F 2>/dev/null",
        "cp F d",
        "! true",
        "echo \"$(cat F)\" > F",
    ];
    let mut failures = Vec::new();
    for seed in 0..rounds {
        let mut random = Random::new(seed);
        let mut line = || {
            let mut line = String::new();
            for at in 0..=random.below(4) {
                line.push_str(if at == 0 {
                    ""
                } else {
                    random.pick(&[" && ", " && ", "; ", " || ", "\n"])
                });
                for c in random.pick(&forms).chars() {
                    match c {
                        'F' => line.push_str(random.pick(&[
                            "a.txt",
                            "b.txt",
                            "d/c.txt",
                            "new",
                            "d/e/f.txt",
                        ])),
                        'W' => line.push_str(&random.string("xyz", 3)),
                        _ => line.push(c),
                    }
                }
            }
            // Each call starts at the top again, as the log says.
            line.replace("cd d", "cd d/../d")
        };
        let commands = [line(), line(), line()];
        failures.extend(std::panic::catch_unwind(|| against_bash(&commands)).err().map(|_| seed));
    }
    assert_eq!(failures, [0; 0]);
}

#[test]
fn a_wipe_is_named_with_its_time_and_not_replayed() {
    for wipe in [
        "rm -rf /home/dev/shop",
        "cd .. && rm -rf shop/",
        "rm -rf ./*",
        "rm -rf ~/shop",
        "find . -delete",
    ] {
        let world = world_with(&Transcript::new(1).write("a", "kept\n").ran(wipe));
        let report = recover(&world, "");
        assert_eq!(
            (report.brief(), world.read("out/a")),
            ("a:exact".into(), "kept\n".into()),
            "{wipe}"
        );
        let named = report.all("unreplayed").next().expect(wipe);
        assert_eq!(
            (text(&named["kind"]), text(&named["timestamp"])),
            ("wipe", "2026-03-02T10:00:02.000Z")
        );
        assert_eq!(recover(&world, "--cutoff 2026-03-02T10:00:02.000Z").summary()["events"], 1);
    }
}

#[test]
fn a_folder_lasts_from_one_call_to_the_next() {
    let session = Transcript::new(1).ran("mkdir d && cd d");
    let told =
        Transcript::new(1).ran("mkdir d && cd d").in_folder("/home/dev/shop/d").ran("echo 1 > f");
    assert_eq!(recover(&world_with(&told), "").brief(), "d/f:exact");
    assert_eq!(recover(&world_with(&session.ran("echo 1 > f")), "").brief(), "d/f:likely");
    // The file that it would have changed in the other folder is in doubt too.
    let unclear = Transcript::new(1).write("f", "0").ran("mkdir d && cd d").ran("echo 1 > f");
    assert_eq!(recover(&world_with(&unclear), "").brief(), "d/f:likely f:likely");
}

#[test]
fn modes_and_the_output_of_cat_are_followed() {
    let session =
        Transcript::new(1).write("run", "1\n").ran("chmod +x run").shell("cat run", "2", 0);
    let world = world_with(&session.shell("cat big", "a\n... [9 lines truncated] ...", 0));
    assert_eq!(recover(&world, "").brief(), "big:missing run:likely");
    assert_eq!(world.ok("test -x out/run && cat out/run"), "2\n");
}

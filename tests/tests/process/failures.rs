//! Every recorded outcome of `claude -p`, and being interrupted.

use serde_json::json;

use crate::{AWAIT, calls, configure, fake, given, states, world};

#[test]
fn each_recorded_outcome_has_its_kind_and_its_state() {
    let infra = "not-logged-in 401 429 credit unknown-model unknown-flag schema-2020-12";
    let table = [
        (infra, "infra", "unprocessed", 2),
        ("529 refusal budget max-turns sigterm stdin-empty", "transient", "retriable", 1),
        ("text-instead-of-tool no-schema stdin-slash garbage", "parse", "retriable", 1),
        ("prompt-too-long stdin-9MiB stdin-over-10MiB", "context", "terminal", 1),
        ("schema-retries-exhausted", "structured_output", "terminal", 1),
    ];
    let world = world(1);
    let events = world.ok("store add --quiet; store list | extract | redact");
    for (outcomes, kind, state, status) in table {
        for outcome in outcomes.split(' ') {
            fake(&world, "outcome", outcome);
            let run = world.feed("rm -rf .daybook/state; summarize | mark record", &events);
            assert_eq!(run.expect(status).records()[0]["kind"], kind, "{outcome}");
            assert_eq!(states(&world), [state], "{outcome}");
        }
    }
    fake(&world, "outcome", "verbose");
    world.ok("daybook process --retry-failed");
    assert_eq!(states(&world), ["done"]);
}

#[test]
fn infra_stops_the_batch_with_the_remedy() {
    let world = world(4);
    fake(&world, "outcome", "success\nnot-logged-in\n");
    let run = world.run("daybook process --workers 1").expect(2);
    assert!(
        run.stdout.starts_with("1 summarized, 3 left") && run.stderr.contains("log in"),
        "{run:?}"
    );
    assert_eq!(calls(&world), 2);

    let run = world.run("rm bin/claude; daybook process --quiet").expect(2);
    assert_eq!((run.stdout.as_str(), run.stderr.lines().count()), ("", 1));
    assert_eq!(states(&world), ["done", "unprocessed", "unprocessed", "unprocessed"]);
}

#[test]
fn a_failing_session_is_given_up_on_and_starves_no_other() {
    let world = world(2);
    configure(&world, json!({"max_retries": 2}));
    fake(&world, "before", "! grep -q 'number 2' $call/prompt || outcome=529");
    world.run("daybook process --limit 1").expect(1);
    world.ok("daybook process --limit 1");
    assert_eq!(states(&world), ["retriable", "done"]);
    assert!(world.run("daybook process").expect(1).stdout.contains("--retry-failed"));
    world.ok("daybook process");
    assert_eq!((calls(&world), states(&world)[0].as_str()), (3, "terminal"));
    world.ok("rm fake-claude/before; daybook process --retry-failed");
    assert_eq!(states(&world), ["done", "done"]);
}

#[test]
fn unattended_runs_back_off() {
    for (outcome, first, second) in [("529", 1, 0), ("429", 2, 1)] {
        let world = world(1);
        fake(&world, "outcome", format!("{outcome}\nsuccess\n"));
        world.run("daybook process --unattended").expect(first);
        world.run("daybook process --unattended").expect(second);
        assert_eq!(calls(&world), 1);
        world.ok(r#"find .daybook/state -name '*.json' -exec sed -i.old -E 's/"(failed|since)":"2/"\1":"1/' {} +"#);
        world.ok("daybook process --unattended");
        assert_eq!(states(&world), ["done"]);
    }
}

#[test]
fn a_signal_ends_a_model_that_ignores_it_and_keeps_finished_work() {
    let world = world(3);
    let stubborn =
        "[ $n = 1 ] || { trap 'touch ~/warned' TERM; touch ~/ready; while :; do sleep 0.1; done; }";
    fake(&world, "before", stubborn);
    let script = "daybook process --workers 1 & await '[ -e ready ]'; kill $!; wait $!";
    assert!(
        world
            .run(&format!("{AWAIT}; {script}"))
            .expect(143)
            .stdout
            .contains("1 summarized, 2 left")
    );
    assert!(world.path("warned").exists());
    world.run(&format!("kill -0 {}", given(&world, 2, "pid"))).expect(1);
    assert_eq!(states(&world), ["done", "unprocessed", "unprocessed"]);
}

#[test]
fn killing_the_workflow_stops_its_model_calls() {
    let world = world(3);
    fake(&world, "before", "trap 'touch ~/ended; exit 143' TERM; touch ~/ready; sleep 60 & wait");
    world.ok(&format!("{AWAIT}; daybook process --workers 1 & await '[ -e ready ]'; kill -9 $!; await '[ -e ended ]'"));
    assert_eq!(calls(&world), 1);
}

#[test]
fn an_answer_that_nobody_read_is_not_paid_for_again() {
    let world = world(3);
    fake(&world, "before", format!("{AWAIT}; await '[ -e ~/closed ]'"));
    world.ok("store add --quiet; store list | extract | redact | summarize --workers 1 | { exec <&-; touch closed; }");
    assert_eq!(calls(&world), 1);
    world.ok("daybook process");
    assert_eq!(calls(&world), 3);
}

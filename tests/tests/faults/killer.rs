//! Killing a command at many points: before chosen system calls with strace, else after a while.

use std::sync::OnceLock;
use std::time::Instant;

use daybook_tests::{Random, World};

pub const RENAMES: &str = "?rename,?renameat,?renameat2";
pub const REMOVALS: &str = "?unlink,?unlinkat";
pub const WRITES: &str = "write";
pub const WRITES_IN_PLACE: &str = "pwrite64,ftruncate";
pub const OPENS: &str = "?open,openat";

const KILLED: i32 = 128 + 9;
const TIMED_KILLS: usize = 12;

/// System calls to kill at, and the longest step from one such point to the next.
pub type Points<'a> = &'a [(&'a str, usize)];

pub fn has_strace() -> bool {
    static WORKS: OnceLock<bool> = OnceLock::new();
    *WORKS.get_or_init(|| {
        let status = World::new().run(&format!("{} echo; exit $?", before_call(WRITES, 1))).status;
        if status != KILLED {
            crate::skip("strace does not work here, so kills are timed instead");
        }
        status == KILLED
    })
}

/// A command prefix that kills the command when one of its threads makes this call the `nth` time.
fn before_call(call: &str, nth: usize) -> String {
    // Processes that it starts in the background are not traced.
    let inject = format!("-e trace={call} -e inject={call}:signal=KILL:when={nth}");
    format!("strace -f -b execve -qq -o /dev/null {inject}")
}

/// Runs `prepare`, then the command until it is killed, then `check`, again and again.
/// The command has a process group of its own, and puts `$KILLER` before the program to kill.
pub fn kill_repeatedly(
    world: &World,
    command: &str,
    points: Points<'_>,
    mut prepare: impl FnMut(),
    mut check: impl FnMut(&str),
) {
    let (mut random, mut kills) = (Random::new(9), 0);
    let mut is_killed = |script: String, prepare: &mut dyn FnMut()| {
        prepare();
        let outcome = world.run(&script);
        if outcome.status != KILLED {
            outcome.expect(0);
            return false;
        }
        kills += 1;
        check(&script);
        true
    };
    if has_strace() {
        // strace counts each call separately. In a set, the first to reach the count hides the rest.
        let each =
            points.iter().flat_map(|&(calls, step)| calls.split(',').map(move |call| (call, step)));
        for (call, step) in each {
            let mut nth = 1 + random.below(step);
            let script = |nth| {
                format!("export KILLER='{}'; set -m; {command} & wait $!", before_call(call, nth))
            };
            while is_killed(script(nth), &mut prepare) {
                nth += 1 + random.below(step);
            }
        }
    } else {
        prepare();
        let start = Instant::now();
        world.ok(command);
        let whole = start.elapsed().as_secs_f64();
        // Each kill comes earlier, so that some hit however fast the command is.
        for left in (0..TIMED_KILLS).rev() {
            let delay = whole * left as f64 / TIMED_KILLS as f64;
            let wait = if left > 0 { format!("sleep {delay:.4};") } else { String::new() };
            is_killed(format!("set -m; {command} & {wait} kill -9 -- -$!; wait $!"), &mut prepare);
        }
    }
    assert!(kills > 0, "{command} was never killed");
}

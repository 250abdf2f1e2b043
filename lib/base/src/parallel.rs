//! Spreading independent items over the cores.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Each thread has buffers of its own, so more of them would break the bound on memory.
const MAX_THREADS: usize = 4;

/// Maps `items` on several threads, each with its own `S`, and keeps their order.
pub fn map<T: Sync, S: Default, R: Send>(
    items: &[T],
    work: impl Fn(&mut S, &T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let drain = || {
        let mut state = S::default();
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indexes
            .map_while(|index| Some((index, work(&mut state, items.get(index)?))))
            .collect::<Vec<_>>()
    };
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let threads = if items.len() > 1 { cores().min(MAX_THREADS).min(items.len()) } else { 1 };
    let mut results = std::thread::scope(|scope| {
        // A thread that cannot be started only leaves more for the others.
        let others: Vec<_> = (1..threads)
            .filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, drain).ok())
            .collect();
        let mut results = drain();
        for thread in others {
            results.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Like `map`, for work so brief that a thread takes `share` items at a time.
pub fn map_in_shares<T: Sync, R: Send>(
    items: &[T],
    share: usize,
    work: impl Fn(&T) -> R + Sync,
) -> impl Iterator<Item = R> {
    let shares: Vec<&[T]> = items.chunks(share).collect();
    let map_share = |(): &mut (), share: &&[T]| share.iter().map(&work).collect::<Vec<_>>();
    map(&shares, map_share).into_iter().flatten()
}

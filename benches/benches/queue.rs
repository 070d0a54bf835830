//! The work queue, on one thread. An element is one key's way through it.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use resizelab_sim::queue::{Backoff, WorkQueue};
use resizelab_sim::{ClaimId, Duration, Instant, Scheduler, Task};

const BACKOFF: Backoff = Backoff { base: Duration::from_secs(1), max: Duration::from_mins(5) };
const NOW: Instant = Instant::START;

/// Get, Forget and Done for every key, as a worker does after a sync that succeeds.
fn drain(queue: &mut WorkQueue<ClaimId>) {
    while let Some((key, _)) = queue.get(NOW) {
        queue.forget(black_box(key));
        queue.done(key, NOW);
    }
}

fn queue(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("queue");
    group.sample_size(20);
    for count in [10_000, 1_000_000] {
        // In a scattered order, as the keys of a hash table would be.
        let keys: Vec<ClaimId> =
            (0..count).map(|n: u64| ClaimId((n * 611_953 % count) as u32)).collect();
        let mut queue = WorkQueue::new(BACKOFF);
        group.throughput(Throughput::Elements(count));
        for (name, adds) in [("add, get, forget, done", 1), ("ten merged adds", 10)] {
            group.bench_function(BenchmarkId::new(name, count), |bencher| {
                bencher.iter(|| {
                    (0..adds).for_each(|_| keys.iter().for_each(|key| queue.add(*key, NOW)));
                    drain(&mut queue);
                });
            });
        }
        group.bench_function(BenchmarkId::new("rate-limited and delayed", count), |bencher| {
            bencher.iter(|| {
                let mut timers = Scheduler::new(0);
                for &key in &keys {
                    queue
                        .add_rate_limited(key, NOW)
                        .into_iter()
                        .for_each(|due| timers.at(due, Task::Retry(key)));
                }
                while let Some((due, Task::Retry(key))) = timers.pop(Instant::NEVER) {
                    queue.handle_timer(key, due, NOW);
                }
                drain(&mut queue);
            });
        });
    }
}

criterion_group!(benches, queue);
criterion_main!(benches);

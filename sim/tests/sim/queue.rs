//! The work queue against a plain model of client-go's, made of sets and maps.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use resizelab_sim::queue::{Backoff, WorkQueue};
use resizelab_sim::{ClaimId, Duration, Instant, Scheduler, Task};

const BACKOFF: Backoff = Backoff { base: Duration::from_secs(1), max: Duration::from_mins(5) };

#[derive(Default)]
struct Model {
    fifo: Vec<ClaimId>,
    dirty: BTreeSet<ClaimId>,
    processing: BTreeSet<ClaimId>,
    timers: BTreeMap<ClaimId, Instant>,
    failures: BTreeMap<ClaimId, u32>,
    shut_down: bool,
    adds: u64,
    retries: u64,
}

impl Model {
    fn add(&mut self, key: ClaimId) {
        if !self.shut_down && self.dirty.insert(key) {
            self.adds += 1;
            self.fifo.extend(Some(key).filter(|key| !self.processing.contains(key)));
        }
    }

    fn add_after(&mut self, key: ClaimId, seconds: u64, now: Instant) {
        if self.shut_down {
            return;
        }
        self.retries += 1;
        if seconds == 0 {
            return self.add(key);
        }
        let due = now + Duration::from_secs(seconds);
        self.timers.entry(key).and_modify(|set| *set = due.min(*set)).or_insert(due);
    }
}

#[derive(Clone, Copy, Debug)]
enum Operation {
    Add,
    Get,
    Done,
    AddAfter(u64),
    AddRateLimited,
    Forget,
    Wait,
    ShutDown,
}

fn operation() -> impl Strategy<Value = Operation> {
    use Operation::*;
    let plain = proptest::sample::select(
        &[Add, Get, Get, Done, Done, AddRateLimited, AddRateLimited, Forget, Wait][..],
    );
    prop_oneof![90 => plain, 10 => (0..5u64).prop_map(AddAfter), 1 => Just(ShutDown)]
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_queue_does_what_the_model_does(operations in proptest::collection::vec((operation(), 0..4u32), 0..200)) {
        let (mut queue, mut model, mut clock) = (WorkQueue::new(BACKOFF), Model::default(), Scheduler::new(0));
        for (operation, key) in operations {
            let (key, now, mut timer) = (ClaimId(key), clock.now(), None);
            match operation {
                Operation::Add => {
                    queue.add(key, now);
                    model.add(key);
                }
                Operation::Get => {
                    let expected = (!model.fifo.is_empty()).then(|| model.fifo.remove(0));
                    model.dirty.retain(|key| Some(*key) != expected);
                    model.processing.extend(expected);
                    prop_assert_eq!(queue.get(now).map(|(key, _)| key), expected);
                }
                Operation::Done => {
                    queue.done(key, now);
                    if model.processing.remove(&key) && model.dirty.contains(&key) {
                        model.fifo.push(key);
                    }
                }
                Operation::AddAfter(seconds) => {
                    timer = queue.add_after(key, Duration::from_secs(seconds), now);
                    model.add_after(key, seconds, now);
                }
                Operation::AddRateLimited => {
                    timer = queue.add_rate_limited(key, now);
                    let failures = model.failures.entry(key).or_default();
                    let seconds = 2u64.saturating_pow(*failures).min(300);
                    *failures += 1;
                    model.add_after(key, seconds, now);
                }
                Operation::Forget => {
                    queue.forget(key);
                    model.failures.remove(&key);
                }
                Operation::Wait => {
                    if let Some((due, Task::Retry(key))) = clock.pop(Instant::NEVER) {
                        queue.handle_timer(key, due, due);
                        if model.timers.get(&key) == Some(&due) {
                            model.timers.remove(&key);
                            model.add(key);
                        }
                    }
                }
                Operation::ShutDown => {
                    queue.shut_down();
                    (model.shut_down, model.timers) = (true, BTreeMap::new());
                }
            }
            timer.into_iter().for_each(|due| clock.at(due, Task::Retry(key)));
            let metrics = queue.metrics();
            prop_assert_eq!(queue.waiting().collect::<Vec<_>>(), model.fifo.clone());
            prop_assert_eq!(queue.timer(key), model.timers.get(&key).copied());
            prop_assert_eq!((metrics.depth, metrics.adds, metrics.retries), (model.dirty.len() as u64, model.adds, model.retries));
            prop_assert_eq!(queue.is_drained(), model.shut_down && model.processing.is_empty());
        }
    }
}

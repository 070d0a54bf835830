//! Takes the measurements of a load test from the records of its moves.

use resizelab_fake_csi::FakeDriver;
use resizelab_reports::load::{LoadRun, QueueMetrics, Sample};
use resizelab_sim::{Change, ClaimId, Component, Duration, Instant, Qps, Record, Table};

use super::bottleneck::TimeSpent;
use super::histogram::Histogram;
use crate::run::{Host, Sim, Stop};

/// When there are this many samples, every other one goes and they are taken half as often.
const SAMPLES_MAX: usize = 256;
const PROGRESS_STEP: u64 = 1024;

pub(super) struct Meter<'a> {
    claims: u64,
    times: Table<ClaimId, Times>,
    /// With those that start unfinished.
    edited: u64,
    completed: u64,
    /// The run ends when only so many claims are not done.
    tolerated: Option<u64>,
    /// When a claim last came to a new state.
    pub last_progress: Instant,
    last_completion: Instant,
    /// When the resizer last handed a claim to a node, or finished one.
    last_handover: Instant,
    latency: Histogram,
    waits: Histogram,
    work: Histogram,
    in_driver: Duration,
    requests: u64,
    rpcs: u64,
    refused_for_cool_down: u64,
    depth_max: u64,
    samples: Vec<Sample>,
    sample_every: Duration,
    next_sample: Instant,
    progress: &'a dyn Fn(u64),
}

#[derive(Clone, Copy, Default)]
struct Times {
    edited: Instant,
    synced: Instant,
    completed: bool,
}

impl Host<FakeDriver> for Meter<'_> {
    fn advance(&mut self, world: &mut Sim, limit: Instant) -> Result<bool, Stop> {
        Ok(!self.is_complete() && world.step(limit))
    }

    fn observe(&mut self, world: &mut Sim) {
        let now = world.now();
        world.records().iter().for_each(|record| self.take(record, world));
        let depth = world.resizer_load().queue.depth;
        self.depth_max = self.depth_max.max(depth);
        if now >= self.next_sample {
            self.sample(now, depth);
        }
    }
}

impl<'a> Meter<'a> {
    pub(super) fn new(claims: u32, world: &Sim, progress: &'a dyn Fn(u64)) -> Self {
        let (times, latency, waits, work, samples) = Default::default();
        Self {
            claims: claims.into(),
            times,
            edited: world
                .api()
                .catalog()
                .claims
                .ids()
                .filter_map(|id| world.api().claim(id))
                .filter(|claim| !claim.is_done())
                .count() as u64,
            completed: 0,
            tolerated: None,
            last_progress: Instant::START,
            last_completion: Instant::START,
            last_handover: Instant::START,
            latency,
            waits,
            work,
            in_driver: Duration::ZERO,
            requests: 0,
            rpcs: 0,
            refused_for_cool_down: 0,
            depth_max: 0,
            samples,
            sample_every: Duration::from_millis(10),
            next_sample: Instant::START,
            progress,
        }
    }

    pub(super) fn stop_at_unfinished(&mut self, tolerated: u64) {
        self.tolerated = Some(tolerated);
    }

    /// Claims that were edited and are not done.
    pub(super) fn unfinished(&self) -> u64 {
        self.edited - self.completed
    }

    pub(super) fn is_complete(&self) -> bool {
        self.tolerated.is_some_and(|tolerated| self.unfinished() <= tolerated)
    }

    fn take(&mut self, record: &Record, world: &Sim) {
        let now = world.now();
        let Some(id) = record.claim else { return };
        let by_resizer = record.by == Component::Resizer;
        match &record.change {
            Change::Claim { old: Some(old), new: Some(new), .. } => {
                let handed_over =
                    new.capacity > old.capacity || new.conditions.types() != old.conditions.types();
                if new.request != old.request
                    || new.capacity != old.capacity
                    || new.allocated != old.allocated
                {
                    self.last_progress = now;
                }
                if by_resizer && handed_over {
                    (self.last_handover, self.last_progress) = (now, now);
                }
                self.follow(id, old.is_done(), new.is_done(), now);
            }
            Change::SyncStarted { waited } => {
                self.waits.add(*waited);
                self.times.entry(id).synced = now;
            }
            Change::SyncEnded { .. } => self.work.add(now - self.times.entry(id).synced),
            Change::Request(..) => self.requests += u64::from(by_resizer),
            Change::Call { call, takes, result } if call.rpc.is_expansion() => {
                let is_cool_down = |id| world.api().catalog().failure(id).is_cool_down();
                self.refused_for_cool_down += u64::from(result.is_err_and(is_cool_down));
                self.rpcs += 1;
                self.in_driver = self.in_driver + if by_resizer { *takes } else { Duration::ZERO };
            }
            _ => {}
        }
    }

    /// A claim counts once, however often a scenario edits it.
    fn follow(&mut self, id: ClaimId, was_done: bool, is_done: bool, now: Instant) {
        let times = self.times.entry(id);
        if was_done && !is_done {
            times.edited = now;
            if std::mem::take(&mut times.completed) {
                self.completed -= 1
            } else {
                self.edited += 1
            }
        } else if is_done && !was_done {
            times.completed = true;
            self.latency.add(now - times.edited);
            (self.completed, self.last_completion) = (self.completed + 1, now);
            self.edited = self.edited.max(self.completed);
            if self.completed.is_multiple_of(PROGRESS_STEP) {
                (self.progress)(PROGRESS_STEP);
            }
        }
    }

    fn sample(&mut self, now: Instant, depth: u64) {
        if self.samples.len() == SAMPLES_MAX {
            self.samples = self.samples.iter().copied().step_by(2).collect();
            self.sample_every = self
                .sample_every
                .times(2)
                .max(Duration::from_micros(now.elapsed().as_micros() * 2 / SAMPLES_MAX as u64));
        }
        self.samples.push(Sample {
            seconds: now.elapsed().as_secs_f64(),
            completed: self.completed,
            queue_depth: depth,
        });
        self.next_sample = now + self.sample_every;
    }

    pub(super) fn finish(mut self, world: &Sim, paced: bool) -> LoadRun {
        let (flags, load) = (&world.config().resizer, world.resizer_load());
        self.sample(world.now(), load.queue.depth);
        let end = if self.completed > 0 { self.last_completion } else { world.now() };
        let per_claim = |total: u64| total as f64 / self.claims as f64;
        let seconds = end.elapsed().as_secs_f64();
        let qps = if let Qps::Limited(qps) = flags.qps { Some(qps) } else { None };
        let spent = TimeSpent {
            total: seconds,
            controller: self.last_handover.min(end).elapsed().as_secs_f64(),
            workers: flags.workers.into(),
            working: load.queue.work_duration.as_secs_f64(),
            throttled: load.throttled.as_secs_f64(),
            in_driver: self.in_driver.as_secs_f64(),
            retries: load.queue.retries,
            requests_per_claim: per_claim(self.requests),
            rationed: qps
                .map_or(0.0, |qps| self.requests.saturating_sub(flags.burst.into()) as f64 / qps),
            cooled_share: self.refused_for_cool_down as f64 / self.rpcs.max(1) as f64,
            paced,
        };
        let (bottleneck, advice) = spent.bottleneck();
        let work = self.work.percentiles();
        LoadRun {
            workers: flags.workers,
            qps,
            burst: flags.burst,
            claims: self.claims,
            completed: self.completed,
            simulated_seconds: seconds,
            claims_per_second: if seconds > 0.0 { self.completed as f64 / seconds } else { 0.0 },
            latency_seconds: self.latency.percentiles(),
            bottleneck,
            advice,
            worker_use: spent.worker_use(world.now().elapsed().as_secs_f64()),
            api_requests_per_claim: spent.requests_per_claim,
            rpcs_per_claim: per_claim(self.rpcs),
            events_dropped: load.events_dropped,
            metrics: QueueMetrics {
                workqueue_depth: self.depth_max,
                workqueue_adds_total: load.queue.adds,
                workqueue_retries_total: load.queue.retries,
                workqueue_queue_duration_seconds: self.waits.percentiles(),
                workqueue_work_duration_seconds: work,
                workqueue_longest_running_processor_seconds: work.max,
            },
            failure: None,
            progress: self.samples,
        }
    }
}

//! The thread that runs a served cluster by the wall clock.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time;

use resizelab_fake_csi::FakeDriver;
use resizelab_reports::run::{Entry, EntryKind, Verdict};
use resizelab_scenarios::yaml::Place;
use resizelab_scenarios::{ScenarioFile, Step};
use resizelab_sim::{Duration, Instant};

use super::gateway::Gateway;
use crate::Outcome;
use crate::run::trace::describe;
use crate::run::{Host, Runner, Sim, Stop};

pub(super) type Timeline = Box<dyn FnMut(Entry) + Send>;

pub(super) struct Live {
    pub gateway: Gateway,
    pub started: time::Instant,
    pub speed_up: f64,
    pub stop: Arc<AtomicBool>,
    pub timeline: Option<Timeline>,
}

impl Live {
    /// Takes the scenario's steps until one fails, and then goes on serving until it is stopped.
    pub(super) fn run(mut self, file: &ScenarioFile, mut runner: Runner<FakeDriver>) -> Outcome {
        let (steps, seed) = (&file.scenario.steps, file.scenario.seed);
        let mut end = runner
            .begin(&mut self)
            .and_then(|()| steps.iter().try_for_each(|step| runner.step(step, &mut self)));
        let mut told = runner.world.breaches().len();
        match runner.result(&file.source, seed, end.clone()).failure {
            _ if steps.is_empty() || self.stop.load(Ordering::Relaxed) => {}
            Some(failure) => {
                let line = failure.line.unwrap_or_default();
                self.note(&runner.world, format!("ends at line {line}: {}", failure.message), true);
            }
            None => self.note(&runner.world, "has taken its last step".to_owned(), false),
        }
        if end.is_ok() {
            runner.place = Place::default();
        }
        while self.advance(&mut runner.world, Instant::NEVER).is_ok() {
            end = end.and(runner.absorb(&mut self, |_, _| {}));
            for breach in &runner.world.breaches()[told..] {
                let text = format!("{} is broken: {}", breach.property, breach.message);
                self.note(&runner.world, text, true);
                told += 1;
            }
        }
        let passed = end.is_ok();
        let mut result = runner.result(&file.source, seed, end);
        // The clients' requests were checked, even if there are no steps.
        if passed {
            (result.verdict, result.failure) = (Verdict::Pass, None);
        }
        Outcome::new(result, &runner)
    }

    fn note(&mut self, world: &Sim, text: String, failed: bool) {
        let (seconds, component) = (world.now().elapsed().as_secs_f64(), "scenario".to_owned());
        if let Some(show) = &mut self.timeline {
            show(Entry { seconds, component, kind: EntryKind::Note, text, failed });
        }
    }
}

impl Host<FakeDriver> for Live {
    fn advance(&mut self, world: &mut Sim, limit: Instant) -> Result<bool, Stop> {
        let (started, speed_up) = (self.started, self.speed_up);
        let clock =
            || limit.min(Instant::START + Duration::from(started.elapsed().mul_f64(speed_up)));
        // A world that cannot keep up with the clock still answers.
        self.gateway.receive(world, time::Duration::ZERO, Sim::now);
        while !self.stop.load(Ordering::Relaxed) {
            let now = clock();
            if self.gateway.make_move(world, now) {
                return Ok(true);
            }
            if now == limit {
                return Ok(false);
            }
            let wait = time::Duration::from(self.gateway.next_due(world).min(limit) - now);
            self.gateway.receive(world, wait.div_f64(speed_up), |_| clock());
        }
        Err(Stop::Skipped("the cluster was stopped".to_owned()))
    }

    fn observe(&mut self, world: &mut Sim) {
        self.gateway.observe(world);
        if let Some(show) = &mut self.timeline {
            world.records().iter().filter_map(|record| describe(record, world)).for_each(show);
        }
    }

    fn intercept(&mut self, world: &mut Sim, step: &Step) -> Result<bool, Stop> {
        self.gateway.note_step(step);
        if matches!(step, Step::Fault(_) | Step::ApiFault(_) | Step::Lag(_) | Step::Heal(_)) {
            self.note(world, step.to_string(), false);
        }
        Ok(false)
    }
}

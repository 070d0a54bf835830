//! `run --resizer-bin`: a scenario with a real csi-resizer in the place of the modelled one.
//!
//! `adapt` makes the scenario fit, `host` keeps the clock, `process` is the program, and `verdict`
//! judges what the resizer's memory would be needed for.

mod adapt;
mod host;
mod process;
mod verdict;

use std::path::Path;
use std::sync::mpsc;

use resizelab_fake_csi::FakeDriver;
use resizelab_reports::run::{Failure, ScenarioResult, Verdict};
use resizelab_scenarios::ScenarioFile;

use self::adapt::Adapted;
use self::host::Sidecar;
use self::process::Program;
use super::gateway::{Clients, Gateway, Jobs};
use super::listeners::{Listeners, cannot};
use crate::Error;
use crate::remote::RealDriver;
use crate::run::{Plan, Runner, ScenarioDriver, Sim, Stop, repeat_seeds};

/// A failure is tried again at a speed-up that is so many times lower, or as low as this much real
/// time allows.
const SLOWER: f64 = 8.0;
const SLOWER_SECONDS_MAX: f64 = 30.0;

pub(crate) struct RealResizer {
    program: Program,
    speed_up: Option<f64>,
    driver: Option<RealDriver>,
}

/// One run of an adapted scenario.
#[derive(Clone, Copy)]
struct Attempt<'a> {
    file: &'a ScenarioFile,
    adapted: &'a Adapted,
    seed: u64,
    traced: bool,
    speed_up: f64,
}

impl RealResizer {
    /// The program is examined before the driver is touched.
    pub(crate) fn open(
        path: &Path,
        speed_up: Option<f64>,
        driver: impl FnOnce() -> Result<Option<RealDriver>, Error>,
    ) -> Result<Self, Error> {
        Ok(Self { program: Program::examine(path)?, speed_up, driver: driver()? })
    }

    pub(crate) fn run(&mut self, file: &ScenarioFile, plan: Plan) -> ScenarioResult {
        let adapted = match Adapted::new(&file.scenario, &self.program, self.driver.is_none()) {
            Ok(adapted) => adapted,
            Err(why) => return not_run(file, Verdict::Skip, why),
        };
        let speed_up = self.speed_up.unwrap_or(adapted.speed_up);
        let mut result = repeat_seeds(file, plan, |seed| {
            self.confirmed(Attempt { file, adapted: &adapted, seed, traced: plan.traced, speed_up })
        });
        result.leftovers.extend(self.driver.iter().flat_map(RealDriver::leftovers));
        result
    }

    /// A busy machine blurs short timers, so a failure counts only if it also comes with longer ones.
    fn confirmed(&self, attempt: Attempt) -> ScenarioResult {
        let first = self.attempt(attempt);
        let affordable =
            first.simulated_seconds.min(attempt.adapted.paced_seconds) / SLOWER_SECONDS_MAX;
        let speed_up = affordable.max(attempt.speed_up / SLOWER).ceil();
        let is_doubtful = first.verdict == Verdict::Fail && self.speed_up.is_none();
        if !is_doubtful || speed_up > attempt.speed_up / 2.0 {
            return first;
        }
        let mut second = self.attempt(Attempt { speed_up, ..attempt });
        if let Some(failure) = first.failure.filter(|_| second.verdict == Verdict::Pass) {
            let (line, faster) = (failure.line.unwrap_or_default(), attempt.speed_up);
            second.unchecked.push(format!(
                "line {line} at a speed-up of {faster}, where it failed; it passed at {speed_up}"
            ));
        }
        second
    }

    fn attempt(&self, attempt: Attempt) -> ScenarioResult {
        let played = match &self.driver {
            None => {
                let driver = FakeDriver::new(attempt.file.scenario.driver.behaviour());
                self.play(attempt, driver, |world| Some(world.clone()), |_| (None, Vec::new()))
            }
            Some(real) => self.play(
                attempt,
                real.driver(),
                |_| None,
                |driver| (driver.trouble(), driver.unchecked()),
            ),
        };
        played.unwrap_or_else(|error| not_run(attempt.file, Verdict::Error, error.to_string()))
    }

    /// `doubts` says why the driver's answers cannot be gone by, and what it did not show.
    fn play<D: ScenarioDriver>(
        &self,
        Attempt { file, adapted, seed, traced, speed_up }: Attempt,
        driver: D,
        copy: fn(&Sim<D>) -> Option<Sim<D>>,
        doubts: fn(&D) -> (Option<String>, Vec<String>),
    ) -> Result<ScenarioResult, Error> {
        let (scenario, (sender, jobs)) = (&adapted.scenario, mpsc::channel());
        let dir = tempfile::TempDir::with_prefix("resizelab-")
            .map_err(cannot("make", "a temporary folder"))?;
        let listeners = Listeners::open(dir.path(), 0, scenario.kubernetes, &Jobs(sender))?;
        let mut runner = Runner::new(scenario, driver, seed, traced);
        runner.world.set_real_resizer(true);
        let gateway = Gateway::new(scenario, &runner.world, Clients::Resizer, jobs);
        let launch = self.program.launch(
            &listeners,
            dir.path().join("resizer.log"),
            speed_up,
            self.driver.is_some(),
        );
        let mut host = Sidecar::new(gateway, launch, copy);
        let end = runner.play(&mut host);
        let (log, unjudged) = host.finish();
        let (trouble, unchecked) = doubts(&runner.world.driver().inner);
        let mut result = runner.result(
            &file.source,
            seed,
            trouble.map_or(end, |why| Err(Stop::CouldNotRun(why))),
        );
        verdict::explain(&mut result.unfinished, copy(&runner.world));
        result.unchecked.extend(adapted.unchecked.iter().cloned().chain(unchecked).chain(unjudged));
        if let Some(failure) = result.failure.as_mut().filter(|_| result.verdict != Verdict::Skip) {
            failure.notes.extend(log);
        }
        Ok(result)
    }
}

fn not_run(file: &ScenarioFile, verdict: Verdict, message: String) -> ScenarioResult {
    ScenarioResult {
        name: file.scenario.name.clone(),
        file: file.source.name.clone(),
        verdict,
        seed: file.scenario.seed,
        failure: Some(Failure { message, ..Failure::default() }),
        ..ScenarioResult::default()
    }
}

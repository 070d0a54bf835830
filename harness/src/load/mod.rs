//! A fleet of claims through the full state machine, measured in simulated time.

mod bottleneck;
mod fleet;
mod histogram;
mod meter;

pub(crate) use fleet::{Fleet, Shape};
use resizelab_fake_csi::FakeDriver;
use resizelab_reports::load::{Bottleneck, LoadRun};
use resizelab_reports::run::Failure;
use resizelab_scenarios::{At, Step};
use resizelab_sim::{Duration, Instant, diagnosis};

use self::meter::Meter;
use crate::run::{Runner, Stop};

/// A run is given up when no claim has moved on for this long, which is many longest backoffs.
const STALL: Duration = Duration::from_mins(60);
/// The moves that a claim may take, with all its retries.
const MOVES_PER_CLAIM: u64 = 2000;

impl Fleet {
    /// One run, with the resizer's settings as they are in the scenario now.
    pub(crate) fn run(&self, progress: &dyn Fn(u64)) -> LoadRun {
        let scenario = &self.scenario;
        let mut runner = Runner::with_fake(scenario);
        runner.moves_left += MOVES_PER_CLAIM * u64::from(self.claims);
        let mut meter = Meter::new(self.claims, &runner.world, progress);
        let mut notes = Vec::new();
        let end = runner
            .begin(&mut meter)
            .and_then(|()| {
                scenario
                    .steps
                    .iter()
                    .try_for_each(|step| take(step, &mut runner, &mut meter, &mut notes))
            })
            .and_then(|()| self.edit(&mut runner, &mut meter))
            .and_then(|()| self.finish(&mut runner, &mut meter));
        let failure = match end {
            Ok(()) => self.shortfall(&runner, &meter),
            Err(Stop::Breached(breach)) => {
                Some(format!("{} is broken: {}", breach.property, breach.message))
            }
            Err(Stop::Endless) => Some(format!(
                "endless loop: {}",
                self.shortfall(&runner, &meter).unwrap_or_default()
            )),
            Err(
                Stop::Failed { message, .. }
                | Stop::Refused(message)
                | Stop::Skipped(message)
                | Stop::CouldNotRun(message),
            ) => Some(message),
        };
        let failure = failure.map(|message| Failure { message, ..Failure::default() });
        let mut run = meter.finish(&runner.world, self.arrival_interval.is_some());
        if failure.is_some() {
            (run.bottleneck, run.advice) =
                (Bottleneck::Stuck, "The run did not finish, so nothing set its pace.".to_owned());
        }
        run.advice.extend(notes);
        LoadRun { failure, ..run }
    }

    /// Edits the claims at the arrival rate, with those that will fail spread evenly among them.
    fn edit(&self, runner: &mut Runner<FakeDriver>, meter: &mut Meter) -> Result<(), Stop> {
        let start = runner.world.now();
        for (number, claim) in self.order_of_edits(&runner.names.clone()).enumerate() {
            let due = start
                + Duration::from_secs_f64(self.arrival_interval.unwrap_or(0.0) * number as f64);
            runner.pass_time(due - runner.world.now(), meter, |_, _| false)?;
            let Some(request) = runner.world.api().claim(claim).map(|claim| claim.request.bytes())
            else {
                continue;
            };
            let edit = runner.world.resize(claim, self.larger(request));
            edit.map_err(|error| {
                Stop::Refused(format!("the API server refused an edit: {error}"))
            })?;
            runner.absorb(meter, |_, _| {})?;
        }
        Ok(())
    }

    fn finish(&self, runner: &mut Runner<FakeDriver>, meter: &mut Meter) -> Result<(), Stop> {
        let stall = STALL + self.scenario.driver.behaviour().cool_down;
        meter.stop_at_unfinished(self.failing.into());
        let deadline = |meter: &Meter| meter.last_progress + stall;
        while !meter.is_complete() && runner.world.now() < deadline(meter) {
            runner.step(&Step::Wait(deadline(meter) - runner.world.now()).into(), meter)?;
        }
        Ok(())
    }

    /// Why a claim that should have completed has not.
    fn shortfall(&self, runner: &Runner<FakeDriver>, meter: &Meter) -> Option<String> {
        let missing =
            meter.unfinished().checked_sub(self.failing.into()).filter(|missing| *missing > 0)?;
        let api = runner.world.api();
        let claim = api
            .catalog()
            .claims
            .ids()
            .find(|id| api.claim(*id).is_some_and(|claim| !claim.is_done()))?;
        let (name, found) =
            (api.catalog().claim(claim), diagnosis::unfinished(&runner.world, claim));
        let after = (runner.world.now() - Instant::START).rounded();
        Some(format!(
            "{missing} claims are not done after {after}; for {name}, {}; way out: {}",
            found.why, found.way_out
        ))
    }
}

/// An `eventually` waits for the whole fleet for as long as claims move on, and never fails.
fn take(
    step: &At<Step>,
    runner: &mut Runner<FakeDriver>,
    meter: &mut Meter,
    notes: &mut Vec<String>,
) -> Result<(), Stop> {
    let began = runner.world.now();
    loop {
        let start = runner.world.now();
        match runner.step(step, meter) {
            Err(Stop::Failed { .. }) if step.is_check() && meter.last_progress > start => {}
            Err(Stop::Failed { .. }) if step.is_check() => break,
            other => return other,
        }
    }
    let (line, waited) = (step.place.line, (runner.world.now() - began).rounded());
    notes.push(format!(" The `eventually` on line {line} never held for all claims at once, and took {waited} of the time."));
    Ok(())
}

//! Runs generated cases on all cores. A case depends only on its number, and each kind of finding
//! keeps its lowest number, so the threads cannot change the outcome.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::atomic::{AtomicU64, Ordering};

use resizelab_fake_csi::FakeDriver;
use resizelab_reports::explore::{ExploreReport, Shards};
use resizelab_scenarios::Scenario;
use resizelab_sim::Rng;
use resizelab_sim::properties::{Property, Settling};

use super::counterexample::{self, SCREENING_LAPS, Sightings};
use super::coverage::Coverage;
use super::flaws::Kind;
use super::generate::Generator;
use super::shrink::shrink;
use super::{Extent, Search};
use crate::run::{Host, Runner, Sim, Simulated, Stop};

const BATCH: u64 = 64;

/// One of several equal parts of the cases.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shard {
    index: u64,
    of: u64,
}

impl FromStr for Shard {
    type Err = String;

    /// N/N is 0/N, so the shards can be counted from 0, as a Job does, or from 1.
    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, of)| {
            index.trim().parse::<u64>().ok().zip(of.trim().parse::<u32>().ok())
        });
        match numbers.map(|(index, of)| (index, u64::from(of))) {
            Some((index, of)) if of > 0 && index <= of => Ok(Self { index: index % of, of }),
            _ => Err("write I/N with I at most N, such as 2/8".to_owned()),
        }
    }
}

#[derive(Default)]
struct Tally {
    cases: u64,
    coverage: Coverage,
    found: BTreeMap<Kind, Sightings>,
}

pub(super) fn search(search: &Search, progress: &(dyn Fn(u64) + Sync)) -> ExploreReport {
    let (next_batch, began) = (AtomicU64::new(0), std::time::Instant::now());
    let is_over = || {
        crate::interrupt::requested()
            || matches!(search.extent, Extent::For(time) if began.elapsed() >= time)
    };
    let work = || {
        let (generator, mut tally) = (Generator::new(search.base()), Tally::default());
        loop {
            let (first, before) = (next_batch.fetch_add(BATCH, Ordering::Relaxed), tally.cases);
            search
                .numbers(first..first + BATCH)
                .take_while(|_| !is_over())
                .for_each(|number| tally.run(number, search.case(&generator, number)));
            if tally.cases == before {
                break;
            }
            progress(tally.cases - before);
        }
        tally
    };
    let tally = std::thread::scope(|scope| {
        let threads: Vec<_> = (1..search.threads()).map(|_| scope.spawn(work)).collect();
        threads
            .into_iter()
            .fold(work(), |all, thread| all.merged(thread.join().expect("a case does not panic")))
    });
    let found = counterexample::report(&tally.found, search.threads(), |kind, sightings| {
        let generator = Generator::new(search.base());
        let case = without_refused_steps(search.case(&generator, sightings.first));
        shrink(case, kind, search.base())
    });
    ExploreReport {
        finished: !crate::interrupt::requested(),
        cases: tally.cases,
        shards: search.shard.map(|shard| Shards { indexes: vec![shard.index], of: shard.of }),
        coverage: tally.coverage.report(),
        ..found
    }
}

/// The cases of a search with their numbers, as scenarios that `run` can take.
pub(crate) fn generated_cases(search: &Search) -> impl Iterator<Item = (u64, Scenario)> {
    let generator = Generator::new(search.base());
    search.numbers(0..u64::MAX).map(move |number| {
        let case = without_refused_steps(search.case(&generator, number));
        (number, Scenario { violates: counterexample::all_breaches(&case), ..case })
    })
}

impl Search {
    /// The numbers of the cases at these places in the shard.
    fn numbers(&self, places: std::ops::Range<u64>) -> impl Iterator<Item = u64> + use<> {
        let Shard { index, of } = self.shard.unwrap_or(Shard { index: 0, of: 1 });
        let end = if let Extent::Cases(cases) = self.extent { cases } else { u64::MAX };
        places
            .map(move |place| place.saturating_mul(of).saturating_add(index))
            .take_while(move |number| *number < end)
    }

    fn case(&self, generator: &Generator, number: u64) -> Scenario {
        generator.case(Rng::new(self.seed).next_u64().wrapping_add(number))
    }
}

impl Tally {
    fn run(&mut self, number: u64, case: Scenario) {
        self.cases += 1;
        let kind = match play(&case, SCREENING_LAPS, &mut self.coverage, Coverage::count).0 {
            Some(Kind::New(..) | Kind::Expectation) => {
                play(&case, Settling::LAPS, &mut Simulated, |_, _| {}).0
            }
            other => other,
        };
        kind.into_iter().for_each(|kind| {
            Sightings::note(&mut self.found, kind, Sightings { count: 1, first: number })
        });
    }

    fn merged(mut self, other: Self) -> Self {
        self.cases += other.cases;
        self.coverage.merge(&other.coverage);
        other
            .found
            .into_iter()
            .for_each(|(kind, sightings)| Sightings::note(&mut self.found, kind, sightings));
        self
    }
}

/// Runs a case. The generator cannot know which of its edits the API server will refuse, so those
/// are passed over, and their indexes come back beside what was found.
fn play<H: Host<FakeDriver>>(
    case: &Scenario,
    laps: u32,
    host: &mut H,
    at_end: impl FnOnce(&mut H, &Sim),
) -> (Option<Kind>, Vec<usize>) {
    let (mut runner, mut refused) = (Runner::with_fake(case), Vec::new());
    runner.laps = laps;
    let end = runner.begin(host).and_then(|()| {
        case.steps.iter().enumerate().try_for_each(|(index, step)| match runner.step(step, host) {
            Err(Stop::Refused(_)) if step.place.line == 0 => {
                refused.push(index);
                Ok(())
            }
            other => other,
        })
    });
    at_end(host, &runner.world);
    (end.err().and_then(|stop| Kind::of(&stop, &runner.world)), refused)
}

/// A refused step changes nothing, so the case runs the same without it.
fn without_refused_steps(mut case: Scenario) -> Scenario {
    let declared = std::mem::replace(&mut case.violates, Property::ALL.to_vec());
    for index in play(&case, Settling::LAPS, &mut Simulated, |_, _| {}).1.into_iter().rev() {
        case.steps.remove(index);
    }
    Scenario { violates: declared, ..case }
}

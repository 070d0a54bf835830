//! The search for broken properties: `sample` runs generated cases, and `exhaustive` tries every
//! interleaving. Both hand each finding to `counterexample` as a scenario that `run` replays.

mod api;
mod counterexample;
mod coverage;
mod exhaustive;
mod flaws;
mod generate;
mod graph;
mod sample;
mod shrink;
mod sizes;
mod space;

use std::num::NonZeroUsize;
use std::path::Path;

pub use api::{Exploration, ExplorationOutcome, Finding};
pub(crate) use exhaustive::Budgets;
use resizelab_reports::explore::ExploreReport;
use resizelab_scenarios::{Scenario, ScenarioFile};
pub(crate) use sample::{Shard, generated_cases};

use crate::Error;

pub(crate) const CASES_DEFAULT: u64 = 20_000;
/// Each case sets all of a scenario's claims up again.
const CLAIMS_MAX: u32 = 16;

#[derive(Clone, Debug)]
pub(crate) struct Search {
    /// The scenario to go on from.
    pub base: Option<ScenarioFile>,
    pub extent: Extent,
    pub seed: u64,
    pub shard: Option<Shard>,
    pub strict: bool,
    /// Default: one for each core.
    pub threads: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Extent {
    Cases(u64),
    For(std::time::Duration),
    Exhaustive(Budgets),
}

impl Default for Search {
    fn default() -> Self {
        Self {
            base: None,
            extent: Extent::Cases(CASES_DEFAULT),
            seed: 0,
            shard: None,
            strict: false,
            threads: None,
        }
    }
}

impl Search {
    /// `progress` is told of each further batch of cases or states.
    pub(crate) fn run(&self, progress: &(dyn Fn(u64) + Sync)) -> Result<ExploreReport, Error> {
        self.check_base()?;
        let report = match self.extent {
            Extent::Exhaustive(budgets) => exhaustive::search(self, budgets, progress)?,
            _ => sample::search(self, progress),
        };
        let scenario_file = self.base.as_ref().map(|base| base.source.name.clone());
        Ok(ExploreReport { scenario_file, seed: self.seed, strict: self.strict, ..report }.judged())
    }

    fn base(&self) -> Option<&Scenario> {
        self.base.as_ref().map(|file| &file.scenario)
    }

    fn threads(&self) -> usize {
        self.threads.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    fn check_base(&self) -> Result<(), Error> {
        let Some(ScenarioFile { scenario, source }) = &self.base else { return Ok(()) };
        let claims: u32 = scenario.claims.iter().map(|claim| claim.count.unwrap_or(1)).sum();
        let problem = match () {
            () if claims > CLAIMS_MAX => {
                format!("has {claims} claims, and a search takes at most {CLAIMS_MAX}")
            }
            () if !scenario.schedule.is_empty() => {
                "has a `schedule`, which a search would not follow: remove it".to_owned()
            }
            () => return Ok(()),
        };
        Err(Error::bad_input(format!("{}: {problem}", source.name)))
    }
}

/// Writes each finding's scenario into a folder that exists.
pub(crate) fn write_findings(report: &mut ExploreReport, folder: &Path) -> Result<(), Error> {
    report.findings.iter_mut().try_for_each(|finding| {
        let path = folder.join(format!("{}.yaml", finding.id));
        finding.file = Some(path.display().to_string());
        crate::files::write(&path, &finding.scenario)
    })
}

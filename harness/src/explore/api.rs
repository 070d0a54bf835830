//! The search as one call from a test.

use std::fmt;
use std::path::{Path, PathBuf};

use resizelab_reports::Present;
use resizelab_reports::explore::{ExploreReport, SearchResult};
use resizelab_reports::terminal::Terminal;

use super::{Budgets, Extent, Search, write_findings};
use crate::{Error, Scenario};

/// A search for broken properties, as `resizelab explore` makes it.
///
/// ```
/// use resizelab::{Exploration, Scenario};
///
/// // This driver forgets the node step when a call is repeated.
/// let driver = Scenario::from_yaml("driver: {onRepeat: {nodeExpansionRequired: false}}")?;
/// let outcome = Exploration::new().scenario(driver).cases(1000).run()?;
/// assert!(!outcome.passed());
/// assert!(outcome.violations().any(|property| property == "capacity-is-real"), "{outcome}");
/// # Ok::<(), resizelab::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Exploration {
    search: Search,
    out: Option<PathBuf>,
}

impl Exploration {
    /// A search of generated setups and steps, on all cores.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps this scenario's setup and steps, and explores onward from there.
    #[must_use]
    pub fn scenario(mut self, scenario: Scenario) -> Self {
        self.search.base = Some(scenario.file);
        self
    }

    /// Runs this many generated cases.
    #[must_use]
    pub fn cases(mut self, cases: u64) -> Self {
        self.search.extent = Extent::Cases(cases);
        self
    }

    /// Tries every interleaving of at most so many edits, RPC faults and crashes instead.
    #[must_use]
    pub fn exhaustive(mut self, edits: u8, faults: u8, crashes: u8) -> Self {
        self.search.extent =
            Extent::Exhaustive(Budgets { edits, faults, crashes, ..Budgets::default() });
        self
    }

    /// Generates other cases. The default is 0.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.search.seed = seed;
        self
    }

    /// Fails on the known flaws of Kubernetes too.
    #[must_use]
    pub fn strict(mut self, strict: bool) -> Self {
        self.search.strict = strict;
        self
    }

    /// Uses this many threads. 0 is one for each core.
    #[must_use]
    pub fn threads(mut self, threads: usize) -> Self {
        self.search.threads = std::num::NonZeroUsize::new(threads);
        self
    }

    /// Writes a scenario for each finding into this folder.
    #[must_use]
    pub fn out(mut self, folder: impl AsRef<Path>) -> Self {
        self.out = Some(folder.as_ref().to_owned());
        self
    }

    /// Searches. It is an error if the scenario does not suit a search, or the folder cannot be written.
    pub fn run(&self) -> Result<ExplorationOutcome, Error> {
        self.out.as_deref().map(crate::files::prepare_folder).transpose()?;
        let mut report = self.search.run(&|_| {})?;
        self.out.as_deref().map(|folder| write_findings(&mut report, folder)).transpose()?;
        Ok(ExplorationOutcome { report })
    }
}

/// What a search found. It prints as `resizelab explore` would show it.
#[derive(Clone, Debug)]
pub struct ExplorationOutcome {
    report: ExploreReport,
}

impl ExplorationOutcome {
    /// Whether the search finished, and found nothing that fails it.
    pub fn passed(&self) -> bool {
        self.report.result == SearchResult::Pass
    }

    /// The broken property of each finding that fails the search.
    pub fn violations(&self) -> impl Iterator<Item = &str> {
        self.report
            .findings
            .iter()
            .filter(|finding| self.report.strict || !finding.known)
            .map(|finding| finding.property.as_str())
    }
}

impl fmt::Display for ExplorationOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = Terminal::plain();
        self.report.write_terminal(&mut out);
        f.write_str(&out.into_string())
    }
}

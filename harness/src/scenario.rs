//! The library's way to run one scenario and look at what came of it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::time::Duration;

use resizelab_fake_csi::FakeDriver;
use resizelab_reports::run::{ScenarioResult, Verdict};
use resizelab_reports::terminal::Terminal;
use resizelab_scenarios::yaml::Source;
use resizelab_scenarios::{Found, ScenarioFile};
use resizelab_sim::api::ClaimState;
use resizelab_sim::csi::Rpc;
use resizelab_sim::{Bytes, ClaimId};

use crate::Error;
use crate::run::{Plan, Runner, Simulated, run_with_fake};

/// A valid scenario, ready to run against the fake driver in simulated time.
///
/// ```
/// let scenario = resizelab::Scenario::from_yaml(
///     "
/// claims: [{name: data, size: 1Gi}]
/// steps:
///   - resize: {claim: data, to: 2Gi}
///   - wait: 10m
/// ",
/// )?;
/// let outcome = scenario.run();
/// assert!(outcome.passed(), "{outcome}");
///
/// // No pod uses the claim, so nothing grows its filesystem.
/// let claim = outcome.claim("data").unwrap();
/// assert_eq!(claim.status(), Some("NodeResizePending"));
/// assert_eq!(claim.capacity(), 1 << 30);
/// assert_eq!(claim.calls("ControllerExpandVolume"), Some(1));
/// # Ok::<(), resizelab::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scenario {
    pub(crate) file: ScenarioFile,
    plan: Plan,
}

impl Scenario {
    /// Reads and validates a scenario file. The error names each problem with its line.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_found(Found::read(path.as_ref()))
    }

    /// As [`Scenario::from_file`], from text. Paths of manifests start at the working directory.
    pub fn from_yaml(text: &str) -> Result<Self, Error> {
        let source = Source::from_reader("scenario".to_owned(), text.as_bytes());
        Self::from_found(source.map_or_else(Found::from, |source| Found::parse(source, None)))
    }

    pub(crate) fn from_found(found: Found) -> Result<Self, Error> {
        let file = found.into_result().map_err(|lines| Error::bad_input(lines.join("\n")))?;
        Ok(Self { file, plan: Plan::default() })
    }

    /// Its `name`, or else that of its file.
    pub fn name(&self) -> &str {
        &self.file.scenario.name
    }

    /// Starts from this seed, instead of the scenario's own.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.plan.seed = Some(seed);
        self
    }

    /// Runs under this many seeds, and at least one, until one fails.
    #[must_use]
    pub fn seeds(mut self, seeds: u64) -> Self {
        self.plan.seeds = seeds.max(1);
        self
    }

    /// Has the outcome show a timeline when it is printed.
    #[must_use]
    pub fn trace(mut self, trace: bool) -> Self {
        self.plan.traced = trace;
        self
    }

    /// Runs it. The outcome is that of the seed that failed, or else of the first.
    pub fn run(&self) -> Outcome {
        let (file, plan) = (&self.file, self.plan);
        let (seed, seeds) = match plan.seeds {
            1 => (plan.seed.unwrap_or(file.scenario.seed), 1),
            _ => Some(run_with_fake(file, Plan { traced: false, ..plan }))
                .map(|all| (all.seed, all.seeds))
                .unwrap_or_default(),
        };
        let mut runner = Runner::new(
            &file.scenario,
            FakeDriver::new(file.scenario.driver.behaviour()),
            seed,
            plan.traced,
        );
        let end = runner.play(&mut Simulated);
        let mut result = ScenarioResult { seeds, ..runner.result(&file.source, seed, end) };
        if let Some(failure) =
            result.failure.as_mut().filter(|_| Path::new(&file.source.name).is_file())
        {
            failure.repeat =
                format!("resizelab run {} --seed {seed} --trace", crate::quoted(&file.source.name));
        }
        let names = runner.world.api().catalog();
        let claims = names
            .claims
            .ids()
            .filter_map(|id| Some((names.claim(id), Claim::of(id, &runner)?)))
            .collect();
        Outcome { result, claims }
    }
}

/// What came of a run. It prints as `resizelab run` would show it.
#[derive(Clone, Debug)]
pub struct Outcome {
    result: ScenarioResult,
    claims: BTreeMap<String, Claim>,
}

impl Outcome {
    /// Whether every expectation held, and exactly the declared properties were broken.
    pub fn passed(&self) -> bool {
        self.result.verdict == Verdict::Pass
    }

    /// The seed of the run that this describes.
    pub fn seed(&self) -> u64 {
        self.result.seed
    }

    /// How much simulated time passed.
    pub fn simulated_time(&self) -> Duration {
        Duration::from_secs_f64(self.result.simulated_seconds)
    }

    /// The names of the properties that the run broke, declared or not.
    pub fn violations(&self) -> impl Iterator<Item = &str> {
        let undeclared =
            self.result.failure.as_ref().and_then(|failure| failure.property.as_deref());
        self.result.violations.iter().map(|violation| violation.property.as_str()).chain(undeclared)
    }

    /// A claim at the end of the run, unless it was deleted. A member of a `count` is `NAME-0`.
    pub fn claim(&self, name: &str) -> Option<&Claim> {
        self.claims.get(name)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = Terminal::plain();
        self.result.write_terminal(&mut out);
        f.write_str(&out.into_string())
    }
}

/// A claim at the end of a run. The methods are named for the keys of a match, and sizes are bytes.
#[derive(Clone, Debug)]
pub struct Claim {
    state: ClaimState,
    done: bool,
    volume_capacity: Bytes,
    backend_size: Bytes,
    filesystem_size: Bytes,
    calls: [u64; Rpc::ALL.len()],
}

impl Claim {
    fn of(id: ClaimId, runner: &Runner<FakeDriver>) -> Option<Self> {
        let snapshot = runner.observed.snapshot(id, &runner.world, true);
        Some(Self {
            state: snapshot.state?,
            done: runner.world.api().claim(id)?.is_done(),
            volume_capacity: snapshot.volume_capacity?.bytes(),
            backend_size: snapshot.truth.backend?,
            filesystem_size: snapshot.truth.filesystem?,
            calls: std::array::from_fn(|index| runner.observed.calls(id, Rpc::ALL[index])),
        })
    }

    /// Whether its capacity covers its request, with no resize status or condition left.
    pub fn is_done(&self) -> bool {
        self.done
    }

    /// `spec.resources.requests.storage`.
    pub fn request(&self) -> i64 {
        self.state.request.bytes().0
    }

    /// `status.capacity.storage`.
    pub fn capacity(&self) -> i64 {
        self.state.capacity.bytes().0
    }

    /// `status.allocatedResources.storage`.
    pub fn allocated(&self) -> Option<i64> {
        self.state.allocated.map(|size| size.bytes().0)
    }

    /// `status.allocatedResourceStatuses.storage`, such as `NodeResizePending`.
    pub fn status(&self) -> Option<&str> {
        self.state.status.map(|status| status.name())
    }

    /// The types of its resize conditions.
    pub fn conditions(&self) -> impl Iterator<Item = &str> {
        self.state.conditions.iter().map(|kind| kind.name())
    }

    /// The capacity of its PV.
    pub fn volume_capacity(&self) -> i64 {
        self.volume_capacity.0
    }

    /// The true size in the backend.
    pub fn backend_size(&self) -> i64 {
        self.backend_size.0
    }

    /// The true size of the filesystem, or of the device for raw block.
    pub fn filesystem_size(&self) -> i64 {
        self.filesystem_size.0
    }

    /// How often the RPC of this name was sent for it. `None` if the model has no such RPC.
    pub fn calls(&self, rpc: &str) -> Option<u64> {
        Rpc::from_name(rpc).map(|rpc| self.calls[rpc as usize])
    }
}

//! The scenario of a load test, made from flags or by scaling a user's own.

use resizelab_fake_csi::Profile;
use resizelab_scenarios::{ClaimSpec, FaultSpec, PodSpec, Scenario, ScenarioFile, Step};
use resizelab_sim::csi::{Code, Rpc};
use resizelab_sim::{Bytes, ClaimId, Duration, Quantity};

use crate::Error;
use crate::run::names::Names;

/// The group of the claims that fail for ever.
const FAILING: &str = "failing";

pub(crate) struct Fleet {
    pub scenario: Scenario,
    pub(super) claims: u32,
    pub(super) failing: u32,
    /// Seconds between two edits. `None` is all at once.
    pub(super) arrival_interval: Option<f64>,
    /// The scenario's own steps make the edits.
    edits_itself: bool,
    unit: Bytes,
}

/// What the flags say of the fleet.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shape {
    pub base: Option<ScenarioFile>,
    pub claims: u32,
    pub profile: Option<Profile>,
    pub driver_latency: Option<Duration>,
    /// These two are shares of 1.
    pub error_share: f64,
    pub failing_share: f64,
    pub arrival_rate: Option<f64>,
}

impl Fleet {
    pub(crate) fn new(shape: Shape) -> Result<Self, Error> {
        let ScenarioFile { mut scenario, source } = shape.base.clone().unwrap_or_else(|| {
            ScenarioFile { scenario: Scenario::default(), source: Default::default() }
        });
        scenario.driver.profile = shape.profile.or(scenario.driver.profile);
        // A check was written for the scenario's own claims and judges no fleet, but the actions
        // after it count on the time that it took.
        let last_action = scenario.steps.iter().rposition(|step| step.is_action());
        let edits_itself = scenario.steps.iter().any(|step| matches!(step.value, Step::Resize(_)));
        let needed = if edits_itself { last_action.unwrap_or(0) } else { scenario.steps.len() };
        let steps = std::mem::take(&mut scenario.steps).into_iter().enumerate();
        scenario.steps.extend(steps.filter_map(|(index, mut step)| {
            match &step.value {
                Step::Eventually(_) if index < needed => {}
                Step::Consistently(held) if index < needed => {
                    step.value = Step::Wait(held.duration?)
                }
                other if other.is_check() => return None,
                _ => {}
            }
            Some(step)
        }));
        scenario.violates.retain(|property| !property.is_liveness());
        scenario.schedule.clear();
        let driver = scenario.driver.behaviour();
        if scenario.claims.is_empty() {
            let claim = scenario.plain_claim("claim");
            scenario.claims.push(claim.into());
            let needs_pods = driver.node_expansion_required || !driver.controller_expand;
            scenario.pods.extend(needs_pods.then(|| PodSpec::new("pod", "claim").into()));
        }
        if edits_itself && (shape.arrival_rate.is_some() || shape.failing_share > 0.0) {
            return Err(Error::bad_input(
                "--arrival-rate and --failing-share need a scenario without `resize` steps of its own",
            ));
        }
        let failing = (f64::from(shape.claims) * shape.failing_share).round() as u32;
        scale(&mut scenario, shape.claims - failing, failing)?;
        let first_call = if driver.controller_expand {
            Rpc::ControllerExpandVolume
        } else {
            Rpc::NodeExpandVolume
        };
        scenario.steps.splice(
            0..0,
            faults(&shape, failing, first_call).map(|fault| Step::Fault(fault).into()),
        );
        if let Some(problem) = scenario.problems(&source).first() {
            return Err(Error::bad_input(format!("with {} claims, {problem}", shape.claims)));
        }
        let arrival_interval = shape.arrival_rate.map(|rate| 1.0 / rate);
        Ok(Self {
            scenario,
            claims: shape.claims,
            failing,
            arrival_interval,
            edits_itself,
            unit: driver.rounded(Bytes::gibi(1)),
        })
    }

    /// The next size up that the driver does not round.
    pub(super) fn larger(&self, request: Bytes) -> Quantity {
        Bytes(request.0.saturating_add(1)).round_up_to(self.unit).into()
    }

    pub(super) fn order_of_edits(&self, names: &Names) -> impl Iterator<Item = ClaimId> + use<> {
        let (claims, failing) =
            (u64::from(if self.edits_itself { 0 } else { self.claims }), u64::from(self.failing));
        let first_failing = names.subject(Some(FAILING)).map_or(0, |ids| ids.first.0);
        (0..claims).map(move |number| {
            let (before, after) = (number * failing / claims, (number + 1) * failing / claims);
            ClaimId(if after > before {
                first_failing + before as u32
            } else {
                (number - before) as u32
            })
        })
    }
}

/// Shares `healthy` claims among the scenario's in their proportions, and adds the failing ones.
fn scale(scenario: &mut Scenario, healthy: u32, failing: u32) -> Result<(), Error> {
    let weight = |claim: &ClaimSpec| u64::from(claim.count.unwrap_or(1));
    let (total, mut so_far, mut given) =
        (scenario.claims.iter().map(|claim| weight(claim)).sum::<u64>(), 0, 0);
    for claim in &mut scenario.claims {
        so_far += weight(claim);
        let due = (so_far * u64::from(healthy)).div_ceil(total) as u32;
        claim.count = Some(due - std::mem::replace(&mut given, due));
        if claim.count == Some(0) {
            return Err(Error::bad_input(format!(
                "no claim is left for `{}`: raise --claims, or lower --failing-share",
                claim.name
            )));
        }
    }
    if failing > 0 {
        let like = scenario.claims[0].value.clone();
        let pod =
            scenario.pods.iter().find(|pod| pod.claim == like.name).map(|pod| pod.value.clone());
        scenario
            .claims
            .push(ClaimSpec { name: FAILING.to_owned(), count: Some(failing), ..like }.into());
        scenario.pods.extend(pod.map(|pod| {
            PodSpec { name: format!("{FAILING}-pod"), claim: FAILING.to_owned(), ..pod }.into()
        }));
    }
    Ok(())
}

/// In the order in which they are to match.
fn faults(shape: &Shape, failing: u32, first_call: Rpc) -> impl Iterator<Item = FaultSpec> + use<> {
    let slow = |rpc, code| FaultSpec { delay: shape.driver_latency, ..FaultSpec::new(rpc, code) };
    let broken = (failing > 0).then(|| FaultSpec {
        claim: Some(FAILING.to_owned()),
        ..slow(first_call, Some(Code::Internal))
    });
    let flaky = (shape.error_share > 0.0).then(|| FaultSpec {
        percent: Some(shape.error_share * 100.0),
        ..slow(first_call, Some(Code::Unavailable))
    });
    broken.into_iter().chain(flaky).chain(shape.driver_latency.map(|_| slow(first_call, None)))
}

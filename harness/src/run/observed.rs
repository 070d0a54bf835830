//! What expectations need of the past, which the world itself does not keep.

use resizelab_sim::api::ClaimState;
use resizelab_sim::csi::{Driver, Rpc, TrueSizes};
use resizelab_sim::{Change, ClaimId, Quantity, Table, VolumeId};

use super::{ScenarioDriver, Sim};

/// States that are kept for each history. More than this are only counted.
const HISTORY_MAX: usize = 10_000;

#[derive(Clone, Debug, Default)]
pub(crate) struct Observed {
    claims: Table<ClaimId, Past>,
    histories: Vec<History>,
}

#[derive(Clone, Debug, Default)]
struct Past {
    calls: [u32; Rpc::ALL.len()],
    /// The volume that it had when it was deleted.
    last_volume: Option<VolumeId>,
}

#[derive(Clone, Debug)]
pub(crate) struct History {
    claim: ClaimId,
    pub states: Vec<Snapshot>,
    pub total: usize,
}

/// A claim and the sizes behind it, at one moment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Snapshot {
    pub state: Option<ClaimState>,
    pub volume_capacity: Option<Quantity>,
    pub truth: TrueSizes,
}

impl Observed {
    pub(crate) fn keep_history(&mut self, claim: ClaimId) {
        if self.history(claim).is_none() {
            self.histories.push(History { claim, states: Vec::new(), total: 0 });
        }
    }

    pub(super) fn observe<D: ScenarioDriver>(&mut self, world: &Sim<D>) {
        for record in world.records() {
            match (record.claim, &record.change) {
                (Some(claim), Change::Call { call, .. }) => {
                    self.claims.entry(claim).calls[call.rpc as usize] += 1
                }
                (Some(claim), Change::Claim { old: Some(old), new: None, .. }) => {
                    self.claims.entry(claim).last_volume = old.volume
                }
                (Some(claim), Change::Claim { old: Some(old), new: Some(new), .. })
                    if !self.histories.is_empty() =>
                {
                    let Some(index) =
                        self.histories.iter().position(|history| history.claim == claim)
                    else {
                        continue;
                    };
                    if old.bound && old.state() != new.state() {
                        let snapshot = Snapshot {
                            state: Some(new.state()),
                            ..self.snapshot(claim, world, true)
                        };
                        let history = &mut self.histories[index];
                        history.total += 1;
                        history
                            .states
                            .extend(Some(snapshot).filter(|_| history.total <= HISTORY_MAX));
                    }
                }
                _ => {}
            }
        }
    }

    pub(crate) fn calls(&self, claim: ClaimId, rpc: Rpc) -> u64 {
        self.claims.get(claim).map_or(0, |past| past.calls[rpc as usize].into())
    }

    pub(crate) fn history(&self, claim: ClaimId) -> Option<&History> {
        self.histories.iter().find(|history| history.claim == claim)
    }

    pub(crate) fn volume<D: ScenarioDriver>(
        &self,
        claim: ClaimId,
        world: &Sim<D>,
    ) -> Option<VolumeId> {
        world
            .api()
            .claim(claim)
            .map_or_else(|| self.claims.get(claim)?.last_volume, |claim| claim.volume)
    }

    /// With a real driver the true sizes cost RPCs, so they are `measured` only on demand.
    pub(crate) fn snapshot<D: ScenarioDriver>(
        &self,
        claim: ClaimId,
        world: &Sim<D>,
        measured: bool,
    ) -> Snapshot {
        let volume = self.volume(claim, world);
        Snapshot {
            state: world.api().claim(claim).map(|claim| claim.state()),
            volume_capacity: volume
                .and_then(|id| world.api().volume(id))
                .map(|volume| volume.capacity),
            truth: volume
                .filter(|_| measured)
                .map(|id| world.driver().true_sizes(id, None))
                .unwrap_or_default(),
        }
    }
}

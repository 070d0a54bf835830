//! The volume manager's reconciler: one operation at a time for each volume on a node.

use smallvec::SmallVec;

use super::expand::Expansion;
use super::{Kubelets, LOOP};
use crate::api::{ApiServer, Attachment, Claim, Event, Pod, Reason, SpamFilter};
use crate::canonical::Canonical;
use crate::cluster::Cluster;
use crate::csi::{Call, Driver, Rpc, VolumeMode};
use crate::{
    ApiStep, ClaimId, Component, Duration, Era, FailureId, Instant, MountId, PodId, Quantity,
    TargetId, Task,
};

/// `exponentialbackoff`, which has no jitter.
const BACKOFF_START: Duration = Duration::from_millis(500);
const BACKOFF_MAX: Duration = Duration::from_secs(122);

/// What one kubelet knows of one volume: its desired and its actual state of the world.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mount {
    pub(super) claim: ClaimId,
    pub(super) pods: SmallVec<[PodMount; 1]>,
    /// The PV's capacity at the last pod sync.
    pub desired: Option<Quantity>,
    /// The claim's capacity when the volume arrived. Only an online expansion changes it.
    pub known: Option<Quantity>,
    pub(super) staged: bool,
    /// The driver answered FAILED_PRECONDITION, which ends online attempts.
    pub in_use_error: bool,
    /// `volumesWithFinalExpansionErrors`, from which nothing is ever removed.
    pub(super) final_error: bool,
    /// The reconciler asks again every 100 ms and finds the same. Those polls are not run.
    pub polling: bool,
    pub failures: Failures,
    pub alarm: Option<Instant>,
    pub(super) status_alarm: Option<Instant>,
    pub(super) operation: Option<Operation>,
    backoff: Option<Backoff>,
    pub(super) spam: SpamFilter,
}

/// What the kubelet's log would last show of each kind of work. Only diagnoses read it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Failures {
    /// The last operation that mounts or unmounts.
    pub mount: Option<FailureId>,
    /// The last online expansion, which may have been a poll.
    pub expand: Option<FailureId>,
    /// The last NodeExpandVolume, on either path.
    pub node_call: Option<FailureId>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct PodMount {
    pub pod: PodId,
    pub wanted: bool,
    pub read_only: bool,
    /// The PV's capacity at this pod's last sync.
    pub volume_capacity: Quantity,
    pub state: PodMountState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum PodMountState {
    Unmounted,
    /// Perhaps published, but the pod may not start on it.
    Uncertain,
    Mounted,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Operation {
    pub kind: Kind,
    pub pod: PodId,
    pub step: Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// `VerifyControllerAttachedVolume`.
    Verify,
    Mount,
    /// `ExpandInUseVolume`.
    Expand,
    Unmount,
    Unstage,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    ReadClaimSize,
    Call(Rpc),
    Expand(Expansion),
    End(Option<FailureId>),
}

/// It holds back only operations of the kind that failed, and any other kind clears it.
#[derive(Clone, Copy, Debug)]
struct Backoff {
    kind: Kind,
    delay: Duration,
    until: Instant,
}

impl Mount {
    pub(super) fn pod(&self, id: PodId) -> Option<&PodMount> {
        self.pods.iter().find(|mount| mount.pod == id)
    }

    /// Puts a pod into the desired state, and says how far its mount has come.
    pub(super) fn want(
        &mut self,
        id: PodId,
        pod: &Pod,
        volume_capacity: Quantity,
    ) -> PodMountState {
        let state = self.pod(id).map_or(PodMountState::Unmounted, |mount| mount.state);
        let wanted =
            PodMount { pod: id, wanted: true, read_only: pod.read_only, volume_capacity, state };
        match self.pods.iter_mut().find(|mount| mount.pod == id) {
            Some(mount) => *mount = wanted,
            None => self.pods.push(wanted),
        }
        self.claim = pod.claim;
        state
    }

    pub(super) fn release(&mut self, id: PodId) {
        self.pods.iter_mut().filter(|mount| mount.pod == id).for_each(|mount| mount.wanted = false);
    }

    fn set_state(&mut self, id: PodId, state: PodMountState) {
        self.pods.iter_mut().filter(|mount| mount.pod == id).for_each(|mount| mount.state = state);
    }

    /// What a restarted kubelet reconstructs from the disk: mounts that it must make again.
    pub(super) fn forget(&mut self) {
        let mut pods = std::mem::take(&mut self.pods);
        pods.retain(|mount| mount.state != PodMountState::Unmounted);
        pods.iter_mut().for_each(|mount| mount.state = PodMountState::Uncertain);
        *self = Self { claim: self.claim, pods, staged: self.staged, ..Self::default() };
    }

    /// Whether the online path wants to run.
    pub fn is_behind(&self) -> bool {
        self.known.is_some() && self.desired > self.known && !self.in_use_error
    }

    pub fn is_mounted(&self, pod: PodId) -> bool {
        self.pod(pod).is_some_and(|mount| mount.state == PodMountState::Mounted)
    }

    pub fn is_read_only(&self) -> bool {
        self.pods.iter().all(|pod| pod.read_only)
    }

    pub fn is_busy(&self) -> bool {
        self.operation.is_some()
    }

    pub fn calls_next(&self) -> bool {
        matches!(self.operation, Some(Operation { step: Step::Expand(expansion), .. }) if expansion.calls_next())
    }

    fn continues_unseen(&self, api: &ApiServer) -> bool {
        self.operation.is_some_and(|operation| match operation.step {
            Step::Expand(expansion) => expansion.is_unseen(self.claim, api),
            Step::End(_) | Step::Call(_) => true,
            Step::ReadClaimSize => false,
        })
    }

    pub(super) fn canonical(&self, view: &mut Canonical) {
        // What a mounted pod remembers of the PV is read again before it matters.
        let pod = |pod: &PodMount| {
            (
                pod.pod,
                pod.wanted,
                pod.state,
                Some(pod.volume_capacity).filter(|_| pod.state != PodMountState::Mounted),
            )
        };
        self.pods.iter().for_each(|mount| view.add(pod(mount)));
        view.add((self.pods.len(), self.desired, self.known));
        view.add([self.staged, self.in_use_error, self.final_error]);
        let Some(Operation { kind, pod, step }) = self.operation else { return view.add(u64::MAX) };
        view.add((kind, pod, std::mem::discriminant(&step)));
        match step {
            Step::ReadClaimSize => {}
            Step::Call(rpc) => view.add(rpc),
            Step::Expand(expansion) => expansion.canonical(view),
            Step::End(failure) => view.failure(failure),
        }
    }
}

impl Kubelets {
    /// Whether no other component could tell if the mount's next move came sooner or later: it is
    /// the kubelet's own business, or a look that finds nothing to do.
    pub fn moves_unseen<D: Driver + ?Sized>(&self, id: MountId, cluster: &Cluster<D>) -> bool {
        let mount = &self.mounts[id];
        let finds_nothing = |operation: &Operation| {
            operation.kind == Kind::Expand
                && cluster.api_faults.is_empty()
                && cluster.api.claim(mount.claim).is_some_and(|claim| mount.is_idle_poll(claim))
        };
        if mount.is_busy() {
            mount.continues_unseen(&cluster.api)
        } else {
            self.needed_operations(id, cluster).iter().all(finds_nothing)
        }
    }

    pub(super) fn wake_mount(&mut self, id: MountId, cluster: &mut Cluster) {
        self.mounts.entry(id).polling = false;
        self.wake_mount_after(id, cluster.now(), cluster);
    }

    pub(super) fn resume_polling(&mut self, id: MountId, cluster: &mut Cluster) {
        if self.mounts.get(id).is_some_and(|mount| mount.polling) {
            self.wake_mount(id, cluster);
        }
    }

    pub(super) fn wake_mount_after(&mut self, id: MountId, moment: Instant, cluster: &mut Cluster) {
        let mount = &mut self.mounts[id];
        if mount.operation.is_none() {
            let due = cluster.next_tick(cluster.api.placement(id).node, LOOP, moment);
            cluster.scheduler.ring(&mut mount.alarm, due, Task::Mount(id));
        }
    }

    pub(super) fn reconcile(&mut self, id: MountId, cluster: &mut Cluster) {
        self.mounts[id].alarm = None;
        if !cluster.is_up(Component::Kubelet(cluster.api.placement(id).node)) {
            return;
        }
        let Some(operation) =
            self.mounts[id].operation.or_else(|| self.next_operation(id, cluster))
        else {
            return;
        };
        let (step, delay) = match operation.step {
            Step::ReadClaimSize => self.read_claim_size(id, cluster),
            Step::Call(rpc) => self.place(id, operation, rpc, cluster),
            Step::Expand(expansion) => self.expand(id, operation, expansion, cluster),
            Step::End(failure) => (Step::End(failure), Duration::ZERO),
        };
        if let (Step::End(failure), Duration::ZERO) = (step, delay) {
            return self.end_operation(id, operation, failure, cluster);
        }
        let (mount, due) = (&mut self.mounts[id], cluster.now() + delay);
        mount.operation = Some(Operation { step, ..operation });
        cluster.scheduler.ring(&mut mount.alarm, due, Task::Mount(id));
    }

    /// The first operation that is needed and not backing off, in the reconciler's order.
    fn next_operation(&mut self, id: MountId, cluster: &mut Cluster) -> Option<Operation> {
        self.drop_released_pods(id, cluster);
        self.update_status_soon(id, cluster);
        let needed = self.needed_operations(id, cluster);
        let mount = &mut self.mounts[id];
        // Without time, a backoff is over whenever the reconciler next looks.
        let held =
            mount.backoff.filter(|backoff| backoff.until > cluster.now() && !cluster.untimed);
        let free =
            needed.iter().find(|operation| held.is_none_or(|held| held.kind != operation.kind));
        match (free, held) {
            (Some(operation), _) => {
                mount.backoff = mount.backoff.filter(|backoff| backoff.kind == operation.kind);
                mount.polling = false;
            }
            (None, Some(held)) if !needed.is_empty() => {
                self.wake_mount_after(id, held.until, cluster)
            }
            _ => {}
        }
        free.copied()
    }

    fn needed_operations<D: Driver + ?Sized>(
        &self,
        id: MountId,
        cluster: &Cluster<D>,
    ) -> SmallVec<[Operation; 1]> {
        let (mount, placement) = (&self.mounts[id], cluster.api.placement(id));
        let driver = cluster.driver.capabilities();
        let mut needed = SmallVec::new();
        let mut need = |kind, pod: Option<&PodMount>, step| {
            needed.extend(pod.map(|p| Operation { kind, pod: p.pod, step }))
        };
        need(
            Kind::Unmount,
            mount.pods.iter().find(|pod| !pod.wanted),
            Step::Call(Rpc::NodeUnpublishVolume),
        );
        let wanted = || mount.pods.iter().filter(|pod| pod.wanted);
        if mount.known.is_some() {
            let unmounted = wanted().find(|pod| pod.state != PodMountState::Mounted);
            let stages = driver.stage && !mount.staged;
            need(
                Kind::Mount,
                unmounted,
                Step::Call(if stages { Rpc::NodeStageVolume } else { Rpc::NodePublishVolume }),
            );
            let mounted = wanted()
                .filter(|pod| pod.state == PodMountState::Mounted)
                .min_by_key(|pod| pod.read_only);
            need(
                Kind::Expand,
                mounted.filter(|_| mount.is_behind()),
                Step::Expand(Expansion::ONLINE),
            );
        } else if !driver.attach
            || (placement.in_use && placement.attachment == Attachment::Attached)
        {
            need(Kind::Verify, wanted().next(), Step::ReadClaimSize);
        }
        if mount.pods.is_empty() && mount.staged {
            needed.push(Operation {
                kind: Kind::Unstage,
                pod: PodId::default(),
                step: Step::Call(Rpc::NodeUnstageVolume),
            });
        }
        needed
    }

    fn drop_released_pods(&mut self, id: MountId, cluster: &mut Cluster) {
        let is_gone = |pod: &PodMount| !pod.wanted && pod.state == PodMountState::Unmounted;
        while let Some(index) = self.mounts[id].pods.iter().position(is_gone) {
            let (pod, delay) =
                (self.mounts[id].pods.remove(index).pod, cluster.jitter(|t| t.pod_stop));
            self.wake_pod(pod, delay, cluster);
        }
        let mount = &mut self.mounts[id];
        if mount.pods.is_empty() && !mount.staged {
            let Mount { final_error, status_alarm, spam, failures, .. } = *mount;
            let failures = Failures { node_call: failures.node_call, ..Failures::default() };
            *mount = Mount { final_error, status_alarm, spam, failures, ..Mount::default() };
        }
    }

    fn update_status_soon(&mut self, id: MountId, cluster: &mut Cluster) {
        let (mount, placement) = (&mut self.mounts[id], cluster.api.placement(id));
        if cluster.driver.capabilities().attach
            && placement.in_use != (mount.staged || !mount.pods.is_empty())
        {
            let due =
                cluster.next_tick(placement.node, cluster.config.timing.node_status, cluster.now());
            cluster.scheduler.ring(&mut mount.status_alarm, due, Task::NodeStatus(id));
        }
    }

    /// `node.status.volumesInUse`, which both the first mount and the detach wait for.
    pub(super) fn report_status(&mut self, id: MountId, cluster: &mut Cluster) {
        let mount = &mut self.mounts[id];
        mount.status_alarm = None;
        cluster.api.report_in_use(id, mount.staged || !mount.pods.is_empty());
        self.wake_mount(id, cluster);
    }

    fn read_claim_size(&mut self, id: MountId, cluster: &mut Cluster) -> (Step, Duration) {
        let read = self.get_claim(id, cluster);
        self.mounts[id].known = read.ok().map(|claim| claim.capacity);
        (Step::End(read.err()), Duration::ZERO)
    }

    pub(super) fn get_claim(&self, id: MountId, cluster: &mut Cluster) -> Result<Claim, FailureId> {
        let (claim, kubelet) =
            (self.mounts[id].claim, Component::Kubelet(cluster.api.placement(id).node));
        cluster.try_step(kubelet, ApiStep::GetClaim, Some(claim), |api| {
            api.existing_claim(claim).copied()
        })
    }

    /// Stages, publishes, or undoes either.
    fn place(
        &mut self,
        id: MountId,
        operation: Operation,
        rpc: Rpc,
        cluster: &mut Cluster,
    ) -> (Step, Duration) {
        let (mount, placement) = (&mut self.mounts[id], cluster.api.placement(id));
        let pod = mount
            .pod(operation.pod)
            .filter(|_| matches!(rpc, Rpc::NodePublishVolume | Rpc::NodeUnpublishVolume));
        let call = Call {
            node: Some(placement.node),
            target: pod.map(|pod| TargetId(pod.pod.0)),
            read_only: pod.is_some_and(|pod| pod.read_only),
            ..Call::new(rpc, Some(placement.volume))
        };
        if rpc == Rpc::NodePublishVolume && cluster.is_up(Component::NodePlugin(placement.node)) {
            mount.set_state(operation.pod, PodMountState::Uncertain);
        }
        let (result, takes) = cluster.call(Component::Kubelet(placement.node), call);
        let next = match (result, rpc) {
            (Err(failure), _) => Step::End(Some(failure)),
            (Ok(_), Rpc::NodeStageVolume) => {
                mount.staged = true;
                // Old kubelets expanded between the two calls, on the staging path.
                let early = cluster.config.era == Era::V1_21;
                if early {
                    Step::Expand(Expansion::STAGED)
                } else {
                    Step::Call(Rpc::NodePublishVolume)
                }
            }
            (Ok(_), Rpc::NodePublishVolume) => Step::Expand(Expansion::PUBLISHED),
            (Ok(_), Rpc::NodeUnpublishVolume) => {
                mount.set_state(operation.pod, PodMountState::Unmounted);
                Step::End(None)
            }
            (Ok(_), _) => {
                mount.staged = false;
                Step::End(None)
            }
        };
        (next, takes)
    }

    fn end_operation(
        &mut self,
        id: MountId,
        operation: Operation,
        failure: Option<FailureId>,
        cluster: &mut Cluster,
    ) {
        let mount = &mut self.mounts[id];
        mount.operation = None;
        match operation.kind {
            Kind::Expand => mount.failures.expand = failure,
            _ => mount.failures.mount = failure,
        }
        mount.backoff = failure.map(|_| {
            let delay =
                mount.backoff.map_or(BACKOFF_START, |last| last.delay.times(2).min(BACKOFF_MAX));
            Backoff { kind: operation.kind, delay, until: cluster.now() + delay }
        });
        let is_block =
            cluster.api.claim(mount.claim).is_some_and(|c| c.volume_mode == VolumeMode::Block);
        match (operation.kind, failure) {
            (Kind::Mount, None) => {
                mount.set_state(operation.pod, PodMountState::Mounted);
                let delay = cluster.jitter(|t| t.pod_start);
                self.wake_pod(operation.pod, delay, cluster);
            }
            (Kind::Mount, _) if is_block => {
                self.tell_pod(id, operation.pod, Reason::FailedMapVolume, failure, cluster)
            }
            (Kind::Mount, _) => {
                self.tell_pod(id, operation.pod, Reason::FailedMount, failure, cluster)
            }
            (Kind::Expand, Some(_)) => {
                self.tell_pod(id, operation.pod, Reason::VolumeResizeFailed, failure, cluster)
            }
            _ => {}
        }
        let only_polls =
            |operation: &Operation| operation.kind == Kind::Expand && self.mounts[id].polling;
        let needed = self.needed_operations(id, cluster);
        if self.mounts[id].pods.is_empty() || !needed.iter().all(only_polls) {
            self.wake_mount_after(id, cluster.now(), cluster);
        } else if self.mounts[id].polling {
            self.wake_for_next_warning(id, operation.pod, cluster);
        }
    }

    pub(super) fn tell_pod(
        &mut self,
        id: MountId,
        pod: PodId,
        reason: Reason,
        failure: Option<FailureId>,
        cluster: &mut Cluster,
    ) {
        let source = Component::Kubelet(cluster.api.placement(id).node);
        let event = Event { source, claim: self.mounts[id].claim, pod: Some(pod), reason, failure };
        cluster.emit(event, &mut self.pods[pod].spam);
    }
}

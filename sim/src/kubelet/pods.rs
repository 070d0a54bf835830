//! A pod's life on its node, and `desiredStateOfWorldPopulator`, which reads the PV at each sync.

use smallvec::SmallVec;

use super::mount::{PodMount, PodMountState};
use super::{Kubelets, LOOP};
use crate::api::{ApiServer, Attachment, Pod, PodPhase, Request, Resource, SpamFilter, Verb};
use crate::attacher::is_held;
use crate::cluster::Cluster;
use crate::csi::{Call, Rpc, Status};
use crate::{ClaimId, Component, Duration, Era, Instant, PodId, Span, TargetId, Task};

/// How soon a sync is tried again after the API server refused a read.
const SYNC_RETRY: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default)]
pub(super) struct PodWorker {
    pub alarm: Option<Instant>,
    /// The pod's volume is in the desired state.
    pub admitted: bool,
    /// The periodic syncs follow from this one. They are run only when there is news to read.
    synced: Instant,
    /// How long before the start of the run that sync was, for a pod that has had none since.
    age: Duration,
    pub spam: SpamFilter,
}

impl Kubelets {
    pub(super) fn handle_pod_update(
        &mut self,
        id: PodId,
        old: Option<Pod>,
        pod: Pod,
        cluster: &mut Cluster,
    ) {
        if old.is_none() {
            *self.pods.entry(id) = PodWorker::default();
        }
        let delay = if pod.terminating {
            cluster.jitter(|t| t.pod_stop)
        } else {
            cluster.jitter(|_| Span::millis(50, 200))
        };
        self.wake_pod(id, delay, cluster);
    }

    pub(super) fn wake_pod(&mut self, id: PodId, delay: Duration, cluster: &mut Cluster) {
        let due = cluster.now() + delay;
        cluster.scheduler.ring(&mut self.pods.entry(id).alarm, due, Task::Pod(id));
    }

    /// Wakes the pods that wait for the claim, and with `periodic` the next sync of the others.
    pub(super) fn sync_pods_of(&mut self, claim: ClaimId, periodic: bool, cluster: &mut Cluster) {
        let pods: SmallVec<[PodId; 4]> = cluster
            .api
            .pods_of(claim)
            .filter(|(_, pod)| pod.is_active())
            .map(|(id, _)| id)
            .collect();
        for id in pods {
            if !self.pods.entry(id).admitted {
                self.wake_pod(id, LOOP, cluster);
            } else if periodic && self.pods[id].alarm.is_none() {
                let delay = self.until_periodic_sync(id, cluster);
                self.wake_pod(id, delay, cluster);
            }
        }
    }

    fn until_periodic_sync(&self, id: PodId, cluster: &mut Cluster) -> Duration {
        // After this many periods the jitter has blurred the phase, so older syncs need no replay.
        const PERIODS_REPLAYED: u64 = 16;
        let (now, period) = (cluster.now() + self.pods[id].age, cluster.config.timing.pod_sync);
        let mut sync = self.pods[id].synced;
        let horizon = now - period.max.times(PERIODS_REPLAYED);
        if sync < horizon {
            sync = horizon + cluster.jitter(|_| Span { min: Duration::ZERO, ..period });
        }
        loop {
            sync = sync + cluster.jitter(|_| period);
            if sync >= now || period.max == Duration::ZERO {
                return sync - now;
            }
        }
    }

    /// Whether a sync of the pod now would neither learn nor do anything.
    pub fn syncs_unseen(&self, id: PodId, api: &ApiServer) -> bool {
        let running = api.pod(id).filter(|pod| {
            pod.is_active() && pod.phase == PodPhase::Running && self.pods[id].admitted
        });
        let remembered = |pod: &Pod| {
            let (volume_id, volume) = api.volume_of(pod.claim)?;
            Some(self.mounts.get(api.find_mount(volume_id, pod.node)?)?.desired? == volume.capacity)
        };
        running.and_then(remembered).unwrap_or(false)
    }

    pub(super) fn sync_pod(&mut self, id: PodId, cluster: &mut Cluster) {
        self.pods[id].alarm = None;
        let Some(&pod) = cluster.api.pod(id) else { return };
        let kubelet = Component::Kubelet(pod.node);
        if !cluster.is_up(kubelet) {
            return;
        }
        (self.pods[id].synced, self.pods[id].age) = (cluster.now(), Duration::ZERO);
        let mount = cluster
            .api
            .volume_of(pod.claim)
            .and_then(|(volume, _)| cluster.api.find_mount(volume, pod.node));
        let state = mount.and_then(|mount| Some(self.mounts.get(mount)?.pod(id)?.state));
        match (pod.is_active(), mount.filter(|_| state.is_some())) {
            (true, _) => {
                self.populate(id, pod, cluster);
                if pod.phase == PodPhase::Pending && state == Some(PodMountState::Mounted) {
                    cluster.api.store_pod(
                        kubelet,
                        id,
                        Some(Pod { phase: PodPhase::Running, ..pod }),
                    );
                }
            }
            (false, Some(mount)) => {
                self.pods[id].admitted = false;
                self.mounts[mount].release(id);
                self.wake_mount(mount, cluster);
            }
            // `SyncTerminatedPod` has waited for the unmount, so the pod can go.
            (false, None) if pod.terminating => cluster.api.store_pod(kubelet, id, None),
            (false, None) => {}
        }
    }

    /// `processPodVolumes` with `checkVolumeFSResize`.
    fn populate(&mut self, id: PodId, pod: Pod, cluster: &mut Cluster) {
        let Some((volume_id, &volume)) = cluster.api.volume_of(pod.claim) else { return };
        if is_held(&pod, cluster) && !self.pods[id].admitted {
            return;
        }
        let read = Request::new(Verb::Get, Resource::Volumes);
        if cluster.request(Component::Kubelet(pod.node), read, Some(pod.claim), |_| Ok(())).is_err()
        {
            return self.wake_pod(id, SYNC_RETRY, cluster);
        }
        self.pods[id].admitted = true;
        let mount_id = cluster.api.mount(volume_id, pod.node);
        let mount = self.mounts.entry(mount_id);
        // `AddPodToVolume` takes the size of a volume that is new to it, as all are after a restart.
        let is_new = mount.desired.is_none() || mount.pods.iter().all(|other| !other.wanted);
        let was_mounted = mount.want(id, &pod, volume.capacity) == PodMountState::Mounted;
        match cluster.config.era {
            Era::V1_34 if is_new || !pod.read_only => mount.desired = Some(volume.capacity),
            // It kept no sizes then, and flagged a mounted volume whose claim was below its PV.
            Era::V1_21 if was_mounted && !pod.read_only => {
                mount.desired = Some(volume.capacity);
                mount.known = cluster.api.claim(pod.claim).map(|claim| claim.capacity);
            }
            _ => {}
        }
        self.wake_mount(mount_id, cluster);
    }

    /// Puts a pod in place as if it had been running for `age`.
    pub fn seed_pod(
        &mut self,
        id: PodId,
        pod: &Pod,
        age: Duration,
        cluster: &mut Cluster,
    ) -> Result<(), Status> {
        let (volume_id, &volume) = cluster.api.volume_of(pod.claim).expect("its claim is bound");
        let mount_id = cluster.api.mount(volume_id, pod.node);
        let (mount, driver) = (self.mounts.entry(mount_id), cluster.driver.capabilities());
        let first = mount.pods.is_empty();
        let calls = [
            (Rpc::ControllerPublishVolume, first && driver.attach),
            (Rpc::NodeStageVolume, first && driver.stage),
            (Rpc::NodePublishVolume, true),
        ];
        for (rpc, _) in calls.into_iter().filter(|(_, needed)| *needed) {
            let (node, target) =
                (Some(pod.node), Some(TargetId(id.0)).filter(|_| rpc == Rpc::NodePublishVolume));
            let call = Call {
                node,
                target,
                read_only: pod.read_only && target.is_some(),
                ..Call::new(rpc, Some(volume_id))
            };
            cluster.driver.handle_call(Instant::START, &call).result?;
        }
        if driver.attach {
            cluster.api.store_attachment(mount_id, Attachment::Attached);
            cluster.api.report_in_use(mount_id, true);
        }
        let known = cluster.api.claim(pod.claim).map(|claim| claim.capacity);
        (mount.claim, mount.desired, mount.known, mount.staged) =
            (pod.claim, known, known, driver.stage);
        let (read_only, state) = (pod.read_only, PodMountState::Mounted);
        mount.pods.push(PodMount {
            pod: id,
            wanted: true,
            read_only,
            volume_capacity: volume.capacity,
            state,
        });
        *self.pods.entry(id) = PodWorker { admitted: true, age, ..PodWorker::default() };
        if known != Some(volume.capacity) {
            self.sync_pods_of(pod.claim, true, cluster);
        }
        Ok(())
    }
}

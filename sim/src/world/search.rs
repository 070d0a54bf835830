//! The world with time abstracted, for a caller that picks each move: a search over all
//! interleavings, or the replay of a schedule.

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

use super::World;
use crate::canonical::Canonical;
use crate::csi::{Driver, Rpc};
use crate::{Component, Task, Watched};

impl<D: Driver + 'static> World<D> {
    /// While it is untimed any pending task can go next, and there are no rate limits or events.
    pub fn set_untimed(&mut self, untimed: bool) {
        self.cluster.untimed = untimed;
    }

    /// The tasks that could go next, in a fixed order.
    pub fn choices(&self) -> SmallVec<[Task; 8]> {
        let live = self.cluster.scheduler.pending().filter(|p| self.parts.awaits(p.task, p.due));
        let mut tasks: SmallVec<[Task; 8]> = live.map(|pending| pending.task).collect();
        tasks.retain(|task| self.parts.resizer.could_start_work(*task, &self.cluster.config));
        tasks.sort_unstable();
        tasks.dedup();
        tasks
    }

    /// Makes one of the [`World::choices`], whenever it is due.
    pub fn choose(&mut self, task: Task) {
        let (parts, scheduler) = (&mut self.parts, &mut self.cluster.scheduler);
        let chosen = scheduler
            .pending()
            .filter(|p| p.task == task && parts.awaits(task, p.due))
            .min()
            .copied();
        let Some(chosen) = chosen else { return };
        scheduler.retain(|p| p.order != chosen.order && parts.awaits(p.task, p.due));
        parts.run(task, chosen.due, &mut self.cluster);
    }

    /// Whether the task touches only its own component, so that a search can take it at once
    /// without missing an interleaving that anyone could tell apart.
    pub fn is_unseen(&self, task: Task) -> bool {
        match task {
            Task::Worker(worker) => self.parts.resizer.moves_unseen(worker, self.api()),
            Task::Pod(pod) => self.parts.kubelets.syncs_unseen(pod, self.api()),
            Task::Mount(mount) => self.parts.kubelets.moves_unseen(mount, &self.cluster),
            // All that a kubelet does after its restart can be put off for as long.
            Task::Restart(component) => matches!(component, Component::Kubelet(_)),
            Task::ResizerStart | Task::QuotaController | Task::SendEvent => true,
            _ => false,
        }
    }

    /// The expansion call that the task is about to make, if any.
    pub fn next_expansion_call(&self, task: Task) -> Option<Rpc> {
        match task {
            Task::Worker(worker) => {
                self.parts.resizer.calls_next(worker).then_some(Rpc::ControllerExpandVolume)
            }
            Task::Mount(mount) => {
                self.parts.kubelets.mount(mount)?.calls_next().then_some(Rpc::NodeExpandVolume)
            }
            _ => None,
        }
    }

    /// As [`World::clear_records`], and gives their memory back, for a world that is kept.
    pub fn drop_records(&mut self) {
        self.clear_records();
        self.cluster.api.journal = Vec::new();
    }

    /// How many events of a watch have not reached the resizer.
    pub fn backlog(&self, watched: Watched) -> usize {
        self.parts.resizer.backlog(watched)
    }

    /// Equal for worlds that can do the same things next, whatever their clocks and counters say.
    pub fn fingerprint(&self) -> u64
    where
        D: Hash,
    {
        let mut view = Canonical::new(self.api().catalog());
        self.cluster.canonical(&mut view);
        self.parts.resizer.canonical(&mut view);
        self.parts.kubelets.canonical(&mut view);
        self.parts.attacher.canonical(&mut view);
        self.parts.manager.canonical(&mut view);
        self.parts.operators.canonical(&mut view);
        self.parts.monitor.canonical(&mut view);
        view.add(&self.cluster.driver);
        // A retry and a resync do the same: they queue a claim that has work.
        let shown = self
            .choices()
            .into_iter()
            .filter(|task| !matches!(task, Task::SendEvent | Task::Resync | Task::Retry(_)));
        shown.for_each(|task| view.add(task));
        view.finish()
    }
}

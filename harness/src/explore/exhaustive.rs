//! Every interleaving of a small configuration, breadth first, on the same moves as `run` makes.

use std::collections::BTreeMap;
use std::sync::Arc;

use resizelab_reports::explore::{Exhaustive, ExploreReport};
use resizelab_scenarios::{ClaimSpec, ComponentName, Crash, FaultSpec, PodSpec, Scenario, Step};
use resizelab_sim::csi::{AccessMode, Code, Rpc};
use resizelab_sim::properties::Settling;
use resizelab_sim::{Bytes, Change, Task, Watched};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Search;
use super::counterexample::{self, Sightings};
use super::coverage::Coverage;
use super::flaws::Kind;
use super::generate::SETTLE;
use super::graph::Graph;
use super::sizes::worth_trying;
use crate::Error;
use crate::run::names::Names;
use crate::run::{Host, Runner, Sim, Simulated, apply, choose_unseen};

/// How far a watch may fall behind. Without a bound a resizer that keeps writing has no end of states.
const BACKLOG_MAX: [(Watched, usize); 3] =
    [(Watched::Claims, 1), (Watched::Volumes, 0), (Watched::Pods, 1)];
/// States that are expanded side by side before their successors are numbered.
const BATCH: usize = 1024;
/// One answer of each class that the resizer or the kubelet tells apart, and whether the work is done.
const ANSWERS: [(Code, bool); 5] = [
    (Code::OutOfRange, false),
    (Code::FailedPrecondition, false),
    (Code::Internal, false),
    (Code::Unavailable, false),
    (Code::Unavailable, true),
];

/// How much may happen to the cluster from outside in one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Budgets {
    pub edits: u8,
    pub faults: u8,
    pub crashes: u8,
    /// The search is cut short at this many states.
    pub states: u32,
}

impl Default for Budgets {
    fn default() -> Self {
        Self { edits: 2, faults: 1, crashes: 1, states: 20_000_000 }
    }
}

/// The scenario that is searched, and the steps that the search may add to it.
struct Space {
    base: Scenario,
    names: Arc<Names>,
    edits: Vec<Step>,
    crashes: Vec<Step>,
    /// For each of the two expansion calls, one for each answer.
    faults: [Vec<Step>; 2],
}

#[derive(Clone)]
struct State {
    world: Sim,
    left: Left,
}

/// What remains of the budgets.
#[derive(Clone, Copy)]
struct Left {
    edits: u8,
    faults: u8,
    crashes: u8,
}

/// The fingerprint of a world, and what may still happen to it.
type Key = (u64, Left);

/// The number of each visited state. A state stands for those with the same world and less of the
/// budgets left, since it can do all that they can, and was reached no later.
#[derive(Default)]
struct Numbers(FxHashMap<u64, SmallVec<[(Left, u32); 2]>>);

/// An optional step, then an optional task. Its number in [`Space::moves`] names it.
#[derive(Clone, Copy)]
struct Move<'a> {
    step: Option<&'a Step>,
    task: Option<Task>,
}

struct Successor {
    number: u8,
    by_itself: bool,
    key: Key,
    /// Only if the state was new when this batch began.
    state: Option<Box<State>>,
}

#[derive(Default)]
struct Visited {
    numbers: Numbers,
    /// How each state was first reached: from which state, by which move.
    parents: Vec<(u32, u8)>,
    graph: Graph,
    found: BTreeMap<Kind, Sightings>,
    coverage: Coverage,
    moves: u64,
}

pub(super) fn search(
    search: &Search,
    budgets: Budgets,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<ExploreReport, Error> {
    let (space, root) = Space::new(search, budgets)?;
    let mut visited = Visited::default();
    let (mut frontier, mut depth) =
        (vec![visited.admit(root.key(), (0, 0), Box::new(root.clone()), &space)], 0);
    let may_go_on = |visited: &Visited| {
        visited.parents.len() < budgets.states as usize && !crate::interrupt::requested()
    };
    let mut finished = true;
    while !frontier.is_empty() && finished {
        let mut level = std::mem::take(&mut frontier).into_iter().peekable();
        while level.peek().is_some() && finished {
            let batch: Vec<_> = level.by_ref().take(BATCH).collect();
            progress(batch.len() as u64);
            visited.expand(batch, &space, search.threads(), &mut frontier);
            finished = may_go_on(&visited);
        }
        depth += u64::from(!frontier.is_empty());
    }
    drop(frontier);
    for state in visited.graph.endless_loops(visited.parents.len()) {
        if let Some(kind) = counterexample::screen(&space.scenario_to(state, true, &visited, &root))
        {
            Sightings::note(&mut visited.found, kind, Sightings { count: 1, first: state.into() });
        }
    }
    let found = counterexample::report(&visited.found, |kind, sightings| {
        let way = |settles| space.scenario_to(sightings.first as u32, settles, &visited, &root);
        let shows_it = |scenario: &Scenario| counterexample::screen(scenario) == Some(kind);
        Some(way(false)).filter(shows_it).unwrap_or_else(|| way(true))
    });
    Ok(ExploreReport {
        finished,
        exhaustive: Some(Exhaustive {
            states: visited.parents.len() as u64,
            moves: visited.moves,
            depth,
            bounds: space.bounds(budgets),
        }),
        coverage: visited.coverage.report(),
        ..found
    })
}

impl Visited {
    /// Numbers a new state and judges it. One that breaks a safety property is not searched further.
    fn admit(
        &mut self,
        key: Key,
        parent: (u32, u8),
        state: Box<State>,
        space: &Space,
    ) -> Option<Box<State>> {
        let (number, world) = (self.parents.len() as u32, &state.world);
        self.numbers.insert(key, number);
        self.parents.push(parent);
        let is_still = world.choices().is_empty();
        let at_rest = || if is_still { Settling::new(0).verdict(world) } else { Vec::new() };
        let undeclared = |breach: &resizelab_sim::properties::Breach| {
            !space.base.violates.contains(&breach.property)
        };
        let unsafe_by = world.breaches().iter().find(|breach| undeclared(breach)).cloned();
        let goes_on = unsafe_by.is_none();
        if let Some(breach) = unsafe_by.or_else(|| at_rest().into_iter().find(undeclared)) {
            Sightings::note(
                &mut self.found,
                Kind::of_breach(&breach, world),
                Sightings { count: 1, first: number.into() },
            );
        } else if is_still {
            self.graph.add_rest(number);
        }
        // A loop that can end in an unsafe state is not endless, and that state is a finding already.
        if !goes_on {
            self.graph.add_rest(number);
        }
        goes_on.then_some(state)
    }

    /// The threads only make successors. Numbering them in order keeps the outcome the same.
    fn expand(
        &mut self,
        mut batch: Vec<Option<Box<State>>>,
        space: &Space,
        threads: usize,
        frontier: &mut Vec<Option<Box<State>>>,
    ) {
        let known = &self.numbers;
        let work = |states: &mut [Option<Box<State>>]| {
            let mut coverage = Coverage::default();
            let each = states.iter_mut().map(|state| {
                state
                    .take()
                    .map_or_else(Vec::new, |state| space.successors(&state, known, &mut coverage))
            });
            (each.collect::<Vec<_>>(), coverage)
        };
        let share = batch.len().div_ceil(threads);
        let parts: Vec<_> = std::thread::scope(|scope| {
            let mut shares = batch.chunks_mut(share);
            let own = shares.next();
            let others: Vec<_> = shares.map(|states| scope.spawn(|| work(states))).collect();
            own.map(work)
                .into_iter()
                .chain(
                    others.into_iter().map(|thread| thread.join().expect("a move does not panic")),
                )
                .collect()
        });
        for (expanded, coverage) in parts {
            self.coverage.merge(&coverage);
            for successors in expanded {
                let from = self.graph.states();
                for Successor { number, by_itself, key, state } in successors {
                    self.moves += 1;
                    let to = self.numbers.get(key).unwrap_or_else(|| {
                        let state = state.expect("a state that was not known has been kept");
                        frontier.push(self.admit(key, (from, number), state, space));
                        self.parents.len() as u32 - 1
                    });
                    if by_itself {
                        self.graph.add_edge(to);
                    }
                }
                self.graph.end_state();
            }
        }
    }
}

impl State {
    fn key(&self) -> Key {
        (self.world.fingerprint(), self.left)
    }
}

impl Numbers {
    fn get(&self, (world, left): Key) -> Option<u32> {
        let covers = |more: Left| {
            more.edits >= left.edits && more.faults >= left.faults && more.crashes >= left.crashes
        };
        self.0.get(&world)?.iter().find(|(more, _)| covers(*more)).map(|(_, number)| *number)
    }

    fn insert(&mut self, (world, left): Key, number: u32) {
        self.0.entry(world).or_default().push((left, number));
    }
}

impl Space {
    fn new(search: &Search, budgets: Budgets) -> Result<(Self, State), Error> {
        let mut base = search.base().cloned().unwrap_or_default();
        if search.base.is_none() {
            (base.driver.round_up_to, base.driver.max_size) =
                (Some(Bytes::gibi(4)), Some(Bytes::gibi(8)));
        }
        if base.all_claims().next().is_none() {
            let claim = ClaimSpec {
                access_mode: Some(AccessMode::ReadWriteMany),
                ..base.plain_claim("data")
            };
            base.claims.push(claim.into());
            let second =
                PodSpec { node: Some("node-2".to_owned()), ..PodSpec::new("app-2", "data") };
            base.pods.extend([PodSpec::new("app", "data").into(), second.into()]);
        }
        // Without time, a reply could come before the growth that it reports.
        base.driver.growth_takes = Some(resizelab_sim::Duration::ZERO)
            .filter(|_| base.driver.behaviour().growth_takes > resizelab_sim::Duration::ZERO);
        let mut runner = Runner::with_fake(&base);
        runner.take_steps(&mut Simulated).map_err(|_| {
            Error::bad_input(
                "the scenario fails before the search begins: `resizelab run` shows why",
            )
        })?;
        let (mut world, names) = (runner.world, runner.names);
        world.set_untimed(true);
        choose_unseen(&mut world);
        world.clear_records();

        let claim = base.all_claims().last().expect("there is a claim by now");
        let edits = worth_trying(&base.driver.behaviour(), claim.size.bytes())
            .into_iter()
            .map(|size| Step::resize(&claim.name, size))
            .collect();
        let kubelets = world
            .api()
            .catalog()
            .nodes
            .ids()
            .map(|node| ComponentName::Kubelet(world.api().catalog().node(node)));
        // The two nodes of the default are alike, so a crash of the second would only mirror the first's.
        let kubelets = kubelets.take(if search.base.is_none() { 1 } else { usize::MAX });
        let crashes = [ComponentName::Resizer]
            .into_iter()
            .chain(kubelets)
            .map(|component| Step::Crash(Crash { component, after: None }))
            .collect();
        let faults = [Rpc::ControllerExpandVolume, Rpc::NodeExpandVolume].map(|rpc| {
            let fault = |(code, applied): (Code, bool)| FaultSpec {
                times: Some(1),
                applied: applied.then_some(true),
                ..FaultSpec::new(rpc, Some(code))
            };
            ANSWERS.map(fault).map(Step::Fault).to_vec()
        });
        let left = Left { edits: budgets.edits, faults: budgets.faults, crashes: budgets.crashes };
        Ok((Self { base, names, edits, crashes, faults }, State { world, left }))
    }

    fn moves(&self, state: &State) -> Vec<Move<'_>> {
        let world = &state.world;
        if let Some((watched, _)) =
            BACKLOG_MAX.iter().find(|(watched, max)| world.backlog(*watched) > *max)
        {
            return vec![Move { step: None, task: Some(Task::Watch(*watched)) }];
        }
        let tasks = world.choices();
        // No API object shows a call, so nothing is missed by making it before anything else moves.
        if let Some((task, rpc)) =
            tasks.iter().find_map(|task| Some((*task, world.next_expansion_call(*task)?)))
        {
            let faults = self.faults[usize::from(rpc.is_node_service())]
                .iter()
                .filter(|_| state.left.faults > 0);
            return [None]
                .into_iter()
                .chain(faults.map(Some))
                .map(|step| Move { step, task: Some(task) })
                .collect();
        }
        let mut moves: Vec<Move> =
            tasks.into_iter().map(|task| Move { step: None, task: Some(task) }).collect();
        let edits = self.edits.iter().filter(|_| state.left.edits > 0);
        let crashes = self.crashes.iter().filter(|_| state.left.crashes > 0);
        moves.extend(edits.chain(crashes).map(|step| Move { step: Some(step), task: None }));
        moves
    }

    /// `None` for a step that is refused or that changes nothing.
    fn make(
        &self,
        from: &State,
        made: Move,
        host: &mut impl Host<resizelab_fake_csi::FakeDriver>,
    ) -> Option<State> {
        let State { mut world, mut left } = from.clone();
        if let Some(step) = made.step {
            apply(step, &self.names, &mut world, &mut |_| {}).ok()?;
            let budget = match step {
                Step::Resize(_) => &mut left.edits,
                Step::Fault(_) => &mut left.faults,
                _ => &mut left.crashes,
            };
            *budget -= 1;
        }
        match made.task {
            Some(task) => world.choose(task),
            None => world
                .records()
                .iter()
                .any(|r| matches!(r.change, Change::Claim { .. } | Change::Lifecycle(_)))
                .then_some(())?,
        }
        choose_unseen(&mut world);
        host.observe(&mut world);
        world.drop_records();
        Some(State { world, left })
    }

    fn successors(&self, from: &State, known: &Numbers, coverage: &mut Coverage) -> Vec<Successor> {
        let successor = |(made, number): (Move, u8)| {
            let state = self.make(from, made, coverage)?;
            coverage.count(&state.world);
            let key = state.key();
            Some(Successor {
                number,
                by_itself: made.step.is_none(),
                key,
                state: known.get(key).is_none().then(|| Box::new(state)),
            })
        };
        self.moves(from).into_iter().zip(0..=u8::MAX).filter_map(successor).collect()
    }

    /// The scenario whose schedule leads to a state by the fewest moves.
    fn scenario_to(&self, target: u32, settles: bool, visited: &Visited, root: &State) -> Scenario {
        let way =
            std::iter::successors(Some(target), |state| Some(visited.parents[*state as usize].0))
                .take_while(|state| *state > 0);
        let numbers: Vec<u8> = way.map(|state| visited.parents[state as usize].1).collect();
        let (mut scenario, mut state) = (self.base.clone(), root.clone());
        scenario.schedule = vec!["run".to_owned(); scenario.steps.len()];
        for number in numbers.into_iter().rev() {
            let made = self.moves(&state)[usize::from(number)];
            scenario.steps.extend(made.step.cloned().map(Into::into));
            scenario.schedule.extend(made.step.map(|_| "step".to_owned()));
            scenario.schedule.extend(made.task.map(|task| state.world.api().task_name(task)));
            state = self
                .make(&state, made, &mut Simulated)
                .expect("the search has made this move before");
        }
        scenario.steps.extend(settles.then(|| Step::Settle(SETTLE).into()));
        scenario
    }

    fn bounds(&self, budgets: Budgets) -> Vec<String> {
        let list = |steps: &[Step]| {
            let name = |step: &Step| match step {
                Step::Resize(edit) => edit.to.to_string(),
                Step::Crash(crash) => crash.component.to_string(),
                other => other.to_string(),
            };
            steps.iter().map(name).collect::<Vec<_>>().join(", ")
        };
        let answers = ANSWERS.map(|(code, applied)| {
            format!("{code}{}", if applied { " after the work" } else { "" })
        });
        vec![
            format!("edits: at most {}, to {}", budgets.edits, list(&self.edits)),
            format!(
                "faults: at most {}, on either expansion call: {}",
                budgets.faults,
                answers.join(", ")
            ),
            format!("crashes: at most {}, of {}", budgets.crashes, list(&self.crashes)),
            "the watches of claims and pods are at most one event behind, and that of PVs never is"
                .to_owned(),
            "the reply to a patch races the event of that write, but no later one".to_owned(),
            "time is left out, with timestamps, rate limits and events".to_owned(),
        ]
    }
}

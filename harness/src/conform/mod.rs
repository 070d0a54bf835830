//! Judges a real driver by the rules of CSI and of Kubernetes. Start at [`run`].
//!
//! A trial makes its own volumes, departs from the ordinary case in one way, and notes what it sees
//! for the rules that it is about. A rule's verdict is the worst of its observations, and a rule
//! without any is inconclusive, so nothing passes by default.

mod api;
mod growing;
mod ledger;
mod model;
mod rules;
mod scenarios;
mod subject;
mod trial;
mod trials;

use std::time::Duration;

pub use api::{Conformance, ConformanceOutcome};
use futures_util::StreamExt;
pub(crate) use model::Model;
use resizelab_reports::conform::{ConformReport, DriverInfo, Outcome, RuleSet, Verdict};

use resizelab_reports::run::ScenarioResult;

use self::rules::{Rule, Selection};
use self::subject::Subject;
use self::trial::{Halt, PendingTrial};
use crate::Error;
use crate::remote::{Site, Target};

/// With a backend slower than this, trials run side by side unless the config says otherwise.
const SLOW_GROWTH: Duration = Duration::from_secs(1);
const PARALLEL_WHEN_SLOW: usize = 4;

/// Runs the wanted trials, and calls `progress` with the rules of each as it starts.
pub(crate) fn run(target: Target, progress: &dyn Fn(String)) -> Result<ConformReport, Error> {
    let selection = Selection::of(&target.config)?;
    let (site, introduction) = Site::open(target)?;
    let subject = Subject::new(site, selection, introduction);
    let is_there = subject.site.client.stopped().is_none();
    let mut scenarios = Vec::new();
    let unexpanded = if is_there { examine(&subject, &mut scenarios, progress) } else { None };
    Ok(ConformReport { scenarios, ..report(&subject, unexpanded) })
}

/// Returns why the driver could not be put through an expansion, if it could not.
fn examine(
    subject: &Subject,
    played: &mut Vec<ScenarioResult>,
    progress: &dyn Fn(String),
) -> Option<String> {
    let wants = |rule: &Rule| subject.selection.wants(*rule);
    let run = async |plan: PendingTrial| {
        progress(plan.rules.iter().map(|rule| rule.name()).collect::<Vec<_>>().join(" "));
        plan.run(subject).await
    };
    let run_all = |plans: Vec<PendingTrial>, at_once: usize| {
        let wanted = plans.into_iter().filter(|plan| plan.rules.iter().any(wants));
        subject.site.block_on(
            futures_util::stream::iter(wanted).map(run).buffer_unordered(at_once).count(),
        );
    };
    let opening = trials::capabilities();
    let needs_volumes = |rule: &Rule| opening.iter().all(|plan| !plan.rules.contains(rule));
    let goes_on = Rule::ALL.iter().any(|rule| wants(rule) && needs_volumes(rule));
    run_all(opening, 1);
    if !goes_on {
        return None;
    }
    for plan in trials::groundwork() {
        if let Err(Halt::Unsure(why)) = subject.site.block_on(run(plan)) {
            subject.site.client.stop_if_stalled(&why);
            subject.obstacle.get_or_init(|| why);
        }
    }
    let at_once = parallelism(subject);
    run_all(trials::well_formed(subject), at_once);
    for rule in scenarios::RULES.into_iter().filter(wants) {
        progress(rule.to_string());
        played.extend(scenarios::play(subject, rule));
    }
    run_all(trials::rough(), at_once);
    run_all(trials::closing(), 1);
    let unexpanded = subject.grower().and_then(|_| subject.baseline()).err();
    unexpanded.map(|halt| format!("no volume was expanded: {}", halt.why()))
}

fn parallelism(subject: &Subject) -> usize {
    let is_slow = subject.baseline.get().is_some_and(|usual| usual.took > SLOW_GROWTH);
    let wanted =
        subject.site.config.parallel.unwrap_or(if is_slow { PARALLEL_WHEN_SLOW } else { 1 });
    let attach_limit = usize::try_from(subject.site.plugin.node_info.max_volumes_per_node);
    attach_limit.ok().filter(|limit| *limit > 0).map_or(wanted, |limit| wanted.min(limit))
}

fn report(subject: &Subject, unexpanded: Option<String>) -> ConformReport {
    let site = &subject.site;
    let mut stopped = site.client.stopped().map(str::to_owned).or(unexpanded);
    let unreached = stopped.as_deref().unwrap_or("no trial came as far as this rule");
    let checks: Vec<_> = Rule::ALL
        .iter()
        .map(|rule| subject.ledger.check(*rule, &subject.selection, unreached))
        .collect();
    if checks.iter().all(|check| matches!(check.verdict, Verdict::Skip | Verdict::Inconclusive)) {
        stopped.get_or_insert_with(|| "no rule was checked".to_owned());
    }
    let rule_sets = Vec::from(RuleSet::ALL.map(|set| set.result(&checks, stopped.is_some())));
    let mut config = site.config.shown();
    if let (Some(sample), Some(usual)) = (subject.sample.get(), subject.baseline.get()) {
        config.insert("startSize".to_owned(), sample.asked.to_string().into());
        config.insert("growBy".to_owned(), usual.step.to_string().into());
    }
    config.values_mut().for_each(|value| site.client.redactor.clean_json(value));
    ConformReport {
        result: rule_sets.iter().map(|set| set.result).fold(Outcome::Pass, Outcome::max),
        rule_sets,
        model: None,
        stopped,
        leftovers: site.close(),
        driver: DriverInfo {
            name: site.plugin.name.clone(),
            version: site.plugin.version.clone(),
            plugin_capabilities: site.plugin.capabilities.iter().cloned().collect(),
            controller_capabilities: site.plugin.controller.names().cloned().collect(),
            node_capabilities: site.plugin.node.names().cloned().collect(),
        },
        config,
        checks,
        scenarios: Vec::new(),
    }
}

//! The trials, by topic, and the order in which they run.

mod capabilities;
mod errors;
mod first;
mod in_use;
mod lifecycle;
mod malformed;
mod node;
mod overlap;
mod ranges;
mod repeats;

use resizelab_sim::csi::VolumeMode;

use super::rules::Rule::*;
use super::subject::Subject;
use super::trial::Plan;
use crate::remote::{Kind, Side};

pub(super) fn capabilities() -> Vec<Plan> {
    vec![
        Plan::new(&[Cap1], capabilities::online),
        Plan::new(&[Cap2], capabilities::offline),
        Plan::new(&[Cap6], capabilities::instances),
        Plan::new(&[Cap7], capabilities::answered),
        Plan::new(&[K11], capabilities::resizer_starts),
        Plan::new(&[K14], capabilities::steady),
        Plan::new(&[Ctl5, Sec4], errors::untestable),
    ]
}

/// The ordinary case, step by step. Every later trial departs from it in one way.
pub(super) fn groundwork() -> Vec<Plan> {
    vec![
        Plan::new(&[], first::create),
        Plan::new(&[Ctl1, Ctl2, Ctl4, K3, K4], first::controller_growth),
        Plan::new(&[Cap4, Nod1, Nod9, Nod14, K9, K15, K16], lifecycle::usual),
    ]
}

/// Trials that send only well-formed calls, each on volumes of its own.
pub(super) fn well_formed(subject: &Subject) -> Vec<Plan> {
    let mut plans = vec![
        Plan::new(&[Cap3, Cap5, Ctl11, K6], in_use::expand_published),
        Plan::new(&[Ctl3, K1, K2], async |t| repeats::no_larger(t, Side::Controller).await),
        Plan::new(&[Nod3, K1, K2], async |t| repeats::no_larger(t, Side::Node).await),
        Plan::new(&[Nod2], repeats::on_node),
        Plan::new(&[Rng1, K13], ranges::odd_size),
        Plan::new(&[Rng2], ranges::exact_size),
        Plan::new(&[Ctl13], malformed::controller_without_capability),
        Plan::new(&[Nod4], async |t| node::on_staging_path(t, false).await),
        Plan::new(&[Nod4], async |t| node::on_staging_path(t, true).await),
        Plan::new(&[Nod12], node::without_capability),
        Plan::new(&[Nod13], node::without_staging_path),
        Plan::new(&[K12], node::nothing_to_do),
        Plan::new(&[Lim1], async |t| node::long_paths(t, Lim1, 128).await),
        Plan::new(&[Lim2], async |t| node::long_paths(t, Lim2, 200).await),
        Plan::new(&[Lim2], async |t| node::long_paths(t, Lim2, 1000).await),
        Plan::new(&[K10], node::kubelet_paths),
    ];
    let config = &subject.site.config;
    let usual = subject.sample.get().map(|sample| sample.kind.clone()).unwrap_or_default();
    for kind in config.kinds().into_iter().skip(1) {
        let rules = [Nod1, K9, K15, K16];
        plans.push(Plan::new(&rules, async |t| lifecycle::configured(t, kind).await));
    }
    let block = Kind { volume_mode: VolumeMode::Block, fs_type: String::new(), ..usual.clone() };
    let untried = config.volume_modes.is_empty() && !usual.is_block();
    plans.push(Plan::new(&[Ctl6, K24], async move |t| {
        lifecycle::block(t, untried.then_some(block)).await
    }));
    plans
}

/// Trials that may wedge or crash a driver. They come late, so that a partial report says most.
pub(super) fn rough() -> Vec<Plan> {
    use malformed::{Missing, missing, unknown_volume, unsupported_capability};
    let mut plans = vec![
        Plan::new(&[Con1, Con2], overlap::same_size),
        Plan::new(&[K7], async |t| overlap::two_sizes(t, [2, 1]).await),
        Plan::new(&[K7], async |t| overlap::two_sizes(t, [1, 2]).await),
        Plan::new(&[Tmo1], overlap::cancelled),
        Plan::new(&[K8], overlap::resizer_deadline),
        Plan::new(&[Ctl12, K5], async |t| ranges::too_large(t, Side::Controller).await),
        Plan::new(&[Nod10, K5], async |t| ranges::too_large(t, Side::Node).await),
        Plan::new(&[Sec1], async |t| errors::bad_secrets(t, Sec1).await),
        Plan::new(&[Sec2], async |t| errors::bad_secrets(t, Sec2).await),
        Plan::new(&[Rng5], ranges::inverted),
        Plan::new(&[Rng4], ranges::limit_alone),
        Plan::new(&[Rng4], async |t| ranges::senseless(t, Rng4, 0).await),
        Plan::new(&[Rng3], async |t| ranges::senseless(t, Rng3, -1).await),
    ];
    for (side, unknown, unsupported) in [(Side::Controller, Ctl9, Ctl10), (Side::Node, Nod7, Nod8)]
    {
        plans.push(Plan::new(&[unknown], async move |t| unknown_volume(t, side, unknown).await));
        plans.push(Plan::new(&[unsupported], async move |t| {
            unsupported_capability(t, side, unsupported).await
        }));
    }
    let omissions = [
        (Ctl7, Side::Controller, Missing::Id),
        (Nod5, Side::Node, Missing::Id),
        (Nod6, Side::Node, Missing::Path),
        (Ctl8, Side::Controller, Missing::Range),
    ];
    plans.extend(omissions.map(|(rule, side, field)| {
        Plan::new(&[rule], async move |t| missing(t, side, field, rule).await)
    }));
    plans.push(Plan::new(&[Nod11], node::without_range));
    plans.push(Plan::new(&[Err4], errors::unadvertised));
    plans
}

/// Trials that look back over the whole run.
pub(super) fn closing() -> Vec<Plan> {
    vec![
        Plan::new(&[Err1, Err2, Err3, Sec3], errors::every_error),
        Plan::new(&[K14], capabilities::steady),
    ]
}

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
use super::trial::PendingTrial;
use crate::remote::{Kind, Side};

pub(super) fn capabilities() -> Vec<PendingTrial> {
    vec![
        PendingTrial::new(&[Cap1], capabilities::online),
        PendingTrial::new(&[Cap2], capabilities::offline),
        PendingTrial::new(&[Cap6], capabilities::instances),
        PendingTrial::new(&[Cap7], capabilities::answered),
        PendingTrial::new(&[K11], capabilities::resizer_starts),
        PendingTrial::new(&[K14], capabilities::steady),
        PendingTrial::new(&[Ctl5, Sec4], errors::untestable),
    ]
}

/// The ordinary case, step by step. Every later trial departs from it in one way.
pub(super) fn groundwork() -> Vec<PendingTrial> {
    vec![
        PendingTrial::new(&[], first::create),
        PendingTrial::new(&[Ctl1, Ctl2, Ctl4, K3, K4], first::controller_growth),
        PendingTrial::new(&[Cap4, Nod1, Nod9, Nod14, K9, K15, K16], lifecycle::usual),
    ]
}

/// Trials that send only well-formed calls, each on volumes of its own.
pub(super) fn well_formed(subject: &Subject) -> Vec<PendingTrial> {
    let mut plans = vec![
        PendingTrial::new(&[Cap3, Cap5, Ctl11, K6], in_use::expand_published),
        PendingTrial::new(&[Ctl3, K1, K2], async |t| repeats::no_larger(t, Side::Controller).await),
        PendingTrial::new(&[Nod3, K1, K2], async |t| repeats::no_larger(t, Side::Node).await),
        PendingTrial::new(&[Nod2], repeats::on_node),
        PendingTrial::new(&[Rng1, K13], ranges::odd_size),
        PendingTrial::new(&[Rng2], ranges::exact_size),
        PendingTrial::new(&[Ctl13], malformed::controller_without_capability),
        PendingTrial::new(&[Nod4], async |t| node::on_staging_path(t, false).await),
        PendingTrial::new(&[Nod4], async |t| node::on_staging_path(t, true).await),
        PendingTrial::new(&[Nod12], node::without_capability),
        PendingTrial::new(&[Nod13], node::without_staging_path),
        PendingTrial::new(&[K12], node::nothing_to_do),
        PendingTrial::new(&[Lim1], async |t| node::long_paths(t, Lim1, 128).await),
        PendingTrial::new(&[Lim2], async |t| node::long_paths(t, Lim2, 200).await),
        PendingTrial::new(&[Lim2], async |t| node::long_paths(t, Lim2, 1000).await),
        PendingTrial::new(&[K10], node::kubelet_paths),
    ];
    let config = &subject.site.config;
    let usual = subject.sample.get().map(|sample| sample.kind.clone()).unwrap_or_default();
    for kind in config.kinds().into_iter().skip(1) {
        let rules = [Nod1, K9, K15, K16];
        plans.push(PendingTrial::new(&rules, async |t| lifecycle::configured(t, kind).await));
    }
    let block = Kind { volume_mode: VolumeMode::Block, fs_type: String::new(), ..usual.clone() };
    let untried = config.volume_modes.is_empty() && !usual.is_block();
    plans.push(PendingTrial::new(&[Ctl6, K24], async move |t| {
        lifecycle::block(t, untried.then_some(block)).await
    }));
    plans
}

/// Trials that may wedge or crash a driver. They come late, so that a partial report says most.
pub(super) fn rough() -> Vec<PendingTrial> {
    use malformed::{Missing, missing, unknown_volume, unsupported_capability};
    let mut plans = vec![
        PendingTrial::new(&[Con1, Con2], overlap::same_size),
        PendingTrial::new(&[K7], async |t| overlap::two_sizes(t, [2, 1]).await),
        PendingTrial::new(&[K7], async |t| overlap::two_sizes(t, [1, 2]).await),
        PendingTrial::new(&[Tmo1], overlap::cancelled),
        PendingTrial::new(&[K8], overlap::resizer_deadline),
        PendingTrial::new(&[Ctl12, K5], async |t| ranges::too_large(t, Side::Controller).await),
        PendingTrial::new(&[Nod10, K5], async |t| ranges::too_large(t, Side::Node).await),
        PendingTrial::new(&[Sec1], async |t| errors::bad_secrets(t, Sec1).await),
        PendingTrial::new(&[Sec2], async |t| errors::bad_secrets(t, Sec2).await),
        PendingTrial::new(&[Rng5], ranges::inverted),
        PendingTrial::new(&[Rng4], ranges::limit_alone),
        PendingTrial::new(&[Rng4], async |t| ranges::senseless(t, Rng4, 0).await),
        PendingTrial::new(&[Rng3], async |t| ranges::senseless(t, Rng3, -1).await),
    ];
    for (side, unknown, unsupported) in [(Side::Controller, Ctl9, Ctl10), (Side::Node, Nod7, Nod8)]
    {
        plans.push(PendingTrial::new(&[unknown], async move |t| {
            unknown_volume(t, side, unknown).await
        }));
        plans.push(PendingTrial::new(&[unsupported], async move |t| {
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
        PendingTrial::new(&[rule], async move |t| missing(t, side, field, rule).await)
    }));
    plans.push(PendingTrial::new(&[Nod11], node::without_range));
    plans.push(PendingTrial::new(&[Err4], errors::unadvertised));
    plans
}

/// Trials that look back over the whole run.
pub(super) fn closing() -> Vec<PendingTrial> {
    vec![
        PendingTrial::new(&[Err1, Err2, Err3, Sec3], errors::every_error),
        PendingTrial::new(&[K14], capabilities::steady),
    ]
}

//! The requests worth trying with a driver.

use resizelab_fake_csi::Behaviour;
use resizelab_sim::{Bytes, Quantity};

/// Sizes above `start`, in rising order, on both sides of the driver's rounding and of each limit.
pub(super) fn worth_trying(driver: &Behaviour, start: Bytes) -> Vec<Quantity> {
    let (mebi, gibi) = (Bytes::mebi(1), Bytes::gibi(1));
    let beyond = |size: Bytes, more: i64| Bytes(size.0.saturating_add(more));
    let boundary = driver.rounded(beyond(start, 1));
    let third = (boundary.0 - start.0) / 3;
    let mut sizes = if third >= mebi.0 {
        // Two that round to one size, and one that is rounded past it.
        let inside =
            |thirds: i64| beyond(start, third * thirds).round_up_to(Bytes(1 << third.ilog2()));
        vec![inside(1), inside(2), driver.rounded(beyond(boundary, 1))]
    } else {
        vec![beyond(start, gibi.0), beyond(start, 2 * gibi.0)]
    };
    // With a fine rounding, only an odd number of bytes is rounded at all.
    sizes.extend((third < mebi.0 && boundary.0 > start.0 + 1).then(|| beyond(start, gibi.0 + 1)));
    let limits = [driver.max_size, driver.node_max_size, driver.silent_max_size];
    sizes.extend(limits.map(|limit| beyond(limit.max(start), gibi.0)));
    sizes.retain(|size| *size < Bytes::MAX);
    sizes.sort_unstable();
    sizes.dedup();
    sizes.into_iter().map(Quantity::from).collect()
}

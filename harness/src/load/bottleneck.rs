//! What set the pace of a run, told from where its time went.

use resizelab_reports::load::Bottleneck;

/// In simulated seconds. `working`, `throttled` and `in_driver` are summed over the workers.
pub(super) struct TimeSpent {
    pub total: f64,
    /// Until the resizer had done its part for the last claim.
    pub controller: f64,
    pub workers: f64,
    pub working: f64,
    pub throttled: f64,
    pub in_driver: f64,
    pub retries: u64,
    pub requests_per_claim: f64,
    /// How long the rate limit takes to allow all of the resizer's requests.
    pub rationed: f64,
    /// The share of the expansion calls that a cool-down refused.
    pub cooled_share: f64,
    /// The edits did not all come at once.
    pub paced: bool,
}

impl TimeSpent {
    pub(super) fn worker_use(&self, over: f64) -> f64 {
        share(self.working, self.workers * over)
    }

    pub(super) fn bottleneck(&self) -> (Bottleneck, String) {
        let percent = |share: f64| format!("{:.0}%", share * 100.0);
        let (throttled, in_driver) =
            (share(self.throttled, self.working), share(self.in_driver, self.working));
        let on_nodes = share(self.total - self.controller, self.total);
        // Were the workers idle for most of the resizer's part, something else held the claims back.
        let idle = self.worker_use(self.controller) < 0.5;
        match () {
            () if self.cooled_share > 0.5 => (Bottleneck::Driver, format!(
                "The backend's cool-down refused {} of the calls. No flag shortens that; growing each volume once does.",
                percent(self.cooled_share)
            )),
            () if on_nodes > 0.5 => (Bottleneck::PodSync, format!(
                "The resizer was done after {} of the time, and the rest was the kubelets' wait for their next pod sync. No flag of the resizer shortens that; annotating a pod does.",
                percent(1.0 - on_nodes)
            )),
            () if share(self.rationed, self.controller) > 0.8 || (throttled > 0.5 && !idle) => (Bottleneck::RateLimit, format!(
                "Workers spent {} of their time waiting for the client rate limit, at {:.1} requests a claim. Raise --kube-api-qps.",
                percent(throttled),
                self.requests_per_claim
            )),
            () if idle && self.paced => (Bottleneck::ArrivalRate, "The resizer kept up with the edits as they came.".to_owned()),
            () if idle && self.retries > 0 && in_driver <= 0.5 => (Bottleneck::Backoff, format!(
                "The workers were mostly idle while claims waited out {} retries. Mend the errors, or lower --retry-interval-start and --retry-interval-max.",
                self.retries
            )),
            () if in_driver > 0.5 => (Bottleneck::Driver, format!(
                "Workers spent {} of their time waiting for the driver. {}",
                percent(in_driver),
                if idle { "There are enough of them, so only a faster driver helps." } else { "More --workers help, if the backend takes more calls at once." }
            )),
            () => (Bottleneck::Workers, "The workers' time went to the round trips of their requests. More --workers help, as far as the API server keeps up.".to_owned()),
        }
    }
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole).clamp(0.0, 1.0) } else { 0.0 }
}

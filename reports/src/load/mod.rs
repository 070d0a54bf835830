//! The report of `resizelab load`: one run for each combination of workers and rate limit.

mod present;

use serde::{Deserialize, Serialize};

use crate::run::Failure;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LoadReport {
    /// The fleet and the driver, in words.
    pub setup: String,
    pub runs: Vec<LoadRun>,
}

/// All times are simulated.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LoadRun {
    pub workers: u32,
    /// `None` is unlimited.
    pub qps: Option<f64>,
    pub burst: u32,
    pub claims: u64,
    pub completed: u64,
    /// From the start to the last claim that completed.
    pub simulated_seconds: f64,
    pub claims_per_second: f64,
    /// From a claim's edit to its completion.
    pub latency_seconds: Percentiles,
    pub bottleneck: Bottleneck,
    /// The evidence for the bottleneck, and what would help.
    pub advice: String,
    /// The share of the workers' time in which they had a claim.
    pub worker_use: f64,
    /// The resizer's requests, events among them, and every component's expansion calls.
    pub api_requests_per_claim: f64,
    pub rpcs_per_claim: f64,
    pub events_dropped: u64,
    pub metrics: QueueMetrics,
    /// A broken property, or why claims that should have completed did not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    pub progress: Vec<Sample>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Bottleneck {
    RateLimit,
    #[default]
    Workers,
    Driver,
    PodSync,
    Backoff,
    ArrivalRate,
    /// The run failed.
    Stuck,
}

/// Under client-go's names. A gauge is given at its highest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct QueueMetrics {
    pub workqueue_depth: u64,
    pub workqueue_adds_total: u64,
    pub workqueue_retries_total: u64,
    pub workqueue_queue_duration_seconds: Percentiles,
    pub workqueue_work_duration_seconds: Percentiles,
    pub workqueue_longest_running_processor_seconds: f64,
}

/// Each within 1% of the true value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Percentiles {
    pub p50: f64,
    pub p90: f64,
    pub p99: f64,
    pub max: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sample {
    pub seconds: f64,
    pub completed: u64,
    pub queue_depth: u64,
}

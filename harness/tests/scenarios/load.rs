//! Fleets, in simulated time.

use serde_json::Value;

use crate::{ONLINE, folder, resizelab};

fn first_run(arguments: &str) -> Value {
    resizelab(".", &format!("load {arguments} --format json")).ends(0, &[]).json()["runs"][0].take()
}

#[test]
fn the_time_for_500_claims_is_within_a_tenth_of_the_real_resizers() {
    const RECORDED: f64 = 328.67;
    let run = first_run("--claims 500 --profile nfs");
    assert_eq!((&run["claims"], &run["completed"]), (&500.into(), &500.into()));
    assert!((run["simulatedSeconds"].as_f64().unwrap() / RECORDED - 1.0).abs() < 0.1, "{run}");
}

#[test]
fn each_bottleneck_is_named() {
    let cases = [
        ("--profile nfs", "rateLimit"),
        ("--profile nfs --workers 1 --qps 50", "rateLimit"),
        ("--profile nfs --qps unlimited", "workers"),
        ("--profile nfs --qps unlimited --driver-latency 3s", "driver"),
        ("--qps unlimited", "podSync"),
        ("--profile nfs --qps unlimited --error-share 50%", "backoff"),
        ("--profile nfs --arrival-rate 0.1", "arrivalRate"),
    ];
    for (flags, bottleneck) in cases {
        let run = first_run(&format!("--claims 200 {flags}"));
        assert_eq!(
            (&run["bottleneck"], &run["completed"]),
            (&bottleneck.into(), &200.into()),
            "{flags}"
        );
    }
}

#[test]
fn claims_that_fail_for_ever_are_not_waited_for() {
    assert_eq!(first_run("--claims 200 --profile ceph-rbd --failing-share 0.1")["completed"], 180);
}

#[test]
fn a_fleet_that_cannot_finish_fails_with_the_reason() {
    resizelab(".", "load --claims 20 --profile vsphere-7.0")
        .ends(1, &["20 claims are not done", "refuses attached volumes"]);
}

#[test]
fn a_scenario_is_scaled_and_each_combination_is_a_run() {
    let report = resizelab(
        folder(&[("a.yaml", ONLINE)]),
        "load a.yaml --claims 30 --workers 1,4 --qps 5,unlimited --format json",
    )
    .ends(0, &[])
    .json();
    let runs = report["runs"].as_array().unwrap();
    assert!(
        runs.len() == 4
            && runs.iter().all(|run| run["completed"] == 30 && run["rpcsPerClaim"] == 2.0)
    );
}

#[test]
fn a_fleet_past_the_limit_is_refused() {
    resizelab(".", "load --claims 2000001").ends(2, &["2000000"]);
}

#[test]
fn calls_past_the_timeout_are_named_and_a_longer_one_helps() {
    let slow = "load --claims 20 --driver-latency 15s";
    resizelab(".", slow).ends(1, &["stuck", "longer than the resizer's timeout of 10s"]);
    resizelab(".", &format!("{slow} --timeout 20s")).ends(0, &["20/20"]);
}

#[test]
fn a_fleet_waits_at_an_eventually_and_counts_claims_that_start_unfinished() {
    let twice = "driver: {profile: nfs, coolDown: 6h}
claims: [{name: data, size: 1Gi, request: 2Gi}]
steps: [eventually: {capacity: 2Gi}, resize: {claim: data, to: 3Gi}]";
    let stuck = "{claims: [{name: data, size: 1Gi, request: 2Gi}], steps: [wait: 1m]}";
    let folder = folder(&[("twice.yaml", twice), ("stuck.yaml", stuck)]);
    let report =
        resizelab(&folder, "load twice.yaml --claims 50 --format json").ends(0, &[]).json();
    assert!(report["runs"][0]["simulatedSeconds"].as_f64().unwrap() > 6.0 * 3600.0);
    assert_eq!(report["runs"][0]["bottleneck"], "driver");
    resizelab(&folder, "load stuck.yaml --claims 50").ends(1, &["50 claims are not done"]);
}

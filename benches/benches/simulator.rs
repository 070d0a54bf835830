//! Scenarios, searches and fleets, through the library's own API.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use resizelab::{Exploration, Scenario};

const ONLINE: &str = include_str!("../../scenarios/library/online/controller-then-node.yaml");

fn pass(scenario: &Scenario) {
    let outcome = scenario.run();
    assert!(outcome.passed(), "{outcome}");
}

fn scenarios(criterion: &mut Criterion) {
    let read = |text: &str| Scenario::from_yaml(text).unwrap();
    let online = read(ONLINE);
    criterion.bench_function("scenario/online", |bencher| bencher.iter(|| pass(&online)));
    criterion.bench_function("scenario/online, with reading", |bencher| {
        bencher.iter(|| pass(&read(ONLINE)))
    });
    let stuck = read(
        "{driver: {mode: offline}, claims: [{name: a, size: 1Gi}], pods: [{name: p, claim: a}],
        steps: [resize: {claim: a, to: 2Gi}, wait: 720h]}",
    );
    criterion.bench_function("scenario/a month with a stuck claim", |bencher| {
        bencher.iter(|| pass(&stuck))
    });

    const WRITES: usize = 2000;
    let writes = read(&format!(
        "{{claims: [{{name: a, size: 1Gi}}], steps: [{}wait: 1s]}}",
        "touchClaim: a, ".repeat(WRITES)
    ));
    let mut group = criterion.benchmark_group("api");
    group.throughput(Throughput::Elements(WRITES as u64));
    group.bench_function("patch with watch delivery", |bencher| bencher.iter(|| pass(&writes)));
}

fn searches(criterion: &mut Criterion) {
    // Enough that shrinking the findings, which takes as long for any number, is a small part.
    const CASES: u64 = 50_000;
    let mut group = criterion.benchmark_group("explore");
    group.sample_size(10);
    let search = Exploration::new().edits(1).threads(1);
    group.bench_function("exhaustive states of one edit, fault and crash", |bencher| {
        bencher.iter(|| assert!(search.run().unwrap().passed()))
    });
    group.throughput(Throughput::Elements(CASES));
    for threads in [1, 2] {
        let search = Exploration::new().cases(CASES).threads(threads);
        group.bench_function(BenchmarkId::new("generated cases, threads", threads), |bencher| {
            bencher.iter(|| assert!(search.run().unwrap().passed()))
        });
    }
}

fn fleets(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("fleet");
    group.sample_size(10);
    for count in [1000, 10_000, 100_000] {
        group.throughput(Throughput::Elements(count));
        for (profile, pods) in [("nfs", "[]"), ("generic", "[{name: p, claim: a}]")] {
            let fleet = Scenario::from_yaml(&format!(
                "{{driver: {{profile: {profile}}}, resizer: {{qps: unlimited}}, claims: [{{name: a, size: 1Gi, count: {count}}}], pods: {pods},
                steps: [resize: {{claim: a, to: 2Gi}}, eventually: {{capacity: 2Gi}}]}}"
            ));
            let fleet = fleet.unwrap();
            group.bench_function(BenchmarkId::new(profile, count), |bencher| {
                bencher.iter(|| pass(&fleet))
            });
        }
    }
}

criterion_group!(benches, scenarios, searches, fleets);
criterion_main!(benches);

//! Files as people save and mistype them.

use resizelab::Scenario;

use crate::{ONLINE, folder, resizelab};

#[test]
fn a_mistake_is_named_with_its_place_and_a_way_to_mend_it() {
    let mistakes = [
        (
            "capacity: 2Gi",
            "capcity: 2Gi",
            "a.yaml:7:31: unknown key `capcity`; did you mean `capacity`?",
        ),
        ("to: 2Gi", "to: 10GB", "a.yaml:6:31: `10GB` is not a Kubernetes quantity: write `10Gi`"),
        (
            "{claim: data, to",
            "{claim: daat, to",
            "a.yaml:6:21: unknown claim `daat`; did you mean `data`?",
        ),
        (", capacity: 2Gi", "", "a.yaml:7:5: this match tests nothing"),
        ("capacity: 2Gi", "capacity: ", "a value is missing"),
        ("capacity: 2Gi", "capacity: 2Gi, within: 5", "add a unit, such as 5s"),
        ("capacity: 2Gi", "capacity: 2Gi, for: 5m", "`for` belongs to `consistently`"),
        ("- resize", "- resise", "a.yaml:6:5: unknown word `resise`; did you mean `resize`?"),
        (
            "claims:",
            "driver: {profile: ebbs}\nclaims:",
            "a.yaml:1:10: unknown word `ebbs`; did you mean `ebs`?",
        ),
        (
            "claims:",
            "version: 2\nlater: true\nclaims:",
            "version 2, and this release reads version 1: it needs a newer resizelab",
        ),
        ("claims:", "violates: [converges]\nclaims:", "only a `settle` step checks converges"),
        ("size: 1Gi", "size: 1Gi, count: 3000000", "the limit is 2000000 claims"),
        ("steps:", "---\nsteps:", "a second document"),
        (
            "claims:",
            "manifests: [{kind: StatefulSet, metadata: {name: db}}]\nclaims:",
            "StatefulSet `db`: this kind is not modelled",
        ),
        (
            "claims:",
            "manifests: [{kind: PersistentVolumeClaim, metadata: {name: c}, spec: {volumeAttributesClassName: gold}}]\nclaims:",
            "`spec.volumeAttributesClassName` matters to an expansion and is not modelled",
        ),
    ];
    for (right, wrong, message) in mistakes {
        let folder = folder(&[("a.yaml", &ONLINE.replace(right, wrong)), ("b.yaml", ONLINE)]);
        resizelab(&folder, "run a.yaml b.yaml").ends(2, &[message, "1 passed"]);
    }
}

#[test]
fn an_empty_folder_or_file_and_a_missing_one_are_bad_input() {
    resizelab(folder(&[]), "run .").ends(2, &["has no .yaml files"]);
    resizelab(folder(&[("a.yaml", "# nothing\n")]), "run .").ends(2, &["is empty"]);
    resizelab(folder(&[]), "run gone.yaml").ends(2, &["gone.yaml: cannot be read"]);
}

#[test]
fn checking_nothing_is_no_success() {
    resizelab(folder(&[("a.yaml", "claims: [{name: data, size: 1Gi}]")]), "run .")
        .ends(3, &["nothing was checked"]);
    resizelab(".", "run --filter no-such-scenario").ends(3, &["nothing was checked"]);
}

#[test]
fn files_past_the_limits_are_refused() {
    let doubling = |level: u32| format!("  - &a{level} [*a{0}, *a{0}, *a{0}, *a{0}]\n", level - 1);
    let bomb = format!("manifests:\n  - &a0 [x]\n{}", (1..20).map(doubling).collect::<String>());
    let nested = format!("manifests: {}{}", "[".repeat(100), "]".repeat(100));
    for (text, message) in [
        ("#".repeat(5 << 20), "larger than the limit"),
        (bomb, "past the limit"),
        (nested, "nested deeper"),
    ] {
        resizelab(folder(&[("a.yaml", &text)]), "run a.yaml").ends(2, &[message]);
    }
}

#[test]
fn the_way_a_file_is_saved_makes_no_difference() {
    let faulty = ONLINE.replace(
        "steps:\n",
        "steps:\n  - fault: {call: NodeExpandVolume, code: OUT_OF_RANGE, times: 1}\n",
    );
    let utf16: Vec<u8> =
        format!("\u{feff}{faulty}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        faulty.replace('\n', "\r\n"),
        format!("\u{feff}{faulty}"),
        format!("# a comment\n---\n{faulty}---\n"),
        faulty.replace("name: data", "name: &claim data").replace("claim: data", "claim: *claim"),
        faulty.replace("OUT_OF_RANGE", "OutOfRange").replace("2Gi", "2147483648"),
    ];
    let trace = |bytes: &[u8]| {
        let folder = folder(&[]);
        std::fs::write(folder.path().join("a.yaml"), bytes).unwrap();
        resizelab(&folder, "run a.yaml --trace").ends(0, &[]).text.replace("2147483648", "2Gi")
    };
    let clean = trace(faulty.as_bytes());
    texts
        .map(String::into_bytes)
        .iter()
        .chain([&utf16])
        .for_each(|bytes| assert_eq!(trace(bytes), clean));
}

#[test]
fn manifests_come_from_a_file_beside_the_scenario_and_their_secrets_stay_unseen() {
    let cluster = "\
kind: PersistentVolumeClaim
apiVersion: v1
metadata: {name: data}
spec: {resources: {requests: {storage: 1Gi}}}
---
kind: List
items:
  - {kind: ResourceQuota, metadata: {name: q}, spec: {hard: {requests.storage: 3Gi, pods: 4}}}
  - {kind: Secret, metadata: {name: s}, stringData: {key: hunter2}}
";
    let scenario = "manifests: [cluster.yaml]\nsteps: [resize: {claim: data, to: 4Gi}]";
    let ran =
        resizelab(folder(&[("cluster.yaml", cluster), ("a.yaml", scenario)]), "run . --trace");
    assert!(
        !ran.ends(
            1,
            &["exceeded quota: q, requested: requests.storage=3Gi", "0 passed, 1 failed\n"]
        )
        .text
        .contains("hunter2")
    );
    let inline =
        "manifests: [{kind: Secret, metadata: {name: s}, stringData: {key: hunter2} oops}]";
    assert!(
        !resizelab(folder(&[("a.yaml", inline)]), "run .")
            .ends(2, &["a.yaml:1:"])
            .text
            .contains("hunter2")
    );
}

#[test]
fn files_of_version_1_still_open() {
    let outcome = Scenario::from_file("tests/fixtures/scenario-v1.yaml").unwrap().seeds(20).run();
    assert!(outcome.passed(), "{outcome}");
    for kind in ["run", "explore", "load"] {
        let path = format!("tests/fixtures/{kind}-report-v1.json");
        let stored: serde_json::Value =
            serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        assert_eq!(
            resizelab(".", &format!("report {path} --format json")).ends(0, &[]).json(),
            stored
        );
    }
}

#[test]
fn what_is_written_reads_back_the_same() {
    let fixture = resizelab_scenarios::Found::read("tests/fixtures/scenario-v1.yaml".as_ref());
    for found in resizelab_scenarios::bundled().into_iter().chain([fixture]) {
        let mut file = found.into_result().unwrap();
        file.source.text = file.scenario.to_yaml();
        assert_eq!(
            resizelab_scenarios::Found::parse(file.source, None).into_result().unwrap().scenario,
            file.scenario
        );
    }
}

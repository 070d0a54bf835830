//! Verdicts, timelines and explanations.

use crate::{ONLINE, folder, resizelab};

#[test]
fn timelines_say_who_did_what() {
    for name in [
        "online/controller-then-node",
        "offline/refused-until-the-pod-stops",
        "flaws/rounding-livelock",
    ] {
        let ran = resizelab(".", &format!("run --filter {name}.yaml --trace")).ends(0, &[]);
        insta::assert_snapshot!(name.replace('/', "-"), ran.text);
    }
}

#[test]
fn a_failed_step_shows_its_line_what_differs_and_why() {
    let before = |step: &str| ONLINE.replace("steps:\n", &format!("steps:\n  - {step}\n"));
    let files = [
        ("attached.yaml", format!("driver: {{mode: offline}}\n{ONLINE}")),
        (
            "history.yaml",
            format!(
                "{ONLINE}  - history:\n      states:\n        - {{request: 2Gi}}\n        - {{status: NodeResizePending}}\n"
            ),
        ),
        ("property.yaml", before("editVolume: {claim: data, capacity: 5Gi}\n  - wait: 2m")),
        (
            "rbac.yaml",
            before("apiFault: {verb: patch, resource: persistentvolumeclaims/status, code: 403}"),
        ),
        ("refused.yaml", ONLINE.replace("to: 2Gi", "to: 1Mi")),
        ("undeclared.yaml", format!("violates: [capacity-is-real]\n{ONLINE}")),
    ];
    let folder = folder(&files.each_ref().map(|(name, text)| (*name, text.as_str())));
    insta::assert_snapshot!(resizelab(&folder, "run .").ends(1, &[]).text);
}

#[test]
fn each_key_of_a_match_can_fail() {
    let wrong = [
        "request: 3Gi",
        "capacity: 3Gi",
        "allocated: none",
        "status: NodeResizePending",
        "conditions: [Resizing]",
        "terminating: true",
        "deleted: true",
        "volumeCapacity: 3Gi",
        "preResizeCapacity: 2Gi",
        "backendSize: 3Gi",
        "filesystemSize: 1Gi",
        "attached: false",
        "events: [VolumeResizeFailed]",
        "noEvents: [Resizing]",
        "calls: {NodeExpandVolume: 2}",
        "calls: {NodeExpandVolume: {max: 0}}",
        "cause: too-large",
        "queueDepth: {min: 5}",
        "pod: app, phase: Pending",
        "capacity: 2Gi, count: 0",
    ];
    for keys in wrong {
        let outcome = resizelab::Scenario::from_yaml(&format!("{ONLINE}  - expect: {{{keys}}}"))
            .unwrap()
            .run();
        assert!(
            !outcome.passed() && outcome.to_string().contains("scenario:8: this does not hold"),
            "{keys}: {outcome}"
        );
    }
}

#[test]
fn the_same_seed_gives_the_same_bytes_and_another_does_not() {
    let run = |seed: u32| {
        resizelab(".", &format!("run --filter offline/ --trace --seed {seed}")).ends(0, &[]).text
    };
    assert_eq!(run(5), run(5));
    assert_ne!(run(5), run(6));
}

#[test]
fn the_command_in_a_failure_repeats_it() {
    let folder =
        folder(&[("a.yaml", &ONLINE.replace("capacity: 2Gi", "capacity: 2Gi, within: 87s"))]);
    let failed = resizelab(&folder, "run a.yaml --seeds 200").ends(1, &[]);
    let command = failed
        .text
        .lines()
        .find_map(|line| line.trim().strip_prefix("repeat: resizelab "))
        .unwrap();
    assert!(!command.contains("--seed 0 "), "{command}");
    resizelab(&folder, command).ends(1, &["within 1m27s"]);
}

#[test]
fn an_endless_loop_ends_at_the_bound_and_an_idle_month_does_not_reach_it() {
    let month = |driver: &str, steps: &str| {
        folder(&[("a.yaml", &format!("driver: {driver}\n{ONLINE}{steps}  - wait: 720h"))])
    };
    let again = "  - resize: {claim: data, to: 3Gi}\n";
    resizelab(month("{roundUpTo: 4Gi}", again), "run .")
        .ends(1, &["endless loop", "5000000 moves", "request more than 4Gi"]);
    resizelab(month("{roundUpTo: 4Gi}", ""), "run .").ends(0, &[]);
    resizelab(month("{nodeMaxSize: 2Gi}", again), "run .").ends(0, &["none is known"]);
}

#[test]
fn text_from_a_scenario_stays_text() {
    let fault = "steps:\n  - fault: {call: ControllerExpandVolume, code: INTERNAL, message: \"<b>\\e[31m\"}\n";
    let folder = folder(&[("a.yaml", &ONLINE.replace("steps:\n", fault))]);
    let ran = resizelab(&folder, "run a.yaml --trace --report r.html --report r.xml")
        .ends(1, &["<b>\\u{1b}[31m"]);
    let read = |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(!ran.text.contains('\x1b'));
    assert!(
        ["r.html", "r.xml"]
            .map(read)
            .iter()
            .all(|page| !page.contains("<b>\\") && !page.contains('\x1b'))
    );
}

#[test]
fn a_report_that_cannot_be_written_stops_the_command_before_its_work() {
    let ran = resizelab(folder(&[]), "explore --for 1h --report missing/r.json")
        .ends(2, &["cannot write missing/r.json"]);
    assert!(!ran.text.contains("searched"));
}

#[test]
fn the_schema_names_each_step_and_every_profile_is_listed() {
    let schema = resizelab(".", "schema").ends(0, &[]).json();
    assert!(schema["definitions"]["Step"].to_string().contains("\"required\":[\"consistently\"]"));
    assert_eq!(schema["additionalProperties"], false);
    resizelab(".", "profiles").ends(0, resizelab_fake_csi::Profile::NAMES);
}

//! Real programs, whose paths come from the environment: `cargo test --test conform -- --ignored`.

use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use resizelab_fake_csi::Defect;
use resizelab_fake_csi::grpc::Standalone;

use crate::support::{Lab, QUICK, Ran, assert_up_to_date};

fn program(variable: &str) -> Command {
    Command::new(std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set")))
}

struct Killed(Child);

impl Killed {
    fn start(command: &mut Command) -> Self {
        Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Killed {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

fn csi_sanity(lab: &Lab) -> Ran {
    let flag = |name: &str, path: &str| format!("--csi.{name}={}", lab.path(path).display());
    let paths =
        [flag("endpoint", "csi.sock"), flag("mountdir", "mount"), flag("stagingdir", "stage")];
    program("RESIZELAB_CSI_SANITY")
        .args(paths)
        .args(["--ginkgo.no-color", "--ginkgo.seed=1"])
        .output()
        .unwrap()
        .into()
}

#[test]
#[ignore = "needs RESIZELAB_CSI_SANITY"]
fn the_generic_profile_passes_csi_sanity() {
    let (lab, _running) = Lab::with_driver("{}", "{}");
    let ran = csi_sanity(&lab);
    assert!(ran.status == 0 && ran.stdout.contains(" 0 Failed"), "{}", ran.stdout);
}

#[test]
#[ignore = "needs RESIZELAB_GRPCURL"]
fn grpcurl_finds_the_services_by_reflection() {
    let (lab, _running) = Lab::with_driver("{}", "{}");
    let call = |method: &str, body: &str| {
        let mut grpcurl = program("RESIZELAB_GRPCURL");
        grpcurl.args(["-plaintext", "-authority", "localhost", "-d", body]);
        let ran = Ran::from(
            grpcurl
                .arg(format!("unix://{}", lab.path("csi.sock").display()))
                .arg(method)
                .output()
                .unwrap(),
        );
        ran.json()
    };
    let made = call(
        "csi.v1.Controller/CreateVolume",
        r#"{"name": "a", "volume_capabilities": [{"mount": {}}]}"#,
    );
    let request = format!(
        r#"{{"volume_id": {}, "capacity_range": {{"required_bytes": 3000000000}}}}"#,
        made["volume"]["volumeId"]
    );
    assert_eq!(
        call("csi.v1.Controller/ControllerExpandVolume", &request)["capacityBytes"],
        "3000000000"
    );
}

#[test]
#[ignore = "needs RESIZELAB_MOCK_DRIVER"]
fn the_mock_driver_of_csi_test_has_its_known_findings() {
    // With the last flag it goes on refusing a volume after that has been detached.
    let cases = [
        ("--node-expand-required", &["RNG-5"][..]),
        ("--disable-attach", &["RNG-5"]),
        ("--disable-online-expansion", &["RNG-5", "K-6"]),
    ];
    for (flags, failures) in cases {
        let lab = Lab::new();
        let mut mock = program("RESIZELAB_MOCK_DRIVER");
        let _mock = Killed::start(mock.env("CSI_ENDPOINT", lab.path("csi.sock")).arg(flags));
        let ran = lab.conform("{retryFor: 6s, tooLargeSize: none}", "");
        assert_eq!(ran.with("fail"), failures, "{flags}");
        assert_eq!(ran.verdict("CTL-3"), "warn");
        assert!(!lab.path("mnt").exists());
    }
}

#[test]
#[ignore = "needs RESIZELAB_HOSTPATH, and the right to mount"]
fn the_host_path_driver_keeps_data_and_shows_only_the_host_s_disk() {
    let lab = Lab::new();
    let mut hostpath = program("RESIZELAB_HOSTPATH");
    hostpath
        .arg(format!("--endpoint=unix://{}", lab.path("csi.sock").display()))
        .arg("--nodeid=node-1");
    let _hostpath = Killed::start(hostpath.arg("--statedir").arg(lab.path("state")));
    let ran = lab.conform("{retryFor: 6s, tooLargeSize: 2Ti, volumeModes: [Filesystem]}", "");
    assert_eq!(ran.with("fail"), ["RNG-5"]);
    assert_eq!((ran.verdict("K-15"), ran.verdict("K-16")), ("inconclusive".into(), "pass".into()));
    lab.assert_clean();
}

#[test]
#[ignore = "needs RESIZELAB_CSI_SANITY"]
fn the_published_catch_rates_are_as_measured() {
    let mut counts = [0; 3];
    let mut rows = String::new();
    for defect in Defect::all() {
        let serve = |lab: &Lab| {
            lab.serve(
                "csi.sock",
                Arc::new(Standalone::from(defect.driver.behaviour())),
                defect.wire.clone(),
            )
        };
        let finds = |ran: Ran| ["fail", "warn"].contains(&ran.verdict(&defect.rule).as_str());
        let (ours, theirs) = (Lab::new(), Lab::new());
        let _running = (serve(&ours), serve(&theirs));
        let caught = [
            finds(ours.run(&format!("conform --defect {} --format json", defect.name))),
            finds(ours.conform(QUICK, "")),
            csi_sanity(&theirs).status != 0,
        ];
        counts = std::array::from_fn(|tool| counts[tool] + usize::from(caught[tool]));
        let marks = caught.map(|caught| if caught { "caught" } else { "-" }).join(" | ");
        let incident =
            defect.incident.as_ref().map(|url| format!(" ([incident]({url}))")).unwrap_or_default();
        rows += &format!(
            "| `{}` | {}{incident} | {} | {marks} |\n",
            defect.name, defect.summary, defect.rule
        );
    }
    let path = "reports/published/catch-rate.md";
    let page = std::fs::read_to_string(crate::support::repository(path)).unwrap();
    let totals = counts.map(|count| format!("**{count} of {}**", Defect::all().len())).join(" | ");
    let heading =
        "| Defect | What the driver does | Rule | `conform` | `conform`, no config | csi-sanity |";
    let introduction = page.split("| Defect |").next().unwrap();
    assert_up_to_date(
        path,
        &format!(
            "{introduction}{heading}\n|{}\n| **All** | | | {totals} |\n{rows}",
            " --- |".repeat(6)
        ),
    );
}

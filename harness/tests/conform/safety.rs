//! Drivers that are absent, hang, die or refuse, and a user who interrupts.

use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use resizelab_fake_csi::Behaviour;
use resizelab_fake_csi::grpc::{Backend, Running, Standalone};
use resizelab_sim::csi::{Answer, Call, Code, Refusal, Rpc, Status, TrueSizes, VolumeSpec};
use resizelab_sim::{Duration, NodeId, VolumeId};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Lab, QUICK, Ran, standalone, yaml};

#[derive(Clone, Copy)]
enum Trouble {
    Hangs(Rpc),
    Refuses(Rpc, Code),
    /// The first CreateVolume makes its volume slowly.
    SlowCreate,
}

/// The lawful driver with one trouble. It says when it has come to that.
struct Troubled {
    inner: Standalone,
    trouble: Trouble,
    reached: Mutex<Option<Sender<()>>>,
}

impl Troubled {
    fn announce(&self) -> bool {
        self.reached.lock().unwrap().take().map(|reached| reached.send(())).is_some()
    }
}

#[tonic::async_trait]
impl Backend for Troubled {
    async fn behaviour(&self) -> Behaviour {
        self.inner.behaviour().await
    }

    async fn create_volume(&self, spec: VolumeSpec) -> Result<VolumeId, Status> {
        if matches!(self.trouble, Trouble::SlowCreate) && self.announce() {
            // Blocking, so that the caller's going away does not cancel it.
            std::thread::sleep(std::time::Duration::from_millis(400));
        }
        self.inner.create_volume(spec).await
    }

    async fn handle_call(&self, call: Call) -> Answer {
        match self.trouble {
            Trouble::Hangs(rpc) if rpc == call.rpc => {
                self.announce();
                Answer { takes: Duration::from_mins(60), ..self.inner.handle_call(call).await }
            }
            Trouble::Refuses(rpc, code) if rpc == call.rpc => {
                Err(Status::new(code, Refusal::Unknown, "no")).into()
            }
            _ => self.inner.handle_call(call).await,
        }
    }

    async fn true_sizes(&self, volume: VolumeId, node: Option<NodeId>) -> TrueSizes {
        self.inner.true_sizes(volume, node).await
    }
}

fn troubled(trouble: Trouble) -> (Lab, Running, Receiver<()>) {
    let (lab, (reached, has_reached)) = (Lab::new(), channel());
    let backend = Troubled { inner: standalone("{}"), trouble, reached: Mutex::new(Some(reached)) };
    let running = lab.serve("csi.sock", Arc::new(backend), yaml("{}"));
    (lab, running, has_reached)
}

fn start(lab: &Lab) -> Child {
    lab.conform_command("", "").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn assert_partial(ran: &Ran, cause: &str) {
    assert_eq!((ran.status, &ran.json()["result"]), (3, &"partial".into()), "{}", ran.stderr);
    assert!(ran.json()["stopped"].as_str().unwrap().contains(cause), "{}", ran.stderr);
    assert!(ran.stderr.contains(cause));
}

#[test]
fn an_absent_driver_is_named_and_nothing_passes() {
    let lab = Lab::new();
    let ran = lab.conform("", "");
    assert_partial(&ran, "did not reach a driver at unix://csi.sock");
    assert_eq!(ran.with("inconclusive").len(), ran.checks().len());
    assert!(!lab.path("mnt").exists());
}

#[test]
fn a_socket_that_never_speaks_is_given_up() {
    let lab = Lab::new();
    let _listener = std::os::unix::net::UnixListener::bind(lab.path("csi.sock")).unwrap();
    assert_partial(&lab.conform("{timeout: 200ms, retryFor: 1s}", ""), "Probe gave no answer");
}

#[test]
fn a_call_that_hangs_ends_the_run_and_its_work_is_undone() {
    for rpc in [Rpc::ControllerExpandVolume, Rpc::NodePublishVolume, Rpc::NodeExpandVolume] {
        let (lab, _running, _) = troubled(Trouble::Hangs(rpc));
        let ran = lab.conform("{timeout: 1s, retryFor: 1s}", "");
        assert_partial(&ran, &format!("{rpc} gave no answer"));
        assert_eq!(
            (ran.verdict("CAP-7"), ran.verdict("K-15")),
            ("pass".into(), "inconclusive".into())
        );
        lab.assert_clean();
    }
}

#[test]
fn an_interrupt_removes_what_is_published_or_still_being_made() {
    let cases =
        [(Trouble::Hangs(Rpc::NodeExpandVolume), Signal::INT), (Trouble::SlowCreate, Signal::TERM)];
    for (trouble, signal) in cases {
        let (lab, _running, has_reached) = troubled(trouble);
        let child = start(&lab);
        has_reached.recv().unwrap();
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_partial(&child.wait_with_output().unwrap().into(), "interrupted");
        lab.assert_clean();
    }
}

#[test]
fn a_driver_that_dies_leaves_a_partial_report_that_lists_its_volume() {
    let (lab, running, has_reached) = troubled(Trouble::Hangs(Rpc::NodeExpandVolume));
    let child = start(&lab);
    has_reached.recv().unwrap();
    drop(running);
    let ran: Ran = child.wait_with_output().unwrap().into();
    assert_partial(&ran, "NodeExpandVolume");
    assert_eq!(ran.verdict("CTL-1"), "pass");
    let leftover = ran.json()["leftovers"][0].to_string();
    assert!(leftover.contains("volume resizelab-") && leftover.contains("id fake-"), "{leftover}");
}

#[test]
fn a_volume_that_cannot_be_unpublished_is_listed_and_its_data_kept() {
    let (lab, _running, _) = troubled(Trouble::Refuses(Rpc::NodeUnpublishVolume, Code::Internal));
    let ran = lab.conform(QUICK, "--only K-16");
    let leftover = ran.json()["leftovers"][0].as_str().unwrap().to_owned();
    let target =
        leftover.split("published at ").nth(1).and_then(|rest| rest.split(')').next()).unwrap();
    assert!(std::path::Path::new(target).join("resizelab-canary").exists());
}

#[test]
fn a_failed_mount_is_undone_and_verifies_nothing_about_the_node() {
    let (lab, _running, _) = troubled(Trouble::Refuses(Rpc::NodeStageVolume, Code::Internal));
    let ran = lab.conform(QUICK, "");
    assert_eq!((ran.with("fail"), &ran.json()["result"]), (vec![], &"partial".into()));
    assert_eq!(
        (ran.verdict("CTL-9"), ran.verdict("NOD-1")),
        ("pass".into(), "inconclusive".into())
    );
    lab.assert_clean();
}

#[test]
fn a_run_that_expands_nothing_is_never_a_success() {
    let cases = [
        (
            "{mode: none, controllerExpand: false, nodeExpand: false}",
            "does not advertise EXPAND_VOLUME",
        ),
        ("{refuseAll: INTERNAL}", "refused with INTERNAL"),
        ("{needsSecrets: controller}", "give `secrets`"),
        ("{maxSize: 1Mi}", "CreateVolume was refused"),
    ];
    for (driver, cause) in cases {
        let (lab, _running) = Lab::with_driver(driver, "{}");
        assert_partial(&lab.conform(QUICK, ""), cause);
        lab.assert_clean();
    }
    let (lab, _running) = Lab::with_driver("{}", "{}");
    assert_partial(&lab.conform("", "--only CTL-5"), "no rule was checked");
}

#[test]
fn the_fake_driver_replaces_only_a_stale_socket_and_listens_only_on_loopback() {
    let (lab, _running) = Lab::with_driver("{}", "{}");
    assert_eq!(lab.run("driver --endpoint csi.sock").status, 3);
    lab.write("precious", "data");
    assert_eq!(lab.run("driver --endpoint precious").status, 2);
    assert_eq!(lab.read("precious"), "data");
    assert!(lab.run("driver --endpoint 0.0.0.0:0").stderr.contains("only on loopback"));

    drop(std::os::unix::net::UnixListener::bind(lab.path("stale.sock")).unwrap());
    let mut driver =
        lab.command("driver --endpoint stale.sock --profile ceph-rbd").spawn().unwrap();
    let ran = lab.run("conform --endpoint stale.sock --only CAP-7 --format json");
    kill_process(Pid::from_child(&driver), Signal::TERM).unwrap();
    assert!(driver.wait().unwrap().success() && !lab.path("stale.sock").exists());
    assert_eq!(ran.json()["driver"]["name"], "rbd.ceph.resizelab.io");
}

//! What the cluster does with the objects of a client.

use resizelab::{Cluster, Scenario};
use serde_json::json;

use crate::client::*;

pub fn start(scenario: &str) -> (Cluster, Client) {
    let scenario = Scenario::from_yaml(scenario).unwrap();
    let cluster = Cluster::builder().scenario(&scenario).speed_up(1000.0).start().unwrap();
    let client = Client::new(cluster.kubeconfig());
    (cluster, client)
}

#[test]
fn a_new_claim_is_bound_used_grown_and_reclaimed() {
    let (_cluster, client) = start("driver: {roundUpTo: 1Gi}");
    let (data, app) = (format!("{CLAIMS}/data"), format!("{PODS}/app"));
    client.post(PODS, &pod("app", &["data", "logs"])).ok();
    assert_eq!(client.post(CLAIMS, &claim("data", "1500Mi")).ok()["status"]["phase"], "Pending");
    let bound = client.until(&data, "/status/capacity/storage", "2Gi");
    assert_eq!(client.get(&app).ok()["status"]["phase"], "Pending", "its other claim is missing");
    client.post(CLAIMS, &claim("logs", "1Gi")).ok();
    client.until(&app, "/status/phase", "Running");

    client.merge(&data, &request("5Gi")).ok();
    assert_eq!(
        client.until(&data, "/status/capacity/storage", "5Gi")["status"].get("conditions"),
        None
    );
    let events = "/api/v1/events?fieldSelector=involvedObject.name%3Ddata,reason%3DResizing";
    client.until(events, "/items/0/involvedObject/uid", bound["metadata"]["uid"].clone());

    assert!(
        client.delete(&data).ok()["metadata"]["deletionTimestamp"].is_string(),
        "the pod holds it"
    );
    client.delete(&app).ok();
    for gone in [app, data, format!("{VOLUMES}/{}", text(&bound["spec"]["volumeName"]))] {
        client.until(&gone, "/code", 404);
    }
}

#[test]
fn a_fault_of_the_scenario_shows_on_the_claim() {
    let (_cluster, client) = start(
        "claims: [{name: data, size: 1Gi}]
steps: [fault: {call: ControllerExpandVolume, code: OUT_OF_RANGE, above: 10Gi, message: too much}]",
    );
    let data = format!("{CLAIMS}/data");
    client.merge(&data, &request("20Gi")).ok();
    let failed = client.until(
        &data,
        "/status/allocatedResourceStatuses/storage",
        "ControllerResizeInfeasible",
    );
    assert!(
        failed["status"]["conditions"].to_string().contains("code = OutOfRange desc = too much")
    );
    client.merge(&data, &request("5Gi")).ok();
    client.until(&data, "/status/allocatedResourceStatuses/storage", "NodeResizePending");
}

#[test]
fn fields_that_the_model_lacks_survive_its_writes() {
    let (_cluster, client) = start("driver: {nodeExpand: false}");
    let data = format!("{CLAIMS}/data");
    let extras = yaml(
        "
metadata:
  labels: {tier: db}
  annotations: {example.com/note: \"<ü>\"}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: u, controller: false}]
spec: {dataSource: {apiGroup: example.com, kind: Backup, name: old}, volumeAttributesClassName: fast}
status: {conditions: [{type: Custom, status: 'False', reason: Why}]}",
    );
    client.post(CLAIMS, &merged(claim("data", "1Gi"), &extras)).ok();
    client.until(&data, "/status/phase", "Bound");
    client.merge(&format!("{data}/status"), &extras).ok();
    client.merge(&data, &request("2Gi")).ok();
    let mut grown = client.until(&data, "/status/capacity/storage", "2Gi");
    grown["status"]["conditions"][0] = merged(
        grown["status"]["conditions"][0].take(),
        &yaml("{lastProbeTime: null, lastTransitionTime: null}"),
    );
    assert_eq!(merged(grown.clone(), &extras), grown);
}

#[test]
fn a_finalizer_holds_an_object_and_its_namespace() {
    let (_cluster, client) = start("version: 1");
    let (namespace, claims) =
        ("/api/v1/namespaces/demo", "/api/v1/namespaces/demo/persistentvolumeclaims");
    let (data, held) =
        (format!("{claims}/data"), json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    assert_eq!(
        client.post(claims, &claim("data", "1Gi")).body["message"],
        "namespaces \"demo\" not found"
    );
    client.post("/api/v1/namespaces", &json!({"metadata": {"name": "demo"}})).ok();
    client.post(claims, &merged(claim("data", "1Gi"), &held)).ok();
    client.delete(namespace).ok();
    client.until(&data, "/metadata/finalizers", held["metadata"]["finalizers"].clone());
    assert_eq!(client.post(claims, &claim("late", "1Gi")).code, 403);
    client.merge(&data, &json!({"metadata": {"finalizers": null}})).ok();
    client.until(namespace, "/code", 404);
    client.until(VOLUMES, "/items", json!([]));
}

#[test]
fn a_released_volume_can_be_offered_again() {
    let (_cluster, client) = start("claims: [{name: old, size: 3Gi}]");
    let volume = format!("{VOLUMES}/pv-old");
    client.delete(&format!("{CLAIMS}/old")).ok();
    client.until(&volume, "/status/phase", "Released");
    client.merge(&volume, &json!({"spec": {"claimRef": null}})).ok();
    client.post(CLAIMS, &claim("new", "1Gi")).ok();
    client.until(&format!("{CLAIMS}/new"), "/status/capacity/storage", "3Gi");
}

#[test]
fn what_is_not_supported_or_malformed_is_refused_by_name() {
    let (_cluster, client) = start("claims: [{name: data, size: 1Gi}]");
    let (data, deep) = (format!("{CLAIMS}/data"), "[".repeat(100_000));
    let doubling =
        json!(vec![json!({"op": "copy", "from": "/spec", "path": "/spec/accessModes/-"}); 64]);
    let cases = [
        (
            "GET",
            "/apis/apps/v1/deployments",
            "json",
            "",
            404,
            "does not serve /apis/apps/v1/deployments",
        ),
        ("GET", &format!("{PODS}/app/log"), "json", "", 404, "does not serve"),
        ("GET", &format!("{CLAIMS}?labelSelector=a%20in%20b"), "json", "", 400, "expected: '('"),
        (
            "GET",
            &format!("{CLAIMS}?fieldSelector=spec.x%3Dy"),
            "json",
            "",
            400,
            "field label not supported",
        ),
        (
            "GET",
            &format!("{CLAIMS}?resourceVersion=99999"),
            "json",
            "",
            504,
            "Too large resource version",
        ),
        ("PATCH", &data, "apply-patch+yaml", "{}", 415, "server-side apply"),
        ("PATCH", &data, "merge-patch+json", "[]", 400, "error decoding patch"),
        ("PATCH", &data, "json-patch+json", &deep, 400, "error decoding patch"),
        ("PATCH", &data, "json-patch+json", &doubling.to_string(), 413, "the JSON patch"),
        (
            "PATCH",
            &data,
            "json-patch+json",
            r#"[{"op":"replace","path":"","value":1}]"#,
            422,
            "cannot unmarshal number",
        ),
        ("POST", &data, "json", "{}", 405, "does not allow this method"),
        ("POST", CLAIMS, "json", "{\"metadata\":", 400, "EOF"),
        ("POST", CLAIMS, "json", r#"{"spec":7}"#, 400, "cannot unmarshal number"),
        ("POST", CLAIMS, "vnd.kubernetes.protobuf", "k8s\0\x12\x7f", 400, "cut off"),
        ("POST", CLAIMS, "xml", "<a/>", 415, "unknown format"),
        ("POST", CLAIMS, "json", &" ".repeat(8 << 20), 413, "limit is 3145728"),
    ];
    for (method, path, subtype, body, code, words) in cases {
        let answer = client.send(method, path, subtype, body);
        assert!(
            answer.code == code && text(&answer.body["message"]).contains(words),
            "{method} {path} {body:.80}: {answer:?}"
        );
    }
    assert_eq!(client.exchange(b"\x01nonsense\r\n\r\n").unwrap().0.code, 400);
    assert_eq!(client.get(&data).code, 200);
}

#[test]
fn a_claim_of_a_missing_class_is_told_so() {
    let (_cluster, client) = start("version: 1");
    let mut lost = claim("data", "1Gi");
    lost["spec"]["storageClassName"] = "gp3".into();
    client.post(CLAIMS, &lost).ok();
    let events = "/api/v1/events?fieldSelector=reason%3DProvisioningFailed";
    client.until(events, "/items/0/message", "storageclass.storage.k8s.io \"gp3\" not found");
}

/// `markOverallExpansionAsFinished` writes the annotation, and `markPVCResizeFinished` does not.
#[test]
fn only_the_recovery_flow_notes_that_no_node_step_is_needed() {
    for recovery in [true, false] {
        let (_cluster, client) = start(&format!(
            "driver: {{nodeExpand: false}}
resizer: {{recovery: {recovery}}}
claims: [{{name: data, size: 1Gi}}]"
        ));
        let data = format!("{CLAIMS}/data");
        client.merge(&data, &request("2Gi")).ok();
        let grown = client.until(&data, "/status/capacity/storage", "2Gi");
        assert_eq!(grown["metadata"].to_string().contains("node-expansion-not-required"), recovery);
    }
}

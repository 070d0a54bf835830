//! Lists and watches.

use std::io::Write;

use serde_json::{Value, json};

use crate::client::*;
use crate::objects::start;

const MAPS: &str = "/api/v1/namespaces/default/configmaps";

fn map(name: &str, tier: &str) -> Value {
    json!({"metadata": {"name": name, "labels": {"tier": tier}}})
}

fn version(object: &Value) -> &str {
    text(&object["metadata"]["resourceVersion"])
}

fn brief((change, object): (String, Value)) -> String {
    format!("{change} {}", text(&object["metadata"]["name"]))
}

#[test]
fn a_watch_resumes_from_a_version_and_follows_its_selector() {
    let (_cluster, client) = start("version: 1");
    client.post(MAPS, &map("a", "db")).ok();
    let listed = client.get(MAPS).ok();
    client.post(MAPS, &map("b", "web")).ok();
    client.merge(&format!("{MAPS}/b"), &map("b", "db")).ok();
    let watch = client
        .watch(MAPS, &format!("resourceVersion={}&labelSelector=tier%3Ddb", version(&listed)));
    for patch in [json!({}), json!({"data": {"k": "v"}}), map("a", "web")] {
        client.merge(&format!("{MAPS}/a"), &patch).ok();
    }
    client.delete(MAPS).ok();
    assert_eq!(
        watch.take(4).map(brief).collect::<Vec<_>>(),
        ["ADDED b", "MODIFIED a", "DELETED a", "DELETED b"]
    );
}

#[test]
fn selectors_narrow_a_list() {
    let (_cluster, client) = start("version: 1");
    for object in [map("a", "db"), map("b", "7"), json!({"metadata": {"name": "c"}})] {
        client.post(MAPS, &object).ok();
    }
    let cases = [
        ("labelSelector=tier", "ab"),
        ("labelSelector=!tier", "c"),
        ("labelSelector=tier!%3Ddb", "bc"),
        ("labelSelector=tier+in+(db,+7),tier+notin+(7)", "a"),
        ("labelSelector=tier%3E6", "b"),
        ("fieldSelector=metadata.name!%3Da,metadata.namespace%3D%3Ddefault", "bc"),
    ];
    for (query, expected) in cases {
        let list = client.get(&format!("{MAPS}?{query}")).ok();
        let names: String = list["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| text(&item["metadata"]["name"]))
            .collect();
        assert_eq!(names, expected, "{query}");
    }
}

#[test]
fn a_streaming_list_and_a_timeout_each_end_with_a_bookmark() {
    let (_cluster, client) = start("claims: [{name: data, size: 1Gi}]");
    let query = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
    let watch = client.watch(CLAIMS, &format!("{query}&timeoutSeconds=3"));
    let other = client.post(MAPS, &map("a", "db")).ok();
    let events: Vec<_> = watch.collect();
    assert_eq!(
        events.iter().cloned().map(brief).collect::<Vec<_>>(),
        ["ADDED data", "BOOKMARK ", "BOOKMARK "]
    );
    assert_eq!(events[1].1["metadata"]["annotations"]["k8s.io/initial-events-end"], "true");
    assert_eq!(version(&events[2].1), version(&other));
}

#[test]
fn a_watcher_that_does_not_read_is_dropped_and_its_version_expires() {
    const WRITES: usize = 48;
    let (_cluster, client) = start("version: 1");
    let from = format!("resourceVersion={}", version(&client.post(MAPS, &map("a", "db")).ok()));
    let stalled = client.watch(MAPS, &from);
    for count in 0..WRITES {
        client
            .merge(&format!("{MAPS}/a"), &json!({"data": {"k": "x".repeat((1 << 20) + count)}}))
            .ok();
    }
    assert!(stalled.count() < WRITES);
    let events: Vec<_> = client.watch(MAPS, &from).collect();
    assert_eq!((events.len(), events[0].0.as_str()), (1, "ERROR"));
    assert_eq!((&events[0].1["code"], text(&events[0].1["reason"])), (&json!(410), "Expired"));
}

#[test]
fn clients_that_vanish_or_stall_harm_no_other() {
    let (_cluster, client) = start("version: 1");
    let (_silent, watch) = (client.connect().unwrap(), client.watch(MAPS, ""));
    drop(client.watch(MAPS, ""));
    let (mut half, body) = (client.connect().unwrap(), map("half", "db").to_string());
    half.get_mut()
        .write_all((client.head("POST", MAPS, "json", body.len() + 1) + &body).as_bytes())
        .unwrap();
    drop(half);
    client.post(MAPS, &map("whole", "db")).ok();
    client.delete(MAPS).ok();
    assert_eq!(watch.take(2).map(brief).collect::<Vec<_>>(), ["ADDED whole", "DELETED whole"]);
}

//! Reports that the first release wrote, which every later one must open. Never make them again.

use resizelab_reports::render::{Format, read_saved, render};
use serde_json::Value;

const FIXTURES: [(&str, &str); 2] = [
    (include_str!("fixtures/conform-v1.json"), "CTL-9"),
    (include_str!("fixtures/run-v1.json"), "did not come true"),
];

/// Keys may have been added since, and none removed or changed.
fn assert_kept(old: &Value, new: &Value, at: &str) {
    match old {
        Value::Object(keys) => {
            keys.iter().for_each(|(key, value)| assert_kept(value, &new[key], key))
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| assert_kept(item, &new[index], at))
        }
        _ => assert_eq!(old, new, "{at}"),
    }
}

#[test]
fn version_1_reports_open_and_keep_every_key() {
    for (saved, finding) in FIXTURES {
        let report = read_saved(saved.as_bytes(), "").unwrap().remove(0).1;
        for format in
            [Format::Terminal, Format::Html, Format::Markdown, Format::Junit, Format::Yaml]
        {
            assert!(render(&report, format).contains(finding), "{format:?}");
        }
        let [old, new] =
            [saved, &render(&report, Format::Json)].map(|json| serde_json::from_str(json).unwrap());
        assert_kept(&old, &new, "the report");
    }
}

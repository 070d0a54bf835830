//! The docs say what the product does.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::{folder, resizelab};

const PAGES: [&str; 5] =
    ["README.md", "docs/scenarios.md", "docs/explore.md", "docs/load.md", "docs/findings.md"];

/// The fenced blocks of a page that are in this language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(format!("../{page}")).unwrap();
    text.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .map(str::to_owned)
        .collect()
}

/// A `yaml` block that begins with `# NAME.yaml` is a scenario, and with `# NAME.yml` a manifest. In a `console` block, each command
/// must print what follows it, if anything does, and `...` ends the comparison.
#[test]
fn the_examples_run_and_print_what_the_docs_show() {
    let mut commands = 0;
    for page in PAGES {
        let files = blocks(page, "yaml");
        let named = files
            .iter()
            .filter_map(|text| Some((text.lines().next()?.strip_prefix("# ")?, text.as_str())));
        let named: Vec<_> =
            named.filter(|(name, _)| name.ends_with(".yaml") || name.ends_with(".yml")).collect();
        let folder = folder(&named);
        named.iter().filter(|(name, _)| name.ends_with(".yaml")).for_each(|(name, _)| {
            drop(resizelab::Scenario::from_file(folder.path().join(name)).unwrap())
        });
        for example in
            blocks(page, "console").iter().flat_map(|block| block.split("$ resizelab ").skip(1))
        {
            let (arguments, shown) = example.split_once('\n').unwrap();
            let ran = resizelab(&folder, arguments);
            let expected = shown.split("\n...\n").next().unwrap();
            assert!(
                ran.text.starts_with(expected) && (ran.status == 0 || !shown.is_empty()),
                "{page}: {arguments}\n{}",
                ran.text
            );
            commands += 1;
        }
    }
    assert!(commands >= 8, "only {commands} examples were found");
}

/// `UPDATE_DOCS=1` writes the page instead.
#[test]
fn the_index_lists_the_library() {
    let mut by_symptom: BTreeMap<String, String> = BTreeMap::new();
    for file in resizelab_scenarios::bundled().into_iter().map(|found| found.into_result().unwrap())
    {
        let (scenario, path) = (file.scenario, file.source.name);
        assert!(!scenario.symptom.is_empty(), "{path} has no symptom");
        let links: String =
            scenario.links.iter().map(|link| format!(" ([source]({link}))")).collect();
        let rows = by_symptom.entry(scenario.symptom).or_default();
        writeln!(
            rows,
            "| [{}](../scenarios/library/{path}) | {}{links} |",
            path.trim_end_matches(".yaml"),
            scenario.name
        )
        .unwrap();
    }
    let mut page = "# The scenario library, by symptom\n\n\
        Find what you see, then run its scenario with `resizelab run --filter PATH --trace`. To try a way out, copy the file\n\
        and add steps. This page is generated: `UPDATE_DOCS=1 cargo test --test scenarios index`.\n"
        .to_owned();
    by_symptom.iter().for_each(|(symptom, rows)| {
        write!(page, "\n## {symptom}\n\n| Scenario | What it shows |\n|---|---|\n{rows}").unwrap()
    });
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write("../docs/library.md", &page).unwrap();
    }
    assert!(
        std::fs::read_to_string("../docs/library.md").unwrap() == page,
        "docs/library.md is out of date; see its first lines"
    );
}

#[test]
fn every_cause_is_explained() {
    let page = std::fs::read_to_string("../docs/causes.md").unwrap();
    for cause in resizelab_sim::diagnosis::Cause::NAMES {
        assert!(page.contains(&format!("| `{cause}` |")), "{cause}");
    }
}

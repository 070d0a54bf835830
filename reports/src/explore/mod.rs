//! The report of `resizelab explore`.

mod present;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExploreReport {
    pub result: SearchResult,
    /// The scenario that it went on from, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scenario_file: Option<String>,
    pub seed: u64,
    /// Known flaws of Kubernetes fail the search too.
    pub strict: bool,
    /// Whether it did all that it set out to. A search that was cut short proves nothing.
    pub finished: bool,
    /// Generated cases that were run.
    pub cases: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shards: Option<Shards>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exhaustive: Option<Exhaustive>,
    pub findings: Vec<Finding>,
    /// The ids of what was seen, but whose scenario does not show it again. The search is then partial.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_replayed: Vec<String>,
    pub coverage: Coverage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SearchResult {
    Pass,
    /// Nothing failed in the part that was searched.
    #[default]
    Partial,
    Fail,
}

/// Which parts of the cases a report covers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shards {
    /// Counted from 0.
    pub indexes: Vec<u64>,
    pub of: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exhaustive {
    pub states: u64,
    pub moves: u64,
    /// The most moves that any state is from the start.
    pub depth: u64,
    /// What was searched, one bound to a line.
    pub bounds: Vec<String>,
}

/// All breaches of one property that have one cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// The stem of its file.
    pub id: String,
    /// None if a step of the scenario failed, or the run did not end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub property: Option<String>,
    /// Whether it is a known flaw of Kubernetes itself.
    pub known: bool,
    pub title: String,
    pub message: String,
    /// How many cases or states showed it.
    pub count: u64,
    /// The number of the case or state that was made into the scenario.
    pub first_seen: u64,
    pub step_count: usize,
    /// The text of a scenario that shows it.
    pub scenario: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// Changes of `allocatedResourceStatuses`.
    pub transitions: Vec<Transition>,
    /// The rows of the decision tables.
    pub rows: Vec<Reached>,
    /// The kinds of fault that had an effect.
    pub faults: Vec<Reached>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transition {
    pub from: String,
    pub to: String,
    pub by: String,
    pub count: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reached {
    pub name: String,
    /// In how many cases or states.
    pub count: u64,
}

impl ExploreReport {
    /// Sets `result` from the findings, and puts those that fail it first.
    pub fn judged(mut self) -> Self {
        self.findings.sort_by(|a, b| (a.known, &a.id).cmp(&(b.known, &b.id)));
        self.coverage
            .transitions
            .sort_by(|a, b| (&a.from, &a.to, &a.by).cmp(&(&b.from, &b.to, &b.by)));
        self.not_replayed.sort_unstable();
        self.not_replayed.dedup();
        let searched = self.finished
            && self.not_replayed.is_empty()
            && (self.cases > 0 || self.exhaustive.is_some());
        self.result = match self.findings.iter().any(|finding| self.strict || !finding.known) {
            true => SearchResult::Fail,
            false if searched => SearchResult::Pass,
            false => SearchResult::Partial,
        };
        self
    }

    /// The shards of one search as one report. It is partial if a shard is missing.
    pub fn merge(reports: Vec<Self>) -> Result<Self, String> {
        let mut reports = reports.into_iter();
        let mut whole = reports.next().ok_or("there is no report to merge")?;
        for shard in reports {
            whole.absorb(shard)?;
        }
        whole.finished &=
            whole.shards.as_ref().is_none_or(|shards| shards.indexes.len() as u64 == shards.of);
        Ok(whole.judged())
    }

    fn absorb(&mut self, other: Self) -> Result<(), String> {
        let same_search = (&self.scenario_file, self.seed, self.strict)
            == (&other.scenario_file, other.seed, other.strict);
        let Some((mine, theirs)) =
            self.shards.as_mut().zip(other.shards).filter(|(a, b)| same_search && a.of == b.of)
        else {
            return Err("only the shards of one search can be merged: the same scenario, seed, --strict and number of shards".to_owned());
        };
        if let Some(twice) = theirs.indexes.iter().find(|index| mine.indexes.contains(index)) {
            return Err(format!("shard {twice}/{} is given twice", mine.of));
        }
        mine.indexes.extend(theirs.indexes);
        mine.indexes.sort_unstable();
        self.not_replayed.extend(other.not_replayed);
        (self.cases, self.finished) =
            (self.cases.saturating_add(other.cases), self.finished && other.finished);
        merge_rows(
            &mut self.findings,
            other.findings,
            |f| f.id.clone(),
            |kept, new| {
                let count = kept.count.saturating_add(new.count);
                *kept = Finding {
                    count,
                    ..if new.first_seen < kept.first_seen { new } else { kept.clone() }
                };
            },
        );
        let (mine, theirs) = (&mut self.coverage, other.coverage);
        let edge = |t: &Transition| format!("{} {} {}", t.from, t.to, t.by);
        merge_rows(&mut mine.transitions, theirs.transitions, edge, |kept, new| {
            kept.count = kept.count.saturating_add(new.count)
        });
        for (mine, theirs) in [(&mut mine.rows, theirs.rows), (&mut mine.faults, theirs.faults)] {
            merge_rows(
                mine,
                theirs,
                |row| row.name.clone(),
                |kept, new| kept.count = kept.count.saturating_add(new.count),
            );
        }
        Ok(())
    }
}

fn merge_rows<T>(
    rows: &mut Vec<T>,
    more: Vec<T>,
    key: impl Fn(&T) -> String,
    combine: impl Fn(&mut T, T),
) {
    let places: std::collections::HashMap<String, usize> = rows.iter().map(&key).zip(0..).collect();
    for row in more {
        match places.get(&key(&row)) {
            Some(index) => combine(&mut rows[*index], row),
            None => rows.push(row),
        }
    }
}

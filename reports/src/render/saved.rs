//! Reading the JSON that an earlier run wrote.

use serde::Deserialize;

use crate::{FORMAT_VERSION, Report};

/// The largest saved report that is read.
pub const SAVED_BYTES_MAX: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum SavedError {
    #[error("not JSON: {0}. Save a report with --report FILE.json")]
    NotJson(serde_json::Error),
    #[error("not a resizelab report: it has no formatVersion")]
    NotAReport,
    #[error(
        "it has formatVersion {0}, and this resizelab reads up to {FORMAT_VERSION}: use a newer release"
    )]
    Newer(u64),
    #[error("the report is damaged: {0}")]
    Damaged(serde_json::Error),
}

/// What every version has.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    format_version: u64,
    kind: Option<String>,
}

#[derive(Deserialize)]
struct Compared {
    labels: Vec<String>,
    reports: Vec<Report>,
}

/// The report in a file under `label`, or those of a saved comparison under their own.
pub fn read_saved(bytes: &[u8], label: &str) -> Result<Vec<(String, Report)>, SavedError> {
    // This follows a byte-order mark, such as the one of the UTF-16 that PowerShell's `>` writes.
    let text = &*encoding_rs::UTF_8.decode(bytes).0;
    let envelope: Envelope = serde_json::from_str(text)
        .map_err(|e| if e.is_data() { SavedError::NotAReport } else { SavedError::NotJson(e) })?;
    if envelope.format_version > FORMAT_VERSION.into() {
        return Err(SavedError::Newer(envelope.format_version));
    }
    let reports = match envelope.kind.as_deref() {
        Some(super::comparison::KIND) => serde_json::from_str(text)
            .map(|c: Compared| c.labels.into_iter().zip(c.reports).collect()),
        _ => serde_json::from_str(text).map(|report| vec![(label.to_owned(), report)]),
    };
    reports.map_err(SavedError::Damaged)
}

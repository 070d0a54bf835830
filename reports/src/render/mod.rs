//! A report as the bytes of a file.

use std::path::Path;

use crate::Report;
use crate::terminal::Terminal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// With colour codes.
    Terminal,
    Json,
    Yaml,
}

impl Format {
    /// The extensions that `of_path` knows, for messages.
    pub const EXTENSIONS: &str = ".json or .yaml";

    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "json" => Some(Self::Json),
            "yaml" | "yml" => Some(Self::Yaml),
            _ => None,
        }
    }
}

pub fn render(report: &Report, format: Format) -> String {
    const PLAIN_DATA: &str = "a report is plain data with string keys";
    match format {
        Format::Terminal => {
            let mut out = Terminal::default();
            report.content().write_terminal(&mut out);
            out.into_string()
        }
        Format::Json => serde_json::to_string_pretty(report).expect(PLAIN_DATA) + "\n",
        Format::Yaml => serde_yaml::to_string(report).expect(PLAIN_DATA),
    }
}

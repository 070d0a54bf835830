//! The report of `resizelab conform`.

use serde::{Deserialize, Serialize};

use crate::Present;
use crate::document::{Block, Suite};
use crate::terminal::Terminal;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ConformReport {}

impl Present for ConformReport {
    fn title(&self) -> String {
        "Conformance".to_owned()
    }

    fn write_terminal(&self, _: &mut Terminal) {}

    fn blocks(&self) -> Vec<Block> {
        Vec::new()
    }

    fn suites(&self) -> Vec<Suite> {
        Vec::new()
    }
}

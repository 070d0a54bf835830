//! Text for a terminal, in which nothing from a user or a driver can act as an escape sequence.

use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};

use crate::document::Tone;

/// Lines with colour codes. Whoever prints them strips the codes where they are not wanted.
#[derive(Debug, Default)]
pub struct Terminal {
    text: String,
    plain: bool,
}

impl Terminal {
    pub fn plain() -> Self {
        Self { text: String::new(), plain: true }
    }

    pub fn write(&mut self, tone: Tone, text: impl Display) -> &mut Self {
        let style = match tone {
            _ if self.plain => Style::new(),
            Tone::Plain => Style::new(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Bad => AnsiColor::Red.on_default().bold(),
            Tone::Warning => AnsiColor::Yellow.on_default(),
            Tone::Quiet => Style::new().dimmed(),
        };
        let _ = write!(self.text, "{style}{}{style:#}", visible(&text.to_string()));
        self
    }

    /// Writes plain text and ends the line.
    pub fn line(&mut self, text: impl Display) {
        self.write(Tone::Plain, text).end_line();
    }

    pub fn end_line(&mut self) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    /// Writes rows in columns as wide as their widest cell. The first row is the heading.
    pub fn table(&mut self, indent: &str, rows: &[Vec<String>]) {
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        let width = |column: usize| {
            rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max()
        };
        let widths: Vec<usize> = (0..columns).filter_map(width).collect();
        for (index, row) in rows.iter().enumerate() {
            let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  "));
            let tone = if index == 0 { Tone::Quiet } else { Tone::Plain };
            self.write(tone, format_args!("{indent}{}", cells.collect::<String>().trim_end()));
            self.end_line();
        }
    }

    pub fn into_string(self) -> String {
        self.text
    }
}

/// `text` with control characters, line breaks and bidirectional overrides spelled out.
pub fn visible(text: &str) -> String {
    let acts =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if acts(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

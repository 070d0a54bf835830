//! Figures as shapes with coordinates. A template writes them as SVG, and the style sheet colours
//! them by class, so that they follow the reader's light or dark scheme.

pub(super) mod graph;
pub(super) mod plot;
pub(super) mod timeline;

use askama::Template;

use crate::document::{Block, Cell};

const WIDTH: f64 = 960.0;
/// The classes of lines, in the order of use.
const SERIES: [&str; 6] = ["s0", "s1", "s2", "s3", "s4", "s5"];

#[derive(Default, Template)]
#[template(path = "figure.html")]
pub(super) struct Figure {
    caption: String,
    height: f64,
    /// The class of a line or a mark, and what it stands for.
    legend: Vec<(&'static str, String)>,
    paths: Vec<Path>,
    labels: Vec<Label>,
}

struct Path {
    class: String,
    data: String,
    tooltip: String,
}

struct Label {
    class: &'static str,
    x: f64,
    y: f64,
    text: String,
}

impl Figure {
    fn path(&mut self, class: impl Into<String>, data: String, tooltip: impl Into<String>) {
        self.paths.push(Path { class: class.into(), data, tooltip: tooltip.into() });
    }

    fn grid(&mut self, from: (f64, f64), to: (f64, f64)) {
        self.path("grid", polyline([from, to]), "");
    }

    fn label(&mut self, class: &'static str, (x, y): (f64, f64), text: impl ToString) {
        self.labels.push(Label { class, x: x.round(), y: y.round(), text: text.to_string() });
    }
}

fn polyline(points: impl IntoIterator<Item = (f64, f64)>) -> String {
    let steps = points.into_iter().map(|(x, y)| format!("{x:.1} {y:.1}"));
    format!("M{}", steps.collect::<Vec<_>>().join("L"))
}

fn dot((x, y): (f64, f64)) -> String {
    format!("M{:.1} {y:.1}a4 4 0 1 0 8 0a4 4 0 1 0-8 0", x - 4.0)
}

/// Maps a range of values onto a range of coordinates.
fn scale(values: (f64, f64), onto: (f64, f64)) -> impl Fn(f64) -> f64 {
    move |value| match values.1 - values.0 {
        span if span > 0.0 => onto.0 + (value - values.0) / span * (onto.1 - onto.0),
        _ => (onto.0 + onto.1) / 2.0,
    }
}

fn shortened(text: &str, chars_max: usize) -> String {
    match text.char_indices().nth(chars_max) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

fn plain_table<const N: usize>(
    columns: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Block {
    let rows = rows.map(|row| row.map(Cell::plain).into()).collect();
    Block::Table { columns: columns.map(str::to_owned).into(), rows }
}

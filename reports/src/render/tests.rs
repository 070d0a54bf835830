//! Every kind of block, with hostile text in every field.

use super::{html, markdown};
use crate::document::{Block, Cell, Graph, Plot, Tone};
use crate::run::{Entry, EntryKind, SizeSeries, Sizes, Timeline};

const HOSTILE: &str = "<img src=x onerror=\"a()\"></pre></svg> [a](b) | ```\n# \x1b[2J";

fn every_block(text: &str) -> Vec<Block> {
    let (t, cell) = (|| text.to_owned(), || Cell::new(Tone::Bad, text));
    let sizes = Sizes {
        seconds: 0.0,
        request: i64::MAX,
        volume_capacity: 0,
        capacity: -1,
        backend_size: None,
        filesystem_size: Some(1),
    };
    let timeline = Timeline {
        entries: vec![Entry {
            seconds: 1e9,
            component: t(),
            kind: EntryKind::Call,
            text: t(),
            failed: true,
        }],
        sizes: vec![SizeSeries { claim: t(), points: vec![sizes] }],
        end_seconds: 0.0,
    };
    vec![
        Block::Heading(t()),
        Block::Paragraph(t()),
        Block::Notice(cell()),
        Block::Summary(vec![(t(), cell())]),
        Block::Facts(vec![(t(), t())]),
        Block::Table { columns: vec![t()], rows: vec![vec![cell()], vec![Cell::plain(text)]] },
        Block::Details { badge: cell(), title: t(), open: true, blocks: vec![Block::Heading(t())] },
        Block::Timeline(timeline),
        Block::Timeline(Timeline::default()),
        Block::Plot(Plot {
            title: t(),
            x_label: t(),
            y_label: t(),
            series: vec![(t(), vec![(0.0, 0.0)]), (t(), vec![(7.0, 1e12)])],
        }),
        Block::Graph(Graph {
            title: t(),
            nodes: vec![t(), t()],
            edges: vec![(0, 1, t()), (1, 1, t()), (1, 9, t())],
        }),
        Block::Code(t()),
    ]
}

/// The page that `render` makes of harmless text, and the one that it makes of hostile text.
fn both(render: fn(&str, &[Block], &Block) -> String) -> [String; 2] {
    ["x\nx", HOSTILE]
        .map(|text| render(text, &every_block(text), &Block::Paragraph(text.to_owned())))
}

#[test]
fn text_adds_no_tag_or_attribute_to_a_page() {
    let [harmless, hostile] = both(html::page).map(|page| page.replace(" class=\"word\"", ""));
    for markup in ['<', '>', '"', '\x1b'] {
        assert_eq!(harmless.matches(markup).count(), hostile.matches(markup).count(), "{markup}");
    }
    assert_eq!(hostile.matches("<svg").count(), 4);
    assert!(!hostile.contains("NaN") && !hostile.contains("inf "));
}

#[test]
fn text_adds_no_tag_line_link_or_column_to_markdown() {
    let [harmless, hostile] = both(markdown::page);
    let outside_code =
        |page: &str| page.split("<pre>").next().unwrap().replace("\\|", "").replace("\\[", "");
    for markup in ['<', '\n', '\x1b'] {
        assert_eq!(harmless.matches(markup).count(), hostile.matches(markup).count(), "{markup}");
    }
    for markup in ['|', '['] {
        assert_eq!(
            outside_code(&harmless).matches(markup).count(),
            outside_code(&hostile).matches(markup).count()
        );
    }
}

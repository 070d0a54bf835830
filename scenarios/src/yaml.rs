//! Reading YAML as people save it, within limits, with errors that name a place and a way to mend it.

use std::fmt;
use std::io::Read;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::de::DeserializeOwned;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error, Location, MessageFormatter, UserMessageFormatter};

pub const FILE_BYTES_MAX: u64 = 4 << 20;
pub const DEPTH_MAX: usize = 32;
/// Values in a file, counting those that aliases repeat.
pub const NODES_MAX: usize = 500_000;

/// The text of a file, and the name to show for it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    pub name: String,
    pub text: String,
}

/// A place in a file, counted from 1. Line 0 is the file as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub line: u32,
    pub column: u32,
}

/// Something wrong with a file. It prints as one line, with none of the file's other text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub file: String,
    pub place: Place,
    pub message: String,
}

impl From<Location> for Place {
    fn from(location: Location) -> Self {
        Self { line: location.line() as u32, column: location.column() as u32 }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            Place { line: 0, .. } => write!(f, "{}: {}", self.file, self.message),
            Place { line, column } => write!(f, "{}:{line}:{column}: {}", self.file, self.message),
        }
    }
}

impl std::error::Error for Problem {}

impl Problem {
    /// A problem with a file or folder as a whole.
    pub fn of(path: &Path, message: impl Into<String>) -> Self {
        Self { file: path.display().to_string(), place: Place::default(), message: message.into() }
    }
}

impl Source {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let file = std::fs::File::open(path)
            .map_err(|cause| Problem::of(path, format!("cannot be read: {cause}")))?;
        Self::from_reader(path.display().to_string(), file)
    }

    pub fn from_reader(name: String, reader: impl Read) -> Result<Self, Problem> {
        let mut source = Self { name, text: String::new() };
        let mut limited = reader.take(FILE_BYTES_MAX + 1);
        let mut decoder =
            encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(&mut limited);
        let message = match decoder.read_to_string(&mut source.text) {
            _ if limited.limit() == 0 => {
                format!("is larger than the limit of {} MiB: split it", FILE_BYTES_MAX >> 20)
            }
            Err(cause) if cause.kind() == std::io::ErrorKind::InvalidData => {
                "is not UTF-8 text: save it as UTF-8".to_owned()
            }
            Err(cause) => format!("cannot be read: {cause}"),
            Ok(_) => return Ok(source),
        };
        Err(source.problem(Place::default(), message))
    }

    /// The one document of the file. Empty ones, as a stray `---` makes, do not count.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        let mut documents = self.parse_all::<crate::At<T>>()?.into_iter();
        match (documents.next(), documents.next()) {
            (Some(only), None) => Ok(only.value),
            (None, _) => {
                Err(self.problem(Place::default(), "is empty: write something in it, or remove it"))
            }
            (_, Some(second)) => Err(self
                .problem(second.place, "a second document begins here: give it a file of its own")),
        }
    }

    pub fn parse_all<T: DeserializeOwned>(&self) -> Result<Vec<T>, Problem> {
        let options = serde_saphyr::options! {
            with_snippet: false,
            budget: serde_saphyr::budget! { max_depth: DEPTH_MAX, max_nodes: NODES_MAX, enforce_alias_anchor_ratio: false },
        };
        serde_saphyr::from_str_multiple_with_options(&self.text, options).map_err(|error| {
            self.problem(
                error.location().map(Place::from).unwrap_or_default(),
                explain(error.original_error()),
            )
        })
    }

    pub fn problem(&self, place: Place, message: impl Into<String>) -> Problem {
        Problem { file: self.name.clone(), place, message: message.into() }
    }

    pub fn line(&self, number: u32) -> Option<&str> {
        self.text.lines().nth((number as usize).checked_sub(1)?)
    }

    /// The first place at or after `from` where `word` stands by itself, or else `from`.
    pub fn locate(&self, from: Place, word: &str) -> Place {
        /// No single step is longer than this.
        const LINES_MAX: usize = 40;
        let joins = |c: Option<char>| c.is_some_and(|c| c.is_alphanumeric() || "-_.".contains(c));
        let lines = self.text.lines().zip(1..).skip((from.line as usize).saturating_sub(1));
        for (text, line) in lines.take(if from.line == 0 { usize::MAX } else { LINES_MAX }) {
            let code =
                text.split(" #").next().filter(|code| !code.starts_with('#')).unwrap_or_default();
            let alone = |at: &usize| {
                !joins(code[..*at].chars().next_back())
                    && !joins(code[at + word.len()..].chars().next())
            };
            let start =
                if line == from.line { (from.column as usize).saturating_sub(1) } else { 0 };
            let found =
                code.match_indices(word).map(|(at, _)| at).filter(|at| *at >= start).find(alone);
            if let Some(at) = found.filter(|_| !word.is_empty()) {
                return Place { line, column: code[..at].chars().count() as u32 + 1 };
            }
        }
        from
    }

    /// Whether its lines may be shown. One with an inline Secret could give that away.
    pub fn may_be_quoted(&self) -> bool {
        !self.text.contains("kind") || self.locate(Place::default(), "Secret").line == 0
    }

    /// The line of a problem in this file, with a mark under the place.
    pub fn snippet(&self, problem: &Problem) -> Vec<String> {
        let shown = problem.file == self.name && self.may_be_quoted();
        let Some(line) = self.line(problem.place.line).filter(|_| shown) else { return Vec::new() };
        let start = line
            .char_indices()
            .nth((problem.place.column as usize).saturating_sub(1))
            .map_or(line.len(), |(at, _)| at);
        let length = line[start..].find([' ', ',', ':', '}', ']']).unwrap_or(line.len() - start);
        let snippet = Snippet::source(line)
            .line_start(problem.place.line as usize)
            .annotation(AnnotationKind::Primary.span(start..start + length));
        let text = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
        text.lines().skip(1).map(str::to_owned).collect()
    }
}

fn explain(error: &Error) -> String {
    match error {
        Error::SerdeUnknownField { field, expected, .. } => {
            format!("unknown key `{field}`; {}", suggest(field, expected))
        }
        Error::SerdeUnknownVariant { variant, expected, .. } => {
            format!("unknown word `{variant}`; {}", suggest(variant, expected))
        }
        Error::SerdeMissingField { field, .. } => format!("the key `{field}` is missing: add it"),
        Error::NullIntoString { .. } => "a value is missing here".to_owned(),
        Error::ExpectedMappingEndAfterEnumVariantValue { .. } => {
            "a step has one key: indent this under it, or begin a new step with `-`".to_owned()
        }
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => {
            format!("is nested deeper than the limit of {DEPTH_MAX}")
        }
        Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => {
            format!("is past the limit of {NODES_MAX} values, counting those that aliases repeat")
        }
        _ => UserMessageFormatter.format_message(error).into_owned(),
    }
}

/// "did you mean" the nearest of `known`, or else all of them.
pub fn suggest(word: &str, known: &[impl AsRef<str>]) -> String {
    const LISTED_MAX: usize = 40;
    let word: String = word.to_lowercase().chars().take(64).collect();
    let names = || known.iter().map(AsRef::as_ref);
    let scored = names().map(|name| (strsim::jaro_winkler(&word, &name.to_lowercase()), name));
    match scored.rev().max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(score, _)| *score > 0.84) {
        Some((_, name)) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "there are none".to_owned(),
        None => {
            format!("the choices are {}", names().take(LISTED_MAX).collect::<Vec<_>>().join(", "))
        }
    }
}

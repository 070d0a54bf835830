//! Watches. An event waits here until it is released, which is how a `lag` delays it.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time;

use axum::body::Body;
use resizelab_sim::api::ApiError;
use resizelab_sim::{Component, Duration, Instant};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::store::{Store, Write};
use crate::serve::wire::kinds::Kind;
use crate::serve::wire::put;
use crate::serve::wire::request::{Request, bad_request};
use crate::serve::wire::response::{Format, Response};
use crate::serve::wire::selector::Selector;

/// A watcher that has this much unread is dropped, and its client watches again.
const BACKLOG_BYTES_MAX: usize = 16 << 20;
const BOOKMARK_PERIOD: time::Duration = time::Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Watchers(Vec<Watcher>);

struct Watcher {
    by: Component,
    kind: Kind,
    format: Format,
    selector: Selector,
    /// Each chunk goes with what it adds to the backlog.
    sender: mpsc::UnboundedSender<(Vec<u8>, usize)>,
    backlog: Arc<AtomicUsize>,
    /// Events that have no delay yet.
    fresh: Vec<u8>,
    held: VecDeque<Held>,
    next_bookmark: Option<time::Instant>,
    ends: Option<time::Instant>,
}

struct Held {
    arrival: Instant,
    delay: Duration,
    events: Vec<u8>,
}

impl Store {
    pub(super) fn watch(&mut self, by: Component, request: &Request) -> Result<Response, ApiError> {
        let Request { kind, format, ref options, .. } = *request;
        let (version, now) = (request.version()?, time::Instant::now());
        if options.send_initial_events.is_some() && options.resource_version_match != "NotOlderThan"
        {
            return Err(bad_request(
                "sendInitialEvents requires resourceVersionMatch=NotOlderThan",
            ));
        }
        let (sender, receiver) = mpsc::unbounded_channel();
        let timeout = options.timeout_seconds.filter(|seconds| *seconds > 0);
        let watcher = Watcher {
            by,
            kind,
            format,
            selector: request.selector()?,
            sender,
            backlog: Arc::default(),
            fresh: Vec::new(),
            held: VecDeque::new(),
            next_bookmark: options.allow_watch_bookmarks.then_some(now + BOOKMARK_PERIOD),
            ends: timeout.map(|seconds| now + time::Duration::from_secs(seconds.into())),
        };
        let mut past: Vec<u8> = Vec::new();
        if options.send_initial_events.unwrap_or(version == 0) {
            let objects = self.list(kind, &request.namespace).map(|(_, object)| object);
            let selected = objects.filter(|object| watcher.selector.matches(object));
            past.extend(selected.flat_map(|object| format.event("ADDED", kind, object)));
        } else if version > 0 {
            match self.since(kind, version) {
                Ok(writes) => {
                    past.extend(writes.filter_map(|write| watcher.event(write)).flatten())
                }
                Err(gone) => return Ok(format.stream(format.error_event(&gone).into())),
            }
        }
        if options.send_initial_events == Some(true) && options.allow_watch_bookmarks {
            past.extend(
                watcher.bookmark(self.version, json!({"k8s.io/initial-events-end": "true"})),
            );
        }
        let _ = watcher.sender.send((past, 0));
        let backlog = watcher.backlog.clone();
        self.watchers.0.push(watcher);
        let chunks = UnboundedReceiverStream::new(receiver).map(move |(chunk, counted)| {
            backlog.fetch_sub(counted, Ordering::Relaxed);
            Ok::<_, Infallible>(chunk)
        });
        Ok(format.stream(Body::from_stream(chunks)))
    }
}

impl Watchers {
    pub(super) fn tell(&mut self, kind: Kind, write: &Write) {
        for watcher in self.0.iter_mut().filter(|watcher| watcher.kind == kind) {
            let event = watcher.event(write).unwrap_or_default();
            watcher.backlog.fetch_add(event.len(), Ordering::Relaxed);
            watcher.fresh.extend(event);
        }
    }

    /// Holds each new event until its `arrival`, and then for its lag, unless that ends sooner.
    pub(crate) fn hold(
        &mut self,
        arrival: Instant,
        delay_of: impl Fn(Component, Kind) -> Duration,
    ) {
        for watcher in &mut self.0 {
            let delay = delay_of(watcher.by, watcher.kind);
            if watcher.held.front().is_some_and(|held| held.delay > delay) {
                watcher.held.iter_mut().for_each(|held| held.delay = held.delay.min(delay));
            }
            if !watcher.fresh.is_empty() {
                let events = std::mem::take(&mut watcher.fresh);
                watcher.held.push_back(Held { arrival, delay, events });
            }
        }
    }

    pub(crate) fn next_due(&self) -> Option<Instant> {
        self.0.iter().filter_map(|watcher| watcher.held.front()).map(Held::due).min()
    }

    pub(crate) fn release(&mut self, now: Instant) {
        for watcher in &mut self.0 {
            let due = watcher.held.iter().take_while(|held| held.due() <= now).count();
            for Held { events, .. } in watcher.held.drain(..due) {
                let counted = events.len();
                let _ = watcher.sender.send((events, counted));
            }
        }
    }

    /// Sends the bookmarks that are due, and ends the watches that are over, deserted or too slow.
    pub(super) fn sweep(&mut self, version: u64) {
        let now = time::Instant::now();
        self.0.retain_mut(|watcher| {
            let ended = watcher.ends.is_some_and(|ends| ends <= now);
            let caught_up = watcher.held.is_empty() && watcher.fresh.is_empty();
            if caught_up && watcher.next_bookmark.is_some_and(|due| ended || due <= now) {
                watcher.next_bookmark = Some(now + BOOKMARK_PERIOD);
                let _ = watcher.sender.send((watcher.bookmark(version, Value::Null), 0));
            }
            let keeps_up = watcher.backlog.load(Ordering::Relaxed) <= BACKLOG_BYTES_MAX;
            keeps_up && !ended && !watcher.sender.is_closed()
        });
    }

    pub(crate) fn has(&self, by: Component, kind: Kind) -> bool {
        self.0.iter().any(|watcher| (watcher.by, watcher.kind) == (by, kind))
    }

    pub(crate) fn end_those_of(&mut self, by: Component) {
        self.0.retain(|watcher| watcher.by != by);
    }
}

impl Held {
    fn due(&self) -> Instant {
        self.arrival + self.delay
    }
}

impl Watcher {
    /// An object that comes to match the selector is added, and one that ceases to is deleted.
    fn event(&self, write: &Write) -> Option<Vec<u8>> {
        let matched = write.old.as_ref().is_some_and(|old| self.selector.matches(old));
        let change = match (matched, !write.deleted && self.selector.matches(&write.new)) {
            (false, false) => return None,
            (false, true) => "ADDED",
            (true, true) => "MODIFIED",
            (true, false) => "DELETED",
        };
        Some(self.format.event(change, self.kind, &write.new))
    }

    fn bookmark(&self, version: u64, annotations: Value) -> Vec<u8> {
        let mut object = json!({
            "kind": self.kind.info().kind,
            "apiVersion": self.kind.api_version(),
            "metadata": {"resourceVersion": version.to_string()},
        });
        put(&mut object, &["metadata", "annotations"], annotations);
        self.format.event("BOOKMARK", self.kind, &object)
    }
}

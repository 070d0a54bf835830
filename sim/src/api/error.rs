//! The API server's refusals, in its own words.

use std::fmt::Display;
use std::sync::Arc;

use super::{Resource, Verb};

/// A `metav1.Status` of a failure.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{}", .0.message)]
pub struct ApiError(Arc<Status>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Status {
    pub code: u16,
    pub message: String,
    pub causes: Vec<FieldError>,
    /// An `apiFault` made it, not a rule.
    pub injected: bool,
}

/// One finding of validation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldError {
    /// Such as `FieldValueForbidden`.
    pub reason: &'static str,
    pub field: String,
    pub message: String,
}

impl FieldError {
    pub fn forbidden(field: &str, detail: impl Display) -> Self {
        Self {
            reason: "FieldValueForbidden",
            field: field.to_owned(),
            message: format!("Forbidden: {detail}"),
        }
    }

    /// `value` is printed as it is, so a string needs its quotes.
    pub fn invalid(field: &str, value: impl Display, detail: impl Display) -> Self {
        let message = format!("Invalid value: {value}: {detail}");
        Self { reason: "FieldValueInvalid", field: field.to_owned(), message }
    }
}

impl std::ops::Deref for ApiError {
    type Target = Status;
    fn deref(&self) -> &Status {
        &self.0
    }
}

impl ApiError {
    pub fn new(code: u16, message: String) -> Self {
        Self(Arc::new(Status { code, message, causes: Vec::new(), injected: false }))
    }

    pub fn not_found(resource: impl Display, name: &str) -> Self {
        Self::new(404, format!("{resource} \"{name}\" not found"))
    }

    pub fn already_exists(resource: impl Display, name: &str) -> Self {
        Self::new(409, format!("{resource} \"{name}\" already exists"))
    }

    pub fn conflict(resource: impl Display, name: &str) -> Self {
        let advice = "please apply your changes to the latest version and try again";
        let cause = format!("the object has been modified; {advice}");
        Self::new(409, format!("Operation cannot be fulfilled on {resource} \"{name}\": {cause}"))
    }

    pub fn forbidden(resource: impl Display, name: &str, why: impl Display) -> Self {
        Self::new(403, format!("{resource} \"{name}\" is forbidden: {why}"))
    }

    /// `errors.NewInvalid`, whose message names a repeated cause once.
    pub fn invalid(kind: &str, name: &str, causes: Vec<FieldError>) -> Self {
        let mut parts: Vec<String> = Vec::new();
        for part in causes.iter().map(|cause| format!("{}: {}", cause.field, cause.message)) {
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
        let list =
            if parts.len() == 1 { parts.remove(0) } else { format!("[{}]", parts.join(", ")) };
        let message = format!("{kind} \"{name}\" is invalid: {list}");
        Self(Arc::new(Status { code: 422, message, causes, injected: false }))
    }

    /// What the real server says when it answers a request with this code.
    pub(crate) fn injected(
        code: u16,
        user: &str,
        verb: Verb,
        resource: Resource,
        name: &str,
    ) -> Self {
        let parent = resource.parent();
        let denial =
            format!("User \"{user}\" cannot {verb} resource \"{resource}\" in API group \"\"");
        let error = match code {
            403 if name.is_empty() => Self::new(code, format!("{parent} is forbidden: {denial}")),
            403 => Self::forbidden(parent, name, denial),
            404 => Self::not_found(parent, name),
            409 => Self::conflict(parent, name),
            _ => Self::new(code, format!("the server answered with status {code}")),
        };
        Self(Arc::new(Status { injected: true, ..Arc::unwrap_or_clone(error.0) }))
    }
}

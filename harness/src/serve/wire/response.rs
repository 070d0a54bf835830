//! Objects, lists, watch events and errors in the format that a client asked for.

use axum::body::Body;
use axum::http::{HeaderValue, StatusCode, header};
use resizelab_sim::api::{ApiError, FieldError};
use serde_json::{Value, json};

use super::kinds::Kind;
use super::schema::Message;
use super::{protobuf, put, table};

pub(crate) type Response = axum::http::Response<Body>;

pub(crate) const JSON: &str = "application/json";
const META_VERSION: &str = "meta.k8s.io/v1";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Json,
    Protobuf,
    /// Each row carries the whole object, or only its metadata.
    Table {
        whole: bool,
    },
    Metadata,
}

impl Format {
    /// The first that is served of those in an Accept header.
    pub(crate) fn accepted(accept: &str, include_object: &str) -> Result<Self, ApiError> {
        let served = |offer: &str| {
            let mut parts = offer.split(';').map(str::trim);
            match (parts.next()?, parts.find_map(|part| part.strip_prefix("as="))) {
                (JSON | "application/*" | "*/*" | "", None) => Some(Self::Json),
                (protobuf::CONTENT_TYPE, None) => Some(Self::Protobuf),
                (JSON, Some("Table")) => Some(Self::Table { whole: include_object == "Object" }),
                (JSON, Some("PartialObjectMetadata" | "PartialObjectMetadataList")) => {
                    Some(Self::Metadata)
                }
                _ => None,
            }
        };
        accept.split(',').find_map(served).ok_or_else(|| {
            let message = "only the following media types are accepted";
            ApiError::new(406, format!("{message}: {JSON}, {}", protobuf::CONTENT_TYPE))
        })
    }

    pub(crate) fn object(self, code: u16, kind: Kind, object: &Value) -> Response {
        respond(code, self.content_type(), self.encode(kind, object))
    }

    pub(crate) fn list(self, kind: Kind, version: u64, objects: &[&Value]) -> Response {
        let (version, list_kind) = (version.to_string(), format!("{}List", kind.info().kind));
        let wrap = |kind: &str, api_version: &str, items: String| {
            let head = format!(r#""kind":"{kind}","apiVersion":"{api_version}""#);
            format!(r#"{{{head},"metadata":{{"resourceVersion":"{version}"}},"items":{items}}}"#)
        };
        let body = match self {
            Self::Json => {
                let items = serde_json::to_string(objects).expect("they are JSON already");
                wrap(&list_kind, &kind.api_version(), items).into_bytes()
            }
            Self::Metadata => {
                let items: Value = objects.iter().map(|object| metadata_of(object)).collect();
                wrap("PartialObjectMetadataList", META_VERSION, items.to_string()).into_bytes()
            }
            Self::Table { whole } => as_table(kind, &version.into(), objects, whole),
            Self::Protobuf => {
                let messages: Vec<_> =
                    objects.iter().map(|object| protobuf::encode(kind.message(), object)).collect();
                let list = protobuf::list(&version, messages.iter().map(Vec::as_slice));
                protobuf::envelope(&kind.api_version(), &list_kind, &list)
            }
        };
        respond(200, self.content_type(), body)
    }

    pub(crate) fn stream(self, events: Body) -> Response {
        let framed = "application/vnd.kubernetes.protobuf;stream=watch";
        respond(200, if self == Self::Protobuf { framed } else { JSON }, events)
    }

    pub(crate) fn event(self, change: &str, kind: Kind, object: &Value) -> Vec<u8> {
        self.frame(change, &self.encode(kind, object))
    }

    pub(crate) fn error_event(self, error: &ApiError) -> Vec<u8> {
        let status = status_of(error);
        let encoded = match self {
            Self::Protobuf => {
                protobuf::envelope("v1", "Status", &protobuf::encode(Message("Status"), &status))
            }
            _ => status.to_string().into_bytes(),
        };
        self.frame("ERROR", &encoded)
    }

    fn frame(self, change: &str, encoded: &[u8]) -> Vec<u8> {
        match self {
            Self::Protobuf => protobuf::watch_frame(change, encoded),
            _ => [br#"{"type":""#, change.as_bytes(), br#"","object":"#, encoded, b"}\n"].concat(),
        }
    }

    fn encode(self, kind: Kind, object: &Value) -> Vec<u8> {
        match self {
            Self::Json => object.to_string().into_bytes(),
            Self::Metadata => metadata_of(object).to_string().into_bytes(),
            Self::Table { whole } => {
                as_table(kind, &object["metadata"]["resourceVersion"], &[object], whole)
            }
            Self::Protobuf => {
                let message = protobuf::encode(kind.message(), object);
                protobuf::envelope(&kind.api_version(), kind.info().kind, &message)
            }
        }
    }

    fn content_type(self) -> &'static str {
        if self == Self::Protobuf { protobuf::CONTENT_TYPE } else { JSON }
    }
}

fn metadata_of(object: &Value) -> Value {
    json!({"kind": "PartialObjectMetadata", "apiVersion": META_VERSION, "metadata": object["metadata"]})
}

fn as_table(kind: Kind, version: &Value, objects: &[&Value], whole: bool) -> Vec<u8> {
    let row = |object: &&Value| {
        let carried = if whole { (*object).clone() } else { metadata_of(object) };
        json!({"cells": table::cells(kind, object), "object": carried})
    };
    let table = json!({
        "kind": "Table",
        "apiVersion": META_VERSION,
        "metadata": {"resourceVersion": version},
        "columnDefinitions": table::definitions(kind),
        "rows": objects.iter().map(row).collect::<Value>(),
    });
    table.to_string().into_bytes()
}

pub(crate) fn respond(code: u16, content_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() =
        StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

/// Errors are always JSON, which every client reads whatever it asked for.
pub(crate) fn refusal(error: &ApiError) -> Response {
    respond(error.code, JSON, status_of(error).to_string())
}

pub(crate) fn with_warnings(mut response: Response, warnings: &[String]) -> Response {
    // Past this many, the header would be more than some clients read.
    const WARNINGS_MAX: usize = 16;
    let values = warnings
        .iter()
        .take(WARNINGS_MAX)
        .map(|text| format!("299 - {:?}", format!("{text:.256}")));
    for value in values.filter_map(|value| HeaderValue::try_from(value).ok()) {
        response.headers_mut().append(header::WARNING, value);
    }
    response
}

fn status_of(error: &ApiError) -> Value {
    let mut status = json!({
        "kind": "Status",
        "apiVersion": "v1",
        "metadata": {},
        "status": "Failure",
        "message": error.message,
        "reason": error.reason,
    });
    if let Some((resource, name)) = &error.subject {
        let (kind, group) = resource.split_once('.').unwrap_or((resource, ""));
        for (key, value) in [("name", name.as_str()), ("group", group), ("kind", kind)] {
            put(&mut status, &["details", key], Some(value).filter(|value| !value.is_empty()));
        }
    }
    if !error.causes.is_empty() {
        let cause = |FieldError { reason, field, message }: &FieldError| json!({"reason": reason, "message": message, "field": field});
        status["details"]["causes"] = error.causes.iter().map(cause).collect();
    }
    status["code"] = error.code.into();
    status
}

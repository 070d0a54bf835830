//! The API server's port. It speaks TLS because client-go sends a token over nothing else.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{Method, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use resizelab_sim::Era;
use resizelab_sim::api::ApiError;
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use subtle::ConstantTimeEq;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::gateway::{Job, Jobs};
use super::wire::discovery;
use super::wire::request::{BODY_BYTES_MAX, Request, bad_request, too_large};
use super::wire::response::{Response, refusal};

/// For a handshake and for a body. A connection may be idle for longer than client-go keeps one.
const PATIENCE: Duration = Duration::from_secs(30);
const IDLE_MAX: Duration = Duration::from_secs(120);
const HEAD_BYTES_MAX: usize = 64 << 10;

pub(super) struct Https {
    pub token: String,
    /// In PEM. It is made for this run, and signs itself.
    pub certificate: String,
    tls: TlsAcceptor,
    era: Era,
    jobs: Jobs,
}

impl Https {
    pub(super) fn new(era: Era, jobs: Jobs) -> Result<Self, Box<dyn std::error::Error>> {
        let made =
            rcgen::generate_simple_self_signed(["127.0.0.1", "localhost"].map(String::from))?;
        let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
        #[allow(deprecated, reason = "loopback needs no post-quantum key exchange")]
        let provider = rustls::crypto::ring::default_provider();
        let config = ServerConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![made.cert.der().clone()], key.into())?;
        let (token, certificate) = (super::random_hex(), made.cert.pem());
        Ok(Self { token, certificate, tls: Arc::new(config).into(), era, jobs })
    }

    pub(super) async fn serve(self: Arc<Self>, listener: TcpListener) {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(self.clone().converse(stream))),
                // Out of file descriptors, until some client leaves.
                Err(_) => sleep(Duration::from_millis(50)).await,
            }
        }
    }

    async fn converse(self: Arc<Self>, stream: TcpStream) -> Option<()> {
        stream.set_nodelay(true).ok()?;
        let stream = timeout(PATIENCE, self.tls.accept(stream)).await.ok()?.ok()?;
        let service = service_fn(|request| async {
            Ok::<_, Infallible>(self.answer(request).await.unwrap_or_else(|error| refusal(&error)))
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(IDLE_MAX).max_buf_size(HEAD_BYTES_MAX);
        http.serve_connection(TokioIo::new(stream), service).await.ok()
    }

    async fn answer(&self, request: hyper::Request<Incoming>) -> Result<Response, ApiError> {
        let (head, body) = request.into_parts();
        let given =
            head.headers.get(header::AUTHORIZATION).map_or(&[][..], |value| value.as_bytes());
        if !bool::from(given.ct_eq(format!("Bearer {}", self.token).as_bytes())) {
            return Err(ApiError::new(401, "Unauthorized".to_owned()));
        }
        let fixed =
            (head.method == Method::GET).then(|| discovery::answer(head.uri.path(), self.era));
        if let Some(response) = fixed.flatten() {
            return Ok(response);
        }
        let request = Box::new(Request::parse(&head, read(body).await?)?);
        let answer = self.jobs.ask(|reply| Job::Request(request, reply)).await;
        answer.ok_or_else(|| ApiError::new(503, "the cluster is shutting down".to_owned()))
    }
}

async fn read(mut body: Incoming) -> Result<hyper::body::Bytes, ApiError> {
    let is_too_large = hyper::body::Body::size_hint(&body).lower() > BODY_BYTES_MAX as u64;
    if !is_too_large {
        match timeout(PATIENCE, Limited::new(&mut body, BODY_BYTES_MAX).collect()).await {
            Ok(Ok(body)) => return Ok(body.to_bytes()),
            Ok(Err(cause)) if cause.is::<LengthLimitError>() => {}
            Ok(Err(cause)) => {
                return Err(bad_request(format_args!("cannot read the body: {cause}")));
            }
            Err(_) => return Err(bad_request("the body did not arrive in time")),
        }
    }
    // Closing on a client that is still sending would reset the connection before it reads why.
    tokio::spawn(timeout(PATIENCE, async move { while let Some(Ok(_)) = body.frame().await {} }));
    Err(too_large())
}

//! `takeback web`: serves the page, and passes its calls on.

mod backend;
mod guard;

use std::convert::Infallible;
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

pub(super) use backend::{Backend, answer_lines};
use clap::Args;
use guard::Guard;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};

use super::output::{json, say};
use crate::base::error::{At, Error, Result};
use crate::base::places::physical;
use crate::journal::{create_private_directory, private_file, store_directory};
use crate::watcher::Link;

const MAX_CALL_BYTES: usize = 1 << 20;

/// `npm run build` in `recorder/page` makes the last two.
const FILES: &[(&str, &str, &str)] = &[
    ("", "text/html; charset=utf-8", include_str!("../../../page/index.html")),
    ("page.js", "text/javascript; charset=utf-8", include_str!("../../../page/built/page.js")),
    ("page.css", "text/css; charset=utf-8", include_str!("../../../page/built/page.css")),
];

const HEADERS: &[(&str, &str)] = &[
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    // The address holds the secret.
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

#[derive(Debug, Args)]
pub(super) struct Options {
    /// Listen on this port of 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Only print the address
    #[arg(long)]
    no_open: bool,
}

struct Server {
    guard: Guard,
    backend: Backend,
}

pub(super) fn run(backend: Backend, options: &Options, wants_json: bool) -> Result<u8> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).map_err(|error| {
        Error::from(error).during(format!("cannot listen on port {}", options.port))
    })?;
    let guard = Guard::new(listener.local_addr()?.port())?;

    let address = guard.address();
    if wants_json { json(&serde_json::json!({"address": address})) } else { say(&address) }?;
    if !options.no_open {
        open_browser(&address).ok();
    }

    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(accept(listener, Arc::new(Server { guard, backend })))
}

/// Other users can read a command line, so the browser gets a private file that leads on.
fn open_browser(address: &str) -> Result {
    let store = store_directory()?;
    create_private_directory(&store)?;
    let path = store.join("open.html");
    let mut file = private_file().open(&path).at(&path)?;
    file.set_len(0)?;
    write!(
        file,
        r#"<meta http-equiv="refresh" content="0;url={address}"><a href="{address}">takeback</a>"#
    )?;

    let mut opener = Command::new(if cfg!(target_os = "macos") { "open" } else { "xdg-open" });
    let mut child = opener
        .arg(path)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

async fn accept(listener: TcpListener, server: Arc<Server>) -> Result<u8> {
    let listener = tokio::net::TcpListener::from_std(listener)?;
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of descriptors, until some idle connection times out.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let server = server.clone();
        let service = hyper::service::service_fn(move |request| respond(server.clone(), request));
        let mut http = http1::Builder::new();
        tokio::spawn(http.timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service));
    }
}

type Answer = Response<Full<Bytes>>;

async fn respond(
    server: Arc<Server>,
    request: Request<Incoming>,
) -> std::result::Result<Answer, Infallible> {
    let Some(name) = server.guard.admit(&request) else {
        return Ok(refusal(
            StatusCode::FORBIDDEN,
            "Open the address that `takeback web` has printed.",
        ));
    };

    if let Some((_, kind, text)) =
        FILES.iter().find(|file| file.0 == name && request.method() == Method::GET)
    {
        return Ok(answer(StatusCode::OK, kind, Bytes::from_static(text.as_bytes())));
    } else if name == "news" {
        tokio::task::spawn_blocking(await_news).await.ok();
        return Ok(answer(StatusCode::OK, "text/plain", Bytes::new()));
    } else if name != "call" || request.method() != Method::POST {
        return Ok(refusal(StatusCode::NOT_FOUND, "There is no such page."));
    }

    let Ok(call) = Limited::new(request.into_body(), MAX_CALL_BYTES).collect().await else {
        return Ok(refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            "The call is too large, or was cut off.",
        ));
    };
    // A restore goes on to its end even if the page is closed meanwhile.
    Ok(match tokio::task::spawn_blocking(move || server.backend.call(&call.to_bytes())).await {
        Ok(text) => answer(StatusCode::OK, "application/json", text.into()),
        Err(_) => refusal(StatusCode::INTERNAL_SERVER_ERROR, "There is a bug in takeback."),
    })
}

/// Not all that the page shows is news to the watcher, and there may be none, so this soon returns anyway.
fn await_news() {
    let store = physical(&store_directory().unwrap_or_default());
    Link::to(&store).await_news(Duration::from_millis(300));
}

fn refusal(status: StatusCode, text: &'static str) -> Answer {
    answer(status, "text/plain; charset=utf-8", text.into())
}

fn answer(status: StatusCode, kind: &'static str, body: Bytes) -> Answer {
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    for &(name, value) in HEADERS.iter().chain(&[("content-type", kind)]) {
        response.headers_mut().insert(name, hyper::header::HeaderValue::from_static(value));
    }
    response
}

//! Programs that talk to other machines. What happens over there is outside the promise.

mod curl;
mod curl_options;
mod netcat;
mod scp;
mod ssh;
pub(super) mod ssh_config;
#[cfg(test)]
mod tests;
mod wget;

use crate::programs::Program;
use crate::value::{Hole, Text};

pub(in crate::programs) const PROGRAMS: &[Program] =
    &[curl::CURL, wget::WGET, ssh::SSH, ssh::KEYGEN, scp::SCP, netcat::NC];

/// Between them, these stand for any name that a server may choose.
fn any_names() -> Vec<Text> {
    vec![Hole::Name.into(), Text::from(".").plus(Hole::Name)]
}

/// The path and the query of a URL that is fully known. The query keeps its `?`.
fn path_and_query(url: &Text) -> Option<(&str, &str)> {
    let url = url.as_str()?.split('#').next()?;
    let (address, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    Some((address.split_once('/').map_or("", |(_, path)| path), query))
}

fn is_web(url: &Text) -> bool {
    url.starts_with("http://") || url.starts_with("https://")
}

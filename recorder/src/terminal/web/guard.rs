//! Decides who gets an answer. Any site in the browser, and any user of the machine, can reach the port.

use hyper::Request;

use crate::base::error::{ErrorKind, Result};

/// The secret starts each path. A cookie would also go to other users' servers on this host.
pub(super) struct Guard {
    secret: String,
    port: u16,
}

impl Guard {
    pub fn new(port: u16) -> Result<Self> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| ErrorKind::System.error(error.to_string()))?;
        Ok(Self { secret: format!("{:032x}", u128::from_le_bytes(random)), port })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.secret)
    }

    /// The rest of the request's path, if it may be answered.
    pub fn admit<'r, B>(&self, request: &'r Request<B>) -> Option<&'r str> {
        let header =
            |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());

        // Another name may have been made to lead here. Another port is the user's own tunnel.
        let host = header("host")?;
        let is_loopback = ["127.0.0.1", "localhost"].contains(&host.split(':').next()?);
        let is_own_site =
            header("origin").is_none_or(|origin| origin.strip_prefix("http://") == Some(host));

        // Hashes are compared in constant time.
        let (secret, rest) = request.uri().path().strip_prefix('/')?.split_once('/')?;
        let knows_secret = blake3::hash(secret.as_bytes()) == blake3::hash(self.secret.as_bytes());
        (is_loopback && is_own_site && knows_secret).then_some(rest)
    }
}

//! Where a driver listens.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

/// `unix:///path`, a bare path, or `host:port`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Endpoint {
    Unix(PathBuf),
    /// `host:port`.
    Tcp(String),
}

/// `sun_path` on Linux, less its terminator.
const SOCKET_PATH_MAX: usize = 107;

impl FromStr for Endpoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_address = |text: &str| {
            text.rsplit_once(':').is_some_and(|(host, port)| {
                let is_host = |c: char| c.is_ascii_alphanumeric() || ".-_[]:".contains(c);
                !host.is_empty() && host.chars().all(is_host) && port.parse::<u16>().is_ok()
            })
        };
        let (scheme, rest) = text.split_once(':').unwrap_or_default();
        let after_slashes = rest.strip_prefix("//");
        let path = match (scheme.to_ascii_lowercase().as_str(), after_slashes) {
            ("unix", _) => after_slashes.unwrap_or(rest),
            ("tcp", Some(address)) if is_address(address) => return Ok(Self::Tcp(address.into())),
            (_, Some(_)) => "",
            _ if is_address(text) => return Ok(Self::Tcp(text.into())),
            _ if text.contains(':') && !text.contains('/') => "",
            _ => text,
        };
        match path.len() {
            0 => Err("expected unix:///path, a path, or host:port".to_owned()),
            1..=SOCKET_PATH_MAX => Ok(Self::Unix(path.into())),
            length => Err(format!(
                "the path has {length} bytes, and that of a socket at most {SOCKET_PATH_MAX}"
            )),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unix(path) => write!(f, "unix://{}", path.display()),
            Self::Tcp(address) => f.write_str(address),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_forms_that_sidecars_take() {
        for text in
            ["unix:///csi/csi.sock", "UNIX:///csi/csi.sock", "unix:/csi/csi.sock", "/csi/csi.sock"]
        {
            assert_eq!(text.parse(), Ok(Endpoint::Unix("/csi/csi.sock".into())), "{text}");
        }
        assert_eq!("csi.sock".parse(), Ok(Endpoint::Unix("csi.sock".into())));
        assert_eq!("tcp://127.0.0.1:10".parse(), Ok(Endpoint::Tcp("127.0.0.1:10".into())));
        assert_eq!("[::1]:10".parse(), Ok(Endpoint::Tcp("[::1]:10".into())));
        for text in ["", "unix://", "http://localhost:10", "localhost:99999", &"/a".repeat(54)] {
            assert!(text.parse::<Endpoint>().is_err(), "{text}");
        }
    }
}

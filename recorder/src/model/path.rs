//! What can be told from a path's name alone.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

pub(crate) fn has_name(path: &Path, name: &str) -> bool {
    path.file_name().is_some_and(|own| own == name)
}

/// Whether `path` is at or below one of `roots`, or there are none.
pub(crate) fn is_under(path: &Path, roots: &[PathBuf]) -> bool {
    roots.is_empty() || roots.iter().any(|root| path.starts_with(root))
}

/// The `.git` that `path` is, or lies in.
pub(crate) fn repository_holding(path: &Path) -> Option<&Path> {
    path.ancestors().filter(|above| has_name(above, ".git")).last()
}

/// A path inside a stored fact. It is relative where it can be, so it survives the project's move.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Spelling", into = "Spelling")]
pub(crate) struct Place(pub PathBuf);

impl Place {
    pub fn new(path: &Path, base: &Path) -> Self {
        let relative = path.strip_prefix(base).ok().filter(|rest| !rest.as_os_str().is_empty());
        Self(relative.unwrap_or(path).to_owned())
    }
}

/// A name or a text of git's, inside a stored fact.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "Place", into = "Place")]
pub(crate) struct Bytes(pub Vec<u8>);

impl Bytes {
    pub fn path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.0))
    }
}

impl<T: AsRef<[u8]> + ?Sized> From<&T> for Bytes {
    fn from(bytes: &T) -> Self {
        Self(bytes.as_ref().to_vec())
    }
}

impl From<Place> for Bytes {
    fn from(Place(path): Place) -> Self {
        Self(path.into_os_string().into_vec())
    }
}

impl From<Bytes> for Place {
    fn from(Bytes(bytes): Bytes) -> Self {
        Self(OsString::from_vec(bytes).into())
    }
}

/// A JSON string cannot hold every name.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Spelling {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<Place> for Spelling {
    fn from(Place(path): Place) -> Self {
        let text = path.into_os_string().into_string();
        text.map_or_else(|name| Self::Bytes(name.into_vec()), Self::Text)
    }
}

impl From<Spelling> for Place {
    fn from(spelling: Spelling) -> Self {
        Self(match spelling {
            Spelling::Text(text) => text.into(),
            Spelling::Bytes(bytes) => OsString::from_vec(bytes).into(),
        })
    }
}

#[test]
fn any_name_survives_json() {
    for name in [&b"plain/\xc3\xa9"[..], b"\xff\n"] {
        let place = Place(OsString::from_vec(name.to_vec()).into());
        let json = serde_json::to_string(&place).unwrap();
        assert_eq!(serde_json::from_str::<Place>(&json).unwrap(), place);
    }
}

//! The bytes that stand for paths, states, watches and other facts in the journal. They are part of the store's format.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::num::NonZeroU64;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rusqlite::Row;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::{
    CallId, ChangeId, Content, Database, Details, File, Identity, Known, Reach, SessionId, Stamp,
    State, Status, StepId, StepKind, Traits, TurnId, Watch, Why, WorkspaceId, Worth, bytes,
};

// The first byte of what is known.
const SETTLED: u8 = 1;
const LISTED: u8 = 2;
const PRECAUTION: u8 = 4;
const DATABASE: u8 = 8;
const RECOUNTED: u8 = 16;
const WORTH_SHIFT: u8 = 6;

pub(super) fn path_in<'r>(row: &'r Row, column: usize) -> rusqlite::Result<&'r Path> {
    Ok(Path::new(OsStr::from_bytes(row.get_ref(column)?.as_blob()?)))
}

/// The bounds between which all paths below `directory` sort.
pub(super) fn below(directory: &Path) -> [Vec<u8>; 2] {
    let start = bytes(directory).strip_suffix(b"/").unwrap_or(bytes(directory));
    [[start, b"/"].concat(), [start, b"0"].concat()]
}

fn put_text(out: &mut Vec<u8>, text: &[u8]) {
    out.extend((text.len() as u32).to_le_bytes());
    out.extend(text);
}

/// Traits come last, where format 1 had nothing.
fn put_state(out: &mut Vec<u8>, state: &State) {
    match state {
        State::Absent => out.push(b'-'),
        State::Special => out.push(b's'),
        State::Dir { mode, .. } => out.extend([&b"d"[..], &mode.to_le_bytes()].concat()),
        State::Link(target, _) => out.extend([b"l", bytes(target), b"\0"].concat()),
        State::File(File { mode, size, content, shared, .. }) => {
            out.push(if matches!(content, Content::Kept(_)) { b'f' } else { b'w' });
            out.extend(mode.to_le_bytes());
            out.extend([size.to_le_bytes(), shared.to_le_bytes()].as_flattened());
            match content {
                Content::Kept(hash) => out.extend(hash),
                Content::Watched(print, why) => {
                    out.extend(print.to_le_bytes().into_iter().chain([*why as u8]))
                }
            }
        }
    }

    if let Some(Details { owner, group, attributes, has_holes }) = state.traits().details() {
        out.push(u8::from(*has_holes));
        out.extend([owner.to_le_bytes(), group.to_le_bytes()].as_flattened());
        for (name, value) in attributes {
            put_text(out, name);
            put_text(out, value);
        }
    }
}

pub(crate) fn state_as_bytes(state: &State) -> Vec<u8> {
    let mut out = Vec::with_capacity(64);
    put_state(&mut out, state);
    out
}

pub(super) fn watches_as_bytes(watches: &[Watch]) -> Vec<u8> {
    let mut out = Vec::new();
    for Watch { path, reach, pattern } in watches {
        out.push(*reach as u8);
        put_text(&mut out, bytes(path));
        put_text(&mut out, pattern.as_bytes());
    }
    out
}

/// Sorted.
pub(super) struct Watches(pub Vec<Watch>);

struct Reader<'b>(&'b [u8]);

impl Reader<'_> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }

    fn u32(&mut self) -> Option<u32> {
        self.take().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Option<u64> {
        self.take().map(u64::from_le_bytes)
    }

    fn text(&mut self) -> Option<&[u8]> {
        let length = self.u32()? as usize;
        self.0.split_off(..length)
    }

    fn watches(&mut self) -> Option<Vec<Watch>> {
        let mut watches = Vec::new();
        while let Some([reach]) = self.take() {
            watches.push(Watch {
                reach: *Reach::ALL.get(usize::from(reach))?,
                path: OsStr::from_bytes(self.text()?).into(),
                pattern: str::from_utf8(self.text()?).ok()?.into(),
            });
        }
        watches.sort_unstable();
        Some(watches)
    }

    fn state(&mut self) -> Option<State> {
        Some(match self.take()? {
            [b'-'] => State::Absent,
            [b's'] => State::Special,
            [b'd'] => State::Dir { mode: self.u32()?, traits: self.traits()? },
            [b'l'] => {
                let mut parts = self.0.splitn(2, |&byte| byte == 0);
                let target = OsStr::from_bytes(parts.next()?).into();
                State::Link(target, Reader(parts.next().unwrap_or_default()).traits()?)
            }
            [tag @ (b'f' | b'w')] => {
                let (mode, size, shared) = (self.u32()?, self.u64()?, self.u64()?);
                let content = match tag {
                    b'f' => Content::Kept(self.take()?),
                    _ => Content::Watched(
                        self.u64()?,
                        *Why::ALL.get(usize::from(self.take::<1>()?[0]))?,
                    ),
                };
                State::File(File { mode, size, content, shared, traits: self.traits()? })
            }
            _ => return None,
        })
    }

    fn traits(&mut self) -> Option<Traits> {
        let Some([holes]) = self.take() else { return Some(Traits::UNKNOWN) };
        let (owner, group, mut attributes) = (self.u32()?, self.u32()?, BTreeMap::new());
        while !self.0.is_empty() {
            attributes.insert(self.text()?.to_vec(), self.text()?.to_vec());
        }
        Some(Details { owner, group, attributes, has_holes: holes != 0 }.into())
    }

    fn known(&mut self) -> Option<Known> {
        let [flags] = self.take()?;
        let stamp = Stamp {
            size: self.u64()?,
            mtime: self.u64()?.cast_signed(),
            ctime: self.u64()?.cast_signed(),
            inode: self.u64()?,
            mode: self.u32()?,
            links: self.u32()?,
        };
        let mut database = None;
        if flags & DATABASE != 0 {
            let (log, counters, is_recounted) = (self.u64()?, self.take()?, flags & RECOUNTED != 0);
            database = Some(Box::new(Database { log, counters, is_recounted }));
        }

        // What format 1 copied is read once more, for its traits.
        let state = self.state()?;
        let lacks_traits = state.hash().is_some() && state.traits().details().is_none();
        let worths = [Worth::Source, Worth::Data, Worth::Rebuildable];
        Some(Known {
            state,
            stamp,
            is_settled: flags & SETTLED != 0 && !lacks_traits,
            is_listed: flags & LISTED != 0,
            worth: *worths.get(usize::from(flags >> WORTH_SHIFT))?,
            is_precaution: flags & PRECAUTION != 0,
            database,
        })
    }
}

fn malformed() -> FromSqlError {
    FromSqlError::Other("a recorded fact is malformed".into())
}

impl ToSql for State {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        state_as_bytes(self).to_sql(target)
    }
}

impl FromSql for State {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Reader(value.as_blob()?).state().ok_or_else(malformed)
    }
}

impl Known {
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Reader(bytes).known()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let Stamp { size, mtime, ctime, inode, mode, links } = self.stamp;
        let mut out = Vec::with_capacity(112);
        let flags = [
            (SETTLED, self.is_settled),
            (LISTED, self.is_listed),
            (PRECAUTION, self.is_precaution),
            (DATABASE, self.database.is_some()),
            (RECOUNTED, self.database.as_ref().is_some_and(|database| database.is_recounted)),
        ];
        let flags: u8 = flags.map(|(flag, is_set)| flag * u8::from(is_set)).iter().sum();
        out.push(flags | (self.worth as u8) << WORTH_SHIFT);
        out.extend(
            [size.to_le_bytes(), mtime.to_le_bytes(), ctime.to_le_bytes(), inode.to_le_bytes()]
                .as_flattened(),
        );
        out.extend([mode.to_le_bytes(), links.to_le_bytes()].as_flattened());
        if let Some(database) = &self.database {
            out.extend(database.log.to_le_bytes().into_iter().chain(database.counters));
        }
        put_state(&mut out, &self.state);
        out
    }
}

impl ToSql for Known {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        self.to_bytes().to_sql(target)
    }
}

impl FromSql for Known {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Self::from_bytes(value.as_blob()?).ok_or_else(malformed)
    }
}

impl FromSql for Watches {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Reader(value.as_blob()?).watches().map(Self).ok_or_else(malformed)
    }
}

/// A fact in a column of JSON.
pub(super) struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.to_sql(target)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_slice(value.as_bytes()?).map(Self).map_err(|_| malformed())
    }
}

impl ToSql for Identity {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        self.0.get().cast_signed().to_sql(target)
    }
}

impl FromSql for Identity {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        NonZeroU64::new(value.as_i64()?.cast_unsigned()).map(Self).ok_or_else(malformed)
    }
}

macro_rules! stored_ids {
    ($($type:ty),+) => {$(
        impl ToSql for $type {
            fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
                self.0.to_sql(target)
            }
        }

        impl FromSql for $type {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                value.as_i64().map(Self)
            }
        }
    )+};
}

stored_ids!(WorkspaceId, SessionId, TurnId, CallId, StepId, ChangeId);

/// Stores an enum without fields as its number.
macro_rules! stored_as_number {
    ($type:ty: $($variant:ident),+) => {
        impl ToSql for $type {
            fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
                (*self as i64).to_sql(target)
            }
        }

        impl FromSql for $type {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                let number = value.as_i64()?;
                let found = [$(Self::$variant),+].into_iter().find(|it| *it as i64 == number);
                found.ok_or(FromSqlError::OutOfRange(number))
            }
        }
    };
}

stored_as_number!(Status: Live, Undone, Skipped, Partial);
stored_as_number!(StepKind: Call, User, Undo, Redo, Rewind, Bookmark);

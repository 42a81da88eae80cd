//! The answer as one line of JSON.

use std::io::{self, Write};

use bashpaths::Analysis;
use serde::Serialize;
use serde_json::value::RawValue;

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Answer<Body> {
    version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Box<RawValue>>,
    #[serde(flatten)]
    body: Body,
}

/// It has the fields of an analysis, so that a careless reader takes it as incomplete.
#[derive(Default, Serialize)]
struct Failure<'a> {
    complete: bool,
    error: &'a str,
    files: [(); 0],
    dirs: [(); 0],
    effects: [(); 0],
    unknown: [(); 0],
}

pub fn write_answer(out: impl Write, id: Option<&RawValue>, analysis: &Analysis) -> io::Result<()> {
    write(out, id, analysis)
}

pub fn write_error(out: impl Write, id: Option<&RawValue>, problem: &str) -> io::Result<()> {
    write(out, id, Failure { error: problem, ..Failure::default() })
}

fn write(mut out: impl Write, id: Option<&RawValue>, body: impl Serialize) -> io::Result<()> {
    // In JSON a line break can only stand between tokens, so dropping it changes no value.
    let id = id.map(|id| RawValue::from_string(id.get().replace(['\n', '\r'], ""))).transpose()?;
    serde_json::to_writer(&mut out, &Answer { version: VERSION, id, body })?;
    out.write_all(b"\n")
}

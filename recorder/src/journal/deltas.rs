//! A large file that has changed in part is kept as stretches of one earlier version, its base, and
//! chunks that are contents of their own. Chunks end where their bytes say, so an insertion moves none.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::fs::FileExt;

use fastcdc::v2020::StreamCDC;

use super::contents::{Blob, Form};
use super::packer::Packed;
use super::{Packer, Store};
use crate::base::error::Result;
use crate::model::Hash;

/// An append stores the last chunk again, so the largest size bounds its cost.
const CHUNK_BYTES: [usize; 3] = [16 << 10, 64 << 10, 192 << 10];
const CHUNKS_IN_A_BATCH: usize = 64;

/// The base is never a delta itself. Its stretches come in order, so it is read once from its start.
struct Delta {
    base: Hash,
    parts: Vec<Part>,
}

#[derive(Clone, Copy)]
enum Part {
    Base { start: u64, end: u64 },
    Chunk(Hash),
}

struct Chunk {
    hash: Hash,
    start: u64,
    length: usize,
}

impl Delta {
    /// The base's hash, then for each part `b` and two offsets, or `c` and a hash.
    fn to_bytes(&self) -> Vec<u8> {
        let mut out = self.base.to_vec();
        for part in &self.parts {
            out.extend(match part {
                Part::Base { start, end } => {
                    [&b"b"[..], &start.to_le_bytes(), &end.to_le_bytes()].concat()
                }
                Part::Chunk(hash) => [&b"c"[..], hash].concat(),
            });
        }
        out
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let (&base, mut rest) = bytes.split_first_chunk()?;
        let mut parts = Vec::new();
        while let Some(tag) = rest.split_off_first() {
            let mut offset = || Some(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?));
            parts.push(match tag {
                b'b' => Part::Base { start: offset()?, end: offset()? },
                _ => Part::Chunk(rest.split_off(..32)?.try_into().ok()?),
            });
        }
        Some(Self { base, parts })
    }

    /// Adds a chunk as a stretch of the base if that has it further on, and says whether it did.
    fn take_from_base(&mut self, chunk: &Chunk, starts: &[u64], reached: &mut u64) -> bool {
        let Some(&start) = starts.get(starts.partition_point(|start| start < reached)) else {
            return false;
        };

        *reached = start + chunk.length as u64;
        match self.parts.last_mut() {
            Some(Part::Base { end, .. }) if *end == start => *end = *reached,
            _ => self.parts.push(Part::Base { start, end: *reached }),
        }
        true
    }
}

/// With the hash of the whole.
fn chunks(from: impl Read, goes_on: &dyn Fn() -> bool) -> io::Result<(Vec<Chunk>, Hash)> {
    let (mut found, mut whole) = (Vec::new(), blake3::Hasher::new());
    let [least, usual, most] = CHUNK_BYTES;
    for chunk in StreamCDC::new(from, least, usual, most) {
        let chunk = chunk?;
        whole.update(&chunk.data);
        let hash = *blake3::hash(&chunk.data).as_bytes();
        found.push(Chunk { hash, start: chunk.offset, length: chunk.length });
        if !goes_on() {
            return Err(io::ErrorKind::TimedOut.into());
        }
    }
    Ok((found, *whole.finalize().as_bytes()))
}

impl Store {
    /// For the first `size` bytes of a file that last had the content `had`. `None` if too little of
    /// that is left.
    pub(super) fn pack_delta(
        &self,
        packer: &mut Packer,
        mut file: &File,
        size: u64,
        had: &Hash,
        goes_on: &dyn Fn() -> bool,
    ) -> io::Result<Option<Packed>> {
        let Some((base, starts)) = self.chunks_of_base(had, goes_on) else { return Ok(None) };
        file.rewind()?;
        let (chunks, hash) = chunks(file.take(size), goes_on)?;
        let size = chunks.iter().map(|chunk| chunk.length as u64).sum();

        let (mut delta, mut reached, mut missing) =
            (Delta { base, parts: Vec::new() }, 0, Vec::new());
        for chunk in chunks {
            let starts = starts.get(&chunk.hash).map_or(&[][..], Vec::as_slice);
            if !delta.take_from_base(&chunk, starts, &mut reached) {
                delta.parts.push(Part::Chunk(chunk.hash));
                let is_stored = self.has_content(&chunk.hash).map_err(io::Error::other)?;
                missing.extend((!is_stored).then_some(chunk));
            }
        }
        if missing.iter().map(|chunk| chunk.length as u64).sum::<u64>() > size / 4 * 3 {
            return Ok(None);
        }

        for batch in missing.chunks(CHUNKS_IN_A_BATCH) {
            let mut blobs = Vec::new();
            for chunk in batch {
                let mut bytes = vec![0; chunk.length];
                let is_whole = file.read_exact_at(&mut bytes, chunk.start).is_ok();
                let packed = packer.pack_bytes(bytes, None)?;
                if !is_whole || packed.hash != chunk.hash || !goes_on() {
                    return Ok(None);
                }
                blobs.extend(packed.blob);
            }
            self.add_blobs(blobs).map_err(io::Error::other)?;
        }
        Ok(Some(Packed {
            hash,
            size,
            blob: Some(Blob::in_row(hash, Form::Delta, delta.to_bytes())),
        }))
    }

    /// The base that goes with a content, and where each chunk starts in it. `None` if it is unsound.
    fn chunks_of_base(
        &self,
        content: &Hash,
        goes_on: &dyn Fn() -> bool,
    ) -> Option<(Hash, HashMap<Hash, Vec<u64>>)> {
        let base = match self.row_of(content).ok()?? {
            (_, None) => *content,
            (Form::Delta, Some(data)) => Delta::parse(&data)?.base,
            _ => return None,
        };

        let (chunks, hash) = chunks(self.open_content(&base).ok()??, goes_on).ok()?;
        let mut starts: HashMap<Hash, Vec<u64>> = HashMap::new();
        for chunk in chunks {
            starts.entry(chunk.hash).or_default().push(chunk.start);
        }
        (hash == base).then_some((base, starts))
    }

    pub(super) fn open_delta(&self, data: &[u8]) -> Result<Option<Box<dyn Read + '_>>> {
        let Some(Delta { base, parts }) = Delta::parse(data) else { return Ok(None) };
        if !matches!(self.row_of(&base)?, Some((_, None))) {
            return Ok(None);
        }

        Ok(self.open_content(&base)?.map(|base| {
            let (parts, base) = (parts.into_iter(), base.take(0));
            Box::new(Reader { store: self, parts, base, reached: 0, chunk: Box::new(io::empty()) })
                as _
        }))
    }

    /// The contents that each delta is made of.
    pub(super) fn parts_of_deltas(&self) -> Result<HashMap<Hash, Vec<Hash>>> {
        let sql = "SELECT hash, data FROM contents WHERE compressed = 2 AND data NOT NULL";
        let made_of = |Delta { base, parts }: Delta| {
            let chunk = |part| if let Part::Chunk(hash) = part { Some(hash) } else { None };
            parts.into_iter().filter_map(chunk).chain([base]).collect()
        };
        let read = |row: &rusqlite::Row| {
            let delta = Delta::parse(row.get_ref(1)?.as_blob()?);
            Ok((row.get(0)?, delta.map_or(Vec::new(), made_of)))
        };
        Ok(self.all(sql, [], read)?.into_iter().collect())
    }
}

/// At most one of `base` and `chunk` has bytes left.
struct Reader<'r> {
    store: &'r Store,
    parts: std::vec::IntoIter<Part>,
    base: io::Take<Box<dyn Read + 'r>>,
    /// Where the last stretch of the base ends.
    reached: u64,
    chunk: Box<dyn Read + 'r>,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = (&mut self.base).chain(&mut self.chunk).read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }

            match self.parts.next() {
                None => return Ok(0),
                Some(Part::Chunk(hash)) => {
                    let chunk = self.store.open_content(&hash).map_err(io::Error::other)?;
                    self.chunk = chunk.ok_or(io::ErrorKind::InvalidData)?;
                }
                Some(Part::Base { start, end }) => {
                    self.base.set_limit(start.saturating_sub(self.reached));
                    io::copy(&mut self.base, &mut io::sink())?;
                    self.base.set_limit(end.saturating_sub(start));
                    self.reached = end;
                }
            }
        }
    }
}

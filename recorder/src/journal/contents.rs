//! File contents, kept once by their hash. Small ones are rows, so that they commit with the
//! journal and waste no blocks. Large ones are files, and pass through in pieces.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::gc::files_in;
use super::{Store, create_private_directory};
use crate::base::error::{At, ErrorKind, Result};
use crate::model::Hash;

const MAX_ROW_BYTES: u64 = 1 << 20;
const LEVEL: i32 = 1;
/// How the name of a large content starts while it is written.
const DRAFT: &str = "draft";

/// A content that is ready for its row.
pub(crate) struct Blob {
    pub hash: Hash,
    is_compressed: bool,
    stored: u64,
    data: Option<Vec<u8>>,
}

impl Blob {
    pub fn memory(&self) -> usize {
        self.data.as_ref().map_or(0, Vec::len) + size_of::<Self>()
    }
}

/// What was read of a file.
pub(crate) struct Packed {
    pub hash: Hash,
    pub size: u64,
    /// `None` if the content is the one that the caller has.
    pub blob: Option<Blob>,
}

/// Prepares contents. It needs no connection, so each thread can have one.
pub(crate) struct Packer {
    objects: PathBuf,
    compressor: Option<zstd::bulk::Compressor<'static>>,
}

fn object_path(objects: &Path, hash: &Hash, is_compressed: bool) -> PathBuf {
    let name = blake3::Hash::from_bytes(*hash).to_hex();
    objects.join(format!("{name}{}", if is_compressed { ".zst" } else { "" }))
}

pub(super) fn is_draft(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(DRAFT.as_bytes()))
}

/// Whether a file in objects/ is one of ours. The directory may have been in use before the store.
pub(super) fn is_object(file: &Path) -> bool {
    hash_in_name(file).is_some()
}

fn hash_in_name(file: &Path) -> Option<Hash> {
    Some(*blake3::Hash::from_hex(file.file_stem()?.as_encoded_bytes()).ok()?.as_bytes())
}

/// Hashes all that passes through.
struct Hashing<W> {
    inner: W,
    hasher: blake3::Hasher,
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

/// Copies while `goes_on`, and gives the hash and the size.
fn copy(from: impl Read, to: impl Write, goes_on: &dyn Fn() -> bool) -> io::Result<(Hash, u64)> {
    let mut to = Hashing { inner: to, hasher: blake3::Hasher::new() };
    let mut from = io::BufReader::with_capacity(1 << 17, from);
    while io::copy(&mut from.by_ref().take(8 << 20), &mut to)? > 0 {
        if !goes_on() {
            return Err(io::ErrorKind::TimedOut.into());
        }
    }
    Ok((*to.hasher.finalize().as_bytes(), to.hasher.count()))
}

impl Packer {
    pub fn new(store: &Path) -> Self {
        Self { objects: store.join("objects"), compressor: None }
    }

    /// Reads the first `size` bytes of the open file at `path`. `had` is a content that is kept already.
    pub fn pack_file(
        &mut self,
        path: &Path,
        file: &mut File,
        size: u64,
        had: Option<Hash>,
        goes_on: &dyn Fn() -> bool,
    ) -> io::Result<Packed> {
        if size <= MAX_ROW_BYTES {
            let mut bytes = Vec::with_capacity(size as usize);
            file.take(size).read_to_end(&mut bytes)?;
            return self.pack_bytes(bytes, had);
        }
        // Hashing is much cheaper than copying, and often shows that no copy is needed.
        let (hash, size) = copy(file.take(size), io::sink(), goes_on)?;
        if had == Some(hash) {
            return Ok(Packed { hash, size, blob: None });
        }
        if let Some(packed) =
            self.existing(hash, size).or_else(|| self.clone_file(path, hash, size))
        {
            return Ok(packed);
        }
        file.rewind()?;
        self.compress_to_file(file.take(size), goes_on)
    }

    pub fn pack_bytes(&mut self, bytes: Vec<u8>, had: Option<Hash>) -> io::Result<Packed> {
        let (hash, size) = (*blake3::hash(&bytes).as_bytes(), bytes.len() as u64);
        if had == Some(hash) {
            return Ok(Packed { hash, size, blob: None });
        }
        if size > MAX_ROW_BYTES {
            return self.compress_to_file(&bytes[..], &|| true);
        }
        let compressor = match &mut self.compressor {
            Some(compressor) => compressor,
            none => none.insert(zstd::bulk::Compressor::new(LEVEL)?),
        };
        let compressed = compressor.compress(&bytes)?;
        let is_compressed = compressed.len() < bytes.len();
        let mut data = if is_compressed { compressed } else { bytes };
        data.shrink_to_fit();
        let blob = Blob { hash, is_compressed, stored: data.len() as u64, data: Some(data) };
        Ok(Packed { hash, size, blob: Some(blob) })
    }

    fn existing(&self, hash: Hash, size: u64) -> Option<Packed> {
        [true, false].into_iter().find_map(|is_compressed| {
            let stored = fs::metadata(object_path(&self.objects, &hash, is_compressed)).ok()?.len();
            Some(Packed {
                hash,
                size,
                blob: Some(Blob { hash, is_compressed, stored, data: None }),
            })
        })
    }

    /// Shares the file's blocks, where the file system can.
    fn clone_file(&self, path: &Path, hash: Hash, size: u64) -> Option<Packed> {
        create_private_directory(&self.objects).ok()?;
        let clone = |draft: &Path| reflink_copy::reflink(path, draft);
        let draft = tempfile::Builder::new().prefix(DRAFT).make_in(&self.objects, clone).ok()?;
        fs::set_permissions(&draft, fs::Permissions::from_mode(0o600)).ok()?;
        let file = File::open(&draft).ok()?;
        // The file may have changed since it was hashed.
        (copy(&file, io::sink(), &|| true).ok()?.0 == hash).then(|| file.sync_all().ok())??;
        draft.persist(object_path(&self.objects, &hash, false)).ok()?;
        self.finish(hash, size).ok()
    }

    fn compress_to_file(&self, from: impl Read, goes_on: &dyn Fn() -> bool) -> io::Result<Packed> {
        create_private_directory(&self.objects).map_err(io::Error::other)?;
        let draft = tempfile::Builder::new().prefix(DRAFT).tempfile_in(&self.objects)?;
        let mut encoder = zstd::Encoder::new(draft.as_file(), LEVEL)?;
        let (hash, size) = copy(from, &mut encoder, goes_on)?;
        encoder.finish()?.sync_all()?;
        draft.persist(object_path(&self.objects, &hash, true))?;
        self.finish(hash, size)
    }

    /// The file must be on the disk before a row says that it is.
    fn finish(&self, hash: Hash, size: u64) -> io::Result<Packed> {
        File::open(&self.objects)?.sync_all()?;
        self.existing(hash, size).ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

impl Store {
    pub fn add_blobs(&self, blobs: impl IntoIterator<Item = Blob>) -> Result {
        self.write(|| {
            for Blob { hash, is_compressed, stored, data } in blobs {
                let sql = "INSERT OR IGNORE INTO contents VALUES (?, ?, ?, ?)";
                self.run(sql, (hash, is_compressed, stored.cast_signed(), data))?;
                self.added.set(self.added.get() + stored);
            }
            Ok(())
        })
    }

    /// Gives a row to each large content that has none.
    pub(super) fn adopt_objects(&self) -> Result {
        let packer = Packer::new(&self.directory);
        let hashes = files_in(&packer.objects).filter_map(|file| hash_in_name(&file));
        self.add_blobs(hashes.filter_map(|hash| packer.existing(hash, 0)?.blob))
    }

    pub fn add_bytes(&self, bytes: Vec<u8>) -> Result<Hash> {
        let packed = Packer::new(&self.directory).pack_bytes(bytes, None).at(&self.directory)?;
        self.add_blobs(packed.blob)?;
        Ok(packed.hash)
    }

    pub fn has_content(&self, hash: &Hash) -> Result<bool> {
        Ok(self.value::<bool>("SELECT 1 FROM contents WHERE hash = ?", [hash])?.is_some())
    }

    /// Writes a content out. If it turns out to be damaged, what was written must not be used.
    pub fn copy_content(&self, hash: &Hash, to: impl Write) -> Result {
        let damaged =
            || ErrorKind::Damaged.error("its copy in the store is damaged; run `takeback verify`");
        self.copy_if_sound(hash, to)?.then_some(()).ok_or_else(damaged)
    }

    /// False if the content is damaged or missing. An error says nothing about that: it may pass.
    pub(super) fn copy_if_sound(&self, hash: &Hash, mut to: impl Write) -> Result<bool> {
        let sql = "SELECT compressed, data FROM contents WHERE hash = ?";
        let row =
            self.one(sql, [hash], |row| Ok((row.get(0)?, row.get::<_, Option<Vec<u8>>>(1)?)))?;
        let Some((is_compressed, data)) = row else { return Ok(false) };
        let Some(data) = data else {
            let path = self.object_path(hash, is_compressed);
            let file = match File::open(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
                opened => opened.at(&path)?,
            };
            let from: Box<dyn Read> = match is_compressed {
                true => Box::new(zstd::Decoder::new(file)?),
                false => Box::new(file),
            };
            return match copy(from, to, &|| true) {
                Err(error) if error.raw_os_error().is_some() => Err(error.into()),
                copied => Ok(copied.is_ok_and(|(found, _)| found == *hash)),
            };
        };
        let bytes = match is_compressed {
            true => zstd::bulk::decompress(&data, MAX_ROW_BYTES as usize).ok(),
            false => Some(data),
        };
        match bytes.filter(|bytes| blake3::hash(bytes).as_bytes() == hash) {
            Some(bytes) => Ok(to.write_all(&bytes).map(|()| true)?),
            None => Ok(false),
        }
    }

    pub fn content(&self, hash: &Hash) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy_content(hash, &mut bytes)?;
        Ok(bytes)
    }

    pub(super) fn object_path(&self, hash: &Hash, is_compressed: bool) -> PathBuf {
        object_path(&self.directory.join("objects"), hash, is_compressed)
    }
}

//! Turns a file into a content that is ready for the store.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::contents::{Blob, DRAFT, Form, MAX_ROW_BYTES, copy, object_path};
use super::{Store, create_private_directory};
use crate::base::disk::{self, sync_fully};
use crate::model::Hash;

const LEVEL: i32 = 1;

/// What was read of a file.
pub(crate) struct Packed {
    pub hash: Hash,
    pub size: u64,
    /// `None` if the content is the one that the caller has.
    pub blob: Option<Blob>,
}

pub(crate) struct Packer<'p> {
    pub(super) objects: PathBuf,
    /// With it, a large file is kept as what has changed in it.
    store: Option<&'p Store>,
    compressor: Option<zstd::bulk::Compressor<'static>>,
}

impl<'p> Packer<'p> {
    pub fn new(store: &'p Store) -> Self {
        Self { store: Some(store), ..Self::detached(&store.directory) }
    }

    /// For another thread, which has no connection.
    pub fn detached(store: &Path) -> Self {
        Self { objects: store.join("objects"), store: None, compressor: None }
    }

    /// Whether a file that has changed needs a packer with a connection.
    pub fn makes_a_delta(old_size: u64, new_size: u64) -> bool {
        old_size.min(new_size) > MAX_ROW_BYTES
    }

    /// A private file on the store's disk. One that a crash leaves behind is collected.
    pub fn draft(&self) -> io::Result<NamedTempFile> {
        create_private_directory(&self.objects).map_err(io::Error::other)?;
        tempfile::Builder::new().prefix(DRAFT).tempfile_in(&self.objects)
    }

    /// Reads the first `size` bytes of the open file at `path`. `had` is a content that is kept already.
    pub fn pack_file(
        &mut self,
        path: &Path,
        mut file: &File,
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
        if let Some(packed) = self.existing(hash, size) {
            return Ok(packed);
        }
        if let Some((store, had)) = self.store.zip(had)
            && let Some(packed) = store.pack_delta(self, file, size, &had, goes_on)?
        {
            return Ok(packed);
        }
        if let Some(packed) = self.clone_file(path, hash, size) {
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
        let blob = Blob::in_row(hash, Form::of(is_compressed), data);
        Ok(Packed { hash, size, blob: Some(blob) })
    }

    pub(super) fn existing(&self, hash: Hash, size: u64) -> Option<Packed> {
        [true, false].into_iter().find_map(|is_compressed| {
            let stored = fs::metadata(object_path(&self.objects, &hash, is_compressed)).ok()?.len();
            Some(Packed {
                hash,
                size,
                blob: Some(Blob { hash, form: Form::of(is_compressed), stored, data: None }),
            })
        })
    }

    /// Shares the file's blocks, where the file system can.
    fn clone_file(&self, path: &Path, hash: Hash, size: u64) -> Option<Packed> {
        create_private_directory(&self.objects).ok()?;
        let clone = |draft: &Path| disk::clone(path, draft);
        let draft = tempfile::Builder::new().prefix(DRAFT).make_in(&self.objects, clone).ok()?;
        fs::set_permissions(&draft, fs::Permissions::from_mode(0o600)).ok()?;
        let file = File::open(&draft).ok()?;
        // The file may have changed since it was hashed.
        (copy(&file, io::sink(), &|| true).ok()?.0 == hash).then(|| sync_fully(&file).ok())??;
        draft.persist(object_path(&self.objects, &hash, false)).ok()?;
        self.finish(hash, size).ok()
    }

    fn compress_to_file(&self, from: impl Read, goes_on: &dyn Fn() -> bool) -> io::Result<Packed> {
        let draft = self.draft()?;
        let mut encoder = zstd::Encoder::new(draft.as_file(), LEVEL)?;
        let (hash, size) = copy(from, &mut encoder, goes_on)?;
        sync_fully(encoder.finish()?)?;
        draft.persist(object_path(&self.objects, &hash, true))?;
        self.finish(hash, size)
    }

    /// The file must be on the disk before a row says that it is.
    fn finish(&self, hash: Hash, size: u64) -> io::Result<Packed> {
        sync_fully(&File::open(&self.objects)?)?;
        self.existing(hash, size).ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

//! File contents, kept once by their hash. Small ones are rows, so that they commit with the
//! journal and waste no blocks. Large ones are files, and pass through in pieces.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::gc::files_in;
use super::{Packer, Store};
use crate::base::error::{At, Error, ErrorKind, Result};
use crate::model::{self, Content, Hash};

pub(super) const MAX_ROW_BYTES: u64 = 1 << 20;
/// How the name of a large content starts while it is written.
pub(super) const DRAFT: &str = "draft";

/// A content that is ready for its row.
pub(crate) struct Blob {
    pub hash: Hash,
    pub(super) form: Form,
    pub(super) stored: u64,
    pub(super) data: Option<Vec<u8>>,
}

/// The numbers are stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Plain = 0,
    Compressed = 1,
    Delta = 2,
}

impl Form {
    pub fn of(is_compressed: bool) -> Self {
        if is_compressed { Self::Compressed } else { Self::Plain }
    }
}

impl Blob {
    pub(super) fn in_row(hash: Hash, form: Form, data: Vec<u8>) -> Self {
        Self { hash, form, stored: data.len() as u64, data: Some(data) }
    }

    pub fn memory(&self) -> usize {
        self.data.as_ref().map_or(0, Vec::len) + size_of::<Self>()
    }
}

pub(super) fn object_path(objects: &Path, hash: &Hash, is_compressed: bool) -> PathBuf {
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

/// Copies while `goes_on`, and gives the hash and the size.
pub(super) fn copy(
    mut from: impl Read,
    mut to: impl Write,
    goes_on: &dyn Fn() -> bool,
) -> io::Result<(Hash, u64)> {
    let (mut hasher, mut piece) = (blake3::Hasher::new(), Vec::new());
    while from.by_ref().take(1 << 18).read_to_end(&mut piece)? > 0 {
        to.write_all(&piece)?;
        hasher.update(&piece);
        piece.clear();
        if !goes_on() {
            return Err(io::ErrorKind::TimedOut.into());
        }
    }
    Ok((*hasher.finalize().as_bytes(), hasher.count()))
}

fn decompress(data: &[u8]) -> Option<Vec<u8>> {
    // Setting one up costs more than most rows do.
    thread_local!(static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default());
    DECOMPRESSOR.with_borrow_mut(|own| own.decompress(data, MAX_ROW_BYTES as usize).ok())
}

impl Store {
    pub fn add_blobs(&self, blobs: impl IntoIterator<Item = Blob>) -> Result {
        self.write(|| {
            for Blob { hash, form, stored, data } in blobs {
                let sql = "INSERT OR IGNORE INTO contents VALUES (?, ?, ?, ?)";
                self.run(sql, (hash, form as u8, stored.cast_signed(), data))?;
                self.added.set(self.added.get() + stored);
            }
            Ok(())
        })
    }

    /// Gives a row to each large content that has none.
    pub(super) fn adopt_objects(&self) -> Result {
        let packer = Packer::new(self);
        let hashes = files_in(&packer.objects).filter_map(|file| hash_in_name(&file));
        self.add_blobs(hashes.filter_map(|hash| packer.existing(hash, 0)?.blob))
    }

    pub fn add_bytes(&self, bytes: Vec<u8>) -> Result<Hash> {
        let packed = Packer::new(self).pack_bytes(bytes, None).at(&self.directory)?;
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
    pub(super) fn copy_if_sound(&self, hash: &Hash, to: impl Write) -> Result<bool> {
        let Some(from) = self.open_content(hash)? else { return Ok(false) };
        match copy(from, to, &|| true) {
            Err(error) if error.raw_os_error().is_some() => Err(error.into()),
            Err(error) => error.downcast::<Error>().map_or(Ok(false), Err),
            Ok((found, _)) => Ok(found == *hash),
        }
    }

    /// Nothing checks what is read from it. `None` if it is missing or plainly damaged.
    pub fn open_content(&self, hash: &Hash) -> Result<Option<Box<dyn Read + '_>>> {
        let Some((form, data)) = self.row_of(hash)? else { return Ok(None) };
        let Some(data) = data else {
            let path = self.object_path(hash, form == Form::Compressed);
            let file = match File::open(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
                opened => opened.at(&path)?,
            };
            return Ok(Some(match form {
                Form::Compressed => Box::new(zstd::Decoder::new(file)?),
                _ => Box::new(file),
            }));
        };

        let bytes = match form {
            Form::Plain => Some(data),
            Form::Compressed => decompress(&data),
            Form::Delta => return self.open_delta(&data),
        };
        Ok(bytes.map(|bytes| Box::new(io::Cursor::new(bytes)) as _))
    }

    pub(super) fn row_of(&self, hash: &Hash) -> Result<Option<(Form, Option<Vec<u8>>)>> {
        self.one("SELECT compressed, data FROM contents WHERE hash = ?", [hash], |row| {
            let forms = [Form::Plain, Form::Compressed, Form::Delta];
            let form = forms.get(usize::from(row.get::<_, u8>(0)?));
            Ok((form.copied().unwrap_or(Form::Plain), row.get(1)?))
        })
    }

    /// A file in the store that has just the bytes of `file`, so that it can be cloned.
    pub fn plain_file(&self, file: &model::File) -> Option<PathBuf> {
        match file.content {
            Content::Watched(print, _) => Some(self.held(print, file.size)?.0),
            Content::Kept(_) if file.size <= MAX_ROW_BYTES => None,
            Content::Kept(hash) => Some(self.object_path(&hash, false))
                .filter(|path| path.exists() && self.copy_content(&hash, io::sink()).is_ok()),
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

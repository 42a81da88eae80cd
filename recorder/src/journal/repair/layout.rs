//! The journal's first page, which has SQLite's header and the schema. SQLite takes both on trust.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use rusqlite::params_from_iter;

use crate::base::error::{At, Error, Result};
use crate::journal::Store;
use crate::journal::lock::WORKSPACE_LOCKS;
use crate::journal::opening::{Format, JOURNAL};

const PAGE_BYTES: usize = 4096;
/// The header of a page that is a table without rows.
const EMPTY_TABLE: [u8; 8] = [0x0d, 0, 0, 0, 0, 0x10, 0, 0];

fn first_page(journal: &Path) -> std::io::Result<Vec<u8>> {
    let mut page = vec![0; PAGE_BYTES];
    File::open(journal)?.read_exact_at(&mut page, 0)?;
    Ok(page)
}

/// The page size, the write-ahead log, the version of the schema's syntax, and UTF-8.
fn has_our_header(page: &[u8]) -> bool {
    page.starts_with(b"SQLite format 3\0\x10\0\x02\x02\0\x40\x20\x20")
        && page[44..48] == [0, 0, 0, 4]
        && page[56..60] == [0, 0, 0, 1]
}

impl Store {
    /// Fails with damage if the first page has any. The process must not have the store open: closing
    /// a second handle on the journal would drop SQLite's locks.
    pub fn check_layout(directory: &Path) -> Result {
        if first_page(&directory.join(JOURNAL)).is_ok_and(|page| !has_our_header(&page)) {
            return Err(Error::damage("its journal's header is malformed"));
        }
        if !Self::open(directory)?.has_schema(Format::CURRENT)? {
            return Err(Error::damage("its journal's tables are malformed"));
        }
        Ok(())
    }
}

/// Opens the copy in `folder` of the journal of the store in `directory`. Each table starts on the
/// same page in every journal, so if the schema is damaged, that of an empty journal stands in.
pub(super) fn open_damaged(directory: &Path, folder: &Path) -> Result<(Store, Format)> {
    let path = folder.join(JOURNAL);
    let open = || -> Result<Store> {
        let old = Store::connect(folder.into(), path.clone())?;
        // This makes SQLite read a file that is shorter than it says, and check each page.
        old.db.execute_batch("PRAGMA writable_schema = ON; PRAGMA cell_size_check = ON").ok();
        Ok(old)
    };

    // SQLite would delete the log of a file that is no database.
    let damaged = first_page(&path).unwrap_or(vec![0; PAGE_BYTES]);
    if has_our_header(&damaged) {
        let old = open()?;
        for format in [Format::CURRENT, Format::FIRST] {
            if old.has_schema(format)? {
                return Ok((old, format));
            }
        }
    }

    // Only later formats have locks for workspaces.
    let is_first = damaged[60..64] != [0, 0, 0, 2] && !directory.join(WORKSPACE_LOCKS).exists();
    let format = if is_first { Format::FIRST } else { Format::CURRENT };
    let empty = Store::draft(folder, format)?.journal.clone();
    let mut page = first_page(&empty).at(&empty)?;
    std::fs::remove_file(&empty).at(&empty)?;

    // With no size of its own and no free pages.
    page[28..40].fill(0);
    // The schema may go on in other pages, so it starts empty and is written anew.
    page[100..108].copy_from_slice(&EMPTY_TABLE);
    let file = File::options().write(true).open(&path);
    file.and_then(|file| file.write_all_at(&page, 0)).at(&path)?;

    let old = open()?;
    if !old.has_schema(format)? {
        for row in format.rows()? {
            old.run("INSERT INTO sqlite_schema VALUES (?, ?, ?, ?, ?)", params_from_iter(row))?;
        }
    }
    drop(old);
    Ok((open()?, format))
}

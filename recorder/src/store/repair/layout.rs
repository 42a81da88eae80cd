//! The journal's first page, which has SQLite's header and the schema. SQLite takes both on trust.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use rusqlite::Connection;

use crate::error::{At, Error, Result};
use crate::store::Store;
use crate::store::opening::{JOURNAL, SCHEMA};

const PAGE_BYTES: usize = 4096;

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

fn has_our_schema(db: &Connection) -> Result<bool> {
    let schema = |db: &Connection| -> rusqlite::Result<Vec<String>> {
        let sql = "SELECT concat_ws(' ', type, name, tbl_name, rootpage, sql) FROM sqlite_schema ORDER BY 1";
        db.prepare(sql)?.query_map([], |row| row.get(0))?.collect()
    };
    let fresh = Connection::open_in_memory()?;
    fresh.execute_batch(&format!("PRAGMA auto_vacuum = INCREMENTAL; {SCHEMA}"))?;
    match schema(db) {
        Err(error) if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy) => {
            Err(error.into())
        }
        found => Ok(found.ok() == Some(schema(&fresh)?)),
    }
}

impl Store {
    /// Fails with damage if the first page has any. The process must not have the store open: closing
    /// a second handle on the journal would drop SQLite's locks.
    pub fn check_layout(directory: &Path) -> Result {
        if first_page(&directory.join(JOURNAL)).is_ok_and(|page| !has_our_header(&page)) {
            return Err(Error::damage("its journal's header is malformed"));
        }
        match has_our_schema(&Self::open(directory)?.db)? {
            true => Ok(()),
            false => Err(Error::damage("its journal's tables are malformed")),
        }
    }
}

/// Opens the copy in `folder`. Each table starts on the same page in every journal, so if the first
/// page is damaged, that of the `empty` journal stands in.
pub(super) fn open_damaged(folder: &Path, empty: &Path) -> Result<Store> {
    let path = folder.join(JOURNAL);
    let open = || -> Result<Store> {
        let old = Store::connect(folder.into(), path.clone())?;
        // This makes SQLite read a file that is shorter than it says, and check each page.
        old.db.execute_batch("PRAGMA writable_schema = ON; PRAGMA cell_size_check = ON").ok();
        Ok(old)
    };
    // SQLite would delete the log of a file that is no database.
    if first_page(&path).is_ok_and(|page| has_our_header(&page)) {
        let old = open()?;
        if has_our_schema(&old.db)? {
            return Ok(old);
        }
    }
    let mut page = first_page(empty).at(empty)?;
    // With no size of its own and no free pages.
    page[28..40].fill(0);
    let file = File::options().write(true).open(&path);
    file.and_then(|it| it.write_all_at(&page, 0)).at(&path)?;
    open()
}

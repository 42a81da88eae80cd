//! The review as rows: which are open, which the filter lets through, and what a key does to one.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::state::Cursor;
use crate::Recorder;
use crate::api::review::{Checked, File, Part, Review};
use crate::base::text::show_relative;
use crate::compare::Comparison;

/// The numbers are places: of a file in the review, a part in the file, and a hunk in the part.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Row {
    File(usize),
    Part(usize, usize),
    Hunk(usize, usize, usize),
    /// Stands for all ignored files.
    Ignored,
}

pub(super) struct Checklist<'r> {
    pub review: &'r mut Review,
    pub rows: Vec<Row>,
    pub cursor: Cursor,
    pub filter: String,
    /// Each file's path as it is shown.
    pub names: Vec<String>,
    /// The files that the filter lets through.
    pub plain: Vec<usize>,
    pub ignored: Vec<usize>,
    open: HashSet<Row>,
    /// Of the open parts.
    comparisons: HashMap<(usize, usize), Rc<Comparison>>,
}

impl<'r> Checklist<'r> {
    pub fn new(review: &'r mut Review) -> Self {
        let root = &review.session.workspace.root;
        let name =
            |file: &File| show_relative(file.path(), root) + if file.is_dir() { "/" } else { "" };
        let mut list = Self {
            names: review.files.iter().map(name).collect(),
            review,
            rows: Vec::new(),
            cursor: Cursor::default(),
            filter: String::new(),
            plain: Vec::new(),
            ignored: Vec::new(),
            open: HashSet::new(),
            comparisons: HashMap::new(),
        };
        list.set_filter(String::new());
        list
    }

    pub fn current(&self) -> Option<Row> {
        self.rows.get(self.cursor.at).copied()
    }

    pub fn file(&self, file: usize) -> &File {
        &self.review.files[file]
    }

    pub fn part(&self, file: usize, part: usize) -> &Part {
        &self.file(file).parts[part]
    }

    pub fn comparison(&self, file: usize, part: usize) -> Option<&Rc<Comparison>> {
        self.comparisons.get(&(file, part))
    }

    fn hunks_in(&self, file: usize, part: usize) -> usize {
        self.comparison(file, part).map_or(0, |it| it.hunks.len())
    }

    /// A filter looks inside the fold too.
    pub fn is_open(&self, row: Row) -> bool {
        self.open.contains(&row) != (row == Row::Ignored && !self.filter.is_empty())
    }

    pub fn set_filter(&mut self, filter: String) {
        let (wanted, was) = (filter.to_lowercase(), self.current());
        let matching =
            (0..self.names.len()).filter(|&it| self.names[it].to_lowercase().contains(&wanted));
        (self.ignored, self.plain) = matching.partition(|&it| self.file(it).is_ignored);
        self.open.remove(&Row::Ignored);
        self.filter = filter;
        self.lay_out(was);
    }

    fn lay_out(&mut self, cursor_on: Option<Row>) {
        let mut rows = Vec::new();
        self.plain.iter().for_each(|&file| self.add_rows(file, &mut rows));
        rows.extend((!self.ignored.is_empty()).then_some(Row::Ignored));
        if self.is_open(Row::Ignored) {
            self.ignored.iter().for_each(|&file| self.add_rows(file, &mut rows));
        }
        self.cursor.at = rows.iter().position(|row| Some(*row) == cursor_on).unwrap_or(0);
        self.rows = rows;
    }

    fn add_rows(&self, file: usize, rows: &mut Vec<Row>) {
        rows.push(Row::File(file));
        if self.is_open(Row::File(file)) {
            for part in 0..self.file(file).parts.len() {
                rows.push(Row::Part(file, part));
                rows.extend((0..self.hunks_in(file, part)).map(|hunk| Row::Hunk(file, part, hunk)));
            }
        }
    }

    /// Opens the row under the cursor, or closes it if it is open.
    pub fn fold(&mut self, recorder: &Recorder) {
        let Some(row) = self.current().filter(|row| !matches!(row, Row::Hunk(..))) else { return };
        if !self.open.remove(&row) {
            self.open.insert(row);
        }
        if let Row::Part(file, part) = row
            && self.comparisons.remove(&(file, part)).is_none()
            && let Some(comparison) = recorder.compare(self.part(file, part))
        {
            self.comparisons.insert((file, part), comparison.into());
        }
        self.lay_out(Some(row));
    }

    /// Closes the row under the cursor, or else the one that it is in.
    pub fn close(&mut self, recorder: &Recorder) {
        let row = match self.current() {
            Some(row) if self.is_open(row) => row,
            Some(Row::Hunk(file, part, _)) => Row::Part(file, part),
            Some(Row::Part(file, _)) => Row::File(file),
            Some(Row::File(file)) if self.file(file).is_ignored => Row::Ignored,
            _ => return,
        };
        self.lay_out(Some(row));
        self.fold(recorder);
    }

    pub fn checked(&self, row: Row) -> Checked {
        match row {
            Row::File(file) => self.file(file).checked(),
            Row::Part(file, part) => self.part(file, part).checked(),
            Row::Hunk(file, part, hunk) if self.part(file, part).keeps_hunk(hunk) => Checked::Yes,
            Row::Hunk(..) => Checked::No,
            Row::Ignored => Checked::of_all(self.ignored.iter().map(|&it| self.file(it).checked())),
        }
    }

    pub fn toggle(&mut self) {
        let Some(row) = self.current() else { return };
        let is_kept = self.checked(row) != Checked::Yes;
        match row {
            Row::File(file) => self.review.files[file].set_kept(is_kept),
            Row::Part(file, part) => self.review.files[file].parts[part].set_kept(is_kept),
            Row::Hunk(file, part, hunk) => {
                let total = self.hunks_in(file, part);
                self.review.files[file].parts[part].set_hunk_kept(hunk, total, is_kept);
            }
            Row::Ignored => {
                self.ignored.iter().for_each(|&it| self.review.files[it].set_kept_with_all(is_kept))
            }
        }
    }

    /// All that the filter lets through.
    pub fn set_all_kept(&mut self, is_kept: bool) {
        for &file in self.plain.iter().chain(&self.ignored) {
            self.review.files[file].set_kept_with_all(is_kept);
        }
    }
}

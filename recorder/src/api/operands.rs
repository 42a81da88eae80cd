//! Tells ids, marks, ranges and paths apart, so that each can stand where the others do.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::lookup::meant_paths;
use super::past::Span;
use crate::Recorder;
use crate::base::error::{ErrorKind, Result};
use crate::model::Id;

#[derive(Debug, Default)]
pub(crate) struct Operands {
    pub ids: Vec<Id>,
    pub span: Option<Span>,
    pub paths: Vec<PathBuf>,
}

/// What a word means that is both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Prefer {
    Id,
    Path,
}

impl Operands {
    pub fn without_span(self) -> Result<Self> {
        match self.span {
            Some(_) => Err(ErrorKind::Input.error("only `diff` and `log` take a range")),
            None => Ok(self),
        }
    }
}

impl Recorder {
    /// `paths` are those that stood after `--`.
    pub(crate) fn operands(
        &self,
        directory: &Path,
        words: &[OsString],
        paths: &[PathBuf],
        prefer: Prefer,
    ) -> Result<Operands> {
        let mut operands = Operands { paths: paths.to_vec(), ..Operands::default() };
        for word in words {
            let text = word.to_str().unwrap_or_default();
            let is_path = || self.knows_of(&meant_paths(&self.store, directory, &[word.into()])?);

            if let Some(id) = self.id_named(directory, text)?
                && (prefer == Prefer::Id && self.workspace_of(id).is_ok() || !is_path()?)
            {
                operands.ids.push(id);
            } else if let Some(span) = self.span_named(directory, text)?
                && !is_path()?
            {
                if operands.span.replace(span).is_some() {
                    return Err(ErrorKind::Input.error("give only one range"));
                }
            } else {
                operands.paths.push(word.into());
            }
        }

        if operands.span.is_some() && !operands.ids.is_empty() {
            return Err(ErrorKind::Input.error("give either a range or ids"));
        }
        Ok(operands)
    }

    /// For an id itself, or the name of a bookmark.
    pub(crate) fn id_named(&self, directory: &Path, text: &str) -> Result<Option<Id>> {
        match text.parse() {
            Ok(id) => Ok(Some(id)),
            Err(_) => Ok(self.bookmark_named(directory, text)?.map(|step| Id::step(step.id))),
        }
    }

    fn span_named(&self, directory: &Path, text: &str) -> Result<Option<Span>> {
        let Some((first, second)) = text.split_once("..").filter(|_| text != "..") else {
            return Ok(None);
        };
        let (from, to) = (self.id_named(directory, first)?, self.id_named(directory, second)?);
        let is_span = (from.is_some() || first.is_empty()) && (to.is_some() || second.is_empty());
        Ok(is_span.then_some(Span { from, to }))
    }
}

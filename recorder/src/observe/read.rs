//! Reads all candidates, on several threads.

use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

use super::entry::read;
use super::{Candidate, Limit, Observer};
use crate::base::error::{Error, Result};
use crate::journal::{Blob, Packer};

/// Fewer files than this are read before threads would have started.
const FILES_FOR_THREADS: usize = 16;
const MAX_THREADS: usize = 4;
/// Contents are handed to the store whenever this much has gathered.
const BATCH_BYTES: usize = 12 << 20;
/// A thread hands over this much at a time, and so many of these may wait. It goes on reading while
/// the store takes a batch.
const PARCEL_BYTES: usize = 128 << 10;
const WAITING_PARCELS: usize = 24;

impl Observer<'_> {
    pub fn read(&self, candidate: &mut Candidate, packer: &mut Packer) -> Option<Blob> {
        read(candidate, packer, self.config, &self.budget)
    }

    /// Gives the contents that are not in the store yet.
    pub(super) fn read_all(&self, candidates: &mut [Candidate]) -> Result<Vec<Blob>> {
        let Self { store, config, budget, .. } = self;
        let mut order: Vec<&mut Candidate> =
            candidates.iter_mut().filter(|it| it.new.is_some()).collect();
        // Sizes count by their order of magnitude, so that neighbours are still read together.
        order.sort_by_key(|it| {
            (it.limit < Limit::Named, it.worth, (it.size() >> 16).checked_ilog2())
        });
        budget.fit_to_disk(
            &store.directory,
            order.iter().map(|it| it.size()).fold(0, u64::saturating_add),
        );

        let has_base = |it: &mut &mut Candidate| {
            let old = it.old.as_ref().filter(|old| old.state.hash().is_some());
            old.is_some_and(|old| Packer::makes_a_delta(old.stamp.size, it.size()))
        };
        let large: Vec<&mut Candidate> = order.extract_if(.., has_base).collect();
        let mut batch = self.read_in_parcels(order)?;
        for candidate in large {
            batch.extend(read(candidate, &mut Packer::new(store), config, budget));
        }
        Ok(batch)
    }

    fn read_in_parcels(&self, order: Vec<&mut Candidate>) -> Result<Vec<Blob>> {
        let Self { store, config, progress, budget, .. } = self;
        let total = order.len();
        let (mut batch, mut memory, mut done) = (Vec::new(), 0, 0);
        let mut gather = |parcel: Vec<Option<Blob>>| {
            done += parcel.len();
            progress("Copying", done, total);
            for blob in parcel.into_iter().flatten() {
                memory += blob.memory();
                batch.push(blob);
            }
            if memory > BATCH_BYTES {
                memory = 0;
                store.prepare_for_bulk()?;
                store.add_blobs(batch.drain(..))?;
            }
            Ok::<_, Error>(())
        };
        let (directory, waiting) = (&store.directory, Mutex::new(order.into_iter()));
        let parcels = || {
            let (mut packer, waiting) = (Packer::detached(directory), &waiting);
            let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
            std::iter::from_fn(move || {
                let (mut parcel, mut size) = (Vec::new(), 0);
                while let Some(candidate) = (size < PARCEL_BYTES).then(next).flatten() {
                    size += candidate.size() as usize + 256;
                    parcel.push(read(candidate, &mut packer, config, budget));
                }
                Some(parcel).filter(|it| !it.is_empty())
            })
        };
        if total < FILES_FOR_THREADS {
            parcels().try_for_each(&mut gather)?;
            return Ok(batch);
        }
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::sync_channel(WAITING_PARCELS);
            for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS) {
                let sender = sender.clone();
                let work = move || parcels().try_for_each(|it| sender.send(it).ok());
                thread::Builder::new().spawn_scoped(scope, work)?;
            }
            drop(sender);
            receiver.into_iter().try_for_each(&mut gather)
        })?;
        Ok(batch)
    }
}

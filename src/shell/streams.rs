//! Reading from and writing to descriptors.

use std::rc::Rc;

use super::Shell;
use super::state::{Channel, Input, Stream};
use crate::value::{Hole, Text, Truth, Unit};
use crate::view::Place;

/// What one `read` gets.
pub(super) struct Record {
    pub text: Text,
    /// Whether its delimiter was there, and not the end of the input.
    pub is_whole: Truth,
}

/// Copying this much text counts as one step.
const BYTES_PER_STEP: usize = 8192;

impl Shell<'_, '_> {
    pub(super) fn write_descriptor(&mut self, descriptor: u32, more: &Text) {
        if let Some((id, channel)) = self.state.channel_on(descriptor)
            && let Channel::Output { text: Some(text), .. } = &*channel
            && !more.is_empty()
        {
            self.spend(text.len() / BYTES_PER_STEP);
            self.state.set_channel(id, channel.with_text(text.plus(more)));
        }
    }

    pub(super) fn follows_output(&self) -> bool {
        let channel = self.state.channel_on(1);
        channel.is_some_and(|(_, it)| matches!(*it, Channel::Output { text: Some(_), .. }))
    }

    /// All that is left on a descriptor. How much of it the reader takes is not known.
    pub(super) fn read_rest(&mut self, descriptor: u32) -> Text {
        let rest = self.input(descriptor).rest();
        if !rest.is_empty() {
            self.state.lose_track_on(descriptor);
        }
        rest
    }

    /// Reads up to the next `end`. Each record that may come next gets a run.
    pub(super) fn read_record(&mut self, descriptor: u32, end: u8) -> Record {
        let input = self.input(descriptor);
        let stream = input.text.clone().unwrap_or_default();
        let mut start = input.position;
        while let Some(Unit::Hole(Hole::Records { items, end: own, trimmed })) = stream.at(start) {
            let is_closed = !trimmed || stream.at(start + 1) == Some(Unit::Byte(end));
            if *own != end || !is_closed {
                break;
            }
            if let Some(item) = items.get(self.choose(items.len() + 1)).filter(|it| it.is_tame()) {
                self.consume(descriptor, input, start);
                return Record { text: item.clone(), is_whole: Truth::Yes };
            }
            if !items.iter().all(Text::is_tame) {
                break;
            }
            // The delimiter after trimmed records ends an empty one only if there were no others.
            start += 1 + usize::from(*trimmed && self.choose(2) == 1);
        }
        let length = stream.outline()[start..].iter().position(|&byte| byte == end);
        let text = stream.slice(start..length.map_or(stream.len(), |length| start + length));
        let is_plain_end = matches!(end, b'\n' | 0);
        if !text.is_tame() || !is_plain_end && text.known().is_none() {
            self.state.lose_track_on(descriptor);
            return Record { text: Text::any(), is_whole: Truth::Maybe };
        }
        self.consume(descriptor, input, stream.len().min(start + text.len() + 1));
        Record { text, is_whole: length.is_some().into() }
    }

    fn consume(&mut self, descriptor: u32, input: Input, position: usize) {
        if let Stream::Channel(id) = self.state.stream(descriptor) {
            self.state.set_channel(id, Channel::Input(Input { position, ..input }));
        }
    }

    /// What a descriptor reads, with its text loaded.
    fn input(&mut self, descriptor: u32) -> Input {
        let channel = self.state.channel_on(descriptor);
        let Some(Channel::Input(input)) = channel.as_ref().map(|(_, channel)| &**channel) else {
            let is_null = self.state.stream(descriptor) == Stream::Null;
            return Input::of(if is_null { Text::default() } else { Text::any() });
        };
        let mut input = input.clone();
        let version = self.version();
        if input.is_pipe {
            self.first_read.get_or_insert(version);
        }
        if let Some(produced_at) = input.produced_at.take().filter(|at| *at != version) {
            self.concurrent_since.get_or_insert(produced_at);
        }
        if input.text.is_none() {
            input.versions = self.versions(&input.files).into();
            input.text =
                Some(Rc::new(self.pick(input.versions.to_vec()).unwrap_or_else(Text::any)));
        } else if input.files.iter().any(|file| self.world.view.was_written(file))
            && self.versions(&input.files) != *input.versions
        {
            // The file has changed under the reader.
            (input.text, input.position) = (Some(Rc::new(Text::any())), 0);
        }
        input
    }

    fn versions(&mut self, files: &[Place]) -> Vec<Text> {
        if !self.world.goes_deep() {
            return vec![Text::any()];
        }
        let all: Vec<Text> = files.iter().flat_map(|file| self.world.view.contents(file)).collect();
        self.spend(all.iter().map(Text::len).sum::<usize>() / BYTES_PER_STEP);
        all
    }
}

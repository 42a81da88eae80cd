//! What descriptors are open on, and the text that goes through them.

use std::rc::Rc;

use super::State;
use crate::value::Text;
use crate::view::Place;

/// What a descriptor is open on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::shell) enum Stream {
    /// Whatever the command was started with.
    Inherited,
    Null,
    Closed,
    Channel(u32),
    /// One of these files, whose contents are not followed.
    Files(Rc<[Place]>),
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::shell) enum Channel {
    /// What has been written so far, unless that is no longer followed.
    Output {
        text: Option<Text>,
        files: Rc<[Place]>,
    },
    Input(Input),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(in crate::shell) struct Input {
    /// `None` until the files are first read.
    pub text: Option<Rc<Text>>,
    /// How much of it has been consumed.
    pub position: usize,
    pub files: Rc<[Place]>,
    /// All that the files could hold when they were first read.
    pub versions: Rc<[Text]>,
    pub is_pipe: bool,
    /// The view's version when a process substitution gave this text.
    pub produced_at: Option<usize>,
}

impl Input {
    pub fn of(text: Text) -> Self {
        Self { text: Some(Rc::new(text)), ..Self::default() }
    }

    pub fn rest(&self) -> Text {
        self.text.as_ref().map_or_else(Text::any, |text| text.slice(self.position..text.len()))
    }
}

impl Channel {
    pub fn pipe() -> Self {
        Self::Output { text: Some(Text::default()), files: Rc::default() }
    }

    pub fn files(&self) -> &Rc<[Place]> {
        match self {
            Self::Output { files, .. } | Self::Input(Input { files, .. }) => files,
        }
    }

    /// What has been written, or what is left to read.
    pub fn text(&self) -> Text {
        match self {
            Self::Output { text, .. } => text.clone().unwrap_or_else(Text::any),
            Self::Input(input) => input.rest(),
        }
    }

    pub fn with_text(&self, text: Text) -> Self {
        let files = Rc::clone(self.files());
        match self {
            Self::Output { .. } => {
                Self::Output { text: Some(text).filter(|text| *text != Text::any()), files }
            }
            Self::Input(input) => {
                Self::Input(Input { text: Some(Rc::new(text)), position: 0, ..input.clone() })
            }
        }
    }
}

impl State {
    pub fn stream(&self, descriptor: u32) -> Stream {
        self.descriptors.get(&descriptor).cloned().unwrap_or(Stream::Inherited)
    }

    pub fn set_stream(&mut self, descriptor: u32, stream: Stream) {
        match stream {
            Stream::Inherited => drop(self.descriptors.remove(descriptor)),
            stream => self.descriptors.insert(descriptor, stream),
        }
    }

    /// The channel that a descriptor is open on, with its id.
    pub fn channel_on(&self, descriptor: u32) -> Option<(u32, Rc<Channel>)> {
        let Stream::Channel(id) = self.descriptors.get(&descriptor)? else { return None };
        Some((*id, Rc::clone(self.channels.get(id)?)))
    }

    pub fn open_channel(&mut self, channel: Channel) -> u32 {
        let id = self.channels.keys().next_back().map_or(0, |last| last + 1);
        self.set_channel(id, channel);
        id
    }

    pub fn set_channel(&mut self, id: u32, channel: Channel) {
        self.channels.insert(id, Rc::new(channel));
    }

    pub fn take_channel(&mut self, id: u32) -> Option<Rc<Channel>> {
        self.channels.remove(id)
    }

    /// Gives up following a channel's text.
    pub fn lose_track(&mut self, id: u32) {
        if let Some(channel) = self.channels.get(&id) {
            self.set_channel(id, channel.with_text(Text::any()));
        }
    }

    pub fn lose_track_on(&mut self, descriptor: u32) {
        if let Stream::Channel(id) = self.stream(descriptor) {
            self.lose_track(id);
        }
    }

    /// The channels that have been read or written on the way to one of `ends`.
    pub fn channels_used(&self, ends: &[Self]) -> Vec<u32> {
        let channels = self.channels.iter();
        let used =
            channels.filter(|(id, it)| ends.iter().any(|end| end.channels.get(id) != Some(it)));
        used.map(|(id, _)| *id).collect()
    }

    pub fn lose_track_of_all(&mut self) {
        for id in self.channels.clone().keys() {
            self.lose_track(*id);
        }
    }
}

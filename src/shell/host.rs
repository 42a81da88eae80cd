//! The shell as the programs see it.

use std::panic::Location;

use super::Shell;
use super::state::{Channel, Stream};
use crate::jobs::JobSet;
use crate::programs::{Host, Spawn};
use crate::syntax::Span;
use crate::value::{Hole, Text, Truth};
use crate::view::{Cwd, Place};
use crate::world::World;

impl<'c> Host<'c> for Shell<'_, 'c> {
    fn world(&mut self) -> &mut World<'c> {
        self.world
    }

    fn cwd(&self) -> Cwd {
        self.state.directory.physical.clone()
    }

    fn variable(&self, name: &str) -> Option<Text> {
        self.setting(name)
    }

    fn has_assigned(&self, name: &str) -> bool {
        self.state.variables.visible.contains_key(name)
    }

    fn exported(&self, name: &str) -> Option<Text> {
        let text = self.setting(name)?;
        match self.is_exported(name) {
            _ if name == "PWD" && !self.has_assigned(name) => Some(Text::any()),
            Truth::Yes => Some(text),
            Truth::Maybe => Some(Text::any()),
            Truth::No => None,
        }
    }

    fn knows_whole_env(&self) -> bool {
        self.state.variables.is_whole
    }

    fn assigned_env(&self, start: &str) -> Vec<String> {
        let names = self
            .state
            .variables
            .visible
            .keys_from(start)
            .take_while(|name| name.starts_with(start));
        names.filter(|name| self.exported(name).is_some()).map(|name| name.to_string()).collect()
    }

    fn read_descriptor(&mut self, descriptor: u32) -> Text {
        self.read_rest(descriptor)
    }

    fn reopen_descriptor(&mut self, descriptor: u32) -> Option<Vec<Place>> {
        self.state.lose_track_on(descriptor);
        match self.state.stream(descriptor) {
            Stream::Inherited | Stream::Null | Stream::Closed => Some(Vec::new()),
            Stream::Channel(id) => Some(self.state.channels.get(&id)?.files().to_vec()),
            Stream::Files(files) => Some(files.to_vec()),
            Stream::Unknown => None,
        }
    }

    fn runs_beside(&self) -> bool {
        self.nesting.is_beside || self.world.jobs.enclosing != JobSet::NONE
    }

    fn tracks_input(&self) -> bool {
        self.state.channel_on(0).is_some_and(|(_, channel)| match &*channel {
            Channel::Input(input) => {
                input.text.as_ref().is_none_or(|text| text.as_hole() != Some(&Hole::Any))
            }
            Channel::Output { .. } => false,
        })
    }

    fn output_is_used(&self) -> bool {
        self.follows_output()
    }

    fn may_print_to_terminal(&self) -> bool {
        matches!(self.state.stream(1), Stream::Inherited | Stream::Closed | Stream::Unknown)
    }

    fn choose(&mut self, count: usize, site: &'static Location<'static>) -> usize {
        self.tape.choose(count, site)
    }

    fn spawn(&mut self, spawn: Spawn, cwd: &Cwd, span: Span) -> Text {
        self.run_child(&spawn, cwd, span)
    }

    fn detach(&mut self) {
        self.detached(|_| ());
    }
}

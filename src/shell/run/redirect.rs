//! Redirections.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::analysis::Reason;
use crate::shell::dialect::Difference;
use crate::shell::expand::may_glob;
use crate::shell::state::{Channel, Flow, Input, State, Stream, Value};
use crate::shell::{Aborted, Attempt, Shell};
use crate::syntax::{Descriptor, Redirect, RedirectOp};
use crate::value::{Arg, PLACEHOLDER, Text, Truth};
use crate::view::{Follow, Kinds, Place};

/// `{name}>` takes the first free descriptor from here.
const FIRST_NAMED: u32 = 10;

/// The system may refuse a descriptor from this number on.
const LEAST_DESCRIPTOR_LIMIT: u32 = 256;

/// What a command's redirections have done, and what must be undone after it.
#[derive(Default)]
struct Opened {
    /// They are `exec`'s, and stay.
    is_lasting: bool,
    replaced: Vec<(u32, Stream)>,
    /// Each channel, the files that it writes, and whether it appends.
    channels: Vec<(u32, Rc<[Place]>, bool)>,
    /// The states in which a redirection failed, so that the command did not run.
    failures: Vec<State>,
}

impl Shell<'_, '_> {
    pub(super) fn with_redirects(
        &mut self,
        redirects: &[Redirect],
        body: impl FnOnce(&mut Self) -> Attempt<Vec<State>>,
    ) -> Vec<State> {
        if redirects.is_empty() {
            return self.gather(body);
        }
        let mut opened = Opened::default();
        let mut ends = self.gather(|shell| {
            shell.open_all(redirects, &mut opened)?;
            body(shell)
        });
        ends.append(&mut opened.failures);
        let mut writers = BTreeMap::<_, usize>::new();
        for file in opened.channels.iter().flat_map(|(_, files, _)| files.iter()) {
            self.world.view.set_open(file, false);
            *writers.entry(file.folded()).or_default() += 1;
        }
        let mut written = Vec::new();
        for end in &mut ends {
            // In zsh, a trap on EXIT may run with the redirections still in place.
            let may_stay = self.may(Difference::OwnExitTraps)
                && matches!(end.flow, Flow::Exit | Flow::Abort)
                && end.has_signal_or_exit_trap();
            for (descriptor, stream) in opened.replaced.iter().rev() {
                end.set_stream(
                    *descriptor,
                    if may_stay { Stream::Unknown } else { stream.clone() },
                );
            }
            for (id, files, append) in opened.channels.iter().rev() {
                let text = self.close_channel(end, *id).filter(|_| !files.is_empty());
                let write = text.map(|channel| (files, channel.text(), *append));
                written.extend(write.filter(|write| !written.contains(write)));
            }
        }
        for (files, text, append) in written {
            for file in files.iter() {
                // What goes to one file through two descriptors gets mixed.
                let is_mixed = writers.get(&file.folded()).is_some_and(|count| *count > 1);
                self.world.store(file, &if is_mixed { Text::any() } else { text.clone() }, append);
            }
        }
        ends
    }

    /// `exec` with only redirections.
    pub(super) fn redirect_for_good(&mut self, redirects: &[Redirect]) -> Attempt<Vec<State>> {
        // At the end of a pipeline, zsh then keeps the pipe for its own input.
        if self.may(Difference::JoinsStreams) && self.nesting.stage == Some(self.span) {
            self.state.lose_track_of_all();
        }
        let mut opened = Opened { is_lasting: true, ..Opened::default() };
        self.open_all(redirects, &mut opened)?;
        opened.failures.append(&mut self.finish(Truth::Yes));
        Ok(opened.failures)
    }

    /// Removes a channel. A descriptor that `exec` has copied from it stays open on its files.
    pub(super) fn close_channel(&mut self, state: &mut State, id: u32) -> Option<Rc<Channel>> {
        let channel = state.take_channel(id)?;
        for (descriptor, stream) in state.descriptors.clone().iter() {
            if *stream == Stream::Channel(id) {
                state.set_stream(*descriptor, Stream::Files(Rc::clone(channel.files())));
                if let Channel::Output { files, .. } = &*channel {
                    files.iter().for_each(|file| self.world.store(file, &Text::any(), false));
                }
            }
        }
        Some(channel)
    }

    fn open_all(&mut self, redirects: &[Redirect], opened: &mut Opened) -> Attempt<()> {
        for redirect in redirects {
            // Each may leave a state behind, with a copy of all that is open.
            if !self.spend((self.state.channels.len() + self.state.descriptors.len()) / 4) {
                return Err(Aborted);
            }
            let (variables, descriptors) =
                (Rc::clone(&self.state.variables), self.state.descriptors.clone());
            let mut targets = self.expand_target(redirect).inspect_err(|Aborted| {
                // In a program's own process, the error ends only that.
                opened.failures.append(&mut self.finish(Truth::No));
            })?;
            // Bash expands an ambiguous target again, for its message.
            let copies =
                matches!(redirect.op, RedirectOp::DuplicateInput | RedirectOp::DuplicateOutput);
            let is_single = !copies && matches!(&targets[..], [only] if !only.loose);
            if !is_single && redirect.target.may_assign() && variables != self.state.variables {
                self.unknown(Reason::Value, "this redirection may assign more than once");
            }
            self.doubt_changes_since(&variables);
            for (descriptor, stream) in self.state.descriptors.iter() {
                if !descriptors.contains_key(descriptor) && !opened.is_lasting {
                    opened.replaced.push((*descriptor, Stream::Inherited));
                    if let Stream::Channel(id) = stream {
                        opened.channels.push((*id, Rc::default(), false));
                    }
                }
            }
            if copies {
                self.pick_descriptor(&mut targets, opened);
            }
            self.open(redirect, &targets, opened);
        }
        Ok(())
    }

    /// A glob after `>&` may give a number. Then each of its matches gets a run.
    fn pick_descriptor(&mut self, targets: &mut Vec<Arg>, opened: &mut Opened) {
        let may_be_number = |target: &Arg| {
            target.outline().iter().all(|byte| matches!(*byte, b'0'..=b'9' | b'-' | PLACEHOLDER))
        };
        let is_plain = matches!(&targets[..], [only] if !only.loose && (only.is_number() || only.known().is_some()));
        if is_plain || !targets.iter().any(may_be_number) {
            return;
        }

        self.may_fail(opened);
        if self.may(Difference::JoinsStreams)
            || targets.iter().any(|target| target.known().is_none())
        {
            self.state.lose_track_of_all();
        }
        let only = self.pick(std::mem::take(targets));
        targets.extend(only.map(|only| Arg { loose: false, ..only }));
    }

    fn expand_target(&mut self, redirect: &Redirect) -> Attempt<Vec<Arg>> {
        let word = &redirect.target;
        let text = match redirect.op {
            RedirectOp::HereDocument => self.expand_here_document(word)?,
            RedirectOp::HereString => self.expand_here_string(word)?.plus("\n"),
            _ => {
                let mut targets = self.expand_words(std::slice::from_ref(word))?;
                let is_unmatched =
                    |target: &Arg| target.loose && target.is_tame() && may_glob(target);
                if redirect.op != RedirectOp::Read && targets.iter().any(is_unmatched) {
                    self.give_up_on(Difference::GarblesUnmatchedTarget, Reason::Value);
                }
                if self.may(Difference::PlainTargets) {
                    let plain =
                        Arg { text: self.expand_text(word)?, loose: false, span: word.span };
                    targets.extend(Some(plain).filter(|plain| !targets.contains(plain)));
                }
                return Ok(targets);
            }
        };
        Ok(vec![Arg { text, loose: false, span: word.span }])
    }

    fn open(&mut self, redirect: &Redirect, targets: &[Arg], opened: &mut Opened) {
        use RedirectOp as Op;
        let is_input = matches!(
            redirect.op,
            Op::Read | Op::ReadWrite | Op::DuplicateInput | Op::HereDocument | Op::HereString
        );
        let is_named = matches!(redirect.descriptor, Descriptor::Variable(_));
        let was_lasting = opened.is_lasting;
        opened.is_lasting |= is_named;
        let descriptor = self.descriptor_for(redirect, targets, u32::from(!is_input));
        if descriptor >= LEAST_DESCRIPTOR_LIMIT {
            self.may_fail(opened);
        }
        let mut with_errors = matches!(redirect.op, Op::WriteBoth | Op::AppendBoth);
        let only = if let [only] = targets { Some(&only.text) } else { None };
        let stream = match redirect.op {
            Op::HereDocument | Op::HereString => {
                let input = Input::of(only.cloned().unwrap_or_else(Text::any));
                self.open_input(input, opened)
            }
            Op::Read => self.open_for_reading(targets, opened),
            Op::DuplicateInput | Op::DuplicateOutput => match self.duplicate(only, opened) {
                Some(stream) => stream,
                None if is_input => self.open_unknown(opened),
                None => {
                    with_errors = true;
                    self.open_for_writing(redirect, targets, opened)
                }
            },
            _ => self.open_for_writing(redirect, targets, opened),
        };
        for descriptor in [descriptor].into_iter().chain(with_errors.then_some(2)) {
            self.point(descriptor, stream.clone(), opened);
        }
        opened.is_lasting = was_lasting;
    }

    fn descriptor_for(&mut self, redirect: &Redirect, targets: &[Arg], default: u32) -> u32 {
        let name = match &redirect.descriptor {
            Descriptor::Default => return default,
            Descriptor::Number(number) => return *number,
            Descriptor::Variable(name) => name,
        };
        if matches!(targets, [only] if only.is("-")) {
            return self
                .text(name)
                .and_then(|text| text.as_str()?.parse().ok())
                .unwrap_or(u32::MAX);
        }
        let is_free =
            |number: &u32| matches!(self.state.stream(*number), Stream::Inherited | Stream::Closed);
        let number = (FIRST_NAMED..u32::MAX).find(is_free).unwrap_or(u32::MAX);
        self.set_value(name, Value::scalar(number.to_string()));
        number
    }

    fn point(&mut self, descriptor: u32, stream: Stream, opened: &mut Opened) {
        let is_again = opened.replaced.iter().any(|(other, _)| *other == descriptor);
        let is_piped = descriptor < 2 && self.nesting.stage == Some(self.span);
        // Zsh joins the streams that one descriptor is given, a pipeline's among them.
        let joins = self.may(Difference::JoinsStreams)
            && (is_again || is_piped && self.state.channel_on(descriptor).is_some());
        if joins {
            self.state.lose_track_on(descriptor);
        }
        if !opened.is_lasting {
            opened.replaced.push((descriptor, self.state.stream(descriptor)));
        }
        self.state.set_stream(descriptor, stream);
        // Nothing is known of the messages that go there.
        if descriptor == 2 || joins && descriptor == 0 {
            self.state.lose_track_on(descriptor);
        }
    }

    fn may_fail(&mut self, opened: &mut Opened) {
        let failed = self.state.clone().with_status(Truth::No);
        // For some builtins, that ends a POSIX shell.
        if self.may(Difference::ErrorsAreFatal)
            && (self.calls > 0 || !failed.definitions.traps.is_empty())
        {
            opened.failures.push(failed.clone().with_flow(Flow::Abort));
        }
        opened.failures.push(failed);
    }

    /// The stream that `>&target` copies, unless the target may be a file's name.
    fn duplicate(&mut self, target: Option<&Text>, opened: &mut Opened) -> Option<Stream> {
        let target = target?;
        if target.is("-") {
            return Some(Stream::Closed);
        }
        let moved = target.strip_suffix("-");
        let number = moved.as_ref().unwrap_or(target);
        if !number.is_number() || number.starts_with("-") {
            return None;
        }
        let Some(source) = number.as_str().and_then(|number| number.parse().ok()) else {
            return Some(self.open_unknown(opened));
        };
        let stream = self.state.stream(source);
        if stream == Stream::Closed || stream == Stream::Inherited && source > 2 {
            self.may_fail(opened);
        }
        if moved.is_some() {
            // Dash cannot move one.
            if self.may(Difference::LacksMoves) {
                self.may_abort();
            }
            self.point(source, Stream::Closed, opened);
        }
        Some(stream)
    }

    /// A stream that may be any file or any other descriptor.
    fn open_unknown(&mut self, opened: &mut Opened) -> Stream {
        self.may_fail(opened);
        self.state.lose_track_of_all();
        Stream::Unknown
    }

    fn open_input(&mut self, input: Input, opened: &mut Opened) -> Stream {
        let id = self.state.open_channel(Channel::Input(input));
        opened.channels.push((id, Rc::default(), false));
        Stream::Channel(id)
    }

    fn open_for_reading(&mut self, targets: &[Arg], opened: &mut Opened) -> Stream {
        let [path @ Arg { loose: false, .. }] = targets else { return self.open_unknown(opened) };
        if path.is("/dev/null") {
            return Stream::Null;
        }
        let cwd = self.state.directory.physical.clone();
        let resolved = self.world.view.resolve(&cwd, path, Follow::Yes);
        let Some(resolved) = resolved.filter(|resolved| !resolved.doubtful) else {
            return self.open_unknown(opened);
        };
        if let [place] = resolved.places.as_slice()
            && let Some((id, channel)) = place.descriptor().and_then(|it| self.state.channel_on(it))
            && matches!(&*channel, Channel::Input(input) if input.is_pipe || input.produced_at.is_some())
        {
            return Stream::Channel(id);
        }
        if resolved.places.iter().any(|place| place.descriptor().is_some()) {
            return self.open_unknown(opened);
        }
        let kinds = self.world.view.kinds_at(&cwd, path, Follow::Yes);
        if kinds != Kinds::FILE {
            self.may_fail(opened);
        }
        let files = resolved.places.into();
        match kinds.may_be(Kinds::SPECIAL | Kinds::DIR) {
            true => Stream::Files(files),
            false => self.open_input(Input { files, ..Input::default() }, opened),
        }
    }

    fn open_for_writing(
        &mut self,
        redirect: &Redirect,
        paths: &[Arg],
        opened: &mut Opened,
    ) -> Stream {
        if matches!(paths, [path] if path.is("/dev/null") && !path.loose) {
            return Stream::Null;
        }
        self.may_fail(opened);
        // Bash refuses several names, and zsh writes to them all.
        let is_refused = !self.may(Difference::SeveralTargets)
            && paths.iter().filter(|path| !path.loose).count() > 1;
        let (by, append) = match redirect.op {
            RedirectOp::Append => (">>", true),
            RedirectOp::AppendBoth => ("&>>", true),
            RedirectOp::Clobber => (">|", false),
            RedirectOp::ReadWrite => ("<>", false),
            RedirectOp::WriteBoth => ("&>", false),
            RedirectOp::DuplicateOutput => (">&", false),
            _ => (">", false),
        };
        let mut files = Vec::new();
        for path in paths.iter().filter(|_| !is_refused) {
            files.extend(
                self.as_program(by, |call| Ok(call.open_for_writing(path, append)))
                    .unwrap_or_default(),
            );
        }
        let files: Rc<[Place]> = files.into();
        if opened.is_lasting || redirect.op == RedirectOp::ReadWrite {
            files.iter().for_each(|file| self.world.store(file, &Text::any(), false));
            return Stream::Files(files);
        }
        files.iter().for_each(|file| self.world.view.set_open(file, true));
        let text = (!files.is_empty()).then(Text::default);
        let id = self.state.open_channel(Channel::Output { text, files: Rc::clone(&files) });
        opened.channels.push((id, files, append));
        Stream::Channel(id)
    }
}

//! `takeback hook`. Whatever happens, it exits 0 in time and approves nothing.

use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{panic, process, thread};

use super::{chat, ssh};
use crate::Recorder;
use crate::base::config::WhenUnprotected;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::show;
use crate::hosts::{Host, Payload, hook_answer, stand_in};
use crate::journal::{ErrorLog, Flag, Source, is_echo, store_directory};
use crate::record::{Asking, Event, Kind, Reply, may_matter, note_in_passing};
use crate::watcher::Link;

/// Past every budget of a step, and short of the timeout that the host is given.
const DEADLINE: Duration = Duration::from_secs(50);

/// A question that is ready does not wait for a store that is busy, or for a first scan.
const QUESTION_DEADLINE: Duration = Duration::from_secs(3);

/// What needed no store. It is said whatever becomes of the recording.
static SCREENING: OnceLock<Reply> = OnceLock::new();

/// For a panic and for the watchdog, which have to know whom they are telling.
static PAYLOAD: OnceLock<Payload> = OnceLock::new();

pub(super) fn run(name: &str, is_plugins: bool) -> ! {
    let host = Host::running(name);
    panic::set_hook(Box::new(move |panic| {
        give_up(host, &ErrorKind::System.error(format!("there is a bug in takeback: {panic}")))
    }));
    // Under a limit on file sizes, a write should fail and not end the process.
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default()).ok();
    give_up_after(DEADLINE, host);
    let mut input = Vec::new();
    let payload = io::stdin()
        .read_to_end(&mut input)
        .map_err(Error::from)
        .and_then(|_| Payload::parse(&input));
    let payload = payload.unwrap_or_else(|error| {
        PAYLOAD.set(stand_in(&input)).ok();
        give_up(host, &error)
    });
    let payload = PAYLOAD.get_or_init(|| payload);
    let unknown = || {
        ErrorKind::Input.error(format!("`takeback hook` does not know the host `{}`", show(name)))
    };
    let source = match host {
        _ if is_plugins => Source::Plugin,
        Some(host) if host.name != name => Source::Borrowed,
        _ => Source::Installed,
    };
    let reply = host.ok_or_else(unknown).and_then(|host| record(host, source, &input, payload));
    finish(host, payload, reply.unwrap_or_else(|error| failure(payload, &error)))
}

fn give_up_after(time: Duration, host: Option<Host>) {
    let watchdog = move || {
        thread::sleep(time);
        give_up(host, &ErrorKind::System.error("the hook ran out of time"));
    };
    thread::Builder::new().stack_size(256 << 10).spawn(watchdog).ok();
}

fn record(host: Host, source: Source, input: &[u8], payload: &Payload) -> Result<Reply> {
    if host.name == "generic" {
        hand_over(host, payload)?;
    }
    let Some(mut event) = (host.event)(payload)? else { return Ok(Reply::default()) };
    let store = store_directory();
    if let Ok(store) = &store {
        if is_echo(store, &event.session, source, input) {
            return Ok(Reply::default());
        } else if source == Source::Plugin && matches!(event.kind, Kind::TurnStart { .. }) {
            Flag::plugin(store, host.name).set().ok();
        }
    }
    answer_command(host, &event);

    let screening =
        SCREENING.get_or_init(|| event.screen(store.as_deref().ok(), WhenUnprotected::of_user));
    if screening.holds_back() {
        return Ok(Reply::default());
    } else if screening.asking == Asking::ThenRun {
        give_up_after(QUESTION_DEADLINE, Some(host));
    }

    let store = store?;
    if !may_matter(&event, &store) {
        let call_after = host.call_after.filter(|_| matches!(event.kind, Kind::After { .. }));
        match call_after.and_then(|read| read(payload)).filter(|call| !call.scope.is_empty()) {
            Some(call) => event.kind = Kind::Unannounced(call),
            None => {
                note_in_passing(&event, &store);
                return Ok(Reply::default());
            }
        }
    }
    // A failure is told only once. The flag has a later hook say which call it left unprotected.
    let flag = match &event.kind {
        Kind::Before(call) => Some(Flag::open_call(&store, &event.host, &event.session, &call.key)),
        _ => None,
    };
    let reply = Recorder::open().and_then(|mut recorder| {
        recorder.store.listen(crate::setup::neovim::tell_news);
        if event.kind.begins_with_a_scan() {
            recorder.watcher().iter().for_each(Link::start_watcher);
        }
        let reply = recorder.record(event);
        recorder.store.abandon();
        reply
    });
    reply.inspect_err(|_| drop(flag.map(|flag| flag.set())))
}

/// Does not return if the event is for another machine. Each outage is told, here and later there.
fn hand_over(host: Host, payload: &Payload) -> Result {
    let Some(address) = ssh::Address::parse(payload.text("/cwd").unwrap_or_default().as_ref())?
    else {
        return Ok(());
    };
    let event = payload.get("").cloned().unwrap_or_default();
    let (store, session) = (store_directory()?, payload.text("/session").unwrap_or_default());
    let (missed, told) = (Flag::outage(&store, session), Flag::told(&store, session, "outage"));

    let forward = || {
        if missed.is_set() {
            let mut outage = event.clone();
            outage["event"] = "outage".into();
            ssh::forward(&address, outage)?;
            missed.clear();
        }
        ssh::forward(&address, event.clone())
    };
    match forward() {
        Ok(answer) => {
            told.clear();
            writeln!(io::stdout().lock(), "{answer}").ok();
            process::exit(0)
        }
        Err(error) => {
            if event["event"] == "before" {
                missed.set().ok();
            }
            finish(Some(host), payload, failure_told_by(&error, |_, _| told))
        }
    }
}

/// Does not return if the prompt is `/takeback`, which is for us alone and begins no turn.
fn answer_command(host: Host, event: &Event) {
    if let Kind::TurnStart { prompt, is_injected: false } = &event.kind
        && let Some(typed) = chat::typed_in(prompt)
        && host.name == event.host
        && host.name != "generic"
    {
        let text = chat::answer(&event.cwd, Some(&event.session), typed).in_words();
        writeln!(io::stdout().lock(), "{}", host.in_place_of_prompt(&text)).ok();
        process::exit(0);
    }
}

fn give_up(host: Option<Host>, error: &Error) -> ! {
    let payload = PAYLOAD.get_or_init(Payload::default);
    finish(host, payload, failure(payload, error))
}

fn finish(host: Option<Host>, payload: &Payload, reply: Reply) -> ! {
    // Held to the end, so that a watchdog cannot add a second answer.
    let mut output = io::stdout().lock();
    let mut reply = SCREENING.get().cloned().unwrap_or_default().and(reply);
    if let Some(host) = host {
        reply.for_user.iter_mut().for_each(|line| *line = host.markup.inert(line));
    }
    if let Some(answer) =
        host.map_or(hook_answer as fn(&_, &_) -> _, |host| host.answer)(payload, &reply)
    {
        writeln!(output, "{answer}").ok();
    }
    process::exit(0)
}

/// Logs a failure, and tells the user unless this conversation has heard of it.
fn failure(payload: &Payload, error: &Error) -> Reply {
    let session = payload.text("/session_id").or(payload.text("/session")).unwrap_or_default();
    failure_told_by(error, |store, message| Flag::told(store, session, message))
}

fn failure_told_by(error: &Error, flag: impl FnOnce(&Path, &str) -> Flag) -> Reply {
    let message = format!("changes may not be protected: {}", show(error.to_string()));
    let is_news = store_directory().map_or(true, |store| {
        ErrorLog { store: &store }.add(&message).ok();
        flag(&store, &message).set_first()
    });
    Reply { for_user: Vec::from_iter(is_news.then_some(message)), ..Reply::default() }
}

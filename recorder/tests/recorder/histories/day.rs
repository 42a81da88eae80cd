//! One random day, lived through the library on real files.
//!
//! It leaves out only what no hook could tell apart: the user's save while code that cannot be read
//! is running, and two writers in a file that only one of them has named.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};
use takeback::{Recorder, Request};
use tempfile::TempDir;

use super::reference::{Deed, Entry, FIRST_FILES, FOLDERS, LINES, Project, take_back};
use crate::property::Random;

const MOVES: usize = 36;
const AGENTS: usize = 2;

#[derive(Debug, Default)]
pub struct Score {
    pub exact: usize,
    pub conflicts: usize,
    pub partial: usize,
    pub rewinds: usize,
}

#[derive(Default)]
struct Agent {
    /// While it is at work.
    turn: Option<usize>,
    call: Option<Call>,
    /// A background command, with the file that it named.
    job: Option<Call>,
    /// The turn in which it started a server that cannot be read.
    server: Option<usize>,
}

struct Call {
    id: usize,
    turn: usize,
    /// What it is going to do. A job edits its file again and again.
    deed: Option<Deed>,
    file: usize,
    is_named: bool,
}

struct Turn {
    agent: usize,
    /// Which entries stood when it ended, if the host said when that was.
    at_its_end: Option<Vec<bool>>,
    /// One of its calls overlapped with another conversation's.
    may_be_contested: bool,
    has_lost_a_hook: bool,
}

pub struct Day {
    random: Random,
    recorder: Recorder,
    root: PathBuf,
    agents: [Agent; AGENTS],
    /// Turn `n` here has the id `t(n + 1)`.
    turns: Vec<Turn>,
    entries: Vec<Entry>,
    marks: usize,
    story: Vec<String>,
    _scratch: TempDir,
}

impl Day {
    pub fn new(seed: u64) -> Self {
        let scratch = TempDir::with_prefix("takeback-").unwrap();
        let root = scratch.path().canonicalize().unwrap().join("project");
        let project = Project::after(&[]).unwrap();
        project.folders.iter().for_each(|name| fs::create_dir_all(root.join(name)).unwrap());
        for file in 0..FIRST_FILES {
            fs::write(root.join(project.path(file).unwrap()), project.text(file)).unwrap();
        }
        fs::write(root.join(".gitignore"), "*.log\n").unwrap();

        Self {
            random: Random(seed),
            recorder: Recorder::open_at(root.with_file_name("store")).unwrap(),
            root,
            agents: Default::default(),
            turns: Vec::new(),
            entries: Vec::new(),
            marks: FIRST_FILES,
            story: vec![format!("seed {seed}")],
            _scratch: scratch,
        }
    }

    pub fn live(mut self, score: &mut Score) {
        for _ in 0..MOVES {
            let agent = self.random.below(AGENTS);
            let goes_on = match self.random.below(16) {
                0..=8 => self.agent_moves(agent),
                9..=11 => self.user_saves(),
                12 => self.jobs_write(agent),
                13 | 14 => self.undo(agent, score),
                _ => self.rewind(score),
            };
            if !goes_on {
                return;
            }
        }
    }

    fn project(&self) -> Project {
        Project::after(&self.entries).unwrap()
    }

    fn mark(&mut self) -> usize {
        self.marks += 1;
        self.marks
    }

    fn send(&mut self, agent: usize, name: &str, mut event: Value) {
        self.story.push(format!("agent {agent}: {name} {event}"));
        (event["event"], event["session"]) = (name.into(), format!("agent-{agent}").into());
        event["cwd"] = json!(self.root);
        self.recorder.send(&event.to_string()).unwrap();
    }

    /// The paths that a deed changes.
    fn paths(&self, deed: Deed) -> Vec<String> {
        let (before, mut after) = (self.project(), self.project());
        after.apply(deed);
        let path = |project: &Project| match deed {
            Deed::RenameFolder { folder, .. } => Some(project.folders[folder].clone()),
            _ => project.path(deed.file()?),
        };
        [&before, &after].into_iter().filter_map(path).collect()
    }

    fn perform(&mut self, deed: Deed, turn: Option<usize>) {
        let paths: Vec<PathBuf> =
            self.paths(deed).iter().map(|path| self.root.join(path)).collect();
        self.story.push(format!("{deed:?} by turn {turn:?}"));
        self.entries.push(Entry { deed, turn, stands: true });

        match deed {
            Deed::Edit { file, .. } | Deed::Create { file, .. } => {
                // Some editors write in place, and some put a new file there.
                let target = if self.random.below(2) == 0 {
                    paths[0].clone()
                } else {
                    self.root.join("draft")
                };
                fs::write(&target, self.project().text(file)).unwrap();
                fs::rename(target, &paths[0]).unwrap();
            }
            Deed::Delete { .. } => fs::remove_file(&paths[0]).unwrap(),
            Deed::Rename { .. } | Deed::RenameFolder { .. } => {
                fs::rename(&paths[0], &paths[1]).unwrap()
            }
        }
    }

    fn calls(&self) -> impl Iterator<Item = &Call> {
        self.agents.iter().flat_map(|agent| agent.call.iter().chain(&agent.job))
    }

    /// On a file that no open call is about.
    fn some_deed(&mut self, turn: Option<usize>) -> Option<Deed> {
        let mut free: Vec<usize> = self.project().files.into_keys().collect();
        free.retain(|&file| self.calls().all(|call| call.file != file));
        let (mark, folder) = (self.mark(), self.random.below(FOLDERS));
        let file = free.get(self.random.below(free.len().max(1))).copied();

        // A file that comes and goes in one turn, or goes after an agent moved it, has no one right undo.
        let may_go = |file: &usize| {
            self.entries.iter().all(|entry| match entry.deed {
                Deed::Create { file: own, .. } => own != *file || entry.turn != turn,
                Deed::Rename { file: own, .. } => own != *file || entry.turn.is_none(),
                _ => true,
            })
        };
        let deletable = file.filter(may_go);
        Some(match self.random.below(10) {
            0 => Deed::Create { file: mark, folder },
            1 => Deed::Delete { file: deletable? },
            2 | 3 => Deed::Rename { file: file?, folder, mark },
            4 if turn.is_none() && self.calls().next().is_none() => {
                Deed::RenameFolder { folder, mark }
            }
            _ => Deed::Edit { file: file?, line: self.random.below(LINES), mark },
        })
    }

    fn is_unread_code_running(&self) -> bool {
        self.calls().any(|call| !call.is_named)
            || self.agents.iter().any(|agent| agent.server.is_some() && agent.server == agent.turn)
    }

    fn user_saves(&mut self) -> bool {
        if !self.is_unread_code_running()
            && let Some(deed) = self.some_deed(None)
        {
            self.perform(deed, None);
        }
        true
    }

    fn jobs_write(&mut self, agent: usize) -> bool {
        if self.agents[agent].server.is_some() {
            let log = fs::File::options().create(true).append(true).open(self.root.join("dev.log"));
            log.unwrap().write_all(b"request\n").unwrap();
        }
        if let Some(Call { file, turn, .. }) = self.agents[agent].job {
            let deed = Deed::Edit { file, line: self.random.below(LINES), mark: self.mark() };
            self.perform(deed, Some(turn));
        }
        true
    }

    fn agent_moves(&mut self, agent: usize) -> bool {
        let (turn, roll) = (self.agents[agent].turn, self.random.below(12));
        match (turn, self.agents[agent].call.is_some(), roll) {
            (None, ..) => self.prompt(agent),
            (Some(turn), false, 0..=5) => self.begin_call(agent, turn),
            (Some(turn), false, 6) => self.start_or_end_a_job(agent, turn),
            (Some(_), false, _) => self.end_turn(agent, "turn_end"),
            (Some(turn), true, _) => self.finish_call(agent, turn, roll),
        }
        true
    }

    fn prompt(&mut self, agent: usize) {
        self.agents[agent].turn = Some(self.turns.len());
        self.turns.push(Turn {
            agent,
            at_its_end: None,
            may_be_contested: false,
            has_lost_a_hook: false,
        });
        self.send(agent, "turn_start", json!({"prompt": "go"}));
    }

    fn end_turn(&mut self, agent: usize, event: &str) {
        let Agent { turn, job, server, .. } = &mut self.agents[agent];
        let (turn, busy) = (turn.take().unwrap(), job.is_some() || server.is_some());
        self.send(agent, event, json!({"busy": busy}));
        self.turns[turn].at_its_end = Some(self.entries.iter().map(|entry| entry.stands).collect());
    }

    fn begin_call(&mut self, agent: usize, turn: usize) {
        let Some(mut deed) = self.some_deed(Some(turn)) else { return };
        let (id, mut is_named) = (self.mark(), self.random.below(2) == 0);

        let other = self.agents[1 - agent].call.as_ref();
        let rival = other.map(|other| (other.turn, other.deed, other.is_named));
        if let Some((other_turn, other_deed, other_is_named)) = rival {
            // Now and then both name one file.
            if let (Some(Deed::Edit { file, .. }), true, 0) =
                (other_deed, other_is_named, self.random.below(3))
            {
                (deed, is_named) =
                    (Deed::Edit { file, line: self.random.below(LINES), mark: id }, true);
            }
            self.turns[turn].may_be_contested = true;
            self.turns[other_turn].may_be_contested = true;
        }

        let paths = is_named.then(|| self.paths(deed));
        self.send(agent, "before", json!({"call": id.to_string(), "paths": paths}));
        let file = deed.file().unwrap();
        self.agents[agent].call = Some(Call { id, turn, deed: Some(deed), file, is_named });
    }

    fn finish_call(&mut self, agent: usize, turn: usize, roll: usize) {
        let call = self.agents[agent].call.as_mut().unwrap();
        if let Some(deed) = call.deed.take() {
            self.perform(deed, Some(turn));
        }

        // With 4, it has written and is still running.
        let Some(call) = self.agents[agent].call.take_if(|_| roll != 4) else { return };
        match roll {
            0 => self.end_turn(agent, "interrupt"),
            1 => self.end_turn(agent, "turn_end"),
            2 => {
                // The host dies without a word, and the user goes on by hand before the next prompt.
                self.turns[turn].has_lost_a_hook = true;
                self.agents[agent].call = Some(Call { is_named: true, ..call });
                self.agents[agent].turn = None;
                self.user_saves();
                self.agents[agent].call = None;
                self.prompt(agent);
            }
            _ => self.send(agent, "after", json!({"call": call.id.to_string()})),
        }
    }

    fn start_or_end_a_job(&mut self, agent: usize, turn: usize) {
        if let Some(Call { id, .. }) = self.agents[agent].job.take() {
            return self.send(agent, "after", json!({"call": id.to_string()}));
        }

        let id = self.mark();
        let paths = match self.some_deed(Some(turn)) {
            Some(deed @ Deed::Edit { file, .. }) => {
                self.agents[agent].job = Some(Call { id, turn, deed: None, file, is_named: true });
                Some(self.paths(deed))
            }
            _ => {
                self.agents[agent].server = Some(turn);
                None
            }
        };
        self.send(agent, "before", json!({"call": id.to_string(), "paths": paths}));
        self.send(agent, "after", json!({"call": id.to_string(), "background": true}));
    }

    fn on_disk(&self) -> BTreeMap<String, String> {
        let (mut tree, mut waiting) = (BTreeMap::new(), vec![self.root.clone()]);
        while let Some(folder) = waiting.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                let name = path.strip_prefix(&self.root).unwrap().to_str().unwrap().to_owned();
                tree.insert(name, fs::read_to_string(&path).unwrap_or_default());
                waiting.extend(path.is_dir().then_some(path));
            }
        }
        tree.retain(|name, _| name != ".gitignore" && name != "dev.log");
        tree
    }

    #[track_caller]
    fn expect(&self, holds: bool, what: &str) {
        assert!(holds, "{what}\n{}\n{:#?}", self.story.join("\n"), self.on_disk().keys());
    }

    /// Once files have gone back, a job may have none to write.
    fn stop_jobs_without_a_file(&mut self, before: &Project) {
        let now = self.project();
        for agent in 0..AGENTS {
            let has_moved = |job: &mut Call| before.path(job.file) != now.path(job.file);
            if let Some(Call { id, .. }) = self.agents[agent].job.take_if(has_moved) {
                self.send(agent, "after", json!({"call": id.to_string()}));
            }
        }
    }

    /// Says whether the reference still knows what is on the disk.
    fn undo(&mut self, agent: usize, score: &mut Score) -> bool {
        let has_deeds = |turn: &usize| {
            self.entries.iter().any(|entry| entry.stands && entry.turn == Some(*turn))
        };
        let own = (0..self.turns.len()).filter(|&turn| self.turns[turn].agent == agent);
        let candidates: Vec<usize> = own.filter(has_deeds).collect();
        if candidates.is_empty() || self.agents.iter().any(|agent| agent.call.is_some()) {
            return true;
        }

        let mut request = Request::undo().with_session(format!("agent-{agent}"));
        let mut turn = candidates[candidates.len() - 1];
        if self.random.below(3) == 0 {
            turn = candidates[self.random.below(candidates.len())];
            request = request.with_ids([format!("t{}", turn + 1).parse().unwrap()]);
        }
        let (before, plan) = (self.project(), self.recorder.plan(&self.root, &request).unwrap());
        self.story.push(format!("undo of turn {turn}:\n{plan}"));

        if plan.has_conflicts() {
            score.conflicts += 1;
            self.expect(self.may_conflict(turn), "nothing is in the way");
            self.expect(self.recorder.apply(plan).is_err(), "a conflict was applied");
            self.expect(self.on_disk() == before.tree(), "a conflict wrote something");
            return true;
        }

        let is_exact = self.recorder.apply(plan).unwrap().is_exact();
        if !is_exact {
            score.partial += 1;
            self.expect(self.turns.iter().any(|turn| turn.has_lost_a_hook), "nothing was lost");
            let texts: String = self.on_disk().into_values().collect();
            let users = self.entries.iter().filter(|entry| entry.stands && entry.turn.is_none());
            for entry in users {
                let Deed::Edit { mark, .. } = entry.deed else { continue };
                let line = format!("edit {mark}\n");
                let was_there = before.tree().values().any(|text| text.contains(&line));
                self.expect(!was_there || texts.contains(&line), "the user's edit is gone");
            }
            return false;
        }

        score.exact += 1;
        let on_disk = self.on_disk();
        take_back(&mut self.entries, turn, &on_disk);
        let expected = Project::after(&self.entries).map(|project| project.tree());
        self.expect(expected == Some(on_disk), "the undo was silently wrong");
        self.stop_jobs_without_a_file(&before);
        true
    }

    /// Whether something later has touched the same line, or the file as a whole.
    fn may_conflict(&self, turn: usize) -> bool {
        let clashes = |own: Deed, later: Deed| match (own, later) {
            _ if own.file() != later.file() => false,
            (Deed::Edit { line, .. }, Deed::Edit { line: other, .. }) => line == other,
            (Deed::Edit { .. }, Deed::Rename { .. }) => false,
            _ => true,
        };
        let is_in_the_way = |(place, own): (usize, &Entry)| {
            let mut later = self.entries[place..].iter().filter(|later| later.turn != own.turn);
            own.turn == Some(turn) && later.any(|later| clashes(own.deed, later.deed))
        };

        // An undo between two renames of the turn's own edits the file under its middle name.
        let was_edited_midway = |undone: &Entry| {
            let Deed::Edit { file, .. } = undone.deed else { return false };
            let own = self.entries.iter().filter(|entry| entry.turn == Some(turn));
            let renames =
                own.filter(|it| matches!(it.deed, Deed::Rename { file: of, .. } if of == file));
            !undone.stands && renames.count() > 1
        };

        self.turns.iter().any(|other| other.may_be_contested || other.has_lost_a_hook)
            || self.entries.iter().any(was_edited_midway)
            || self.entries.iter().enumerate().any(is_in_the_way)
    }

    fn rewind(&mut self, score: &mut Score) -> bool {
        let turn = self.random.below(self.turns.len().max(1));
        let Some(stood) = self.turns.get(turn).and_then(|turn| turn.at_its_end.clone()) else {
            return true;
        };
        if self.agents.iter().any(|agent| agent.call.is_some()) {
            return true;
        }

        let request = Request::rewind(format!("t{}", turn + 1).parse().unwrap());
        let (before, plan) = (self.project(), self.recorder.plan(&self.root, &request).unwrap());
        self.story.push(format!("rewind to turn {turn}:\n{plan}"));
        self.recorder.apply(plan).unwrap();

        score.rewinds += 1;
        for (place, entry) in self.entries.iter_mut().enumerate() {
            entry.stands = stood.get(place) == Some(&true);
        }
        self.expect(self.on_disk() == self.project().tree(), "the rewind was wrong");
        self.stop_jobs_without_a_file(&before);
        true
    }
}

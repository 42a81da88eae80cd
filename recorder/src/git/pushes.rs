//! Whether others rely on the commits that a branch would lose.

use std::collections::{HashMap, HashSet};

use super::Repository;
use crate::base::error::Result;
use crate::model::{Key, ObjectId, Piece, Rival, Value};

/// So many branches of one step are asked about, and so many first commits of each are kept.
const MOST_BRANCHES: usize = 16;
const MOST_ROOTS: usize = 64;

/// How git's log of a remote's branch begins when commits came from there.
const FETCHES: [&str; 4] = ["fetch", "pull", "clone", "remote"];

fn name_of(piece: &Piece) -> String {
    match &piece.key {
        Key::Ref(name) => String::from_utf8_lossy(&name.0).into(),
        _ => String::new(),
    }
}

impl Repository {
    /// Notes it now, since logs expire. `public` is what the remotes' branches were before, and
    /// `remotes` are those that have moved.
    pub(super) fn note_unpushed(
        &self,
        pieces: &mut [Piece],
        mut public: Vec<(Key, ObjectId)>,
        remotes: &[Piece],
    ) {
        let is_set = |piece: &Piece| piece.key.branch().is_some() && piece.after.object().is_some();
        if !pieces.iter().any(is_set) {
            return;
        }

        public.extend(self.fetched_tips(remotes).unwrap_or_default());
        let branches: Vec<Piece> =
            pieces.iter().filter(|piece| piece.key.branch().is_some()).cloned().collect();
        for (piece, number) in pieces.iter_mut().filter(|piece| is_set(piece)).zip(0..) {
            let found = (number < MOST_BRANCHES).then(|| self.unpushed(piece, &branches, &public));
            let tip = || piece.after.object().map(Into::into).into_iter().collect();
            piece.note.unpushed = found.and_then(Result::ok).unwrap_or_else(tip);

            let namesakes = public.iter().filter(|(key, _)| key.is_namesake_of(&piece.key));
            piece.note.namesakes = Some(namesakes.map(|(_, id)| id.clone()).collect());
        }
    }

    /// What these remotes' branches have been fetched up to, short of any push.
    fn fetched_tips(&self, moved: &[Piece]) -> Result<Vec<(Key, ObjectId)>> {
        let mut tips = Vec::new();
        let living: Vec<&Piece> =
            moved.iter().filter(|piece| piece.after.object().is_some()).collect();
        if living.is_empty() {
            return Ok(tips);
        }
        let log = self.git().words("log --walk-reflogs --format=%gD%x20%H%x20%gs --stdin");
        let lines = log.input_lines(living.iter().map(|piece| name_of(piece))).lines()?;

        let mut logs: HashMap<&str, Vec<(&str, &str)>> = HashMap::new();
        for (selector, entry) in lines.iter().filter_map(|line| line.split_once(' ')) {
            let name = selector.split("@{").next().unwrap_or_default();
            logs.entry(name).or_default().extend(entry.split_once(' '));
        }
        for piece in living {
            let newest_first = logs.remove(&*name_of(piece)).unwrap_or_default();
            let count = newest_first
                .iter()
                .take_while(|(id, _)| Some(*id) != piece.before.object())
                .count();
            let since = newest_first[..count].iter().rev();
            let fetched =
                since.take_while(|(_, why)| FETCHES.iter().any(|verb| why.starts_with(verb)));
            tips.extend(fetched.last().map(|(id, _)| (piece.key.clone(), (*id).into())));
        }
        Ok(tips)
    }

    fn unpushed(
        &self,
        piece: &Piece,
        moved: &[Piece],
        public: &[(Key, ObjectId)],
    ) -> Result<Vec<ObjectId>> {
        let mut others: Vec<&str> = public.iter().map(|(_, id)| id.as_str()).collect();
        let mut options = Vec::new();
        if piece.before == Value::Absent {
            // A new branch has gained only what no other had.
            others.extend(moved.iter().filter_map(|other| other.before.object()));
            let names = moved.iter().take(MOST_ROOTS).map(name_of);
            options.extend(names.map(|name| name.replacen("refs/heads/", "--exclude=", 1)));
            options.extend(["--not".into(), "--branches".into()]);
        }
        others.extend(piece.before.object());

        let tip = piece.after.object().unwrap_or_default();
        Ok(self.commits(tip, &others, &options)?.1)
    }

    /// The remote's branch that has one of these commits.
    pub fn remote_with(&self, commits: &[&str]) -> Option<String> {
        // One by one, as git fails on a commit that it has pruned.
        commits.iter().take(MOST_ROOTS).find_map(|commit| {
            let listing = self
                .git()
                .words("for-each-ref --format=%(refname:lstrip=2)%20%(symref) --contains");
            let lines = listing.args([commit, "refs/remotes"]).lines().ok()?;
            lines.iter().find_map(|line| line.strip_suffix(' ')).map(Into::into)
        })
    }

    /// Those of the `commits` that a branch loses in going from `now` to `want`.
    pub fn lost_among<'c>(&self, mut commits: Vec<&'c str>, now: &str, want: &str) -> Vec<&'c str> {
        if !commits.is_empty()
            && let Ok((lost, _)) = self.commits(now, &[want], &[])
        {
            commits.retain(|commit| lost.contains(*commit));
        }
        commits
    }

    /// Whether a remote's branch of the same name, now at `tip`, has since got a commit that this change
    /// gave the branch. One of another name may have had it before, as when a topic is merged.
    pub fn has_passed_on(&self, piece: &Piece, tip: &str) -> bool {
        let (Some(before), Some(after), Some(known)) =
            (piece.before.object(), piece.after.object(), &piece.note.namesakes)
        else {
            return false;
        };
        let old: Vec<&str> = known.iter().map(String::as_str).chain([before]).collect();

        let count =
            |others: &[&str]| self.commits(after, others, &[]).map(|(all, _)| all.len()).ok();
        !old.contains(&tip) && count(&old) != count(&[&old[..], &[tip]].concat())
    }

    /// The branch that `branch` was pushed to with `-u`, in a clone that does not track it.
    pub fn untracked_upstream(&self, branch: &[u8]) -> Option<String> {
        let branch = str::from_utf8(branch).ok()?;
        let first_line =
            |git: super::Git| git.lines().ok()?.into_iter().find(|line| !line.is_empty());
        let setting = |name: &str| {
            first_line(self.git().args(["config", &format!("branch.{branch}.{name}")]))
        };

        let (merge, remote) = (setting("merge")?, setting("remote")?);
        let tracked = self.git().args([
            "for-each-ref",
            "--format=%(upstream)",
            &format!("refs/heads/{branch}"),
        ]);
        first_line(tracked).is_none().then(|| merge.replacen("refs/heads", &remote, 1))
    }

    /// The first of the `rivals` that has a commit which only `now` has, and none of the `older` tips.
    /// One that is not in use does not count for merely pointing at such a commit.
    pub fn built_on(&self, now: &str, older: &[&str], rivals: &[Rival]) -> Result<Option<Key>> {
        if rivals.is_empty() {
            return Ok(None);
        }
        let (own, _) = self.commits(now, older, &[])?;
        let shares = |tip: &str| {
            let bases = self.git().args(["merge-base", "--all", tip, now]).lines();
            bases.unwrap_or_default().iter().any(|base| own.contains(base))
        };

        let relies = |rival: &&Rival| {
            if own.contains(rival.tip) { rival.is_in_use } else { shares(rival.tip) }
        };
        Ok(rivals.iter().filter(|_| !own.is_empty()).find(relies).map(|rival| rival.key.clone()))
    }

    /// Those that `tip` has and `others` lack, and the first among them.
    fn commits(
        &self,
        tip: &str,
        others: &[&str],
        options: &[String],
    ) -> Result<(HashSet<ObjectId>, Vec<ObjectId>)> {
        let input = others.iter().map(|id| format!("^{id}")).chain([tip.into()]);
        let listing = self.git().words("rev-list --ignore-missing --parents --stdin").args(options);
        let lines = listing.input_lines(input).lines()?;

        let own_id = |line: &String| line.split(' ').next().map(String::from);
        let all: HashSet<ObjectId> = lines.iter().filter_map(own_id).collect();
        let is_first = |line: &&String| line.split(' ').skip(1).all(|parent| !all.contains(parent));
        let roots = lines.iter().filter(is_first).filter_map(own_id).take(MOST_ROOTS).collect();
        Ok((all, roots))
    }
}

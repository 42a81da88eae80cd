-- Format 2. Paths are absolute and physical, as bytes. Times are seconds since 1970.
-- encoding.rs has the layout of states and watches. Columns marked JSON hold the types in model/.
-- Indexes come last, as VACUUM puts them, so each table starts on the same page in every journal.

CREATE TABLE settings (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- `data` is NULL for a large content, which is a file in objects/. `compressed` is 2 for a delta.
CREATE TABLE contents (hash BLOB NOT NULL UNIQUE, compressed INTEGER NOT NULL, stored INTEGER NOT NULL, data BLOB) STRICT;

-- The last that was seen of each path.
CREATE TABLE known (path BLOB PRIMARY KEY, seen BLOB NOT NULL) STRICT, WITHOUT ROWID;

-- `horizon` is the last change that was dropped from the workspace's history.
-- `restoring` is a step that has begun to write and has not ended.
CREATE TABLE workspaces (id INTEGER PRIMARY KEY, root BLOB NOT NULL UNIQUE, used INTEGER NOT NULL, horizon INTEGER NOT NULL DEFAULT 0, identity INTEGER, restoring INTEGER) STRICT;

CREATE TABLE sessions (id INTEGER PRIMARY KEY AUTOINCREMENT, workspace INTEGER NOT NULL, host TEXT NOT NULL, key TEXT NOT NULL, time INTEGER NOT NULL, UNIQUE (host, key)) STRICT;

-- `start` and `finish` are the last changes before the turn began and ended.
-- `counts` hold while `counted` is the turn's own last change. JSON: head, counts.
CREATE TABLE turns (id INTEGER PRIMARY KEY AUTOINCREMENT, session INTEGER NOT NULL, prompt TEXT NOT NULL, time INTEGER NOT NULL, start INTEGER NOT NULL, finish INTEGER, head TEXT, counted INTEGER, counts TEXT) STRICT;

-- JSON: cause, gaps.
CREATE TABLE steps (id INTEGER PRIMARY KEY AUTOINCREMENT, workspace INTEGER NOT NULL, session INTEGER, turn INTEGER, time INTEGER NOT NULL, cause TEXT NOT NULL, gaps TEXT NOT NULL, told INTEGER NOT NULL, kind INTEGER NOT NULL) STRICT;

-- The order of their ids is the order in which changes were seen. The subject is `path`, or with
-- `piece` (JSON) that piece of the repository there; `before` is then a pack of what it dropped.
-- `flags`: 1 named, 2 a log, 4 contested,
-- 8 rebuildable.
CREATE TABLE changes (id INTEGER PRIMARY KEY AUTOINCREMENT, step INTEGER NOT NULL, path BLOB NOT NULL, before BLOB NOT NULL, after BLOB NOT NULL, flags INTEGER NOT NULL, status INTEGER NOT NULL DEFAULT 0, identity INTEGER, piece TEXT) STRICT;

-- The status that a change had before a restoring step gave it another, and where its file had
-- moved to by then.
CREATE TABLE marks (step INTEGER NOT NULL, change INTEGER NOT NULL, was INTEGER NOT NULL, moved BLOB, PRIMARY KEY (step, change)) STRICT, WITHOUT ROWID;

-- Calls that have begun and are not known to be over. JSON: facts.
CREATE TABLE calls (id INTEGER PRIMARY KEY, turn INTEGER NOT NULL, time INTEGER NOT NULL, step INTEGER, facts TEXT NOT NULL, watches BLOB NOT NULL, job BLOB) STRICT;

-- Restoring steps that a session's model has not been told of.
CREATE TABLE notes (session INTEGER NOT NULL, step INTEGER NOT NULL, PRIMARY KEY (session, step)) STRICT, WITHOUT ROWID;

-- Changes that a person has looked at in a review.
CREATE TABLE reviewed (change INTEGER PRIMARY KEY);

-- Calls that left no step. JSON: call, gaps.
CREATE TABLE quiet_calls (id INTEGER PRIMARY KEY, turn INTEGER NOT NULL, call TEXT NOT NULL, gaps TEXT NOT NULL) STRICT;

-- The files in held/. While `holder` is set, that call or restore may leave the file its own name too.
CREATE TABLE held (print INTEGER PRIMARY KEY, size INTEGER NOT NULL, holder TEXT) STRICT;

-- Where excluded entries have been seen. `mark` stays with one that is renamed, and `origin` is the
-- path that the config file excludes. `turn` is the last at which the entry was there.
CREATE TABLE excluded (path BLOB NOT NULL, mark INTEGER NOT NULL, size INTEGER NOT NULL, origin BLOB NOT NULL, turn INTEGER NOT NULL, PRIMARY KEY (path, mark)) STRICT, WITHOUT ROWID;

-- What the clock has said, each time that was an hour from the last, with the last step and turn then.
CREATE TABLE readings (id INTEGER PRIMARY KEY, time INTEGER NOT NULL, step INTEGER NOT NULL, turn INTEGER NOT NULL) STRICT;

-- `path` is the directory that all of a repository's work trees share. repositories/ID has copies of
-- its indexes and objects.
CREATE TABLE repositories (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL UNIQUE, identity INTEGER) STRICT;

-- The last that was seen of each piece of a repository's state. JSON: key, value.
CREATE TABLE known_pieces (repository INTEGER NOT NULL, is_ref INTEGER NOT NULL, key TEXT NOT NULL, print INTEGER NOT NULL, value TEXT NOT NULL, PRIMARY KEY (repository, is_ref, key)) STRICT, WITHOUT ROWID;

CREATE INDEX large_contents ON contents (stored) WHERE data IS NULL;
CREATE INDEX turns_by_session ON turns (session);
CREATE INDEX steps_by_turn ON steps (workspace, turn);
CREATE INDEX changes_by_step ON changes (step);
CREATE INDEX changes_by_path ON changes (path);
CREATE INDEX pieces_by_step ON changes (step) WHERE piece NOT NULL;
CREATE INDEX uncopied_changes ON changes (id) WHERE max(before, after) >= x'77';
CREATE INDEX quiet_calls_by_turn ON quiet_calls (turn);
CREATE INDEX held_by_holder ON held (holder) WHERE holder NOT NULL;

-- Format 1, from which a repair makes the journal that it copies a damaged one of that format into.
-- encoding.rs has the layout of states and watches.
-- Indexes come last, as VACUUM puts them, so each table starts on the same page in every journal.

CREATE TABLE settings (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- `data` is NULL for a large content, which is a file in objects/.
CREATE TABLE contents (hash BLOB NOT NULL UNIQUE, compressed INTEGER NOT NULL, stored INTEGER NOT NULL, data BLOB) STRICT;

-- The last that was seen of each path.
CREATE TABLE known (path BLOB PRIMARY KEY, seen BLOB NOT NULL) STRICT, WITHOUT ROWID;

-- `horizon` is the last change that was dropped from the workspace's history.
CREATE TABLE workspaces (id INTEGER PRIMARY KEY, root BLOB NOT NULL UNIQUE, used INTEGER NOT NULL, horizon INTEGER NOT NULL DEFAULT 0) STRICT;

CREATE TABLE sessions (id INTEGER PRIMARY KEY AUTOINCREMENT, workspace INTEGER NOT NULL, host TEXT NOT NULL, key TEXT NOT NULL, time INTEGER NOT NULL, UNIQUE (host, key)) STRICT;

-- `start` is the last change before the turn began.
CREATE TABLE turns (id INTEGER PRIMARY KEY AUTOINCREMENT, session INTEGER NOT NULL, prompt TEXT NOT NULL, time INTEGER NOT NULL, start INTEGER NOT NULL, head TEXT) STRICT;

CREATE TABLE steps (id INTEGER PRIMARY KEY AUTOINCREMENT, workspace INTEGER NOT NULL, session INTEGER, turn INTEGER, kind INTEGER NOT NULL, tool TEXT NOT NULL, title TEXT NOT NULL, time INTEGER NOT NULL, head TEXT, complete INTEGER NOT NULL, gaps TEXT NOT NULL) STRICT;

-- The order of their ids is the order in which changes were seen.
CREATE TABLE changes (id INTEGER PRIMARY KEY AUTOINCREMENT, step INTEGER NOT NULL, path BLOB NOT NULL, before BLOB NOT NULL, after BLOB NOT NULL, named INTEGER NOT NULL, status INTEGER NOT NULL DEFAULT 0) STRICT;

-- The status that a change had before a restoring step gave it another.
CREATE TABLE marks (step INTEGER NOT NULL, change INTEGER NOT NULL, was INTEGER NOT NULL, PRIMARY KEY (step, change)) STRICT, WITHOUT ROWID;

-- Calls that have begun and are not known to be over. The first columns are those of `steps`.
-- `flag` is the name of the call's file in flags/.
CREATE TABLE calls (step INTEGER NOT NULL, workspace INTEGER NOT NULL, session INTEGER NOT NULL, turn INTEGER NOT NULL, kind INTEGER NOT NULL, tool TEXT NOT NULL, title TEXT NOT NULL, time INTEGER NOT NULL, head TEXT, complete INTEGER NOT NULL, gaps TEXT NOT NULL, id INTEGER PRIMARY KEY, key TEXT NOT NULL, flag TEXT NOT NULL, life INTEGER NOT NULL, job INTEGER NOT NULL, watches BLOB NOT NULL) STRICT;

-- Restoring steps that a session's model has not been told of.
CREATE TABLE notes (session INTEGER NOT NULL, step INTEGER NOT NULL, PRIMARY KEY (session, step)) STRICT, WITHOUT ROWID;

-- Changes that a person has looked at in a review.
CREATE TABLE reviewed (change INTEGER PRIMARY KEY);

CREATE INDEX large_contents ON contents (stored) WHERE data IS NULL;
CREATE INDEX turns_by_session ON turns (session);
CREATE INDEX steps_by_turn ON steps (workspace, turn);
CREATE INDEX changes_by_step ON changes (step);
CREATE INDEX changes_by_path ON changes (path);

CREATE TABLE revision (number INTEGER NOT NULL) STRICT;
INSERT INTO revision VALUES (0);

CREATE TABLE preferences (name TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT;
CREATE TABLE notices (text TEXT NOT NULL) STRICT;
CREATE TABLE dismissals (item TEXT PRIMARY KEY, evidence INTEGER NOT NULL) STRICT;

CREATE TABLE repositories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    common_dir TEXT NOT NULL,
    path TEXT NOT NULL,
    -- NULL while the repository is not observed.
    position INTEGER,
    registered_at TEXT NOT NULL,
    chosen_base TEXT,
    pull_requests INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE former_paths (
    repository INTEGER NOT NULL REFERENCES repositories,
    path TEXT NOT NULL,
    PRIMARY KEY (repository, path)
) STRICT;

CREATE TABLE branch_aliases (
    repository INTEGER NOT NULL REFERENCES repositories,
    branch TEXT NOT NULL,
    alias TEXT NOT NULL,
    PRIMARY KEY (repository, branch)
) STRICT;

CREATE TABLE annotations (
    session TEXT PRIMARY KEY,
    review TEXT NOT NULL,
    review_set_at TEXT,
    review_head TEXT,
    alias TEXT,
    note TEXT NOT NULL,
    updated_at TEXT,
    last_title TEXT NOT NULL,
    last_cwd TEXT,
    last_activity_at TEXT
) STRICT;

CREATE TABLE tags (
    session TEXT NOT NULL REFERENCES annotations,
    tag TEXT NOT NULL,
    PRIMARY KEY (session, tag)
) STRICT;

CREATE TABLE kept_notes (
    session TEXT NOT NULL REFERENCES annotations,
    position INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (session, position)
) STRICT;

CREATE TABLE checklist (
    session TEXT NOT NULL REFERENCES annotations,
    position INTEGER NOT NULL,
    item INTEGER NOT NULL,
    text TEXT NOT NULL,
    created_at TEXT NOT NULL,
    completed_at TEXT,
    PRIMARY KEY (session, position)
) STRICT;

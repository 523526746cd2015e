-- What is kept about one task or repository. Its annotation is under 'notebook:<id in hex>' in the
-- `session` column of the annotation tables.
CREATE TABLE notebooks (
    id INTEGER PRIMARY KEY,
    repository INTEGER NOT NULL REFERENCES repositories,
    created_at TEXT NOT NULL,
    -- A full ref, 'worktree:<name>' for a detached worktree, or 'repository'.
    home TEXT NOT NULL,
    name TEXT NOT NULL,
    -- Hashes of its first reflog entry and of the latest that was seen.
    birth INTEGER,
    landmark INTEGER,
    landmark_at TEXT,
    labelled_at TEXT NOT NULL,
    ended_at TEXT,
    -- Differs whenever its marks do.
    marks_stamp INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE marks (
    notebook INTEGER NOT NULL REFERENCES notebooks,
    path TEXT NOT NULL,
    hashes BLOB NOT NULL,
    PRIMARY KEY (notebook, path)
) STRICT;

CREATE TABLE comments (
    id INTEGER PRIMARY KEY,
    notebook INTEGER NOT NULL REFERENCES notebooks,
    path TEXT NOT NULL,
    text TEXT NOT NULL,
    -- Hashes of the lines around it. NULL for a whole file.
    anchor BLOB,
    created_at TEXT NOT NULL,
    resolved_at TEXT
) STRICT;
CREATE INDEX comments_by_notebook ON comments (notebook);

-- Paths and hashes of the changes that were reviewed.
ALTER TABLE annotations ADD review_changes BLOB;
ALTER TABLE annotations ADD settled_at TEXT;

-- The end of a snooze.
ALTER TABLE dismissals ADD until TEXT;

-- Where worktrees have been, so that their sessions keep a repository once they are removed.
CREATE TABLE worktree_paths (
    path TEXT PRIMARY KEY,
    repository INTEGER NOT NULL REFERENCES repositories
) STRICT;

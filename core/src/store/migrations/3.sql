-- The journal's entries about a branch that has landed, since its reflog is deleted with it.
CREATE TABLE landings (
    repository INTEGER NOT NULL REFERENCES repositories,
    branch TEXT NOT NULL,
    tip TEXT NOT NULL,
    -- JSON: the times, ids and subjects of its commits and of its landing.
    events TEXT NOT NULL,
    PRIMARY KEY (repository, branch, tip)
) STRICT;

-- The file's name in the task's start, if the task had renamed it when the comment was made.
ALTER TABLE comments ADD start_path TEXT;

-- The full ref that the user chose to compare the task with.
ALTER TABLE notebooks ADD compared_with TEXT;

-- The kinds of flag that the user turned off for a repository.
CREATE TABLE muted_flags (
    repository INTEGER NOT NULL REFERENCES repositories,
    kind TEXT NOT NULL,
    PRIMARY KEY (repository, kind)
) STRICT;

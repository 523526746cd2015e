site_name: repobs
site_description: Observe your Git worktrees and coding agents, locally
theme:
  name: mkdocs
  color_mode: auto
  user_color_mode_toggle: true
  highlightjs: false
extra_css:
  - assets/repobs.css
exclude_docs: requirements.txt
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Home: index.md
  - Guide:
      - Your first review: first-review.md
      - Getting started: getting-started.md
      - The window: user-guide.md
      - Reviewing changes: reviewing.md
      - Reading large changes: reading.md
      - Tests, authors and flags: evidence.md
      - Notes and comments: notes.md
      - What the agents did: sessions.md
      - Merging and cleaning up: landing.md
      - Activity: activity.md
      - Pull requests: pull-requests.md
      - On Windows: windows.md
      - Your data: your-data.md
  - Reference:
      - Glossary: glossary.md
      - Keyboard shortcuts: keys.md
      - Command line: command-line.md
      - States and attention: status-semantics.md
      - Diffs and seen marks: diff-rules.md
      - Checks, authors and flags: evidence-rules.md
      - Notes, reviews and comments: notes-rules.md
      - Conflicts and merge order: merge-rules.md
      - Merged and removable: verdicts.md
      - Storage: storage.md
      - Integrations: integrations.md
      - Privacy and security: privacy-security.md
      - Limitations: limitations.md
      - Performance: performance.md
      - Changelog: changelog.md
  - Development:
      - Architecture: development/architecture.md
      - Adding an agent: development/adding-an-agent.md
      - Testing and releasing: development/testing.md
      - Design: development/design.md
      - Decision 1, the native stack: decisions/0001-native-stack.md
      - Decision 2, gix: decisions/0002-gix.md
      - Decision 3, passive evidence: decisions/0003-passive-evidence.md
      - Decision 4, jobs and queries: decisions/0004-jobs-and-queries.md
      - Decision 5, the shell parser: decisions/0005-shell-parser.md

//! `repobs changes`: a worktree's changes as a list, as JSON or as a patch.

use std::io::{IsTerminal, Write};
use std::sync::Arc;

use repobs_core::{
    AuthorFilter, ChangedFile, Changes, ChangesRequest, Config, Depth, LineKind, Query, Scan,
    Scope, Seen, SeenVersion, counted, one_line,
};

use super::arguments::ShowChanges;
use super::{CliError, json, places, print_error};
use crate::words::{self, evidence};

pub fn run(flags: ShowChanges, config: &Config, out: &mut impl Write) -> Result<(), CliError> {
    let scope = match flags.turn {
        Some(turn) => Scope::Authored(turn),
        None if flags.uncommitted => Scope::Uncommitted,
        None if flags.since_seen => Scope::SinceSeen,
        None => Scope::All,
    };
    let detail =
        if flags.patch { ChangesRequest::with_every_line } else { ChangesRequest::without_lines };
    let mut scan = Scan::take(config, Depth::Places)?;
    let (_, task) = places::task(scan.snapshot(), &flags.path, None)?;
    let request = detail(ChangesRequest::new(task, scope));
    let request = if flags.json { request.with_authors() } else { request };
    let mut changes = Arc::unwrap_or_clone(scan.ask(Query::changes(request))?);
    changes.log_errors.iter().for_each(|error| print_error(error));
    let all_files = changes.files.len();
    if flags.unseen || flags.since_seen {
        changes.files.retain(|file| file.seen_with_commits() != Seen::Seen);
        changes.flags.retain(|flag| !flag.is_seen);
    }
    if flags.json {
        json::print(out, &json::Changes::of(&changes))?;
    } else if flags.patch {
        print_patch(out, &changes)?;
    } else if changes.files.is_empty() && all_files > 0 {
        writeln!(out, "Nothing unseen in {} {}", counted(all_files, "file"), since(&changes))?;
    } else {
        print_list(out, &changes)?;
    }
    // The process is about to exit, and freeing thousands of files one by one would delay that.
    std::mem::forget(changes);
    Ok(())
}

fn print_patch(out: &mut impl Write, changes: &Changes) -> std::io::Result<()> {
    let is_for_a_terminal = std::io::stdout().is_terminal();
    for file in &changes.files {
        if let Some(reason) = &file.not_shown {
            print_error(&format!("{} is not in the patch. {reason}.", file.path));
        }
        if let Some(part) = file.unseen_commits() {
            print_error(&format!(
                "{}: {}, and so not in the patch.",
                file.path,
                committed_remark(part)
            ));
        }
        let patch = file.patch().unwrap_or_default();
        if !is_for_a_terminal {
            out.write_all(&patch)?;
            continue;
        }
        for line in String::from_utf8_lossy(&patch).lines() {
            writeln!(out, "{}", line.split('\t').map(one_line).collect::<Vec<_>>().join("\t"))?;
        }
    }
    Ok(())
}

fn print_list(out: &mut impl Write, changes: &Changes) -> std::io::Result<()> {
    if let Some(vanished) = changes.shown_turn().and_then(evidence::vanished) {
        writeln!(out, "{vanished}")?;
    }
    let totals = changes.totals();
    if totals.files == 0 {
        return writeln!(out, "No changes {}", since(changes));
    }
    writeln!(
        out,
        "{} {}: +{} -{}, {} unseen{}",
        counted(totals.files, "file"),
        since(changes),
        totals.insertions,
        totals.deletions,
        totals.unseen_files,
        words::left_to_read(changes).map(|left| format!(", {left}")).unwrap_or_default()
    )?;
    let sizes: Vec<_> = changes.files.iter().map(|file| size(file)).collect();
    let width = sizes.iter().map(String::len).max().unwrap_or_default();
    for (file, size) in changes.files.iter().zip(sizes) {
        let (seen, change, name) =
            (file.seen_with_commits(), file.change, one_line(&described(file, changes)));
        writeln!(out, "  {seen:7}  {change:10}  {size:width$}  {name}")?;
    }
    for flag in changes.flags.iter().filter(|flag| !flag.is_seen) {
        let line = flag.line.filter(|(side, _)| *side == LineKind::Added);
        let line = line.map(|(_, line)| format!(":{}", line + 1)).unwrap_or_default();
        writeln!(out, "Flag: {}{line}: {}", one_line(&flag.path), flag.reason)?;
    }
    Ok(())
}

fn since(changes: &Changes) -> String {
    match (changes.shown_turn(), &changes.scope) {
        (Some(turn), _) => return format!("in turn {}", turn.id),
        (None, Scope::Authored(AuthorFilter::Turn(id))) => return format!("in turn {id}"),
        (None, Scope::Authored(_)) => return "in any turn".into(),
        (None, Scope::SinceSeen) => return "since you looked".into(),
        (None, Scope::All | Scope::Uncommitted | Scope::Commit(_)) => {}
    }
    match (&changes.start, &changes.start_ref) {
        (Some(start), Some(with)) => {
            format!("since {} ({})", start.short(), one_line(with.short()))
        }
        (Some(start), None) => format!("since {}", start.short()),
        (None, _) => "since the empty tree".into(),
    }
}

fn size(file: &ChangedFile) -> String {
    match file.not_shown {
        Some(_) => String::new(),
        None if file.is_committed_only => String::new(),
        None => format!("+{} -{}", file.insertions, file.deletions),
    }
}

fn committed_remark(part: &ChangedFile) -> String {
    match part.unseen_lines {
        0 => "A change is committed but not in the working file".into(),
        lines => format!("{} committed but not in the working file", counted(lines, "unseen line")),
    }
}

fn described(file: &ChangedFile, changes: &Changes) -> String {
    let mut remarks = Vec::new();
    if changes.shown_turn().is_some_and(|turn| turn.unexplained_files.contains(&file.path)) {
        remarks.push("Written during the turn, with lines that no log explains".into());
    }
    remarks.extend(file.old_path.as_ref().map(|path| format!("From {path}")));
    remarks.extend(file.mode_change().map(|(old, new)| format!("From {old} to {new}")));
    remarks.extend(file.not_shown.as_ref().map(ToString::to_string));
    if file.unseen_lines > 0 && file.unseen_lines < file.insertions + file.deletions {
        remarks.push(counted(file.unseen_lines, "unseen line"));
    }
    remarks.extend(words::withdrawn(file));
    if file.seen_version == Some(SeenVersion::Lost) {
        remarks.push("The version that you saw is lost, so this is its whole change".into());
    }
    remarks.extend(file.unseen_commits().map(committed_remark));
    if remarks.is_empty() {
        file.path.clone()
    } else {
        format!("{}  ({})", file.path, remarks.join(". "))
    }
}

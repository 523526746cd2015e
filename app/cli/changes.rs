//! `repobs changes`: a worktree's changes as a list, as JSON or as a patch.

use std::io::{IsTerminal, Write};
use std::sync::Arc;

use repobs_core::{
    ChangedFile, Changes, ChangesRequest, Config, Depth, Query, Scan, Scope, Seen, counted,
    one_line,
};

use super::arguments::ShowChanges;
use super::{CliError, complain, json, places};

pub fn run(flags: ShowChanges, config: &Config, out: &mut impl Write) -> Result<(), CliError> {
    let scope = if flags.uncommitted { Scope::Uncommitted } else { Scope::All };
    let detail =
        if flags.patch { ChangesRequest::with_every_line } else { ChangesRequest::without_lines };
    let mut scan = Scan::take(config, Depth::Places)?;
    let (_, task) = places::task(scan.snapshot(), &flags.path, None)?;
    let changes = scan.ask(Query::changes(detail(ChangesRequest::new(task, scope))))?;
    let mut changes = Arc::unwrap_or_clone(changes);
    let all_files = changes.files.len();
    if flags.unseen {
        changes.files.retain(|file| file.seen_with_commits() != Seen::Seen);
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
    Ok(())
}

fn print_patch(out: &mut impl Write, changes: &Changes) -> std::io::Result<()> {
    let is_for_a_terminal = std::io::stdout().is_terminal();
    for file in &changes.files {
        if let Some(reason) = &file.not_shown {
            complain(&format!("{} is not in the patch. {reason}.", file.path));
        }
        if let Some(part) = file.unseen_commits() {
            complain(&format!(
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
    let totals = changes.totals();
    if totals.files == 0 {
        return writeln!(out, "No changes {}", since(changes));
    }
    writeln!(
        out,
        "{} {}: +{} -{}, {} unseen",
        counted(totals.files, "file"),
        since(changes),
        totals.insertions,
        totals.deletions,
        totals.unseen_files
    )?;
    let sizes: Vec<_> = changes.files.iter().map(|file| size(file)).collect();
    let width = sizes.iter().map(String::len).max().unwrap_or_default();
    for (file, size) in changes.files.iter().zip(sizes) {
        let (seen, change, name) =
            (file.seen_with_commits(), file.change, one_line(&described(file)));
        writeln!(out, "  {seen:7}  {change:10}  {size:width$}  {name}")?;
    }
    Ok(())
}

fn since(changes: &Changes) -> String {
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

fn described(file: &ChangedFile) -> String {
    let mut remarks = Vec::new();
    remarks.extend(file.old_path.as_ref().map(|path| format!("From {path}")));
    remarks.extend(file.mode_change().map(|(old, new)| format!("From {old} to {new}")));
    remarks.extend(file.not_shown.as_ref().map(ToString::to_string));
    if file.unseen_lines > 0 && file.unseen_lines < file.insertions + file.deletions {
        remarks.push(counted(file.unseen_lines, "unseen line"));
    }
    remarks.extend(file.unseen_commits().map(committed_remark));
    match remarks.is_empty() {
        true => file.path.clone(),
        false => format!("{}  ({})", file.path, remarks.join(". ")),
    }
}

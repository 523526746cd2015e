//! Subcommands that work on the user's data. Each changes everything it was asked to, or nothing.

use std::path::Path;
use std::sync::Arc;

use repobs_core::{
    Attention, Change, Config, Depth, Edit, Error, Owner, Provider, RefName, Registration, RepoId,
    Repository, Review, Scan, Setting, Settings, Store, locate,
};

use super::arguments::{Annotate, Annotated, EditCommand, SettingChanges};
use super::{comments, places, seen};
use crate::file_operations::FileOperation;
use crate::platform::folders::existing_folder;

/// Runs a subcommand that edits, and returns the lines to print.
pub fn run(command: EditCommand, config: &Config, store: &mut Store) -> Result<Vec<String>, Error> {
    let (edits, summary) = match command {
        EditCommand::Add { paths } => return FileOperation::Add(paths).prepare()?(store),
        EditCommand::Remove { path } => {
            let repo = registered(store, &path)?;
            let summary = format!(
                "No longer observing {}. No file was touched, and your notes are kept.",
                repo.name()
            );
            (vec![Edit::Unregister(repo.id)], vec![summary])
        }
        EditCommand::Locate { old_path, new_path } => {
            let id = match registered(store, &old_path) {
                Ok(repo) => repo.id,
                Err(refusal) => store.unobserved_at(&old_path)?.ok_or(refusal)?,
            };
            return FileOperation::Locate(id, new_path).prepare()?(store);
        }
        EditCommand::Configure { path, base, compare_with, branch, pull_requests, flag } => {
            let comparison =
                compare_with.map(|name| comparison(config, &path, branch.as_deref(), &name));
            let id = registered(store, &path)?.id;
            let base = base.map(|name| base_named(config, id, &name)).transpose()?;
            let edits = [
                base.map(|base| Edit::ChooseBase(id, base)),
                comparison.transpose()?,
                pull_requests.map(|is_on| Edit::PullRequests(id, is_on)),
            ];
            let flags = flag.into_iter().map(|(kind, is_on)| Edit::ShowFlags(id, kind, is_on));
            (edits.into_iter().flatten().chain(flags).collect(), Vec::new())
        }
        EditCommand::Annotate(request) => (annotations(config, request)?, Vec::new()),
        EditCommand::Seen(request) => seen::edits(request, config)?,
        EditCommand::Comment(request) => comments::edits(request, config)?,
        EditCommand::Forget { id } => forget_edits(config, &id)?,
        EditCommand::Dismiss { subject, branch } => {
            (dismissals(config, &subject, branch.as_deref())?, Vec::new())
        }
        EditCommand::Settings(changes) => {
            let edits: Vec<_> = settings(changes)?.into_iter().map(Edit::Set).collect();
            if !edits.is_empty() {
                store.apply(&edits)?;
            }
            return Ok(describe(&store.settings()?));
        }
        EditCommand::Export { file } => return FileOperation::Export(file).prepare()?(store),
        EditCommand::Import { file } => return FileOperation::Import(file).prepare()?(store),
    };
    if !edits.is_empty() {
        store.apply(&edits)?;
    }
    Ok(summary)
}

/// Finds a registered repository by the path that it was added under, which also works for a
/// missing one, or else by any of its folders.
fn registered(store: &mut Store, path: &Path) -> Result<Arc<Registration>, Error> {
    let repositories = store.repositories()?;
    let by_path = repositories.iter().find(|repo| repo.location.is_at(path));
    let by_content = || {
        let location = locate(path).ok()?;
        repositories.iter().find(|repo| repo.location.is_same_clone(&location))
    };
    let found = by_path.or_else(by_content).cloned();
    found.ok_or_else(|| {
        Error::Refused(format!("{} is not in an observed repository", path.display()))
    })
}

fn base_named(config: &Config, id: RepoId, name: &str) -> Result<Option<RefName>, Error> {
    if name.is_empty() {
        return Ok(None);
    }
    let snapshot = Scan::take(config, Depth::Places)?.snapshot().clone();
    let mut branches = snapshot.repository(id).into_iter().flat_map(Repository::branches);
    let found = branches.find(|branch| [branch.name.full(), branch.name.short()].contains(&name));
    found
        .map(|branch| Some(branch.name.clone()))
        .ok_or_else(|| Error::Refused(format!("the repository has no branch {name:?}")))
}

fn comparison(
    config: &Config,
    path: &Path,
    branch: Option<&str>,
    other: &str,
) -> Result<Edit, Error> {
    let snapshot = Scan::take(config, Depth::Places)?.snapshot().clone();
    let (repo, task) = places::task(&snapshot, path, branch)?;
    let other = (!other.is_empty()).then(|| places::branch_named(repo, other)).transpose()?;
    repo.compare_with(&task, other)
        .ok_or_else(|| Error::Refused("a task cannot be compared with itself".into()))
}

fn annotations(config: &Config, request: Annotate) -> Result<Vec<Edit>, Error> {
    let Annotate { subject, branch, repository, changes } = request;
    // Marking a task as reviewed stores its present changes, so they have to be read.
    let is_approval = matches!(changes.review, Some(Review::Reviewed | Review::Complete));
    let snapshot = Scan::take(config, if is_approval { Depth::Everything } else { Depth::Places })?
        .snapshot()
        .clone();
    let owner = match subject {
        Annotated::Session(id) if repository || branch.is_some() => {
            return Err(Error::Refused(format!("{id:?} is not a folder in a repository")));
        }
        Annotated::Session(id) => Owner::Session(id.parse()?),
        Annotated::Folder(path) if repository => {
            Owner::Repository(places::repository(&snapshot, &path)?.id)
        }
        Annotated::Folder(path) => {
            Owner::Task(places::task(&snapshot, &path, branch.as_deref())?.1)
        }
    };
    let changes = (changes.review.map(Change::Review).into_iter())
        .chain(changes.alias.map(Change::Alias))
        .chain(changes.note.map(|text| Change::Note { text, replaces: None }))
        .chain(changes.untag.into_iter().map(Change::Untag))
        .chain(changes.tag.into_iter().map(Change::Tag))
        .chain(changes.item.into_iter().map(Change::AddItem))
        .chain(changes.check.into_iter().map(|text| Change::CheckText(text, true)))
        .chain(changes.uncheck.into_iter().map(|text| Change::CheckText(text, false)));
    let edits: Option<_> = changes.map(|change| snapshot.annotate(&owner, change)).collect();
    edits.ok_or_else(|| match owner {
        Owner::Session(id) => Error::Refused(format!("there is no session {id}")),
        _ => Error::Refused("there is no such task".into()),
    })
}

fn forget_edits(config: &Config, id: &str) -> Result<(Vec<Edit>, Vec<String>), Error> {
    let snapshot = Scan::take(config, Depth::Places)?.snapshot().clone();
    let mut all = snapshot.repositories.iter().flat_map(|repo| repo.former_notes());
    let former = all.find(|former| former.id.to_string() == id.trim()).ok_or_else(|| {
        Error::Refused(format!("no former notes have the id {id:?}; `status --json` lists them"))
    })?;
    let summary = format!("Deleted the former notes of {}", former.name);
    Ok((vec![Edit::DeleteFormerNotes(former.id)], vec![summary]))
}

fn dismissals(config: &Config, subject: &str, branch: Option<&str>) -> Result<Vec<Edit>, Error> {
    if subject == "notices" && branch.is_none() {
        return Ok(vec![Edit::DismissNotices]);
    }
    let snapshot = Scan::take(config, Depth::Everything)?.snapshot().clone();
    let task = match branch {
        Some(name) => {
            let repo = snapshot.repositories.iter().find(|repo| repo.id.to_string() == subject);
            let repo = repo.ok_or_else(|| {
                Error::Refused(format!("--branch needs a repository's id, and {subject:?} is none"))
            })?;
            Some(repo.task_of(places::branch_named(repo, name)?))
        }
        None => None,
    };
    let is_meant = |item: &&Attention| match task {
        Some(_) => item.task() == task,
        None => item.subject.to_string() == subject && item.branch().is_none(),
    };
    let edits: Vec<_> =
        snapshot.attention.iter().filter(is_meant).cloned().map(Edit::Dismiss).collect();
    let subject = branch.unwrap_or(subject);
    if edits.is_empty() {
        Err(Error::Refused(format!("nothing about {subject:?} needs attention")))
    } else {
        Ok(edits)
    }
}

fn settings(changes: SettingChanges) -> Result<Vec<Setting>, Error> {
    let mut settings = Vec::from_iter(changes.poll_only.map(Setting::PollOnly));
    settings.extend(changes.pace.map(Setting::Pace));
    settings.extend(changes.editor.map(Setting::Editor));
    settings.extend(changes.excerpts.map(Setting::Excerpts));
    for agent in changes.agents.0 {
        let provider = agent.provider;
        settings.extend(agent.enabled.map(|is_on| Setting::Agent(provider, is_on)));
        settings.extend(
            changes.remove_root.iter().map(|root| Setting::RemoveRoot(provider, root.clone())),
        );
        for root in agent.added_roots {
            settings.push(Setting::AddRoot(provider, existing_folder(root)?));
        }
    }
    Ok(settings)
}

fn describe(settings: &Settings) -> Vec<String> {
    let switch = |is_on| if is_on { "on" } else { "off" };
    let mut lines = vec![
        format!("poll-only {}", switch(settings.poll_only)),
        format!("pace {}", settings.pace).to_lowercase(),
        format!("excerpts {}", switch(settings.excerpts)),
    ];
    if !settings.editor().is_empty() {
        lines.push(format!("editor {}", settings.editor()));
    }
    for provider in <Provider as strum::VariantArray>::VARIANTS {
        let agent = settings.agent(*provider);
        lines.push(format!("{provider} {}", switch(agent.enabled)));
        lines.extend(
            agent.extra_roots.iter().map(|root| format!("{provider}-root {}", root.display())),
        );
    }
    lines
}

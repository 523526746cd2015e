//! Subcommands that work on the user's data. Each changes everything it was asked to, or nothing.

use std::path::Path;
use std::sync::Arc;

use repobs_core::*;

use super::arguments::{Annotate, EditCommand, SettingChanges};

/// Returns the lines to print.
pub fn run(command: EditCommand, config: &Config, store: &mut Store) -> Result<Vec<String>, Error> {
    let (edits, summary) = match command {
        EditCommand::Add { paths } => {
            let locations = paths.iter().map(|path| locate(path)).collect::<Result<Vec<_>, _>>()?;
            let summary = locations
                .iter()
                .map(|location| format!("Observing {}", location.path.display()))
                .collect();
            (locations.into_iter().map(Edit::Register).collect(), summary)
        }
        EditCommand::Remove { path } => {
            let repo = registered(store, &path)?;
            let summary = format!(
                "No longer observing {}. No file was touched, and your notes are kept.",
                repo.name()
            );
            (vec![Edit::Unregister(repo.id)], vec![summary])
        }
        EditCommand::Locate { old_path, new_path } => {
            let (repo, location) = (registered(store, &old_path)?, locate(&new_path)?);
            let summary = format!("{} is now at {}", repo.name(), location.path.display());
            (vec![Edit::Relocate(repo.id, location)], vec![summary])
        }
        EditCommand::Configure { path, base, pull_requests } => {
            let id = registered(store, &path)?.id;
            let base = base.map(|name| base_named(config, id, &name)).transpose()?;
            let edits = [
                base.map(|base| Edit::ChooseBase(id, base)),
                pull_requests.map(|is_on| Edit::PullRequests(id, is_on)),
            ];
            (edits.into_iter().flatten().collect(), Vec::new())
        }
        EditCommand::Annotate(request) => (annotations(config, request)?, Vec::new()),
        EditCommand::Dismiss { subject } => (dismissals(config, &subject)?, Vec::new()),
        EditCommand::Settings(changes) => {
            let before = store.settings()?;
            let settings = changed(before.clone(), changes)?;
            let summary = describe(&settings);
            (Vec::from_iter((settings != before).then_some(Edit::Settings(settings))), summary)
        }
        EditCommand::Export { file } => (
            Vec::new(),
            vec![format!(
                "Exported {} to {}",
                counted(store.export(&file)?, "session"),
                file.display()
            )],
        ),
        EditCommand::Import { file } => {
            (Vec::new(), vec![crate::words::imported(store.import(&file)?)])
        }
    };
    if !edits.is_empty() {
        store.apply(&edits)?;
    }
    Ok(summary)
}

/// By the path it was added under, which works for a missing one too, or else by any of its folders.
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
    let (snapshot, _) = scan(config, Depth::Places)?;
    let mut branches = snapshot.repository(id).into_iter().flat_map(Repository::branches);
    let found = branches.find(|branch| [branch.name.full(), branch.name.short()].contains(&name));
    found
        .map(|branch| Some(branch.name.clone()))
        .ok_or_else(|| Error::Refused(format!("the repository has no branch {name:?}")))
}

fn annotations(
    config: &Config,
    Annotate { session_id, changes }: Annotate,
) -> Result<Vec<Edit>, Error> {
    let id: SessionId = session_id.parse()?;
    let (snapshot, _) = scan(config, Depth::Places)?;
    let session =
        snapshot.session(&id).ok_or_else(|| Error::Refused(format!("there is no session {id}")))?;
    let changes = (changes.review.map(Change::Review).into_iter())
        .chain(changes.alias.map(Change::Alias))
        .chain(changes.note.map(|text| Change::Note { text, replaces: None }))
        .chain(changes.untag.into_iter().map(Change::Untag))
        .chain(changes.tag.into_iter().map(Change::Tag))
        .chain(changes.item.into_iter().map(Change::AddItem))
        .chain(changes.check.into_iter().map(|text| Change::CheckText(text, true)))
        .chain(changes.uncheck.into_iter().map(|text| Change::CheckText(text, false)));
    Ok(changes.map(|change| Edit::Annotate(snapshot.target(session), change)).collect())
}

fn dismissals(config: &Config, subject: &str) -> Result<Vec<Edit>, Error> {
    if subject == "notices" {
        return Ok(vec![Edit::DismissNotices]);
    }
    let items = scan(config, Depth::Everything)?.0.attention.into_iter();
    let edits: Vec<_> =
        items.filter(|item| item.subject.to_string() == subject).map(Edit::Dismiss).collect();
    if edits.is_empty() {
        Err(Error::Refused(format!("nothing about {subject:?} needs attention")))
    } else {
        Ok(edits)
    }
}

fn changed(mut settings: Settings, changes: SettingChanges) -> Result<Settings, Error> {
    settings.poll_only = changes.poll_only.unwrap_or(settings.poll_only);
    settings.pace = changes.pace.unwrap_or(settings.pace);
    let agents = [
        (Provider::Claude, changes.claude, changes.add_claude_root),
        (Provider::Codex, changes.codex, changes.add_codex_root),
    ];
    for (provider, enabled, added) in agents {
        let agent = settings.agent_mut(provider);
        agent.enabled = enabled.unwrap_or(agent.enabled);
        agent
            .extra_roots
            .retain(|root| !changes.remove_root.contains(root) && !added.contains(root));
        for root in added {
            agent.extra_roots.push(crate::platform::folders::existing_folder(root)?);
        }
    }
    Ok(settings)
}

fn describe(settings: &Settings) -> Vec<String> {
    let switch = |is_on| if is_on { "on" } else { "off" };
    let mut lines = vec![
        format!("poll-only {}", switch(settings.poll_only)),
        format!("pace {}", settings.pace).to_lowercase(),
    ];
    for provider in <Provider as strum::VariantArray>::VARIANTS {
        let agent = settings.agent(*provider);
        lines.push(format!("{provider} {}", switch(agent.enabled)));
        lines.extend(
            agent.extra_roots.iter().map(|root| format!("{provider}-root {}", root.display())),
        );
    }
    lines
}

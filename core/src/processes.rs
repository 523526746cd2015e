//! Lists the folders that this machine's processes are working in.
//!
//! Only a process's name and folder are read, never its arguments or its environment.

use std::fmt::{self, Display};
use std::path::PathBuf;

use crate::error::JobResult;
use crate::model::one_line;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Process {
    pid: u32,
    name: String,
}

impl Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (process {})", one_line(&self.name), self.pid)
    }
}

/// For each canonical folder, the process with the lowest id whose working directory is in it.
/// Processes that this user may not inspect are skipped.
pub(crate) fn working_in(folders: &[PathBuf]) -> JobResult<Vec<Option<Process>>> {
    let mut processes = system::within(folders)?;
    processes.retain(|(process, _)| process.pid != std::process::id());
    processes.sort_by_key(|(process, _)| process.pid);
    let first_in = |folder| processes.iter().find(|(_, own)| own.starts_with(folder));
    Ok(folders.iter().map(|folder| Some(first_in(folder)?.0.clone())).collect())
}

#[cfg(target_os = "linux")]
mod system {
    use super::{JobResult, PathBuf, Process};

    pub fn within(folders: &[PathBuf]) -> JobResult<Vec<(Process, PathBuf)>> {
        let mut found = Vec::new();
        for process in procfs::process::all_processes()?.flatten() {
            if let Ok(cwd) = process.cwd()
                && folders.iter().any(|folder| cwd.starts_with(folder))
                && let Ok(stat) = process.stat()
            {
                found.push((Process { pid: stat.pid.cast_unsigned(), name: stat.comm }, cwd));
            }
        }
        Ok(found)
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::collections::HashMap;

    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    use super::{JobResult, PathBuf, Process};
    use crate::paths::PathKey;

    pub fn within(folders: &[PathBuf]) -> JobResult<Vec<(Process, PathBuf)>> {
        let mut system = System::new()?;
        let wanted = ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
        let (mut found, mut resolved) = (Vec::new(), HashMap::new());
        for (pid, process) in system.processes() {
            let Some(spelled) = process.cwd() else { continue };
            // Windows keeps the folder as it was typed. Resolving a network path could block.
            let cwd = resolved.entry(spelled).or_insert_with(|| {
                let is_local = !PathKey::of(spelled).is_network();
                let real = is_local.then(|| dunce::canonicalize(spelled).ok()).flatten();
                PathKey::of(real.as_deref().unwrap_or(spelled))
            });
            for folder in folders.iter().filter(|folder| PathKey::of(folder).contains(cwd)) {
                let name = process.name().to_string_lossy().into_owned();
                found.push((Process { pid: pid.as_u32(), name }, folder.clone()));
            }
        }
        Ok(found)
    }
}

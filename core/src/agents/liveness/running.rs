//! Finds an agent's processes by name, for the states that none of its files can tell.
//!
//! Listing every process is slow, so a reader does it only when one of its files has changed or
//! a command is pending. In between it only checks that the processes it knows are still there.
//! A process's environment is never read, and its arguments are never kept.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use jiff::Timestamp;

use crate::paths::PathKey;

/// How often the processes are listed while a command is pending.
const POLL_INTERVAL: Duration = Duration::from_millis(1_900);
/// How many of a process's first arguments can name the script that it runs.
const SCRIPT_ARGUMENTS: usize = 4;
/// How many levels of child processes below an agent's process are searched for its commands.
const MAX_DEPTH: usize = 8;

/// One running process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::agents) struct RunningProcess {
    pub pid: u32,
    parent: u32,
    /// The name of the process's program in lower case, without `.exe`.
    pub name: String,
    pub started_at: Timestamp,
    /// The process's working folder. This is read only for an agent's processes and their commands.
    cwd: Option<PathKey>,
}

impl RunningProcess {
    pub fn is_in(&self, folder: &Path) -> bool {
        self.cwd.as_ref().is_some_and(|cwd| *cwd == PathKey::of(folder))
    }

    pub fn is_under(&self, folder: &Path) -> bool {
        self.cwd.as_ref().is_some_and(|cwd| PathKey::of(folder).contains(cwd))
    }

    pub fn has_hidden_folder(&self) -> bool {
        self.cwd.is_none()
    }

    /// Whether one of the first few arguments on the process's command line passes `test`.
    pub fn has_argument(&self, test: impl Fn(&str) -> bool) -> bool {
        system::arguments(self.pid).iter().take(SCRIPT_ARGUMENTS).any(|argument| test(argument))
    }
}

/// The processes of one agent, as they were last listed.
pub(in crate::agents) struct AgentProcesses {
    is_agent: fn(&RunningProcess) -> bool,
    /// The agent's own processes. None until they have been listed, or if they cannot be.
    own: Option<Vec<RunningProcess>>,
    /// The other processes that the agent's own have started, directly or indirectly.
    started: Vec<RunningProcess>,
    listed_at: Option<Instant>,
}

impl AgentProcesses {
    pub fn new(is_agent: fn(&RunningProcess) -> bool) -> Self {
        Self { is_agent, own: None, started: Vec::new(), listed_at: None }
    }

    /// Returns the agent's own processes, or none if that cannot be told.
    pub fn own(&self) -> Option<&[RunningProcess]> {
        self.own.as_deref()
    }

    pub fn started(&self) -> &[RunningProcess] {
        &self.started
    }

    /// Lists all the processes again. Returns whether the agent's own have changed.
    pub fn list(&mut self) -> bool {
        self.listed_at = Some(Instant::now());
        let Some(all) = system::all() else { return self.own.take().is_some() };
        let parents: HashMap<_, _> = all.iter().map(|it| (it.pid, it.parent)).collect();
        let (own, others): (Vec<_>, Vec<_>) = all.into_iter().partition(self.is_agent);
        let was_started = |process: &RunningProcess| {
            let ancestors = std::iter::successors(Some(&process.parent), |pid| parents.get(pid));
            ancestors.take(MAX_DEPTH).any(|pid| own.iter().any(|it| it.pid == *pid))
        };
        let with_cwd = |process: RunningProcess| RunningProcess {
            cwd: system::cwd(process.pid).as_deref().map(PathKey::of),
            ..process
        };
        self.started = others.into_iter().filter(was_started).map(with_cwd).collect();
        let own: Vec<_> = own.into_iter().map(with_cwd).collect();
        let pids = |list: &[RunningProcess]| list.iter().map(|it| it.pid).collect::<Vec<_>>();
        let has_changed = self.own().map(pids) != Some(pids(&own));
        self.own = Some(own);
        has_changed
    }

    /// Lists all the processes again, unless that was done within the last `POLL_INTERVAL`. Returns
    /// whether the agent's own have changed.
    pub fn poll(&mut self) -> bool {
        self.listed_at.is_none_or(|at| at.elapsed() >= POLL_INTERVAL) && self.list()
    }

    /// Returns whether one of the agent's processes has exited, and if so lists them again.
    pub fn notice_exits(&mut self) -> bool {
        let Some(own) = self.own.as_mut().filter(|own| !own.is_empty()) else { return false };
        let pids: Vec<_> = own.iter().map(|it| it.pid).collect();
        let Some(running) = system::among(&pids) else { return false };
        own.retain(|known| running.iter().any(|it| (it.pid, &it.name) == (known.pid, &known.name)));
        // One may have been replaced at once, as when a session is quit and resumed.
        let has_changed = own.len() < pids.len();
        if has_changed {
            self.list();
        }
        has_changed
    }
}

fn described(pid: u32, parent: u32, name: &str, started_at: Timestamp) -> RunningProcess {
    let name = name.to_lowercase().trim_end_matches(".exe").to_owned();
    RunningProcess { pid, parent, name, started_at, cwd: None }
}

#[cfg(target_os = "linux")]
mod system {
    use procfs::process::Process;
    use procfs::{Current, Uptime};

    use super::{Duration, PathBuf, RunningProcess, Timestamp, described};

    pub fn all() -> Option<Vec<RunningProcess>> {
        describe(procfs::process::all_processes().ok()?.flatten())
    }

    pub fn among(pids: &[u32]) -> Option<Vec<RunningProcess>> {
        describe(pids.iter().copied().filter_map(process))
    }

    fn describe(processes: impl Iterator<Item = Process>) -> Option<Vec<RunningProcess>> {
        // The kernel's own time of boot is cut to the second, which is too coarse here.
        let booted =
            Timestamp::now().checked_sub(Uptime::current().ok()?.uptime_duration()).ok()?;
        let running = processes.filter_map(|process| {
            let stat = process.stat().ok().filter(|stat| !matches!(stat.state, 'Z' | 'X'))?;
            let after_boot = stat.starttime * 1_000 / procfs::ticks_per_second();
            let started_at = booted.checked_add(Duration::from_millis(after_boot)).ok()?;
            let [pid, parent] = [stat.pid, stat.ppid].map(i32::cast_unsigned);
            Some(described(pid, parent, &stat.comm, started_at))
        });
        Some(running.collect())
    }

    pub fn cwd(pid: u32) -> Option<PathBuf> {
        process(pid)?.cwd().ok()
    }

    pub fn arguments(pid: u32) -> Vec<String> {
        process(pid).and_then(|it| it.cmdline().ok()).unwrap_or_default()
    }

    fn process(pid: u32) -> Option<Process> {
        Process::new(pid.cast_signed()).ok()
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    use super::{PathBuf, RunningProcess, Timestamp, described};

    pub fn all() -> Option<Vec<RunningProcess>> {
        describe(ProcessesToUpdate::All)
    }

    pub fn among(pids: &[u32]) -> Option<Vec<RunningProcess>> {
        let pids: Vec<_> = pids.iter().copied().map(Pid::from_u32).collect();
        describe(ProcessesToUpdate::Some(&pids))
    }

    fn describe(which: ProcessesToUpdate) -> Option<Vec<RunningProcess>> {
        let system = read(which, ProcessRefreshKind::nothing())?;
        let running = system.processes().iter().filter_map(|(pid, process)| {
            let started_at = Timestamp::from_second(process.start_time().cast_signed()).ok()?;
            let parent = process.parent().map_or(0, Pid::as_u32);
            Some(described(pid.as_u32(), parent, &process.name().to_string_lossy(), started_at))
        });
        let mut running: Vec<_> = running.collect();
        running.sort_by_key(|process| process.pid);
        Some(running)
    }

    pub fn cwd(pid: u32) -> Option<PathBuf> {
        let wanted = ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always);
        let pid = Pid::from_u32(pid);
        Some(read(ProcessesToUpdate::Some(&[pid]), wanted)?.process(pid)?.cwd()?.to_owned())
    }

    pub fn arguments(pid: u32) -> Vec<String> {
        let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
        let pid = Pid::from_u32(pid);
        let system = read(ProcessesToUpdate::Some(&[pid]), wanted);
        let arguments = system.iter().filter_map(|it| it.process(pid)).flat_map(|it| it.cmd());
        arguments.map(|argument| argument.to_string_lossy().into_owned()).collect()
    }

    fn read(which: ProcessesToUpdate, wanted: ProcessRefreshKind) -> Option<System> {
        let mut system = System::new().ok()?;
        system.refresh_processes_specifics(which, true, wanted);
        Some(system)
    }
}

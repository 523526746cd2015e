//! Tells whether the process that wrote a live file still runs. A live file is one that an agent
//! keeps while it has a session open, and that names the agent's process.

use jiff::{SignedDuration, Timestamp};

/// How much later than the time recorded in an agent's status or lock file a process may have
/// started, and still count as the one that wrote the file.
const START_SLACK: SignedDuration = SignedDuration::from_secs(2);

/// Identifies a process as an agent's status or lock file records it. The start time tells it from
/// a later process with the same pid.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(in crate::agents) struct Identity {
    pub pid: u32,
    pub started_at: Option<Timestamp>,
    /// On Linux, when the process started, in clock ticks since boot.
    pub start_mark: Option<String>,
    /// The system on which the pid is valid, such as a machine and its pid namespace.
    pub domain: Option<String>,
}

/// When a running process started, as a time and, on Linux, in clock ticks since boot.
struct Start {
    at: Option<Timestamp>,
    mark: Option<String>,
}

/// Looks up processes by pid, after testing that such look-ups work on this system.
pub(in crate::agents) struct ProcessProbe {
    /// Why process look-ups cannot be trusted, if a test look-up did not find repobs itself.
    pub error: Option<String>,
}

/// The result of looking up some pids, which tells whether each of those processes is running.
pub(in crate::agents) struct Processes(Option<system::Table>);

impl ProcessProbe {
    pub fn tested() -> Self {
        let own = std::process::id();
        let start = system::Table::of(&[own]).and_then(|table| table.start_of(own).ok()?);
        let sees_itself = start.is_some_and(|start| start.at.is_some());
        Self {
            error: (!sees_itself).then(|| "The process probe could not see repobs itself".into()),
        }
    }

    /// Looks up the processes with these ids. It takes all the ids at once, because on Windows any
    /// look-up lists every process.
    pub fn look_at(&self, pids: &[u32]) -> Processes {
        let is_useful = self.error.is_none() && !pids.is_empty();
        Processes(if is_useful { system::Table::of(pids) } else { None })
    }
}

impl Processes {
    /// Whether `process` is running, or none if that cannot be told. Its pid must be among those
    /// that were looked up.
    pub fn is_alive(&self, process: &Identity) -> Option<bool> {
        if !process.domain.as_deref().is_none_or(system::is_own_domain) {
            return None;
        }
        let Some(start) = self.0.as_ref()?.start_of(process.pid).ok()? else { return Some(false) };
        match start.mark.zip(process.start_mark.as_ref().filter(|mark| mark.parse::<u64>().is_ok()))
        {
            Some((actual, recorded)) => Some(actual == *recorded),
            None => Some(start.at?.duration_since(process.started_at?) <= START_SLACK),
        }
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::sync::LazyLock;

    use procfs::ProcError;

    use super::{Start, Timestamp};

    static DOMAIN: LazyLock<String> = LazyLock::new(|| {
        let machine = std::fs::read_to_string("/etc/machine-id").unwrap_or_default();
        let namespace = std::fs::read_link("/proc/self/ns/pid").unwrap_or_default();
        format!("linux:{}:{}", machine.trim(), namespace.display())
    });

    pub fn is_own_domain(domain: &str) -> bool {
        domain == *DOMAIN
    }

    /// The process table. `/proc` answers for one process cheaply, so nothing is read ahead.
    pub struct Table;

    impl Table {
        pub fn of(_pids: &[u32]) -> Option<Self> {
            Some(Self)
        }

        pub fn start_of(&self, pid: u32) -> Result<Option<Start>, ProcError> {
            let Ok(pid) = i32::try_from(pid) else { return Ok(None) };
            let stat = match procfs::process::Process::new(pid).and_then(|process| process.stat()) {
                Ok(stat) if !matches!(stat.state, 'Z' | 'X') => stat,
                Ok(_) | Err(ProcError::NotFound(_)) => return Ok(None),
                Err(error) => return Err(error),
            };
            let milliseconds = procfs::boot_time_secs()? * 1000
                + stat.starttime * 1000 / procfs::ticks_per_second();
            let at = Timestamp::from_millisecond(milliseconds as i64).ok();
            Ok(Some(Start { at, mark: Some(stat.starttime.to_string()) }))
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::convert::Infallible;
    use std::sync::LazyLock;

    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

    use super::{Start, Timestamp};

    pub static HOST: LazyLock<String> =
        LazyLock::new(|| System::host_name().unwrap_or_default().to_lowercase());

    /// Whether the system that an agent recorded beside a pid is this one, so that the pid can be
    /// checked. A pid from WSL, a container or another PC with the same profile means nothing here.
    pub fn is_own_domain(domain: &str) -> bool {
        match domain.split_once(':') {
            Some(("win32", host)) => host.to_lowercase() == *HOST,
            Some(("linux", _)) => false,
            _ => !cfg!(windows) || domain != "darwin",
        }
    }

    pub struct Table(System);

    impl Table {
        pub fn of(pids: &[u32]) -> Option<Self> {
            let pids: Vec<_> = pids.iter().copied().map(Pid::from_u32).collect();
            let mut system = System::new().ok()?;
            system.refresh_processes_specifics(
                ProcessesToUpdate::Some(&pids),
                true,
                ProcessRefreshKind::nothing(),
            );
            Some(Self(system))
        }

        pub fn start_of(&self, pid: u32) -> Result<Option<Start>, Infallible> {
            Ok(self.0.process(Pid::from_u32(pid)).map(|process| {
                // Zero stands for a process that may not be inspected.
                let seconds = Some(process.start_time() as i64).filter(|seconds| *seconds > 0);
                Start {
                    at: seconds.and_then(|seconds| Timestamp::from_second(seconds).ok()),
                    mark: None,
                }
            }))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GONE: u32 = 0x7fff_fff0;

    #[test]
    fn tells_a_live_process_from_a_recycled_pid_and_admits_when_it_cannot() {
        let own = Identity {
            pid: std::process::id(),
            started_at: Some(Timestamp::now()),
            ..Default::default()
        };
        let probe = ProcessProbe::tested().look_at(&[own.pid, GONE, own.pid]);
        assert_eq!(probe.is_alive(&Identity { pid: GONE, ..own.clone() }), Some(false));
        assert_eq!(probe.is_alive(&own), Some(true));
        assert_eq!(
            probe.is_alive(&Identity { started_at: Some(Timestamp::UNIX_EPOCH), ..own.clone() }),
            Some(false)
        );
        assert_eq!(
            probe.is_alive(&Identity { domain: Some("linux:other:pid:[1]".into()), ..own.clone() }),
            None
        );
        let failed = ProcessProbe { error: Some("failed".into()) };
        assert_eq!(failed.look_at(&[own.pid]).is_alive(&own), None);
    }

    #[cfg(windows)]
    #[test]
    fn only_this_pcs_pids_are_its_own() {
        let own = format!("win32:{}", system::HOST.to_uppercase());
        let domains = [own.as_str(), "win32", "win32:another-pc", "darwin"];
        assert_eq!(domains.map(system::is_own_domain), [true, true, false, false]);
    }
}

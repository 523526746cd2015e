//! Tells whether the process that wrote a live file still runs.

use jiff::{SignedDuration, Timestamp};

/// A process may be timed this much later than the start that its live file records.
const START_SLACK: SignedDuration = SignedDuration::from_secs(2);

/// How a live file names its process.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Identity {
    pub pid: u32,
    pub started_at: Option<Timestamp>,
    /// On Linux, the start in clock ticks since boot.
    pub start_mark: Option<String>,
    pub domain: Option<String>,
}

struct Start {
    at: Option<Timestamp>,
    mark: Option<String>,
}

pub(super) struct ProcessProbe {
    /// Why the probe is not trusted: it could not find repobs itself.
    pub error: Option<String>,
}

impl ProcessProbe {
    pub fn tested() -> Self {
        let sees_itself =
            matches!(system::start_of(std::process::id()), Ok(Some(Start { at: Some(_), .. })));
        Self {
            error: (!sees_itself).then(|| "The process probe could not see repobs itself".into()),
        }
    }

    /// None when it cannot be told.
    pub fn is_alive(&self, process: &Identity) -> Option<bool> {
        if self.error.is_some() || !process.domain.as_deref().is_none_or(system::is_own_domain) {
            return None;
        }
        let Some(start) = system::start_of(process.pid).ok()? else { return Some(false) };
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

    pub fn start_of(pid: u32) -> Result<Option<Start>, ProcError> {
        let Ok(pid) = i32::try_from(pid) else { return Ok(None) };
        let stat = match procfs::process::Process::new(pid).and_then(|process| process.stat()) {
            Ok(stat) if !matches!(stat.state, 'Z' | 'X') => stat,
            Ok(_) | Err(ProcError::NotFound(_)) => return Ok(None),
            Err(error) => return Err(error),
        };
        let milliseconds =
            procfs::boot_time_secs()? * 1000 + stat.starttime * 1000 / procfs::ticks_per_second();
        let at = Timestamp::from_millisecond(milliseconds as i64).ok();
        Ok(Some(Start { at, mark: Some(stat.starttime.to_string()) }))
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

    use super::{Start, Timestamp};

    /// A pid from WSL or a container means nothing here.
    pub fn is_own_domain(domain: &str) -> bool {
        !domain.starts_with("linux:")
    }

    pub fn start_of(pid: u32) -> Result<Option<Start>, sysinfo::Error> {
        let (mut system, pid) = (System::new()?, Pid::from_u32(pid));
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[pid]),
            true,
            ProcessRefreshKind::nothing(),
        );
        Ok(system.process(pid).map(|process| {
            // Zero stands for a process that may not be inspected.
            let seconds = Some(process.start_time() as i64).filter(|seconds| *seconds > 0);
            Start {
                at: seconds.and_then(|seconds| Timestamp::from_second(seconds).ok()),
                mark: None,
            }
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_a_live_process_from_a_recycled_pid_and_admits_when_it_cannot() {
        let own = Identity {
            pid: std::process::id(),
            started_at: Some(Timestamp::now()),
            ..Default::default()
        };
        let probe = ProcessProbe::tested();
        assert_eq!(probe.is_alive(&own), Some(true));
        assert_eq!(
            probe.is_alive(&Identity { started_at: Some(Timestamp::UNIX_EPOCH), ..own.clone() }),
            Some(false)
        );
        assert_eq!(
            probe.is_alive(&Identity { domain: Some("linux:other:pid:[1]".into()), ..own.clone() }),
            None
        );
        assert_eq!(ProcessProbe { error: Some("failed".into()) }.is_alive(&own), None);
    }
}

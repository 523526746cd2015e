//! Finds the terminal window that shows a process on Linux, by following its parents, or under tmux
//! the parents of each attached client. Only `/proc` is read: tmux is never run, and no process's
//! environment is opened.

use procfs::process::{FDTarget, Process, Stat};

use super::x11::Display;
use crate::platform::desktop::agent::{Raised, TerminalInfo, TmuxServer, choose};

const MAX_ANCESTORS: usize = 64;

/// Brings the terminal of a process to the front, and returns what was found. Returns None if the
/// process has ended.
pub fn raise_terminal(pid: u32, hints: &[String]) -> Option<TerminalInfo> {
    let agent = Process::new(i32::try_from(pid).ok()?).ok()?;
    let ancestry = ancestry(agent.pid);
    let mut found =
        TerminalInfo { device: device_of(ancestry.first()?), ..TerminalInfo::default() };
    let mut ancestries = vec![ancestry];
    if let Some(server) = ancestries[0].iter().find(|process| process.comm == "tmux: server") {
        let (server, clients) = (server.pid, clients_of(server.pid));
        found.tmux =
            Some(TmuxServer { socket: socket_of(server), is_attached: !clients.is_empty() });
        ancestries = clients.into_iter().map(self::ancestry).collect();
    }

    let Some(display) = Display::connect() else { return Some(found) };
    let open = display.windows();
    let mut windows = Vec::new();
    for ancestry in &ancestries {
        let owns = |process: &&Stat| open.iter().any(|window| window.pid == process.pid);
        let Some(terminal) = ancestry.iter().find(owns) else { continue };
        for window in open.iter().filter(|window| window.pid == terminal.pid) {
            let candidate = ((window.id, terminal.comm.as_str()), window.title.clone());
            if !windows.contains(&candidate) {
                windows.push(candidate);
            }
        }
    }
    if let Some((&(window, program), raised)) = choose(&windows, hints) {
        found.program = Some(program.to_owned());
        found.raised = if display.activate(window) { raised } else { Raised::Nothing };
    }
    Some(found)
}

/// The process and its ancestors, nearest first.
fn ancestry(pid: i32) -> Vec<Stat> {
    let stat = |pid| Process::new(pid).and_then(|process| process.stat()).ok();
    let running = stat(pid).filter(|stat| !matches!(stat.state, 'Z' | 'X'));
    std::iter::successors(running, |child| stat(child.ppid).filter(|parent| parent.pid > 1))
        .take(MAX_ANCESTORS)
        .collect()
}

fn device_of(process: &Stat) -> Option<String> {
    match process.tty_nr() {
        (136, number) => Some(format!("/dev/pts/{number}")),
        (4, number @ 1..64) => Some(format!("/dev/tty{number}")),
        _ => None,
    }
}

/// The process ids of a tmux server's attached clients. They are recognised by their terminal
/// devices, which the server holds open.
fn clients_of(server: i32) -> Vec<i32> {
    let files = Process::new(server).and_then(|server| server.fd()).into_iter().flatten().flatten();
    let held: Vec<_> = files
        .filter_map(|file| match file.target {
            FDTarget::Path(path) => path.into_os_string().into_string().ok(),
            _ => None,
        })
        .collect();
    let processes = procfs::process::all_processes().into_iter().flatten().flatten();
    processes
        .filter_map(|process| process.stat().ok())
        .filter(|process| process.comm == "tmux: client")
        .filter(|client| device_of(client).is_some_and(|device| held.contains(&device)))
        .map(|client| client.pid)
        .collect()
}

fn socket_of(server: i32) -> Vec<String> {
    socket_among(&Process::new(server).and_then(|server| server.cmdline()).unwrap_or_default())
}

/// Finds the `-L` or `-S` option in a tmux server's command line, which is that of the client that
/// started it.
fn socket_among(command: &[String]) -> Vec<String> {
    let mut words = command.iter().skip(1).map(String::as_str);
    while let Some(flags) = words.next().and_then(|word| word.strip_prefix('-')) {
        let Some(at) = flags.find(['c', 'f', 'L', 'S', 'T']) else { continue };
        let (flag, joined) = flags[at..].split_at(1);
        let value = if joined.is_empty() { words.next().unwrap_or_default() } else { joined };
        if matches!(flag, "L" | "S") {
            return vec![format!("-{flag}"), value.to_owned()];
        }
    }
    Vec::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_socket_is_read_from_its_own_options_only() {
        for (command, socket) in [
            ("tmux new -s work", ""),
            ("tmux -2 -f my.conf -L side new", "-L side"),
            ("tmux -uS/tmp/s attach", "-S /tmp/s"),
            ("tmux new ls -L x", ""),
        ] {
            let words: Vec<_> = command.split(' ').map(String::from).collect();
            assert_eq!(socket_among(&words).join(" "), socket, "{command}");
        }
    }

    #[test]
    fn an_ancestry_starts_at_the_process_and_one_that_has_ended_has_none() {
        let own = std::process::id().cast_signed();
        assert_eq!(ancestry(own)[0].pid, own);
        assert!(raise_terminal(i32::MAX.cast_unsigned(), &[]).is_none());
    }
}

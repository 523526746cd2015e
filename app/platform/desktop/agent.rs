//! The part of the "Go to agent" command that is the same on every system: choosing a terminal
//! window, and telling the user where the agent is.

use repobs_core::one_line;

use super::messages::Event;

/// What the system found out about the terminal in which an agent's process runs.
#[derive(Debug, Default)]
pub struct TerminalInfo {
    /// The name of the terminal program, if its window was found.
    pub program: Option<String>,
    /// The terminal device, such as `/dev/pts/3`.
    pub device: Option<String>,
    pub raised: Raised,
    pub tmux: Option<TmuxServer>,
}

/// Which window was brought to the front.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Raised {
    #[default]
    Nothing,
    Window,
    /// One of this many windows of the terminal was raised as a guess, because no title showed
    /// which is the right one.
    OneOf(usize),
}

/// The tmux server that an agent runs in.
#[derive(Debug, Default)]
pub struct TmuxServer {
    /// The arguments that select this server (`-L name` or `-S path`). Empty for the default
    /// server.
    pub socket: Vec<String>,
    pub is_attached: bool,
}

/// Picks the only window whose title contains one of `hints`, or else the first window. Returns
/// None if there are no windows.
pub fn choose<'a, W>(windows: &'a [(W, String)], hints: &[String]) -> Option<(&'a W, Raised)> {
    for hint in hints.iter().filter(|hint| !hint.is_empty()) {
        let mut matching = windows.iter().filter(|(_, title)| title.contains(hint));
        if let (Some((window, _)), None) = (matching.next(), matching.next()) {
            return Some((window, Raised::Window));
        }
    }
    let raised = if windows.len() == 1 { Raised::Window } else { Raised::OneOf(windows.len()) };
    windows.first().map(|(window, _)| (window, raised))
}

/// Builds the event that tells the user where an agent is. `place` is its tmux pane, written as
/// `session:@window.%pane`, and `found` is None if the process has ended.
pub fn describe(pid: u32, place: Option<&str>, found: Option<TerminalInfo>) -> Event {
    let Some(found) = found else {
        let words = format!("The agent's process, {pid}, has ended.");
        return Event::Agent { is_raised: false, words, command: None };
    };
    let program = found.program.as_deref().unwrap_or("its terminal");
    let pane = place.and_then(session_and_pane);
    let in_tmux = match (pane, &found.tmux) {
        (Some((session, pane)), _) => Some(format!("in pane {pane} of the tmux session {session}")),
        (None, Some(_)) => Some("in tmux".to_owned()),
        (None, None) => None,
    };
    let mut sentences = Vec::new();
    match found.raised {
        Raised::Window => sentences.push(format!("Brought {program} to the front.")),
        Raised::OneOf(count) => {
            sentences.push(format!("Brought one of {count} windows of {program} to the front."))
        }
        Raised::Nothing => {}
    }
    let device = found.device.map(|device| format!(", on {device}")).unwrap_or_default();
    sentences.extend(match (in_tmux, found.raised) {
        (Some(in_tmux), _) if pane.is_some() => Some(format!("The agent is {in_tmux}.")),
        (Some(in_tmux), _) => Some(format!("The agent is {in_tmux}{device}.")),
        (None, Raised::Nothing) if found.program.is_some() => Some(format!(
            "The agent is in {program}{device}, which the system did not bring to the front."
        )),
        (None, Raised::Nothing) => {
            Some(format!("The agent is process {pid}{device}. No window was found for it."))
        }
        (None, _) => None,
    });
    Event::Agent {
        is_raised: found.raised != Raised::Nothing,
        words: one_line(&sentences.join(" ")),
        command: pane.and_then(|(_, pane)| tmux_command(pane, &found.tmux.unwrap_or_default())),
    }
}

fn session_and_pane(place: &str) -> Option<(&str, &str)> {
    let (session, rest) = place.rsplit_once(':')?;
    let (_, pane) = rest.rsplit_once('.')?;
    let number = pane.strip_prefix('%')?;
    let is_number = !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then_some((session, pane))
}

/// The tmux command that shows a pane. A pane's id is unique in its server, so the session's name,
/// which could hold any text, is left out.
fn tmux_command(pane: &str, server: &TmuxServer) -> Option<String> {
    if server.socket.iter().any(|word| word.contains(char::is_control)) {
        return None;
    }
    let socket = shlex::try_join(server.socket.iter().map(String::as_str)).ok()?;
    let verb = if server.is_attached { "switch-client" } else { "attach" };
    let words = ["tmux", &socket, verb, "-t", pane];
    Some(words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(place: Option<&str>, found: TerminalInfo) -> (bool, String, Option<String>) {
        match describe(7, place, Some(found)) {
            Event::Agent { is_raised, words, command } => (is_raised, words, command),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_title_picks_the_window_and_a_guess_is_called_one() {
        let windows = [(1, "shop".to_owned()), (2, "shop: Fix totals".to_owned())];
        let chosen = |hints: &[&str]| {
            choose(&windows, &hints.iter().map(ToString::to_string).collect::<Vec<_>>())
        };
        assert_eq!(chosen(&["Fix totals", "shop"]), Some((&2, Raised::Window)));
        assert_eq!(chosen(&["", "shop"]), Some((&1, Raised::OneOf(2))));
        assert_eq!(choose(&windows[..1], &[]), Some((&1, Raised::Window)));
        assert_eq!(choose(&windows[..0], &[]), None);
    }

    #[test]
    fn an_agent_without_a_window_is_placed_in_words() {
        let found = TerminalInfo { device: Some("/dev/pts/3".into()), ..TerminalInfo::default() };
        let words = "The agent is process 7, on /dev/pts/3. No window was found for it.";
        assert_eq!(said(None, found), (false, words.into(), None));
    }

    #[test]
    fn the_tmux_command_holds_only_the_pane_and_a_quoted_socket() {
        let (_, words, command) = said(Some("a; rm x:@2.%5"), TerminalInfo::default());
        assert_eq!(words, "The agent is in pane %5 of the tmux session a; rm x.");
        assert_eq!(command.unwrap(), "tmux attach -t %5");

        let tmux = Some(TmuxServer { socket: vec!["-L".into(), "a b".into()], is_attached: true });
        let found = TerminalInfo { tmux, raised: Raised::Window, ..TerminalInfo::default() };
        let (is_raised, _, command) = said(Some("work:@2.%5"), found);
        assert_eq!(
            (is_raised, command.unwrap()),
            (true, "tmux -L 'a b' switch-client -t %5".into())
        );

        for place in ["work:@2.%5; rm x", "work:@2.%", "work", ""] {
            assert_eq!(said(Some(place), TerminalInfo::default()).2, None, "{place}");
        }
    }
}

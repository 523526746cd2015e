//! The real window under Xvfb, against `watch` doing the same work with nothing to draw.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use repobs_fixtures::claude::ClaudeLog;

use crate::measure::{cpu_seconds, peak_mib, report};
use crate::support::{Product, Watch};
use crate::workloads;

const PERIOD: Duration = Duration::from_secs(20);
const WRITE_INTERVAL: Duration = Duration::from_millis(250);

/// What one process used: its percentage of a core while idle and while agents write, and its peak
/// memory in MiB.
struct Figures {
    idle: f64,
    busy: f64,
    mib: f64,
}

pub fn window() {
    let product = Product::new();
    let worktrees = workloads::fleet(&product, 10);
    workloads::history(&product, 500, 20, &worktrees);
    let agents: Vec<_> = worktrees[..8].iter().map(|path| ClaudeLog::new(&product, path)).collect();
    for agent in &agents {
        agent.live("busy").prompt().tool_call("Bash").tool_result(100);
    }
    let theirs = measure(Watch::start(&product, &[]).process.id(), &agents);
    let Some(window) = Window::open(&product) else {
        println!("  skipped: it needs xvfb-run");
        return;
    };
    let ours = measure(window.pid, &agents);
    println!("  idle: {:.2}% of a core, and watch {:.2}%", ours.idle, theirs.idle);
    println!("  peak memory: {:.0} MiB, and watch {:.0} MiB", ours.mib, theirs.mib);
    report(
        &format!("CPU while 8 agents write ({:.1}% of a core) / watch", ours.busy),
        ours.busy / theirs.busy,
        1.6,
    );
}

fn measure(pid: u32, agents: &[ClaudeLog]) -> Figures {
    let share_while = |step: &dyn Fn()| {
        let (before, start) = (cpu_seconds(pid), Instant::now());
        while start.elapsed() < PERIOD {
            step();
        }
        (cpu_seconds(pid) - before) / start.elapsed().as_secs_f64() * 100.0
    };
    // Wait until the first scan and the first frames are over.
    std::thread::sleep(Duration::from_secs(10));
    let idle = share_while(&|| std::thread::sleep(WRITE_INTERVAL));
    // A tool's output moves only the time of the last activity, by less than the window shows.
    let busy = share_while(&|| {
        for agent in agents {
            agent.tool_result(2_000);
            std::thread::sleep(WRITE_INTERVAL / agents.len() as u32);
        }
    });
    Figures { idle, busy, mib: peak_mib(pid) }
}

/// The repobs window, running on a virtual X display. `display` is the `xvfb-run` process, and
/// `pid` is that of repobs.
struct Window {
    display: Child,
    pid: u32,
}

impl Window {
    fn open(product: &Product) -> Option<Self> {
        let mut command = product.sandbox.command("xvfb-run");
        // The shell tells its id and then becomes repobs, so the X server's cost is left out.
        command.args(["-a", "-s", "-screen 0 1400x900x24", "sh", "-c", r#"echo $$; exec "$0""#]);
        let mut display =
            command.arg(env!("CARGO_BIN_EXE_repobs")).stdout(Stdio::piped()).spawn().ok()?;
        let mut line = String::new();
        BufReader::new(display.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        Some(Self { display, pid: line.trim().parse().expect("xvfb-run started nothing") })
    }
}

impl Drop for Window {
    /// Ends repobs and waits for `xvfb-run`, which stops its X server once the window has gone.
    fn drop(&mut self) {
        if self.display.try_wait().unwrap().is_none() {
            _ = Command::new("sh").args(["-c", &format!("kill {}", self.pid)]).status();
            _ = self.display.wait();
        }
    }
}

//! Measures a process's time, memory and reads, and reports each figure against its limit.

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

const TICKS_PER_SECOND: f64 = 100.0;

/// The processor time and the elapsed time of one run of a command, in seconds.
#[derive(Clone, Copy)]
pub struct Cost {
    pub cpu: f64,
    pub wall: f64,
}

/// Runs the command from `prepare` `runs` times, and returns the mean cost. One run is too coarse,
/// since the kernel counts processor time in steps of 10 ms.
pub fn cost(runs: u32, mut prepare: impl FnMut() -> Command) -> Cost {
    let (mut cpu, mut wall) = (0.0, 0.0);
    for _ in 0..runs {
        let mut command = prepare();
        let (before, start) = (ticks("self", 13), Instant::now());
        assert!(command.stdout(Stdio::null()).status().unwrap().success());
        (cpu, wall) = (cpu + ticks("self", 13) - before, wall + start.elapsed().as_secs_f64());
    }
    Cost { cpu: cpu / f64::from(runs), wall: wall / f64::from(runs) }
}

/// Takes the measurements `ours` and `theirs` once in each round, and returns the median of `ours`
/// and the median of their ratio. They alternate, so that a slow moment of the machine affects
/// both.
pub fn in_turns(
    rounds: usize,
    mut ours: impl FnMut() -> f64,
    mut theirs: impl FnMut() -> f64,
) -> (f64, f64) {
    let pairs = (0..rounds).map(|_| (ours(), theirs()));
    let (own, ratios) = pairs.map(|(ours, theirs)| (ours, ours / theirs)).unzip();
    (percentile(own, 0.5), percentile(ratios, 0.5))
}

/// Runs a command once, and returns the elapsed time in seconds.
pub fn seconds(mut command: Command) -> f64 {
    let start = Instant::now();
    assert!(command.stdout(Stdio::null()).status().unwrap().success());
    start.elapsed().as_secs_f64()
}

pub fn cpu_seconds(pid: u32) -> f64 {
    ticks(&pid.to_string(), 11)
}

/// Returns user plus system time in seconds, from the two fields of `/proc/<process>/stat` that
/// start at index `place` after the process's name.
fn ticks(process: &str, place: usize) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
    fields.skip(place).take(2).map(|field| field.parse::<f64>().unwrap()).sum::<f64>()
        / TICKS_PER_SECOND
}

pub fn status_field(pid: u32, name: &str) -> f64 {
    field(pid, "status", name)
}

/// Returns how many bytes a process has read so far, from any file, pipe or page of `/proc`.
pub fn bytes_read(pid: u32) -> f64 {
    field(pid, "io", "rchar")
}

fn field(pid: u32, file: &str, name: &str) -> f64 {
    let text = std::fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap();
    text.split_once(&format!("{name}:"))
        .unwrap()
        .1
        .split_whitespace()
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

pub fn peak_mib(pid: u32) -> f64 {
    status_field(pid, "VmHWM") / 1024.0
}

pub fn percentile(mut samples: Vec<f64>, share: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[((samples.len() - 1) as f64 * share).round() as usize]
}

/// Whether any reported figure has been above its limit, which makes `cargo bench` fail.
pub static HAS_MISSED: AtomicBool = AtomicBool::new(false);

pub fn report(what: &str, figure: f64, bar: f64) {
    HAS_MISSED.fetch_or(figure > bar, Ordering::Relaxed);
    println!("  {what}: {figure:.2} (bar {bar}){}", if figure > bar { "  MISSED" } else { "" });
}

/// Returns this thread's processor time so far in milliseconds, which other work on the machine
/// does not inflate.
pub fn own_milliseconds() -> f64 {
    let statistics = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap();
    statistics.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e6
}

//! `repobs.log` in the data folder: repobs's own warnings and panics, capped in size.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

const LIMIT_BYTES: u64 = 256 << 10;
const LINE_CHARS: usize = 2_000;

/// A logger that appends to the file at this path, and renames a full file to `repobs.old.log`.
struct LogFile(PathBuf);

pub fn path(data_dir: &Path) -> PathBuf {
    data_dir.join("repobs.log")
}

/// Installs the logger and a panic hook. Only a panic's location is logged, because its message
/// could quote private text that was being read.
pub fn install(data_dir: &Path) {
    if log::set_logger(Box::leak(Box::new(LogFile(path(data_dir))))).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        let text = format!(
            "repobs panicked at {place} on thread {}",
            std::thread::current().name().unwrap_or("?")
        );
        log::error!("{text}");
        _ = writeln!(std::io::stderr(), "{text}");
    }));
}

impl LogFile {
    fn append(&self, text: &str) -> std::io::Result<()> {
        if self.0.metadata().is_ok_and(|file| file.len() >= LIMIT_BYTES) {
            fs::rename(&self.0, self.0.with_extension("old.log"))?;
        }
        let text: String = repobs_core::one_line(text).chars().take(LINE_CHARS).collect();
        let line = format!("{:.0} {text}\n", jiff::Timestamp::now());
        repobs_core::private_file()
            .create(true)
            .append(true)
            .open(&self.0)?
            .write_all(line.as_bytes())
    }
}

impl log::Log for LogFile {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("repobs")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            _ = self.append(&record.args().to_string());
        }
    }

    fn flush(&self) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_stays_within_two_files_of_its_limit() {
        let folder = tempfile::tempdir().unwrap();
        let log = LogFile(path(folder.path()));
        (0..1_000).for_each(|_| log.append(&"x".repeat(5_000)).unwrap());
        let sizes: Vec<_> = folder
            .path()
            .read_dir()
            .unwrap()
            .map(|file| file.unwrap().metadata().unwrap().len())
            .collect();
        assert!(
            sizes.len() == 2 && sizes.iter().all(|size| *size < LIMIT_BYTES + 3_000),
            "{sizes:?}"
        );
    }
}

mod product;
mod shell;
mod state;
mod watch;

pub use product::Product;
pub use shell::Shell;
pub use state::State;
pub use watch::Watch;

/// How long a test waits for something to happen before it fails. It is generous, since no test
/// measures speed.
pub const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(90);

/// The seeds for a randomised test: `usual` of them, or as many as `REPOBS_SEEDS` says, as in
/// `REPOBS_SEEDS=500 cargo test random`.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("REPOBS_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

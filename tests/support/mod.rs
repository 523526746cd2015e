mod product;
mod shell;
mod state;
mod watch;

pub use product::Product;
pub use shell::Shell;
pub use state::State;
pub use watch::Watch;

/// Generous, since nothing here measures speed.
pub const PATIENCE: std::time::Duration = std::time::Duration::from_secs(90);

/// Widen the search with `REPOBS_SEEDS=500 cargo test random`.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("REPOBS_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

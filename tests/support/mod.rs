mod product;
mod state;
mod watch;

pub use product::Product;
pub use state::State;
pub use watch::Watch;

/// Generous, since nothing here measures speed.
pub const PATIENCE: std::time::Duration = std::time::Duration::from_secs(90);

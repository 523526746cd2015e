//! How states and verdicts are put into words, the same in the window, the terminal and reports.

pub mod activity;
pub mod evidence;
mod git;
pub mod journal;
pub mod landing;
mod notes;
mod review;
mod session;
mod snapshot;
mod text;
mod time;

pub use git::*;
pub use notes::*;
pub use review::*;
pub use session::*;
pub use snapshot::*;
pub use text::*;
pub use time::*;

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    #[test]
    fn ages_and_amounts_stay_short() {
        let minutes_ago = |minutes: i64| {
            age(Timestamp::from_second(-60 * minutes).unwrap(), Timestamp::UNIX_EPOCH)
        };
        assert_eq!(
            [-5, 0, 59, 60, 1_440, 600_000].map(minutes_ago),
            ["now", "now", "59m", "1h", "1d", "1y"]
        );
        assert_eq!([999, 1_000, 999_949, 999_950].map(amount), ["999", "1.0k", "999.9k", "1.0M"]);
    }
}

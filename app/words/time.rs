//! Ages and local times.

use jiff::Timestamp;
use jiff::tz::TimeZone;

/// Writes an age, as in `now`, `4m`, `3h` or `2d`.
pub fn age(at: Timestamp, now: Timestamp) -> String {
    match now.duration_since(at).as_mins() {
        ..1 => "now".into(),
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ ..1_440 => format!("{}h", minutes / 60),
        minutes @ ..525_600 => format!("{}d", minutes / 1_440),
        minutes => format!("{}y", minutes / 525_600),
    }
}

pub fn ago(at: Timestamp, now: Timestamp) -> String {
    match age(at, now).as_str() {
        "now" => "just now".into(),
        age => format!("{age} ago"),
    }
}

pub fn local_time(at: Timestamp, format: &str) -> String {
    at.to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}

pub fn local_date(at: Timestamp) -> jiff::civil::Date {
    TimeZone::system().to_datetime(at).date()
}

/// Returns the next morning's eight o'clock in local time: tomorrow's, or today's if it is not yet
/// five.
pub fn next_morning(now: Timestamp) -> Option<Timestamp> {
    let zone = TimeZone::system();
    let local = zone.to_datetime(now);
    let day = if local.hour() < 5 { local.date() } else { local.date().tomorrow().ok()? };
    zone.to_timestamp(day.at(8, 0, 0, 0)).ok()
}

pub fn date_time(at: Timestamp) -> String {
    local_time(at, "%Y-%m-%d %H:%M")
}

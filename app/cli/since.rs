//! Parses the value of `log --since`.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

const FORMS: &str = "give a duration such as 2h or 7d, today, yesterday, \
                     a date such as 2026-03-01, or a time such as 2026-03-01T09:00:00Z";

pub fn parse(text: &str) -> Result<Timestamp, &'static str> {
    resolve(text.trim(), Timestamp::now(), &TimeZone::system()).ok_or(FORMS)
}

fn resolve(text: &str, now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    let start_of = |day: Date| zone.to_timestamp(day.into()).ok();
    let today = zone.to_datetime(now).date();
    if text.eq_ignore_ascii_case("today") {
        return start_of(today);
    }
    if text.eq_ignore_ascii_case("yesterday") {
        return start_of(today.yesterday().ok()?);
    }
    // A date would also parse from the start of a time without a zone, and lose its hours.
    if let Ok(day) = Date::strptime("%Y-%m-%d", text) {
        // 26-03-01 would be in the first century.
        return start_of(day).filter(|_| text.find('-') == Some(4));
    }
    if let Ok(time) = text.parse() {
        return Some(time);
    }
    // A clock time such as 09:00:00 would parse as nine hours.
    let span =
        text.parse::<Span>().ok().filter(|span| !span.is_negative() && !text.contains(':'))?;
    Some(now.to_zoned_datetime(zone.clone()).checked_sub(span).ok()?.timestamp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn days_start_at_local_midnight_and_nonsense_is_refused() {
        let now = "2026-03-10T01:30:00Z".parse().unwrap();
        let zone = TimeZone::fixed(jiff::tz::offset(-5));
        let cases = [
            ("2h", Some("2026-03-09T23:30:00Z")),
            ("1h 30m", Some("2026-03-10T00:00:00Z")),
            ("7d", Some("2026-03-03T01:30:00Z")),
            ("1w", Some("2026-03-03T01:30:00Z")),
            ("Today", Some("2026-03-09T05:00:00Z")),
            ("yesterday", Some("2026-03-08T05:00:00Z")),
            ("2026-03-01", Some("2026-03-01T05:00:00Z")),
            ("2026-03-01T09:00:00+01:00", Some("2026-03-01T08:00:00Z")),
        ];
        for (text, right) in cases {
            assert_eq!(resolve(text, now, &zone), right.map(|it| it.parse().unwrap()), "{text}");
        }
        for text in [
            "",
            "soonish",
            "5",
            "-2h",
            "09:00:00",
            "2026-02-30",
            "26-03-01",
            "2026-03-01T09:00",
            "99999y",
        ] {
            assert_eq!(resolve(text, now, &zone), None, "{text}");
        }
    }
}

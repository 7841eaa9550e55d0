//! Dates and times.

use jiff::{
    civil::{self, Date, Time},
    fmt::{strtime::BrokenDownTime, temporal::Pieces},
    tz::Offset,
};

const EPOCH: Date = civil::date(1970, 1, 1);

pub struct Moment {
    date: Date,
    pub time: Option<Time>,
    pub offset: Option<Offset>,
}

impl Moment {
    /// Reads `format`, if it is not empty, and the forms that start with the year. It refuses a time
    /// that is finer than Delta's microseconds.
    pub fn parse(text: &str, format: &str) -> Option<Self> {
        let formatted = if format.is_empty() { None } else { Self::formatted(text, format) };
        let moment = formatted.or_else(|| Self::year_first(text))?;
        moment.time.is_none_or(|time| time.subsec_nanosecond() % 1000 == 0).then_some(moment)
    }

    fn formatted(text: &str, format: &str) -> Option<Self> {
        let parts = BrokenDownTime::parse(format, text).ok()?;
        let time = if parts.hour().is_some() { Some(parts.to_time().ok()?) } else { None };
        Some(Self { date: parts.to_date().ok()?, time, offset: parts.offset() })
    }

    fn year_first(text: &str) -> Option<Self> {
        match text.as_bytes() {
            [_, _, _, _, b'/', _, _, b'/', _, _, ..] => Self::year_first(&text.replacen('/', "-", 2)),
            [_, _, _, _, b'-', _, _, b'-', _, _] => Self::iso(text),
            [_, _, _, _, b'-', _, _, b'-', _, _, _, _, _, b':', ..] if !text.ends_with(']') => {
                match text.strip_suffix(" UTC") {
                    Some(local) => Self::iso(&format!("{local}Z")),
                    None => Self::iso(text),
                }
            }
            _ => None,
        }
    }

    fn iso(text: &str) -> Option<Self> {
        let pieces = Pieces::parse(text).ok()?;
        Some(Self { date: pieces.date(), time: pieces.time(), offset: pieces.to_numeric_offset() })
    }

    /// Since 1970, if it is no more than a date.
    pub fn days(&self) -> Option<i32> {
        if self.offset.is_some() || self.time.is_some_and(|time| time != Time::midnight()) {
            return None;
        }
        i32::try_from(self.date.duration_since(EPOCH).as_hours() / 24).ok()
    }

    /// Since 1970: in UTC if it has an offset, and otherwise on its own clock.
    pub fn microseconds(&self) -> Option<i64> {
        let local = self.date.to_datetime(self.time.unwrap_or_default());
        let since = local.duration_since(EPOCH.to_datetime(Time::midnight())).as_micros();
        i64::try_from(since - i128::from(self.offset.map_or(0, Offset::seconds)) * 1_000_000).ok()
    }
}

/// The `--date-format` that text such as `31.01.2024` may be in, for a message. Day and month cannot
/// always be told apart, so it is never applied unasked.
pub fn likely_format(text: &str) -> Option<String> {
    let dates = ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y"];
    let times = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"];
    let mut formats = dates.into_iter().flat_map(|date| times.map(|time| format!("{date}{time}")));
    formats.find(|format| Moment::formatted(text, format).is_some_and(|moment| moment.date.year() >= 1000))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_instant_agree() {
        for text in
            ["1970-01-02T00:00:00Z", "1970-01-02 05:30+05:30", "1970-01-01T23:00:00-0100", "1970/01/02"]
        {
            assert_eq!(Moment::parse(text, "").unwrap().microseconds(), Some(86_400_000_000), "{text}");
        }
        assert_eq!(Moment::parse("02.01.1970", "%d.%m.%Y").unwrap().days(), Some(1));
        assert!(Moment::parse("9999-12-31 23:59:59 UTC", "").unwrap().offset.is_some());
    }

    #[test]
    fn what_is_no_date_or_would_lose_digits_is_refused() {
        for text in ["2024-02-30", "20240101", "01/02/2024", "2024-01-01T00:00:00.123456789", "aaaa/bb/cc/dd"]
        {
            assert!(Moment::parse(text, "").is_none(), "{text}");
        }
    }
}

//! Timestamps as milliseconds since the epoch, which is how sources and the store count.

use prost_types::Timestamp;

pub fn now_millis() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

pub fn now() -> Timestamp {
    from_millis(now_millis())
}

pub fn from_millis(millis: i64) -> Timestamp {
    Timestamp { seconds: millis.div_euclid(1000), nanos: (millis.rem_euclid(1000) * 1_000_000) as i32 }
}

/// A time that a source reported. Zero means "never", and a year past 9999 has no RFC 3339 form.
pub fn reported(millis: i64) -> Option<Timestamp> {
    (millis > 0 && jiff::Timestamp::from_millisecond(millis).is_ok()).then(|| from_millis(millis))
}

pub fn to_millis(time: &Timestamp) -> i64 {
    time.seconds.saturating_mul(1000).saturating_add(i64::from(time.nanos) / 1_000_000)
}

/// RFC 3339 in UTC, to the second.
pub fn rfc3339(time: &Timestamp) -> String {
    jiff::Timestamp::from_second(time.seconds).map(|time| time.to_string()).unwrap_or_default()
}

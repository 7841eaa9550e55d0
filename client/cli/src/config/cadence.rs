//! How often something runs, as people type it. The server judges cron expressions and limits.

use jiff::{Span, SpanRelativeTo};
use tarn_proto::{SchedulePreset, schedule::Cadence};

const PRESETS: [(&str, SchedulePreset); 4] = [
    ("hourly", SchedulePreset::Hourly),
    ("daily", SchedulePreset::Daily),
    ("weekdays", SchedulePreset::Weekdays),
    ("weekly", SchedulePreset::Weekly),
];
const EXPECTED_PRESET: &str = "expected hourly, daily, weekdays or weekly";

/// Tells a preset, an interval and a cron expression apart.
pub fn any(text: &str) -> Result<Cadence, String> {
    preset(text).or_else(|_| interval(text)).or_else(|_| {
        if text.starts_with('@') || text.split_whitespace().count() >= 5 {
            return Ok(Cadence::Cron(text.to_owned()));
        }
        Err(format!("{EXPECTED_PRESET}, an interval such as 15m, or cron in quotes such as '30 2 * * *'"))
    })
}

pub fn preset(text: &str) -> Result<Cadence, String> {
    let found = PRESETS.into_iter().find(|(word, _)| word.eq_ignore_ascii_case(text));
    found.map(|(_, preset)| Cadence::Preset(preset.into())).ok_or_else(|| EXPECTED_PRESET.to_owned())
}

pub fn interval(text: &str) -> Result<Cadence, String> {
    let length = text
        .parse::<Span>()
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()))
        .map_err(|_| "expected an interval in units up to weeks, such as 90s, 15m, 1h30m or 2d".to_owned())?;
    Ok(Cadence::Interval(prost_types::Duration { seconds: length.as_secs(), nanos: length.subsec_nanos() }))
}

//! Common English for a schedule, as cron. A phrase with any word in doubt is left to a model.

use std::collections::BTreeSet;

const LONGEST_PHRASE: usize = 200;
const WEEKDAYS: [&str; 7] = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];

/// What the words have said so far.
#[derive(Default)]
struct Calendar {
    /// Hours and minutes.
    times: BTreeSet<(u8, u8)>,
    /// Sunday is 0.
    weekdays: BTreeSet<usize>,
    dates: BTreeSet<u8>,
    daily: bool,
    weekly: bool,
    monthly: bool,
}

fn number(digits: &str) -> Option<u8> {
    digits.parse().ok().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Cron's steps start anew each hour or day, so only those that divide it are even.
fn interval(words: &[&str]) -> Option<String> {
    let (count, unit) = match *words {
        ["hourly"] | ["once", "an", "hour"] => (1, "hour"),
        ["every", "half", "hour"] => (30, "minute"),
        ["every" | "each", unit] => (1, unit),
        ["every", count, unit] => (number(count)?, unit),
        _ => return None,
    };
    let step = if count == 1 { "*".to_owned() } else { format!("*/{count}") };
    match (unit.trim_end_matches('s'), count) {
        ("minute" | "min", 1..=6 | 10 | 12 | 15 | 20 | 30) => Some(format!("{step} * * * *")),
        ("hour", 1..=4 | 6 | 8 | 12) => Some(format!("0 {step} * * *")),
        _ => None,
    }
}

/// `4pm`, `4:30am` or `16:30`. A bare `4` could be either half of the day.
fn time_of(word: &str) -> Option<(u8, u8)> {
    let half =
        [("am", 0), ("pm", 12)].into_iter().find_map(|(end, hours)| Some((word.strip_suffix(end)?, hours)));
    let clock = half.map_or(word, |(clock, _)| clock);
    let (hour, minute) = match clock.split_once(':') {
        Some((hour, minute)) if minute.len() == 2 => (number(hour)?, number(minute)?),
        None if half.is_some() => (number(clock)?, 0),
        _ => return None,
    };
    match (half, hour, minute) {
        (Some((_, hours)), 1..=12, 0..60) => Some((hour % 12 + hours, minute)),
        (None, 0..24, 0..60) => Some((hour, minute)),
        _ => None,
    }
}

/// Later ones would skip some months.
fn date_of(word: &str) -> Option<u8> {
    let digits = ["st", "nd", "rd", "th"].into_iter().find_map(|end| word.strip_suffix(end));
    let date = if word == "first" { 1 } else { number(digits?)? };
    (1..=28).contains(&date).then_some(date)
}

fn weekday_of(word: &str) -> Option<usize> {
    let word = word.strip_suffix('s').unwrap_or(word);
    WEEKDAYS.iter().position(|day| word.len() >= 3 && day.starts_with(word))
}

fn listed<T: ToString>(values: impl IntoIterator<Item = T>) -> String {
    values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join(",")
}

impl Calendar {
    fn of(words: &[&str]) -> Option<Self> {
        let (mut calendar, mut before) = (Self::default(), "");
        for &word in words {
            match word {
                "every" | "each" | "on" | "at" | "and" | "the" | "of" | "once" | "a" => {}
                "day" | "daily" => calendar.daily = true,
                "week" | "weekly" => calendar.weekly = true,
                "month" | "monthly" => calendar.monthly = true,
                "weekday" | "weekdays" => calendar.weekdays.extend(1..=5),
                "weekend" | "weekends" => calendar.weekdays.extend([0, 6]),
                "noon" => _ = calendar.times.insert((12, 0)),
                "midnight" => _ = calendar.times.insert((0, 0)),
                _ => match (weekday_of(word), date_of(word)) {
                    (Some(day), _) => _ = calendar.weekdays.insert(day),
                    // Not `every 2nd month`.
                    (_, Some(date)) if matches!(before, "the" | "and") => _ = calendar.dates.insert(date),
                    _ => _ = calendar.times.insert(time_of(word)?),
                },
            }
            before = word;
        }
        Some(calendar)
    }

    /// The fields for the day of the month and for the weekday.
    fn days(&self) -> Option<(String, String)> {
        let any = || "*".to_owned();
        match (self.monthly, self.weekly, self.dates.is_empty(), self.weekdays.is_empty()) {
            (true, false, false, true) => Some((listed(&self.dates), any())),
            (true, false, true, true) if !self.daily => Some(("1".to_owned(), any())),
            (false, _, true, false) if self.daily => None,
            (false, _, true, false) if self.weekdays.iter().copied().eq(1..=5) => {
                Some((any(), "MON-FRI".to_owned()))
            }
            (false, _, true, false) => {
                Some((any(), listed(self.weekdays.iter().map(|day| WEEKDAYS[*day][..3].to_uppercase()))))
            }
            (false, true, true, true) if !self.daily => Some((any(), "SUN".to_owned())),
            (false, false, true, true) if self.daily || !self.times.is_empty() => Some((any(), any())),
            _ => None,
        }
    }

    fn cron(&self) -> Option<String> {
        let (dates, weekdays) = self.days()?;
        let Some(&(_, minute)) = self.times.first() else { return Some(format!("0 0 {dates} * {weekdays}")) };
        // One expression has the same minutes in each of its hours.
        let is_exact = self.times.iter().all(|time| time.1 == minute);
        is_exact.then(|| {
            format!("{minute} {} {dates} * {weekdays}", listed(self.times.iter().map(|time| time.0)))
        })
    }
}

/// Five fields. Without a time of day it is 00:00, as in the presets.
pub(crate) fn plain_cron(english: &str) -> Option<String> {
    if english.len() > LONGEST_PHRASE {
        return None;
    }
    let mut text = english.to_lowercase().replace(',', " ").split_whitespace().collect::<Vec<_>>().join(" ");
    for (spelling, usual) in
        [("a.m.", "am"), ("p.m.", "pm"), (" am", "am"), (" pm", "pm"), ("monday to friday", "weekdays")]
    {
        text = text.replace(spelling, usual);
    }
    let words: Vec<&str> = text.trim_end_matches('.').split_whitespace().collect();
    interval(&words).or_else(|| Calendar::of(&words)?.cron())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_phrases_need_no_model() {
        for (phrase, cron) in [
            ("every minute", "* * * * *"),
            ("every 15 minutes", "*/15 * * * *"),
            ("hourly", "0 * * * *"),
            ("Every 6 hours.", "0 */6 * * *"),
            ("once a day", "0 0 * * *"),
            ("every day at 12am", "0 0 * * *"),
            (" daily at 6:30 a.m. and 18:30\r\n", "30 6,18 * * *"),
            ("every weekday at 4pm", "0 16 * * MON-FRI"),
            ("Monday to Friday at 12 PM", "0 12 * * MON-FRI"),
            ("on Tues, Thursdays and sat at noon", "0 12 * * TUE,THU,SAT"),
            ("weekly", "0 0 * * SUN"),
            ("monthly", "0 0 1 * *"),
            ("on the 1st and 15th of every month at 09:05", "5 9 1,15 * *"),
        ] {
            assert_eq!(plain_cron(phrase).as_deref(), Some(cron), "{phrase}");
        }
    }

    #[test]
    fn a_phrase_in_doubt_is_not_guessed_at() {
        for phrase in [
            "",
            "every",
            "every 0 minutes",
            "every 7 minutes",
            "every 2 days",
            "every 2nd month",
            "every other monday",
            "every day of the week",
            "the first monday of the month",
            "the 31st of every month",
            "daily at 6",
            "daily at 13pm",
            "daily at 24:00",
            "daily at 6:15 and 7:45",
            "weekdays at 4pm ET",
            "every day except sunday",
        ] {
            assert_eq!(plain_cron(phrase), None, "{phrase}");
        }
    }
}

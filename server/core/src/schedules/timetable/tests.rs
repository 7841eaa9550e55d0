use super::*;

fn at(time: &str) -> i64 {
    time.parse::<Timestamp>().unwrap().as_millisecond()
}

fn timetable(cadence: Cadence, zone: &str) -> Result<Timetable> {
    Timetable::of(&Schedule { cadence: Some(cadence), time_zone: zone.into(), ..Schedule::default() })
}

fn cron(expression: &str) -> Cadence {
    Cadence::Cron(expression.into())
}

fn interval(seconds: i64, nanos: i32) -> Cadence {
    Cadence::Interval(prost_types::Duration { seconds, nanos })
}

/// Steps a clock from `start` as the server would, and expects it to fire at these times first.
#[track_caller]
fn assert_fires(cadence: Cadence, zone: &str, start: &str, expected: &[&str]) {
    let expected: Vec<i64> = expected.iter().map(|time| at(time)).collect();
    let timetable = timetable(cadence, zone).unwrap();
    let (mut due, mut fired) = (timetable.first(at(start)), Vec::new());
    let shown: Vec<i64> = timetable.upcoming(due, at(start)).take(expected.len()).collect();
    for now in (at(start)..expected[expected.len() - 1] + 7300).step_by(7300) {
        if let Some(slot) = due.filter(|slot| *slot <= now) {
            fired.push(slot);
            due = timetable.next(slot, now);
        }
    }
    assert_eq!(fired, expected);
    assert_eq!(shown, expected);
}

#[test]
fn a_time_that_the_clock_skips_fires_just_after_the_gap() {
    let expected = [
        "2027-03-27T02:30+01:00",
        "2027-03-28T03:00+02:00",
        "2027-03-29T02:30+02:00",
        "2027-03-30T02:30+02:00",
    ];
    assert_fires(cron("30 2 * * *"), "Europe/Berlin", "2027-03-27T00:00Z", &expected);
}

#[test]
fn a_time_that_the_clock_repeats_fires_the_first_time() {
    let expected = [
        "2027-10-30T02:30+02:00",
        "2027-10-31T02:30+02:00",
        "2027-11-01T02:30+01:00",
        "2027-11-02T02:30+01:00",
    ];
    assert_fires(cron("30 2 * * *"), "Europe/Berlin", "2027-10-30T00:00Z", &expected);
    assert_fires(cron("30 2 * * *"), "Europe/Berlin", "2027-10-31T02:10+01:00", &expected[2..]);
}

#[test]
fn listed_times_are_neither_lost_nor_doubled_by_a_clock_change() {
    let spring = ["2027-03-28T03:00+02:00", "2027-03-28T14:30+02:00"];
    assert_fires(cron("30 2,14 * * *"), "Europe/Berlin", "2027-03-28T00:00Z", &spring);
    let autumn = ["2027-10-31T02:30+02:00", "2027-10-31T14:30+01:00"];
    assert_fires(cron("30 2,14 * * *"), "Europe/Berlin", "2027-10-31T00:00Z", &autumn);
}

#[test]
fn hourly_stays_hourly_through_a_clock_change() {
    let hourly = Cadence::Preset(SchedulePreset::Hourly.into());
    let spring = ["2027-03-28T01:00+01:00", "2027-03-28T03:00+02:00", "2027-03-28T04:00+02:00"];
    assert_fires(hourly.clone(), "Europe/Berlin", "2027-03-28T00:30+01:00", &spring);
    let autumn = ["2027-10-31T02:00+02:00", "2027-10-31T02:00+01:00", "2027-10-31T03:00+01:00"];
    assert_fires(hourly, "Europe/Berlin", "2027-10-31T01:30+02:00", &autumn);
}

#[test]
fn quartz_has_its_own_weekday_numbers_and_syntax() {
    // The first of January 2027 is a Friday.
    for (expression, first) in [
        ("0 9 * * 0", "2027-01-03T09:00Z"),
        ("0 9 * * 7", "2027-01-03T09:00Z"),
        ("0 9 * * 1", "2027-01-04T09:00Z"),
        ("0 0 9 ? * 1", "2027-01-03T09:00Z"),
        ("0 0 9 ? * 7", "2027-01-02T09:00Z"),
        ("0 0 9 ? * 2-6", "2027-01-04T09:00Z"),
        ("0 0 9 ? * mon", "2027-01-04T09:00Z"),
        ("0 0 9 ? * 6#3", "2027-01-15T09:00Z"),
        ("0 0 9 ? * 6L", "2027-01-29T09:00Z"),
        ("0 0 9 L FEB ? 2028", "2028-02-29T09:00Z"),
        ("30 5/15 * * * ?", "2027-01-01T12:05:30Z"),
        ("@monthly", "2027-02-01T00:00Z"),
    ] {
        let timetable = timetable(cron(expression), "").unwrap();
        assert_eq!(timetable.first(at("2027-01-01T12:00Z")), Some(at(first)), "{expression}");
    }
}

#[test]
fn presets_follow_the_time_zone() {
    for (preset, first) in [
        (SchedulePreset::Hourly, "2027-01-01T13:00+05:30"),
        (SchedulePreset::Daily, "2027-01-02T00:00+05:30"),
        (SchedulePreset::Weekly, "2027-01-03T00:00+05:30"),
        (SchedulePreset::Weekdays, "2027-01-04T00:00+05:30"),
    ] {
        assert_fires(Cadence::Preset(preset.into()), "Asia/Kolkata", "2027-01-01T12:00+05:30", &[first]);
    }
}

#[test]
fn an_interval_does_not_drift() {
    let expected = ["2027-01-01T00:01:30Z", "2027-01-01T00:03:00Z", "2027-01-01T00:04:30Z"];
    assert_fires(interval(90, 0), "", "2027-01-01T00:00:00.4Z", &expected);
}

#[test]
fn missed_slots_fire_once() {
    let (due, now) = (at("2027-01-01T00:00Z"), at("2027-01-09T10:20Z"));
    for cadence in [interval(3600, 0), cron("0 * * * *")] {
        let slots: Vec<i64> = timetable(cadence, "").unwrap().upcoming(Some(due), now).take(3).collect();
        assert_eq!(slots, [due, at("2027-01-09T11:00Z"), at("2027-01-09T12:00Z")]);
    }
}

#[test]
fn slots_can_run_out() {
    for expression in ["0 0 30 2 *", "0 0 0 1 1 ? 2026"] {
        assert_eq!(timetable(cron(expression), "").unwrap().first(at("2027-01-01T00:00Z")), None);
    }
}

#[test]
fn mistakes_name_their_field() {
    for (cadence, zone, field) in [
        (interval(0, 0), "", "interval"),
        (interval(-5, 0), "", "interval"),
        (interval(1, 500), "", "interval"),
        (interval(i64::MAX, 0), "", "interval"),
        (cron(""), "", "cron"),
        (cron("* * * *"), "", "cron"),
        (cron("60 * * * *"), "", "cron"),
        (cron("*/0 * * * *"), "", "cron"),
        (cron("0 0 9 ? * 0"), "", "cron"),
        (cron("0 0 * * é"), "", "cron"),
        (cron("@reboot"), "", "cron"),
        (cron(&format!("{}0 * * * *", "0,".repeat(500))), "", "cron"),
        (Cadence::Preset(99), "", "preset"),
        (interval(1, 0), "Mars/Olympus", "time_zone"),
        (interval(1, 0), "Etc/Unknown", "time_zone"),
    ] {
        let error = timetable(cadence.clone(), zone).err().unwrap();
        assert_eq!(error.violations[0].field, field, "{cadence:?}");
    }
}

#[test]
fn a_bad_quartz_weekday_is_told_the_range() {
    for expression in ["0 0 9 * * 0", "0 0 9 ? * 0-4 2030"] {
        let problem = parse_cron(expression).err().unwrap();
        assert!(problem.contains("Quartz weekdays are 1 (Sunday) to 7"), "{problem}");
    }
    assert!(!parse_cron("0 0 25 * * 1").err().unwrap().contains("Quartz weekdays"));
}

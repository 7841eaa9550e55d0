use tarn_proto::{SchedulePreset, schedule::Cadence};

use super::*;

const CLEAN: &str = r#"name: lakehouse
runs:
  - unitycatalog:
      host: http://localhost:8080
      token: ${env:TOKEN}
      exclude_catalogs: []
      include_models: false
      filter:
        include:
          - ^shop\.
          - orders$
      tags: ["owner:${owner}"]
      external_links:
        - name: Docs
          url: https://docs.example
  - catalog: {name: sales}
"#;

fn parse(text: &str) -> Result<IngestFile> {
    IngestFile::parse(Path::new("conf/nightly.yaml"), text, |name| {
        (name == "TOKEN").then(|| "s3cret${env:X}".to_owned())
    })
}

fn sources(text: &str) -> Vec<IngestionSource> {
    parse(text).unwrap().sources
}

fn refusal(text: &str) -> String {
    let failure = parse(text).err().unwrap();
    assert_eq!(failure.exit_status(), 2);
    failure.to_string()
}

#[test]
fn fields_and_properties_are_told_apart() {
    let sources = sources(CLEAN);
    let unity = &sources[0];
    assert_eq!(unity.provider, "unitycatalog");
    assert_eq!(unity.properties.len(), 2);
    assert_eq!(unity.properties["token"], "s3cret${env:X}");
    assert_eq!(unity.exclude_catalogs, Some(NameList::default()));
    assert_eq!((unity.include_models, unity.include_columns), (Some(false), None));
    assert_eq!(unity.filter.as_ref().unwrap().include, [r"^shop\.", "orders$"]);
    assert_eq!(unity.tags, ["owner:${owner}"]);
    assert_eq!(unity.external_links[0].url, "https://docs.example");
    assert_eq!(sources[1], IngestionSource { catalog: "sales".into(), ..IngestionSource::default() });
}

#[test]
fn what_only_resembles_a_variable_stays() {
    let sources = sources("runs:\n- p: {token: $ECRET, tags: ['${catalog}', '${properties.TEAM}']}");
    assert_eq!(sources[0].properties["token"], "$ECRET");
    assert_eq!(sources[0].tags, ["${catalog}", "${properties.TEAM}"]);
}

#[test]
fn properties_stay_as_typed() {
    let sources = sources("runs:\n- p: {a: 007, b: 1.10, c: True, d: [x, 02], e: 'null', f: ''}");
    let values: Vec<&str> = sources[0].properties.values().map(String::as_str).collect();
    assert_eq!(values, ["007", "1.10", "True", "x,02", "null", ""]);
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let variants = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.trim_end().to_owned(),
        format!("---\n{CLEAN}---\n# nothing more\n"),
        CLEAN.replace("      host:", "      catalogs:\n      ca_cert: ~\n      host:"),
    ];
    for text in variants {
        assert_eq!(sources(&text), sources(CLEAN), "{text}");
    }
}

#[test]
fn own_keys_win_over_merged_ones() {
    let merged =
        "base: &base {a: 1, b: 2, c: 3}\nruns:\n- p:\n    b: 9\n    c:\n    <<: [*base, {a: 5, d: 4}]\n";
    assert_eq!(sources(merged), sources("runs:\n- p: {a: 1, b: 9, d: 4}"));
}

#[test]
fn the_name_defaults_to_the_file_stem() {
    assert_eq!(parse("runs:\n- p:\n").unwrap().name(), "nightly");
}

#[test]
fn a_schedule_is_one_value_or_a_map() {
    let schedule = |text: &str| parse(&format!("schedule: {text}\nruns:\n- p:\n")).unwrap().schedule.unwrap();
    let interval = |seconds| Cadence::Interval(prost_types::Duration { seconds, nanos: 0 });
    for (text, expected) in [
        ("Daily", Cadence::Preset(SchedulePreset::Daily.into())),
        ("{preset: weekdays}", Cadence::Preset(SchedulePreset::Weekdays.into())),
        ("1h 30m", interval(5400)),
        ("{interval: 2d}", interval(172_800)),
        ("30 2 * * *", Cadence::Cron("30 2 * * *".into())),
        ("'@monthly'", Cadence::Cron("@monthly".into())),
    ] {
        assert_eq!(schedule(text), Schedule { cadence: Some(expected), ..Schedule::default() }, "{text}");
    }
    let whole = schedule("{cron: '0 0 9 ? * 2', time_zone: Asia/Tokyo, paused: true}");
    assert_eq!((whole.time_zone.as_str(), whole.paused), ("Asia/Tokyo", Some(true)));
}

#[test]
fn hold_settings_are_not_the_providers() {
    let source = sources("runs:\n- p: {hold_removals_above: 0.25, hold_removals_min_assets: 10}").remove(0);
    assert_eq!((source.hold_removals_above, source.hold_removals_min_assets), (Some(0.25), Some(10)));
    assert!(source.properties.is_empty());
}

#[test]
fn violations_find_their_line_or_the_nearest_around_it() {
    let file = parse(CLEAN).unwrap();
    for (field, line) in [
        ("name", 1),
        ("sources", 2),
        ("sources[0].provider", 3),
        ("sources[0].properties.missing.key", 3),
        ("sources[0].properties.token", 5),
        ("sources[0].filter.include[1]", 11),
        ("sources[0].external_links[0].icon", 14),
        ("sources[0].external_links[0].url", 15),
        ("sources[1].catalog", 16),
        ("other", 1),
    ] {
        assert_eq!(file.line_of(field), line, "{field}");
    }
}

#[test]
fn mistakes_are_refused_with_their_line_and_a_hint() {
    for (text, expected) in [
        ("", ":1: the file is empty"),
        ("name: a\n", ":1: there is nothing to discover"),
        ("name: a\nrusn: [x]\n", ":2: unknown key `rusn`; did you mean `runs`?"),
        ("runs:\n- p:\n  host: x\n", ":2: a run is one key"),
        ("runs:\n- p:\n    a: 1\n    a: 2\n", ":4: `a` is given twice"),
        ("runs:\n- p:\n    a: ${env:UNSET}\n", ":3: the environment variable UNSET is not set"),
        ("runs:\n- p:\n    token: ${UC_TOKEN}\n", ":3: a variable is expanded only with `env:`"),
        ("runs:\n- p:\n    token: ${uc_token}\n", "did you mean ${env:uc_token}?"),
        ("runs:\n- p:\n    token: $TOKEN\n", "did you mean ${env:TOKEN}?"),
        ("runs:\n- p:\n    url: postgres://u:${PW}@db/x\n", "did you mean ${env:PW}?"),
        ("runs:\n- p:\n    catalog: ${CATALOG}\n", "did you mean ${env:CATALOG}?"),
        ("name:\u{a0}a\nruns:\n- p: {}\n", ":1: this line has a non-breaking space (U+00A0)"),
        ("runs:\n- p:\n    a: 1\n    b:\u{a0}2\n    c: 3\n", ":4: this line has a non-breaking space"),
        ("runs:\n- p:\n    a\u{a0}: 1\n", ":3: this line has a non-breaking space"),
        ("runs:\n- p:\n    a:\u{a0}1\n", "non-breaking space"),
        ("runs:\n- p:\n    filters: {include: x}\n", "did you mean `filter`?"),
        ("runs:\n- p:\n    include_models: maybe\n", ":3: expected true or false"),
        ("runs:\n- p:\n    hold_removals_above: half\n", ":3: expected a share from 0 to 1"),
        ("runs:\n- p:\n    hold_removals_min_assets: -1\n", ":3: expected a whole number"),
        ("schedule: dialy\n", ":1: expected hourly, daily, weekdays or weekly"),
        ("schedule:\n  interval: 1 month\n", ":2: expected an interval"),
        ("schedule:\n  preset: daily\n  interval: 1h\n", ":3: give only one of"),
        ("schedule:\n  timezone: UTC\n", ":2: unknown key `timezone`; did you mean `time_zone`?"),
        ("runs: [{p: {}}]\n---\nname: b\n", ":3: a second YAML document"),
    ] {
        let refusal = refusal(text);
        assert!(refusal.starts_with("conf/nightly.yaml:") && refusal.contains(expected), "{refusal}");
    }
}

#[test]
fn refusals_never_quote_a_value() {
    for value in ["\"hunter2", "!hunter2", "*hunter2", "${env:hunter2", "{a: hunter2}", "{a:hunter2}"] {
        let refusal = refusal(&format!("runs:\n- p:\n    token: {value}\n"));
        assert!(!refusal.contains("hunter2"), "{refusal}");
    }
}

#[test]
fn growth_and_depth_are_bounded() {
    let mut doubling = "a0: &a0 [x, x]\n".to_owned();
    for level in 1..40 {
        doubling.push_str(&format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    }
    assert!(refusal(&doubling).contains("16 MiB"));
    assert!(refusal(&format!("{}x", "- ".repeat(200))).contains("limit of 128"));
}

//! How taps and their tests look.

use tarn_proto::{Tap, TapParameter, TapTest, names, run::Detail, tap_parameter::Value};

use crate::output::{
    Facts, Show,
    text::{fact, printable, time, word, yes_no},
};

fn outcome(test: &TapTest) -> String {
    String::from(if test.passed { "passed" } else { "failed" })
}

fn spelled(parameter: &TapParameter) -> String {
    match &parameter.value {
        Some(Value::Text(text)) => text.clone(),
        Some(Value::List(list)) => format!("[{}]", list.values.join(", ")),
        Some(Value::Column(read)) => {
            format!("the values of {}.{}", read.table, names::full_name([&read.column]))
        }
        None => String::new(),
    }
}

/// Nothing if there are no lines.
fn section<'a>(title: &str, lines: impl Iterator<Item = &'a str>) -> Option<String> {
    let lines: Vec<String> = lines.map(|line| format!("  {}", printable(line))).collect();
    (!lines.is_empty()).then(|| format!("{title}:\n{}", lines.join("\n")))
}

impl Show for Tap {
    const HEADER: &'static [&'static str] =
        &["NAME", "LABEL", "PIPELINE", "ENABLED", "TEST", "LAST RUN", "RECORDS"];

    fn row(&self) -> Vec<String> {
        let run = self.last_run.as_ref();
        let records = match run.and_then(|run| run.detail.as_ref()) {
            Some(Detail::Tap(detail)) if detail.landing.is_some() => detail.record_count.to_string(),
            _ => String::new(),
        };
        vec![
            names::last_part(&self.name),
            self.label.clone(),
            self.pipeline.clone(),
            yes_no(self.enabled),
            self.last_test.as_ref().map_or_else(|| "untested".to_owned(), outcome),
            run.map(|run| format!("{} {}", word(run.state()), time(run.create_time))).unwrap_or_default(),
            records,
        ]
    }

    fn more_facts(&self) -> Facts {
        let (test, run) = (self.last_test.as_ref(), self.last_run.as_ref());
        let upstream = match &self.depends_on {
            Some(declared) if declared.taps.is_empty() => fact("depends on", "no tap"),
            Some(declared) => fact("depends on", declared.taps.join(", ")),
            None => fact("reads from", self.inferred_depends_on.join(", ")),
        };
        let schedule = self.schedule.as_ref().and_then(|schedule| schedule.row().into_iter().nth(1));
        let next = self.schedule.as_ref().and_then(|schedule| schedule.next_times.first().copied());
        let mut facts = vec![
            fact("run", run.map(|run| names::last_part(&run.name)).unwrap_or_default()),
            fact("run's message", run.map_or("", |run| run.message.as_str())),
            fact("tested", time(test.and_then(|test| test.time))),
            fact("test's message", test.map_or("", |test| test.message.as_str())),
            fact("description", self.description.as_str()),
            fact("endpoint", self.endpoint.as_str()),
            fact("packages", self.packages.join(" ")),
            fact("secret", self.secret.as_str()),
            upstream,
            fact("schedule", schedule.unwrap_or_default()),
            fact("next run", time(next)),
            fact("cursor", self.cursor()),
        ];
        facts.extend(self.parameters.iter().map(|(key, it)| (format!("parameters.{key}"), spelled(it))));
        facts.push(fact("etag", self.etag.as_str()));
        facts
    }

    fn sections(&self) -> Vec<String> {
        section("Script", self.script.lines()).into_iter().collect()
    }
}

impl Show for TapTest {
    const HEADER: &'static [&'static str] = &["TEST", "RECORDS", "COLUMNS"];

    fn row(&self) -> Vec<String> {
        vec![outcome(self), self.record_count.to_string(), self.columns.join(", ")]
    }

    fn sections(&self) -> Vec<String> {
        let records = section("Records", self.records.iter().map(String::as_str));
        records.into_iter().chain(section("Log", self.log.lines())).collect()
    }
}

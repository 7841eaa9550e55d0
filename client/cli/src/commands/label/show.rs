//! How labels, and changes to them, look to people.

use tarn_proto::{
    DeleteLabelResponse, Label, LabelCounts, LabelItem, ListLabelsResponse, MoveLabelItemsResponse,
    RenameLabelResponse, names::last_part,
};

use crate::{
    Format,
    failure::Result,
    output::{
        Facts, Show, note, print, remark,
        text::{counted, fact, printable, table, time, word, yes_no},
    },
};

const UNCATALOGED: &str = "Uncataloged";

pub fn items(count: usize) -> String {
    counted(count as u64, "item")
}

fn label_of(item: &LabelItem) -> &str {
    if item.label.is_empty() { UNCATALOGED } else { &item.label }
}

fn count_row(name: String, counts: Option<LabelCounts>) -> Vec<String> {
    let LabelCounts { taps, pipelines, ingestions, flows } = counts.unwrap_or_default();
    [name].into_iter().chain([taps, pipelines, ingestions, flows].map(|count| count.to_string())).collect()
}

pub fn labels(all: &ListLabelsResponse, format: Format) -> Result {
    if format != Format::Table {
        return format.message(all);
    }
    let uncataloged = count_row(UNCATALOGED.into(), all.uncataloged);
    print(table(Label::HEADER, all.labels.iter().map(Label::row).chain([uncataloged])))
}

fn warn_of_keys(keys: &[String]) {
    for key in keys {
        let user = key.rsplit_once("/apiKeys/").map(|(user, _)| last_part(user)).unwrap_or_default();
        remark("warning", &[format!("key {} of user {user} stays narrowed to the old name", last_part(key))]);
    }
}

fn print_items(heading: String, changed: &[LabelItem]) -> Result {
    let lines = changed.iter().map(|item| printable(&format!("  {} {}", word(item.kind()), item.full_name)));
    print([printable(&heading)].into_iter().chain(lines).collect::<Vec<_>>().join("\n"))
}

pub fn renamed(reply: &RenameLabelResponse, format: Format) -> Result {
    warn_of_keys(&reply.affected_keys);
    if format != Format::Table {
        return format.message(reply);
    }
    let name = reply.label.as_ref().map(|label| last_part(&label.name)).unwrap_or_default();
    print_items(format!("The label is now {name}. Renamed {}.", items(reply.renamed.len())), &reply.renamed)
}

pub fn moved(reply: &MoveLabelItemsResponse, format: Format) -> Result {
    warn_of_keys(&reply.affected_keys);
    match reply.moved.first() {
        _ if format != Format::Table => format.message(reply),
        Some(first) => {
            print_items(format!("Moved {} to {}.", items(reply.moved.len()), label_of(first)), &reply.moved)
        }
        None => print("There was nothing to move."),
    }
}

pub fn deleted(reply: &DeleteLabelResponse, format: Format) -> Result {
    warn_of_keys(&reply.affected_keys);
    remark("warning", &reply.warnings);
    for failure in &reply.failed {
        let item = failure.item.clone().unwrap_or_default();
        note(printable(&format!("error: {} {}: {}", word(item.kind()), item.full_name, failure.error)));
    }
    if format != Format::Table {
        format.message(reply)
    } else if !reply.detached.is_empty() {
        print_items(
            format!("Deleted the label. Left {} without one.", items(reply.detached.len())),
            &reply.detached,
        )
    } else if reply.deleted.is_empty() && reply.failed.is_empty() {
        print("Deleted the label.")
    } else {
        print_items(format!("Deleted {}.", items(reply.deleted.len())), &reply.deleted)
    }
}

impl Show for Label {
    const HEADER: &'static [&'static str] = &["NAME", "TAPS", "PIPELINES", "INGESTIONS", "FLOWS"];

    fn row(&self) -> Vec<String> {
        count_row(last_part(&self.name), self.counts)
    }

    fn more_facts(&self) -> Facts {
        vec![
            fact("lasts when empty", yes_no(self.lasting)),
            fact("being enabled in run", last_part(&self.active_run)),
            fact("id", self.id.as_str()),
            fact("etag", self.etag.as_str()),
        ]
    }
}

impl Show for LabelItem {
    const HEADER: &'static [&'static str] = &["KIND", "NAME", "LABEL", "ENABLED", "TEST", "LAST RUN"];

    fn row(&self) -> Vec<String> {
        let runs = self.statistics.clone().unwrap_or_default();
        let test = self.test_passed.map_or("", |passed| if passed { "passed" } else { "failed" });
        vec![
            word(self.kind()),
            self.full_name.clone(),
            label_of(self).to_owned(),
            self.enabled.map(yes_no).unwrap_or_default(),
            test.to_owned(),
            format!("{} {}", runs.last_run_state, time(runs.last_run_time)).trim().to_owned(),
        ]
    }
}

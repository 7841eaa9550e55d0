//! How metalakes, connections, catalogs, ingestions and changes look.

use tarn_proto::{
    Audit, Catalog, Change, Connection, ConnectionStatus, Ingestion, IngestionSource, Metalake,
    names::last_part,
};

use super::{
    Facts, Show, fact_table,
    text::{brief, fact, properties, time, word, yes_no},
};

fn record(id: &str, etag: &str, audit: Option<&Audit>) -> Facts {
    let mut facts = vec![fact("id", id), fact("etag", etag)];
    if let Some(audit) = audit {
        let events =
            [("created", audit.create_time, &audit.creator), ("updated", audit.update_time, &audit.updater)];
        for (label, when, who) in events {
            facts.extend(when.map(|_| fact(label, format!("{} by {who}", time(when)))));
        }
    }
    facts
}

fn last_status(status: Option<&ConnectionStatus>) -> String {
    match status {
        None => "not tried".to_owned(),
        Some(status) if status.ok => "ok".to_owned(),
        Some(status) => format!("failed: {}", status.message),
    }
}

fn checked(status: Option<&ConnectionStatus>) -> (String, String) {
    fact("checked", time(status.and_then(|status| status.check_time)))
}

impl Show for Metalake {
    const HEADER: &'static [&'static str] = &["NAME", "IN USE", "COMMENT"];

    fn row(&self) -> Vec<String> {
        vec![last_part(&self.name), yes_no(self.in_use), self.comment.clone()]
    }

    fn more_facts(&self) -> Facts {
        [properties(&self.properties), record(&self.id, &self.etag, self.audit.as_ref())].concat()
    }
}

impl Show for Connection {
    const HEADER: &'static [&'static str] = &["NAME", "PROVIDER", "ENDPOINT", "STATUS"];

    fn row(&self) -> Vec<String> {
        vec![
            last_part(&self.name),
            self.provider.clone(),
            self.endpoint.clone(),
            last_status(self.status.as_ref()),
        ]
    }

    fn more_facts(&self) -> Facts {
        let own = vec![checked(self.status.as_ref()), fact("comment", &self.comment)];
        [own, properties(&self.properties), record(&self.id, &self.etag, self.audit.as_ref())].concat()
    }
}

impl Show for ConnectionStatus {
    const HEADER: &'static [&'static str] = &["STATUS", "CHECKED"];

    fn row(&self) -> Vec<String> {
        vec![last_status(Some(self)), time(self.check_time)]
    }
}

impl Show for Catalog {
    const HEADER: &'static [&'static str] = &["NAME", "TYPE", "PROVIDER", "ENDPOINT", "IN USE", "STATUS"];

    fn row(&self) -> Vec<String> {
        vec![
            last_part(&self.name),
            word(self.r#type()),
            self.provider.clone(),
            self.endpoint.clone(),
            yes_no(self.in_use),
            last_status(self.status.as_ref()),
        ]
    }

    fn more_facts(&self) -> Facts {
        let own = vec![
            checked(self.status.as_ref()),
            fact("connection", last_part(&self.connection)),
            fact("comment", &self.comment),
        ];
        [own, properties(&self.properties), record(&self.id, &self.etag, self.audit.as_ref())].concat()
    }
}

impl Show for Ingestion {
    const HEADER: &'static [&'static str] = &["NAME", "SOURCES", "COMMENT"];

    fn row(&self) -> Vec<String> {
        let sources =
            self.sources.iter().map(|it| format!("{} {}", it.provider, it.catalog).trim().to_owned());
        vec![last_part(&self.name), brief(&sources.collect::<Vec<_>>().join(", ")), self.comment.clone()]
    }

    fn more_facts(&self) -> Facts {
        [vec![fact("label", &self.label)], record(&self.id, &self.etag, self.audit.as_ref())].concat()
    }

    fn sections(&self) -> Vec<String> {
        self.sources.iter().map(source_table).collect()
    }
}

fn source_table(source: &IngestionSource) -> String {
    let switch = |label: &str, value: Option<bool>| fact(label, value.map(yes_no).unwrap_or_default());
    let filter = source.filter.clone().unwrap_or_default();
    let excluded = source.exclude_catalogs.as_ref().map(|list| format!("[{}]", list.names.join(", ")));
    let mut facts = vec![
        fact("provider", &source.provider),
        fact("catalog", &source.catalog),
        fact("connection", last_part(&source.connection)),
        fact("catalogs", source.catalogs.join(", ")),
        fact("exclude_catalogs", excluded.unwrap_or_default()),
        fact("catalog_prefix", &source.catalog_prefix),
        switch("include_columns", source.include_columns),
        switch("include_volumes", source.include_volumes),
        switch("include_functions", source.include_functions),
        switch("include_models", source.include_models),
        fact("tags", source.tags.join(", ")),
    ];
    facts.extend(filter.include.iter().map(|pattern| fact("filter.include", pattern)));
    facts.extend(filter.exclude.iter().map(|pattern| fact("filter.exclude", pattern)));
    facts
        .extend(source.external_links.iter().map(|link| fact("link", format!("{} {}", link.name, link.url))));
    facts.extend(source.properties.clone());
    fact_table(facts)
}

impl Show for Change {
    const HEADER: &'static [&'static str] = &["SEQUENCE", "TIME", "CHANGE", "KIND", "NAME", "ACTOR", "RUN"];

    fn row(&self) -> Vec<String> {
        vec![
            self.sequence.to_string(),
            time(self.change_time),
            word(self.r#type()),
            self.kind.clone(),
            self.full_name.clone(),
            self.actor.clone(),
            last_part(&self.run),
        ]
    }
}

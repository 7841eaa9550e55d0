//! What the server holds.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{
    Flavor, columns,
    kind::{Kind, split_name},
};

/// 2026-01-01T00:00:00Z. Fixed, so that a test sees the same times on every run.
const EPOCH_MS: i64 = 1_767_225_600_000;
/// A change has to show in times that were cut to seconds.
const TICK_MS: i64 = 1000;

pub struct Estate {
    pub flavor: Flavor,
    objects: BTreeMap<(Kind, String), Value>,
    ticks: i64,
}

impl Estate {
    pub fn new(flavor: Flavor) -> Self {
        Self { flavor, objects: BTreeMap::new(), ticks: 0 }
    }

    /// The name as the server stores it.
    pub fn fold(&self, name: &str) -> String {
        match self.flavor {
            Flavor::OpenSource => name.to_owned(),
            Flavor::Databricks => name.to_lowercase(),
        }
    }

    pub fn get(&self, kind: Kind, full_name: &str) -> Option<&Value> {
        self.objects.get(&(kind, self.fold(full_name)))
    }

    /// Each with its own name, in name order. `parent` is empty for catalogs.
    pub fn children(&self, kind: Kind, parent: &str) -> Vec<(&str, &Value)> {
        let prefix = if parent.is_empty() { String::new() } else { format!("{}.", self.fold(parent)) };
        self.objects
            .range((kind, prefix.clone())..)
            .take_while(|(key, _)| key.0 == kind && key.1.starts_with(&prefix))
            .map(|(key, object)| (split_name(&key.1).1, object))
            .collect()
    }

    /// Returns the object as it is now.
    pub fn put(&mut self, kind: Kind, full_name: &str, fields: Value) -> Value {
        assert!(kind.fits(full_name), "{full_name:?} is not the full name of a {}", kind.word());
        let full_name = self.fold(full_name);
        let parent = split_name(&full_name).0;
        if let Some(missing) = kind.parent().filter(|above| self.get(*above, parent).is_none()) {
            self.put(missing, parent, json!({}));
        }

        self.ticks += 1;
        let now = EPOCH_MS + self.ticks * TICK_MS;
        let mut object = match self.get(kind, &full_name) {
            Some(object) => object.clone(),
            None => self.fresh(kind, &full_name, &fields, now),
        };
        // A test may have given a time that is ahead of the clock.
        let earlier = object["updated_at"].as_i64().unwrap_or(0);
        object["updated_at"] = json!(now.max(earlier.saturating_add(TICK_MS)));
        for (key, value) in fields.as_object().expect("fields must be a JSON object") {
            object[key.as_str()] = value.clone();
        }
        columns::complete(&mut object);
        self.objects.insert((kind, full_name), object.clone());
        object
    }

    pub fn rename_table(&mut self, old: &str, new: &str) {
        assert!(self.get(Kind::Table, new).is_none(), "{new} exists");
        let key = (Kind::Table, self.fold(old));
        let mut table = self.objects.remove(&key).expect("the table must exist");
        let outdated = ["name", "schema_name", "catalog_name", "updated_at"];
        table.as_object_mut().unwrap().retain(|key, _| !outdated.contains(&key.as_str()));
        self.put(Kind::Table, new, table);
    }

    pub fn remove(&mut self, kind: Kind, full_name: &str) {
        let full_name = self.fold(full_name);
        for &below in kind.children() {
            let names: Vec<String> = self
                .children(below, &full_name)
                .iter()
                .map(|(name, _)| format!("{full_name}.{name}"))
                .collect();
            for name in names {
                self.remove(below, &name);
            }
        }
        self.objects.remove(&(kind, full_name));
    }

    fn fresh(&self, kind: Kind, full_name: &str, fields: &Value, now: i64) -> Value {
        let mut object = json!({});
        if kind != Kind::Version {
            object["name"] = json!(split_name(full_name).1);
            object["owner"] = json!("data-platform");
        }
        for (key, part) in kind.parent_keys().iter().zip(full_name.split('.')) {
            object[*key] = json!(part);
        }
        object[kind.id_key()] = json!(format!("00000000-0000-4000-8000-{:012x}", self.ticks));
        object["created_at"] = json!(now);

        let storage = if fields["storage_location"].is_string() { "EXTERNAL" } else { "MANAGED" };
        let is_view = match fields["table_type"].as_str() {
            Some(table_type) => table_type.ends_with("VIEW"),
            None => fields["view_definition"].is_string(),
        };
        match kind {
            Kind::Table if is_view => object["table_type"] = json!("VIEW"),
            Kind::Table => {
                object["table_type"] = json!(storage);
                object["data_source_format"] = json!("DELTA");
            }
            Kind::Volume => object["volume_type"] = json!(storage),
            _ => {}
        }
        object
    }
}

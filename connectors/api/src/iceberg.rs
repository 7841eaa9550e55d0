//! Iceberg's own documents, for engines that read and commit through Tarn. They stay JSON, so that what
//! Tarn's model has no field for passes unchanged.

use serde_json::{Map, Value};

use crate::secrets;

pub type Object = Map<String, Value>;

/// The lists in a table's metadata whose entries name a file, with the key that does.
const FILE_LISTS: [(&str, &str); 4] = [
    ("snapshots", "manifest-list"),
    ("metadata-log", "metadata-file"),
    ("statistics", "statistics-path"),
    ("partition-statistics", "statistics-path"),
];

/// What a connector can do for an Iceberg engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Nothing,
    /// Some of its tables and views are Iceberg's, and can be loaded.
    Loads,
    /// All of them are, and it takes changes too.
    Commits,
}

/// The whole state of a table or view.
#[derive(Clone, Debug, PartialEq)]
pub struct Metadata {
    /// The file that holds it. A staged table has none yet.
    pub location: Option<String>,
    pub document: Object,
}

/// Updates that apply only if the requirements hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Commit {
    pub requirements: Vec<Value>,
    pub updates: Vec<Value>,
}

/// The ways in which the REST protocol makes a table or view.
#[derive(Clone, Debug, PartialEq)]
pub enum Creation {
    /// The body of a create request.
    Direct(Object),
    /// The same, to get the metadata that a table would have. Nothing is made yet.
    Staged(Object),
    /// The first commit of a staged table.
    Committed(Commit),
}

impl Commit {
    /// Whether it requires that the table does not exist.
    pub fn creates(&self) -> bool {
        self.requirements.iter().any(|requirement| requirement["type"] == "assert-create")
    }
}

/// Writers obey `write.…` keys, which can end in a column's name, and must know that a table is encrypted.
fn is_secret(key: &str) -> bool {
    secrets::looks_secret(key) && !key.starts_with("write.") && key != "encryption.key-id"
}

fn mask_text(value: &mut Value) {
    if let Value::String(text) = value {
        secrets::mask_in_place(text);
    }
}

impl Metadata {
    /// A secret property is left out, not masked: a client would try the mask in place of its own credentials.
    pub(crate) fn without_secrets(mut self) -> Self {
        self.location.iter_mut().for_each(secrets::mask_in_place);
        self.document.get_mut("location").into_iter().for_each(mask_text);
        if let Some(Value::Object(properties)) = self.document.get_mut("properties") {
            properties.retain(|key, _| !is_secret(key));
            properties.values_mut().for_each(mask_text);
        }
        for (list, key) in FILE_LISTS {
            if let Some(Value::Array(entries)) = self.document.get_mut(list) {
                entries.iter_mut().filter_map(|entry| entry.get_mut(key)).for_each(mask_text);
            }
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn cleaned(document: Value) -> Value {
        let metadata = Metadata { location: None, document: document.as_object().unwrap().clone() };
        metadata.without_secrets().document.into()
    }

    #[test]
    fn secrets_are_left_out_of_properties_and_masked_in_locations() {
        let sent = json!({
            "location": "s3a://KEY:canary@lake/t",
            "properties": {"s3.secret-access-key": "canary", "mirror": "https://u:canary@example.org"},
            "snapshots": [{"manifest-list": "s3a://KEY:canary@lake/t/1.avro"}],
        });
        let expected = json!({
            "location": "s3a://KEY:******@lake/t",
            "properties": {"mirror": "https://u:******@example.org"},
            "snapshots": [{"manifest-list": "s3a://KEY:******@lake/t/1.avro"}],
        });
        assert_eq!(cleaned(sent), expected);
    }

    #[test]
    fn what_engines_act_on_is_kept() {
        let sent = json!({
            "current-snapshot-id": 9_007_199_254_740_993_i64,
            "properties": {"encryption.key-id": "k1", "write.metadata.metrics.column.password": "none"},
            "versions": [{"representations": [{"sql": "SELECT 1 FROM t WHERE token='x'"}]}],
        });
        assert_eq!(cleaned(sent.clone()), sent);
    }
}

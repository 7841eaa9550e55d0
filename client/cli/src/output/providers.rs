//! How a provider, its settings and its capabilities look.

use tarn_proto::{Capability, Provider, Setting, names::last_part};

use super::{
    Facts, Show, table_of,
    text::{fact, marks, table, word, yes_no},
};

fn abilities(noun: &str, capabilities: impl Iterator<Item = Capability>) -> Vec<String> {
    let mut verbs = vec!["list".to_owned(), "get".to_owned()];
    verbs.extend(capabilities.map(word));
    vec![noun.to_owned(), verbs.join(", ")]
}

impl Show for Provider {
    const HEADER: &'static [&'static str] = &["NAME", "ALIASES", "TYPE", "DESCRIPTION"];

    fn row(&self) -> Vec<String> {
        vec![
            last_part(&self.name),
            self.aliases.join(", "),
            word(self.catalog_type()),
            self.description.clone(),
        ]
    }

    fn more_facts(&self) -> Facts {
        vec![
            fact("case-sensitive", yes_no(self.case_sensitive)),
            fact("nested schemas", yes_no(self.nested_schemas)),
            fact("many catalogs", yes_no(self.many_catalogs)),
        ]
    }

    fn sections(&self) -> Vec<String> {
        let mut rows = vec![abilities("schema", self.schema_capabilities())];
        rows.extend(self.assets.iter().map(|asset| abilities(asset.kind().word(), asset.capabilities())));
        vec![table_of(&self.settings), table(&["KIND", "CAPABILITIES"], rows)]
    }
}

impl Show for Setting {
    const HEADER: &'static [&'static str] = &["SETTING", "TYPE", "DEFAULT", "NOTES", "HELP"];

    fn row(&self) -> Vec<String> {
        let aliases = format!("also {}", self.aliases.join(" or "));
        let notes = marks(&[
            (self.required, "required"),
            (self.secret, "secret"),
            (self.per_catalog, "per catalog"),
            (!self.aliases.is_empty(), aliases.as_str()),
        ]);
        let accepts = if self.choices.is_empty() { word(self.r#type()) } else { self.choices.join("|") };
        vec![self.key.clone(), accepts, self.default_value.clone(), notes, self.help.clone()]
    }
}

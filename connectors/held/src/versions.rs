//! A model's numbered versions, and their aliases.

use prost::Message;
use tarn_connector::{AssetRef, Error, Page, PageRequest, PropertyChanges, Result, ShelfTx};
use tarn_proto::{ModelVersion, ModelVersionChange, time};

use crate::entries;

const LONGEST_ALIAS: usize = 255;

pub struct Versions<'a> {
    tx: &'a mut dyn ShelfTx,
    model: String,
    folder: String,
    numbered: String,
    aliases: String,
}

/// Padded, so that versions list in the order of their numbers.
fn key(number: i64) -> String {
    format!("{number:019}")
}

impl<'a> Versions<'a> {
    pub fn of(tx: &'a mut dyn ShelfTx, model: &AssetRef) -> Result<Self> {
        let folder = entries::asset(tx, model)?.own_folder();
        let (numbered, aliases) = (format!("{folder}/versions"), format!("{folder}/aliases"));
        Ok(Self { tx, model: model.name.clone(), folder, numbered, aliases })
    }

    pub fn list(&mut self, page: &PageRequest) -> Result<Page<ModelVersion>> {
        entries::list(self.tx, &self.numbered, page)
    }

    pub fn get(&mut self, number_or_alias: &str) -> Result<ModelVersion> {
        let number = match number_or_alias.parse() {
            Ok(number) => Some(number),
            Err(_) => entries::get(self.tx, &self.aliases, number_or_alias)?,
        };
        let found =
            number.map(|number| entries::get(self.tx, &self.numbered, &key(number))).transpose()?.flatten();
        found
            .ok_or_else(|| Error::not_found(format!("model {} has no version {number_or_alias}", self.model)))
    }

    pub fn create(&mut self, asked: ModelVersion) -> Result<ModelVersion> {
        let version = ModelVersion {
            version: entries::next_number(self.tx, &self.folder)?,
            status: "READY".into(),
            create_time: Some(time::now()),
            ..ModelVersion::default()
        };
        let change = ModelVersionChange {
            uri: Some(asked.uri),
            comment: Some(asked.comment),
            add_aliases: asked.aliases,
            set_properties: asked.properties,
            ..ModelVersionChange::default()
        };
        self.change(version, change)
    }

    pub fn change(&mut self, mut version: ModelVersion, change: ModelVersionChange) -> Result<ModelVersion> {
        version.uri = change.uri.unwrap_or(version.uri);
        if version.uri.is_empty() {
            return Err(Error::invalid("a model version needs a URI"));
        }
        version.comment = change.comment.unwrap_or(version.comment);
        PropertyChanges { set: change.set_properties, remove: change.remove_properties }
            .apply(&mut version.properties);
        for alias in version.aliases.extract_if(.., |alias| change.remove_aliases.contains(alias)) {
            self.tx.delete(&self.aliases, &alias)?;
        }
        for alias in change.add_aliases {
            if !version.aliases.contains(&alias) {
                self.point_alias(&alias, version.version)?;
                version.aliases.push(alias);
            }
        }
        self.save(&version)?;
        Ok(version)
    }

    pub fn delete(&mut self, version: &ModelVersion) -> Result<()> {
        version.aliases.iter().try_for_each(|alias| self.tx.delete(&self.aliases, alias))?;
        self.tx.delete(&self.numbered, &key(version.version))
    }

    fn point_alias(&mut self, alias: &str, number: i64) -> Result<()> {
        if alias.is_empty()
            || alias.len() > LONGEST_ALIAS
            || alias.contains('\0')
            || alias.parse::<i64>().is_ok()
        {
            return Err(Error::invalid(format!(
                "an alias has 1 to {LONGEST_ALIAS} bytes of text, and is not a number"
            )));
        }
        if self.tx.get(&self.aliases, alias)?.is_some() {
            let mut holder = self.get(alias)?;
            holder.aliases.retain(|held| held != alias);
            self.save(&holder)?;
        }
        self.tx.put(&self.aliases, alias, &number.encode_to_vec())
    }

    fn save(&mut self, version: &ModelVersion) -> Result<()> {
        self.tx.put(&self.numbered, &key(version.version), &version.encode_to_vec())
    }
}

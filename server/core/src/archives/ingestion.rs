//! Restoring an ingestion, which cannot be saved with a masked credential or a reference that leads nowhere.

use std::collections::HashSet;

use tarn_proto::{Ingestion, MASK, Metalake, Privilege, Secret, names::Collection};
use tarn_store::Id;

use super::apply::LEFT_OUT;
use crate::{
    Caller, Result,
    access::{NO_ROW, Rights},
    db::Db,
    record::Record,
    secrets::Reference,
};

/// For a credential that its provider insists on, such as the other half of a key pair.
const STAND_IN: &str = "not-entered";

/// A field, and why it has to be entered again.
pub(super) type Lack = (String, String);

fn field_of(index: usize, key: &str) -> String {
    format!("sources[{index}].properties.{key}")
}

/// Of `fields`, takes out those that are masked or refer to a secret, or else puts `stand_in` there.
fn do_without(ingestion: &mut Ingestion, fields: &HashSet<String>, stand_in: Option<&str>) -> Vec<Lack> {
    let mut lacks = Vec::new();
    for (index, source) in ingestion.sources.iter_mut().enumerate() {
        source.properties.retain(|key, value| {
            let (field, is_reference) = (field_of(index, key), Reference::parse(value).is_some());
            if !fields.contains(&field) || !(is_reference || value.contains(MASK)) {
                return true;
            }
            let reason = if is_reference {
                format!("it was {value}, which cannot be used here")
            } else {
                LEFT_OUT.into()
            };
            lacks.push((field, reason));
            let masked = if is_reference { MASK } else { value.as_str() };
            *value = match stand_in {
                Some(stand_in) => masked.replace(MASK, stand_in),
                None => masked
                    .replace(&format!(":{MASK}@"), "@")
                    .replace(&format!("{MASK}@"), "")
                    .replace(MASK, ""),
            };
            !value.is_empty()
        });
    }
    lacks
}

impl Db<'_> {
    /// Saving would deny these, whether or not their secrets exist.
    fn unusable_references(&mut self, rights: &Rights, ingestion: &Ingestion) -> Result<HashSet<String>> {
        let mut fields = HashSet::new();
        for (index, source) in ingestion.sources.iter().enumerate() {
            for (key, value) in &source.properties {
                let Some(Reference { name, .. }) = Reference::parse(value) else { continue };
                let secret = self.find::<Secret>(rights.metalake_id, name)?;
                if !secret.is_some_and(|secret| rights.allows(Privilege::UseSecret, &secret.place())) {
                    fields.insert(field_of(index, key));
                }
            }
        }
        Ok(fields)
    }

    /// What a new ingestion will have to do without, found without saving it.
    pub(super) fn foresee_lacks(&mut self, rights: &Rights, ingestion: &Ingestion) -> Result<Vec<Lack>> {
        let (unusable, mut masked) = (self.unusable_references(rights, ingestion)?, HashSet::new());
        for (index, source) in ingestion.sources.iter().enumerate() {
            let settings = source.properties.iter().filter(|(_, value)| value.contains(MASK));
            masked.extend(settings.map(|(key, _)| field_of(index, key)));
        }
        let mut given = ingestion.clone();
        let mut lacks = do_without(&mut given, &unusable, None);
        lacks.extend(do_without(&mut given, &masked, None));
        Ok(lacks)
    }

    /// It gives up only the settings that saving refuses, so an overwritten ingestion keeps its other credentials.
    fn save_ingestion_lacking(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        name: &str,
        mut given: Ingestion,
        stand_in: Option<&str>,
    ) -> Result<(Id, Vec<Lack>)> {
        let (_, record) =
            self.owned_or_new_ingestion(caller, &Collection::Ingestions.name(&metalake.name, name))?;
        let mut lacks = Vec::new();
        if record.id == NO_ROW {
            let rights = self.rights(caller, metalake.id)?;
            let unusable = self.unusable_references(&rights, &given)?;
            lacks = do_without(&mut given, &unusable, stand_in);
        }
        loop {
            let error = match self
                .attempt(|db| db.save_ingestion(caller, metalake, record.clone(), given.clone()))?
            {
                Ok(saved) => return Ok((saved.id, lacks)),
                Err(error) => error,
            };
            let refused: HashSet<String> = error.violations.iter().map(|it| it.field.clone()).collect();
            let more = do_without(&mut given, &refused, stand_in);
            if more.is_empty() {
                return Err(error);
            }
            lacks.extend(more);
        }
    }

    pub(super) fn restore_ingestion(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        name: &str,
        given: &Ingestion,
    ) -> Result<(Id, Vec<Lack>)> {
        match self.attempt(|db| db.save_ingestion_lacking(caller, metalake, name, given.clone(), None))? {
            Ok(saved) => Ok(saved),
            Err(_) => self.save_ingestion_lacking(caller, metalake, name, given.clone(), Some(STAND_IN)),
        }
    }
}

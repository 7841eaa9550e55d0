//! What stands where an archive is to go, and whether the caller may put it there. Nothing is written here.

use tarn_proto::{AssetKind, Metalake, Privilege, names};
use tarn_store::Id;

use super::{
    entry::{Entry, asset_named},
    restore::Restore,
};
use crate::{
    Caller, Code, Error, Result,
    access::{Place, Rights, denied},
    db::Db,
    items::{Item, ItemKind},
    labels::SavedLabel,
    namespaces::schema_words,
    record::Record,
};

const CREATING: [Privilege; 6] = [
    Privilege::CreateTap,
    Privilege::CreatePipeline,
    Privilege::CreateIngestion,
    Privilege::CreateFlow,
    Privilege::ManageLabels,
    Privilege::All,
];
/// An error travels in headers, which clients limit.
const MOST_NAMED: usize = 20;

pub(super) struct Survey {
    pub metalake: Record<Metalake>,
    /// For each of the archive's items, the one that it replaces.
    pub replaced: Vec<Option<Item>>,
    /// The label's items that the archive lacks.
    pub obsolete: Vec<Item>,
    pub clashes: Vec<String>,
}

/// For a message.
pub(super) fn first_few(texts: &[String]) -> String {
    let more = texts.len().saturating_sub(MOST_NAMED);
    let named = texts.iter().take(MOST_NAMED).cloned().chain((more > 0).then(|| format!("and {more} more")));
    named.collect::<Vec<_>>().join("; ")
}

impl Survey {
    pub fn check_clashes(&self) -> Result<()> {
        if self.clashes.is_empty() {
            return Ok(());
        }
        let message =
            format!("nothing was restored, since a restore never merges: {}", first_few(&self.clashes));
        Err(Error::new(Code::AlreadyExists, "NAMES_TAKEN", message))
    }
}

impl Db<'_> {
    /// Which privileges it takes is in the archive, but none is unpacked for someone who could save no item.
    pub(super) fn check_may_restore(&mut self, caller: &Caller, parent: &str) -> Result<()> {
        let metalake = self.parent(caller, parent)?;
        let rights = self.rights(caller, metalake.id)?;
        let mut grants = rights.grants.values().flatten();
        let may_create = grants.any(|(_, grant)| !grant.is_denial && CREATING.contains(&grant.privilege()));
        if rights.is_administrator || may_create || !rights.owned.is_empty() {
            return Ok(());
        }
        let needed = "CREATE_TAP, CREATE_PIPELINE, CREATE_INGESTION or CREATE_FLOW";
        Err(denied(format!("{} lacks {needed}, as the archive's items need them", rights.name)))
    }

    /// The item that has an entry's name. Unless it is among `own`, finding out takes the right to create it.
    fn namesake(
        &mut self,
        caller: &Caller,
        rights: &Rights,
        metalake: &str,
        entry: &Entry,
        own: &[Item],
    ) -> Result<Option<Id>> {
        let in_metalake = |privilege: Privilege| (privilege, Place::Metalake, "this metalake".to_owned());
        let row = self.resource_named(rights.metalake_id, entry.kind().word(), &entry.name)?;
        let (id, (privilege, place, what)) = match entry.kind() {
            ItemKind::Tap => (row.map(|row| row.id), in_metalake(Privilege::CreateTap)),
            ItemKind::Pipeline => (row.map(|row| row.id), in_metalake(Privilege::CreatePipeline)),
            ItemKind::Ingestion => (row.map(|row| row.id), in_metalake(Privilege::CreateIngestion)),
            ItemKind::Flow | ItemKind::Label | ItemKind::Onboarding => {
                let name = asset_named(metalake, AssetKind::Flow, &entry.name)?;
                let flow = match self.managed(caller, &name, |_, _, _| Ok(())) {
                    Ok(flow) => flow,
                    Err(error) if matches!(error.code, Code::Internal | Code::Unavailable) => {
                        return Err(error);
                    }
                    // Whatever is wrong with its catalog or schema comes out when it is saved.
                    Err(_) => return Ok(None),
                };
                let place = flow.held.schema_place(&flow.name.schema.path);
                (Some(flow.object.id), (Privilege::CreateFlow, place, schema_words(&name.schema)))
            }
        };
        if !own.iter().any(|item| Some(item.id) == id) {
            rights.require(privilege, &place, &what)?;
        }
        Ok(id)
    }

    /// Saving refuses a new tap or pipeline whose name another has in any case.
    fn is_taken_in_any_case(&mut self, metalake_id: Id, entry: &Entry) -> Result<bool> {
        if !matches!(entry.kind(), ItemKind::Tap | ItemKind::Pipeline) {
            return Ok(false);
        }
        let folded = entry.name.to_lowercase();
        let siblings = self.resource_names(metalake_id, entry.kind().word())?;
        Ok(siblings.iter().any(|(_, other)| other.to_lowercase() == folded))
    }

    fn label_clash(&mut self, metalake_id: Id, restore: &Restore) -> Result<Option<String>> {
        let name = &restore.label;
        Ok(match self.find_in_any_case::<SavedLabel>(metalake_id, name)? {
            // The other's spelling is left out, since it may be hidden.
            Some(label) if label.name != *name => {
                Some(format!("{name} differs only by case from a label that exists"))
            }
            Some(_) if !restore.overwrites => Some(format!("label {} exists", names::full_name([name]))),
            _ => None,
        })
    }

    pub(super) fn survey_restore(&mut self, restore: &Restore) -> Result<Survey> {
        let caller = &restore.caller;
        let metalake = self.parent(caller, &restore.parent)?;
        let rights = self.rights(caller, metalake.id)?;
        rights.require_label(&restore.label)?;
        if restore.parts.is_empty() {
            rights.require(Privilege::ManageLabels, &Place::Metalake, "a label without items")?;
        }
        let overwritten =
            self.find::<SavedLabel>(metalake.id, &restore.label)?.filter(|_| restore.overwrites);
        let own = overwritten.as_ref().map(|label| self.owned_items_of(&rights, label)).transpose()?;
        let own = own.unwrap_or_default();

        let mut clashes: Vec<String> = self.label_clash(metalake.id, restore)?.into_iter().collect();
        let mut replaced = Vec::new();
        for part in &restore.parts {
            let id = self.namesake(caller, &rights, &metalake.name, &part.entry, &own)?;
            let item = own.iter().find(|item| Some(item.id) == id);
            if id.is_some() && item.is_none() {
                let place = if restore.overwrites { " outside the label" } else { "" };
                clashes.push(format!("{} exists{place}", part.entry.words()));
            } else if id.is_none() && self.is_taken_in_any_case(metalake.id, &part.entry)? {
                clashes.push(format!("{} differs only by case from one that exists", part.entry.words()));
            }
            replaced.push(item.cloned());
        }
        if let Some(label) = &overwritten {
            self.check_label_unlocked(label)?;
        }
        own.iter().try_for_each(|item| self.require_idle(item.id, &item.words()))?;
        let is_replaced = |item: &Item| replaced.iter().flatten().any(|it| it.id == item.id);
        let obsolete = own.into_iter().filter(|item| !is_replaced(item)).collect();
        Ok(Survey { metalake, replaced, obsolete, clashes })
    }
}

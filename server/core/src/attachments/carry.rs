//! Passing what people attached to the object that takes another's place.

use std::collections::{BTreeSet, HashMap};

use tarn_proto::{Policy, Tag};
use tarn_store::{
    Object,
    attachments::{Attachment, BY_PERSON, NO_COLUMN},
};

use crate::{Result, db::Db, record::Body};

impl Db<'_> {
    /// Columns are matched by name. The caller refreshes the heir's search words.
    pub fn copy_attachments(&mut self, former: &Object, heir: &Object) -> Result<()> {
        let mut held: BTreeSet<Attachment> = BTreeSet::new();
        for kind in [<Tag as Body>::KIND, <Policy as Body>::KIND] {
            let rows = self.attachments_on(&[former.id, heir.id], kind)?;
            held.extend(rows.into_iter().map(|(row, _)| row).filter(|row| row.ingestion_id == BY_PERSON));
        }
        let passing: Vec<_> = held.iter().copied().filter(|row| row.object_id == former.id).collect();
        let mut columns = HashMap::from([(NO_COLUMN, NO_COLUMN)]);
        if passing.iter().any(|row| row.column_id != NO_COLUMN) {
            let (old, new) = (self.column_ids(former)?, self.column_ids(heir)?);
            columns.extend(old.into_iter().filter_map(|(name, id)| Some((id, *new.get(&name)?))));
        }
        let copy = |row: Attachment| {
            Some(Attachment { object_id: heir.id, column_id: *columns.get(&row.column_id)?, ..row })
        };
        let copies: Vec<Attachment> =
            passing.into_iter().filter_map(copy).filter(|row| !held.contains(row)).collect();
        Ok(self.insert_attachments(&copies)?)
    }
}

//! From stored runs to replies. A stored run refers to things by id, since they can be renamed.

use std::time::Duration;

use prost::Message;
use prost_types::Timestamp;
use tarn_proto::{Metalake, Run, names::Collection, time};
use tarn_store::{Id, RunRow};

use super::Veil;
use crate::{
    Caller, Result,
    access::Rights,
    db::Db,
    items::{Item, ItemKind, SeenItems},
    paging::{Cursor, Pager},
};

pub(super) const HIDDEN: &str = "(hidden)";
const DELETED: &str = "(deleted)";
/// A run may hold a MiB of YAML.
const READ_AT_ONCE: usize = 128;

pub(crate) fn duration_between(
    start: Option<Timestamp>,
    end: Option<Timestamp>,
) -> Option<prost_types::Duration> {
    let millis = time::to_millis(&end?).saturating_sub(time::to_millis(&start?));
    Duration::from_millis(millis.max(0).unsigned_abs()).try_into().ok()
}

/// Ids that are stored where a reply has names.
pub(crate) fn stored_ids(texts: &[String]) -> Vec<Id> {
    texts.iter().filter_map(|text| text.parse().ok()).collect()
}

fn present(db: &mut Db<'_>, veil: &Veil, item: &Item, row: &RunRow) -> Result<Run> {
    let mut run = Run::decode(row.body.as_slice())?;
    item.show_run(db, veil, &mut run)?;
    Ok(Run {
        name: Collection::Runs.name(&item.metalake, &row.id.to_string()),
        item: item.name.clone(),
        approved_run: match run.approved_run.as_str() {
            "" => String::new(),
            id => Collection::Runs.name(&item.metalake, id),
        },
        duration: duration_between(run.start_time, run.end_time),
        trigger_tables: db.names_or_placeholders(&veil.rights, &stored_ids(&run.trigger_tables))?,
        trigger_chain: db.names_or_placeholders(&veil.rights, &stored_ids(&run.trigger_chain))?,
        ..run
    })
}

impl Db<'_> {
    /// The resource names of tables or items, in the same order.
    pub fn names_or_placeholders(&mut self, rights: &Rights, ids: &[Id]) -> Result<Vec<String>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let Some(metalake) = self.record::<Metalake>(rights.metalake_id)? else { return Ok(Vec::new()) };
        let known = self.names_of_securables(&metalake, ids)?;
        let name_of = |id: &Id| match known.get(id) {
            Some((name, _, place)) if rights.sees(place) => name.clone(),
            Some(_) => HIDDEN.to_owned(),
            None => DELETED.to_owned(),
        };
        Ok(ids.iter().map(name_of).collect())
    }

    pub fn present_run(&mut self, caller: &Caller, item: &Item, row: &RunRow) -> Result<Run> {
        let veil = Veil::new(self, caller, row.metalake_id)?;
        present(self, &veil, item, row)
    }

    /// The item's newest run, for a reader who sees the item.
    pub fn last_run(&mut self, veil: &Veil, item: &Item) -> Result<Option<Run>> {
        let row = self.runs(item.metalake_id, Some(item.id), Id::MAX, 1)?.pop();
        row.map(|row| present(self, veil, item, &row)).transpose()
    }

    /// Newest first: the runs that the reader may see, of one item or of all. Gives the next token too.
    pub fn run_page(
        &mut self,
        veil: &Veil,
        item_id: Option<Id>,
        pager: &Pager,
    ) -> Result<(Vec<Run>, String)> {
        let mut items = SeenItems::new(&veil.rights);
        let first = Some(pager.after.number).filter(|id| *id > 0).unwrap_or(Id::MAX);
        let (mut shown, mut position) = (Vec::<(Id, Run)>::new(), Some(first));
        while let Some(before) = position.filter(|_| shown.len() <= pager.size) {
            let rows = self.runs(veil.rights.metalake_id, item_id, before, READ_AT_ONCE as i64)?;
            position = rows.last().filter(|_| rows.len() == READ_AT_ONCE).map(|row| row.id);
            for row in &rows {
                if shown.len() <= pager.size
                    && let Some(item) = items.get(self, row.item_id)?
                {
                    let mut run = present(self, veil, item, row)?;
                    ItemKind::abridge(&mut run);
                    shown.push((row.id, run));
                }
            }
        }
        let next_page_token = pager.cut(&mut shown, |(id, _)| Cursor::number(*id));
        Ok((shown.into_iter().map(|(_, run)| run).collect(), next_page_token))
    }
}

//! Schedules that watch tables. An update makes one due, and it then fires as any slot does.
//!
//! An update carries the chain of items whose runs led to it, and counts for none of them. Each run
//! that it starts makes the chain longer by an item that was not in it, so every chain ends.

use std::collections::HashSet;

use prost::Message;
use tarn_proto::{AssetKind, Run, Schedule, TableSet, Trigger, names::AssetName, schedule::Cadence, time};
use tarn_store::{Id, ObjectState, schedules::ScheduleRow, triggers::TriggerRow};

use crate::{Caller, Error, Result, access::Rights, db::Db, items::Item, runs::stored_ids};

const MOST_TABLES: usize = 100;

#[derive(Clone, PartialEq, Message)]
struct Chain {
    #[prost(int64, repeated, tag = "1")]
    item_ids: Vec<Id>,
}

/// The field that names the watched tables, and those: by name in a request, and by id once stored.
pub(super) fn watched(schedule: &Schedule) -> Option<(&'static str, &[String])> {
    match &schedule.cadence {
        Some(Cadence::OnUpdate(set)) => Some(("on_update", set.tables.as_slice())),
        Some(Cadence::OnAll(set)) => Some(("on_all", set.tables.as_slice())),
        _ => None,
    }
}

fn waits_for_all(schedule: &Schedule) -> bool {
    matches!(schedule.cadence, Some(Cadence::OnAll(_)))
}

fn watched_ids(schedule: &Schedule) -> Vec<Id> {
    watched(schedule).map(|(_, tables)| stored_ids(tables)).unwrap_or_default()
}

fn set_watched(schedule: &mut Schedule, tables: Vec<String>) {
    if let Some(Cadence::OnUpdate(set) | Cadence::OnAll(set)) = &mut schedule.cadence {
        *set = TableSet { tables };
    }
}

pub(super) fn check_tables(schedule: &Schedule) -> Result<()> {
    let Some((field, tables)) = watched(schedule) else { return Ok(()) };
    let fewest = if waits_for_all(schedule) { 2 } else { 1 };
    if !(fewest..=MOST_TABLES).contains(&tables.len()) {
        return Err(Error::invalid(field, format!("`{field}` takes from {fewest} to {MOST_TABLES} tables")));
    }
    if tables.iter().collect::<HashSet<_>>().len() < tables.len() {
        return Err(Error::invalid(field, format!("`{field}` names a table twice")));
    }
    Ok(())
}

/// When the updates that are waiting became enough to start a run.
fn due_time(schedule: &Schedule, rows: &[TriggerRow]) -> Option<i64> {
    let times = rows.iter().map(|row| row.update_time);
    if waits_for_all(schedule) {
        times.collect::<Option<Vec<i64>>>()?.into_iter().max()
    } else {
        times.flatten().min()
    }
}

/// Of the updates that one run answers, the one with the shortest chain stands for all. So what a
/// person wrote goes on to every item, whatever it was merged with.
fn shortest_chain(rows: &[TriggerRow]) -> Result<Option<Vec<Id>>> {
    let waiting = rows.iter().filter(|row| row.update_time.is_some());
    let chains = waiting.map(|row| Chain::decode(row.item_chain.as_slice()));
    let chains = chains.collect::<Result<Vec<Chain>, _>>()?;
    Ok(chains.into_iter().map(|chain| chain.item_ids).min_by_key(Vec::len))
}

impl Db<'_> {
    fn watchable_table(&mut self, caller: &Caller, item: &Item, field: &str, name: &str) -> Result<Id> {
        let name = AssetName::parse(name).map_err(|error| Error::invalid(field, error.to_string()))?;
        let refuse = |problem: &str| Error::invalid(field, format!("{} {problem}", name.full_name()));
        if name.schema.catalog.metalake != item.metalake {
            return Err(refuse("is in another metalake"));
        }
        if name.kind.family() != AssetKind::Table {
            return Err(refuse("is not a table"));
        }
        let table = self.managed(caller, &name, Rights::require_sight)?.object;
        if table.kind != i32::from(AssetKind::Table) {
            return Err(refuse("is virtual, so it is never updated; watch the tables that it reads"));
        }
        Ok(table.id)
    }

    /// Puts ids in place of the names of the tables that a request watches. It takes sight of each.
    pub(super) fn identify_watched(
        &mut self,
        caller: &Caller,
        item: &Item,
        schedule: &mut Schedule,
    ) -> Result<()> {
        let Some((field, names)) = watched(schedule) else { return Ok(()) };
        check_tables(schedule).map_err(|error| error.within("schedule"))?;
        let field = format!("schedule.{field}");
        let mut ids = Vec::new();
        for name in names {
            ids.push(self.watchable_table(caller, item, &field, name)?.to_string());
        }
        set_watched(schedule, ids);
        Ok(())
    }

    /// The other way, for a reply, which also says how the tables stand.
    pub(super) fn name_watched(
        &mut self,
        rights: &Rights,
        item_id: Id,
        schedule: &mut Schedule,
    ) -> Result<()> {
        let ids = watched_ids(schedule);
        if ids.is_empty() {
            return Ok(());
        }
        let names = self.names_or_placeholders(rights, &ids)?;
        let (rows, objects) = (self.triggers_of(item_id)?, self.objects(&ids)?);
        for (id, name) in ids.iter().zip(&names) {
            if rows.iter().any(|row| row.table_id == *id && row.update_time.is_some()) {
                schedule.updated_tables.push(name.clone());
            }
            if !objects.iter().any(|object| object.id == *id && object.state == ObjectState::Active) {
                schedule.deleted_tables.push(name.clone());
            }
        }
        set_watched(schedule, names);
        Ok(())
    }

    /// Watches what a stored schedule names, and says since when it is due. A table that it watched
    /// before keeps its waiting update.
    pub(super) fn watch_tables(&mut self, item: &Item, schedule: &Schedule) -> Result<Option<i64>> {
        let old = self.triggers_of(item.id)?;
        let row_of = |table_id: Id| match old.iter().find(|row| row.table_id == table_id) {
            Some(row) => row.clone(),
            None => {
                TriggerRow { item_id: item.id, table_id, metalake_id: item.metalake_id, ..Default::default() }
            }
        };
        let rows: Vec<TriggerRow> = watched_ids(schedule).into_iter().map(row_of).collect();
        self.replace_triggers(item.id, &rows)?;
        Ok(due_time(schedule, &rows))
    }

    /// The chain of an update that this run made.
    fn chain_through(&mut self, run_id: Option<Id>) -> Result<Chain> {
        let Some(row) = run_id.map(|id| self.run(id)).transpose()?.flatten() else {
            return Ok(Chain::default());
        };
        let mut item_ids = stored_ids(&Run::decode(row.body.as_slice())?.trigger_chain);
        item_ids.push(row.item_id);
        Ok(Chain { item_ids })
    }

    /// Belongs in the transaction that records the write. `run_id` is the run that made it, if one did.
    pub fn note_table_updated(&mut self, table_id: Id, run_id: Option<Id>) -> Result<()> {
        let (chain, now) = (self.chain_through(run_id)?, time::now_millis());
        for item_id in self.items_watching(table_id)? {
            if chain.item_ids.contains(&item_id) {
                continue;
            }
            let Some(stored) = self.schedule_row(item_id)? else { continue };
            let mut rows = self.triggers_of(item_id)?;
            let Some(row) = rows.iter_mut().find(|row| row.table_id == table_id) else { continue };
            let waiting = shortest_chain(std::slice::from_ref(row))?;
            if waiting.is_some_and(|waiting| waiting.len() <= chain.item_ids.len()) {
                continue;
            }
            row.update_time = row.update_time.or(Some(now));
            row.item_chain = chain.encode_to_vec();
            self.replace_triggers(item_id, &rows)?;
            let due_time = due_time(&Schedule::decode(stored.body.as_slice())?, &rows);
            self.put_schedule(&ScheduleRow { due_time, ..stored })?;
        }
        Ok(())
    }

    /// Clears an item's waiting updates, and gives the run that answers them.
    pub(super) fn take_updates(&mut self, item_id: Id) -> Result<Run> {
        let mut rows = self.triggers_of(item_id)?;
        let updated = rows.iter().filter(|row| row.update_time.is_some());
        let run = Run {
            trigger: Trigger::Table.into(),
            trigger_tables: updated.map(|row| row.table_id.to_string()).collect(),
            trigger_chain: shortest_chain(&rows)?.iter().flatten().map(Id::to_string).collect(),
            ..Run::default()
        };
        for row in &mut rows {
            (row.update_time, row.item_chain) = (None, Vec::new());
        }
        self.replace_triggers(item_id, &rows)?;
        Ok(run)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(update_time: Option<i64>, item_ids: &[Id]) -> TriggerRow {
        let item_chain = Chain { item_ids: item_ids.to_vec() }.encode_to_vec();
        TriggerRow { update_time, item_chain, ..TriggerRow::default() }
    }

    #[test]
    fn any_is_due_from_the_first_update_and_all_from_the_last() {
        let of = |cadence| Schedule { cadence: Some(cadence), ..Schedule::default() };
        let (any, all) =
            (of(Cadence::OnUpdate(TableSet::default())), of(Cadence::OnAll(TableSet::default())));
        let rows = [row(Some(7), &[]), row(Some(5), &[]), row(None, &[])];
        assert_eq!((due_time(&any, &rows), due_time(&all, &rows)), (Some(5), None));
        assert_eq!(due_time(&all, &rows[..2]), Some(7));
        assert_eq!((due_time(&any, &rows[2..]), due_time(&all, &[])), (None, None));
    }

    #[test]
    fn a_table_without_an_update_lends_no_chain() {
        let rows = [row(None, &[]), row(Some(1), &[3, 4]), row(Some(2), &[5])];
        assert_eq!(shortest_chain(&rows).unwrap(), Some(vec![5]));
    }
}

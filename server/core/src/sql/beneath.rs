//! What lies beneath a virtual table, as far as the store can tell.

use std::collections::HashSet;

use tarn_proto::{
    AssetKind,
    names::{AssetName, SchemaName},
};

use super::{
    tables_named,
    trail::{cycle, is_same_table},
};
use crate::{
    Caller, Code, Result,
    access::Rights,
    db::Db,
    managed::{Managed, complete_name},
    tables::TableState,
};

/// None for a table that a flow produces.
pub(super) fn query_of(table: &Managed) -> Option<&str> {
    let is_produced = TableState::of(table).is_ok_and(|state| state.producer_flow_id != 0);
    let view = table.asset.table()?.view.as_ref().filter(|_| !is_produced)?;
    Some(&view.sql)
}

pub(super) fn tables_read(text: &str, home: &SchemaName) -> Result<Vec<AssetName>> {
    tables_named(text)?.into_iter().map(|parts| complete_name(parts, AssetKind::Table, home)).collect()
}

impl Db<'_> {
    /// Fails if a virtual table of this name would read itself by reading these. It checks no rights.
    pub fn check_no_cycle(&mut self, name: &AssetName, reads: &[AssetName]) -> Result<()> {
        let server = Caller::trusted("tarn");
        let (mut pending, mut seen) = (reads.to_vec(), HashSet::new());
        while let Some(read) = pending.pop() {
            let read = self.table_meant(&server, &read)?;
            if is_same_table(&read, name) {
                return Err(cycle(name));
            }
            if let Some(table) = self.virtual_table_in_sight(&server, &read)?
                && seen.insert(table.object.id)
            {
                pending.extend(self.directly_beneath(&table)?.0);
            }
        }
        Ok(())
    }

    /// What keeps a virtual table, or one beneath it that the caller can see, from being inlined.
    pub fn sql_blockers(&mut self, caller: &Caller, table: &Managed) -> Result<Vec<String>> {
        if table.name.kind != AssetKind::View {
            return Ok(Vec::new());
        }
        let (mut pending, mut blockers) = self.beneath_or_missing(caller, table)?;
        let mut seen = HashSet::from([table.object.id]);
        while let Some(read) = pending.pop() {
            let read = self.table_meant(caller, &read)?;
            if let Some(inner) = self.virtual_table_in_sight(caller, &read)?
                && seen.insert(inner.object.id)
            {
                let (reads, own) = self.beneath_or_missing(caller, &inner)?;
                pending.extend(reads);
                blockers.extend(own.iter().map(|blocker| format!("{}: {blocker}", inner.name.full_name())));
            }
        }
        Ok(blockers)
    }

    /// As [`Self::directly_beneath`], with a blocker for each managed table that the caller can tell is gone.
    fn beneath_or_missing(
        &mut self,
        caller: &Caller,
        table: &Managed,
    ) -> Result<(Vec<AssetName>, Vec<String>)> {
        let (reads, mut blockers) = self.directly_beneath(table)?;
        for read in &reads {
            let read = self.table_meant(caller, read)?;
            if self
                .managed(caller, &read, Rights::require_sight)
                .is_err_and(|error| error.code == Code::NotFound)
            {
                // What a flow reads is for those who may see the flow.
                blockers.push(match query_of(table) {
                    Some(_) => format!("table {} does not exist, so it cannot be read", read.full_name()),
                    None => "a table that its flow reads does not exist, so it cannot be read".to_owned(),
                });
            }
        }
        blockers.dedup();
        Ok((reads, blockers))
    }

    /// The tables that it reads, and its own blockers.
    fn directly_beneath(&mut self, table: &Managed) -> Result<(Vec<AssetName>, Vec<String>)> {
        match query_of(table) {
            Some(text) => Ok((tables_read(text, &table.name.schema)?, Vec::new())),
            None => self.produced_from(table),
        }
    }

    fn virtual_table_in_sight(&mut self, caller: &Caller, name: &AssetName) -> Result<Option<Managed>> {
        match self.managed(caller, name, Rights::require_sight) {
            Ok(table) => Ok(Some(table).filter(|table| table.name.kind == AssetKind::View)),
            // The last is for a catalog that is disabled, or is not managed.
            Err(error)
                if matches!(
                    error.code,
                    Code::NotFound | Code::PermissionDenied | Code::FailedPrecondition
                ) =>
            {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

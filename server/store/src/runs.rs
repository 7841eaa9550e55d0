//! Runs, their leases and scopes, and the catalogs that they lock.

use diesel::{dsl::sql, prelude::*, sql_types::Bool};

use crate::{
    Id, MAX_KEYS, Result, Tx,
    prepared::Keyed,
    tables::{catalog_locks, run_scopes, runs},
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = runs, treat_none_as_default_value = false, treat_none_as_null = true)]
pub struct RunRow {
    pub id: Id,
    pub metalake_id: Id,
    pub item_id: Id,
    /// The item's id, until the run ends.
    pub active_item_id: Option<Id>,
    /// Grows each time the run is claimed. Only the holder of the current value may write.
    pub fence: i64,
    pub lease_expiry: i64,
    pub cancel_requested: bool,
    pub body: Vec<u8>,
    pub end_time: Option<i64>,
    /// The highest id that an object had when the run first started.
    pub last_object_id: Option<Id>,
}

#[derive(Clone, Debug, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = run_scopes, treat_none_as_default_value = false)]
pub struct ScopeRow {
    pub run_id: Id,
    pub ordinal: i64,
    pub has_problem: bool,
    pub body: Vec<u8>,
}

impl Tx {
    pub fn queue_run(&mut self, metalake_id: Id, item_id: Id, body: Vec<u8>) -> Result<RunRow> {
        let id = self.advance("run", 1)?;
        let row =
            RunRow { id, metalake_id, item_id, active_item_id: Some(item_id), body, ..RunRow::default() };
        insert_rows!(self, runs::table, std::slice::from_ref(&row))?;
        Ok(row)
    }

    pub fn run(&mut self, id: Id) -> Result<Option<RunRow>> {
        on_db!(self, |c| runs::table.find(id).first(c).optional())
    }

    pub fn active_run_of(&mut self, item_id: Id) -> Result<Option<RunRow>> {
        on_db!(self, |c| runs::table.filter(runs::active_item_id.eq(item_id)).first(c).optional())
    }

    /// The oldest run that has not ended and that nobody holds a lease on.
    pub fn claimable_run(&mut self, now: i64) -> Result<Option<RunRow>> {
        let free = runs::table.filter(runs::active_item_id.gt(0)).filter(runs::lease_expiry.lt(now));
        // Sorted here, so that the database uses the index of active runs and not that of all.
        let free: Vec<RunRow> = on_db!(self, |c| free.load(c))?;
        Ok(free.into_iter().min_by_key(|run| run.id))
    }

    /// Newest first: a metalake's runs, or those of one of its items.
    pub fn runs(
        &mut self,
        metalake_id: Id,
        item_id: Option<Id>,
        before: Id,
        limit: i64,
    ) -> Result<Vec<RunRow>> {
        let page = runs::table.filter(runs::id.lt(before)).order(runs::id.desc()).limit(limit);
        match item_id {
            Some(item_id) => on_db!(self, |c| page.filter(runs::item_id.eq(item_id)).load(c)),
            None => on_db!(self, |c| page.filter(runs::metalake_id.eq(metalake_id)).load(c)),
        }
    }

    pub fn update_run(&mut self, row: &RunRow) -> Result<()> {
        on_db!(self, |c| diesel::update(runs::table.find(row.id)).set(row).execute(c)).map(drop)
    }

    /// Deletes up to `limit` runs that ended before `time`, and says how many. Each item keeps its last,
    /// and a label also those that ended at `label_time` or later.
    pub fn prune_runs(&mut self, time: i64, label_time: i64, limit: i64) -> Result<usize> {
        const HAS_SUCCESSOR: &str = "EXISTS (SELECT 1 FROM runs later \
            WHERE later.item_id = runs.item_id AND later.id > runs.id AND later.end_time IS NOT NULL)";
        let old = runs::table.filter(runs::end_time.lt(time)).filter(sql::<Bool>(HAS_SUCCESSOR));
        let old = old.filter(sql::<Bool>(&format!(
            "(runs.end_time < {label_time} OR NOT EXISTS \
            (SELECT 1 FROM resources WHERE resources.id = runs.item_id AND resources.kind = 'label'))"
        )));
        let ids: Vec<Id> = on_db!(self, |c| old.clone().select(runs::id).limit(limit).load(c))?;
        on_db!(self, |c| diesel::delete(run_scopes::table.filter(run_scopes::run_id.among(&ids)))
            .execute(c))?;
        on_db!(self, |c| diesel::delete(runs::table.filter(runs::id.among(&ids))).execute(c))
    }

    /// Deletes all that these items have as items. Ids of other things do no harm.
    pub fn purge_runs_and_schedules(&mut self, item_ids: &[Id]) -> Result<()> {
        let active = runs::table.filter(runs::active_item_id.among(item_ids)).select(runs::id);
        let active: Vec<Id> = on_db!(self, |c| active.load(c))?;
        active.into_iter().try_for_each(|run_id| self.unlock_catalogs(run_id))?;
        let own = || runs::table.filter(runs::item_id.among(item_ids));
        let scopes = run_scopes::table.filter(run_scopes::run_id.eq_any(own().select(runs::id)));
        on_db!(self, |c| diesel::delete(scopes).execute(c))?;
        on_db!(self, |c| diesel::delete(own()).execute(c))?;
        self.purge_run_totals(item_ids)?;
        self.purge_schedules(item_ids)
    }

    pub fn insert_scopes(&mut self, rows: &[ScopeRow]) -> Result<()> {
        insert_rows!(self, run_scopes::table, rows)
    }

    pub fn scopes(
        &mut self,
        run_id: Id,
        problems_only: bool,
        after: i64,
        limit: i64,
    ) -> Result<Vec<ScopeRow>> {
        let page = run_scopes::table
            .filter(run_scopes::run_id.eq(run_id))
            .filter(run_scopes::ordinal.gt(after))
            .filter(run_scopes::has_problem.or((!problems_only).into_sql::<Bool>()))
            .order(run_scopes::ordinal)
            .limit(limit);
        on_db!(self, |c| page.load(c))
    }

    pub fn delete_scopes(&mut self, run_id: Id) -> Result<()> {
        on_db!(self, |c| diesel::delete(run_scopes::table.filter(run_scopes::run_id.eq(run_id))).execute(c))
            .map(drop)
    }

    /// Locks all of these catalogs or none, so that runs cannot deadlock. If another run holds one,
    /// returns that catalog and that run. The names must differ from each other.
    pub fn lock_catalogs(
        &mut self,
        metalake_id: Id,
        names: &[String],
        run_id: Id,
    ) -> Result<Option<(String, Id)>> {
        use catalog_locks::{name, table};
        self.unlock_catalogs(run_id)?;
        for names in names.chunks(MAX_KEYS) {
            let held = table.filter(catalog_locks::metalake_id.eq(metalake_id)).filter(name.among(names));
            let holder =
                on_db!(self, |c| held.clone().select((name, catalog_locks::run_id)).first(c).optional())?;
            if holder.is_some() {
                return Ok(holder);
            }
        }
        for catalog in names {
            let lock = (
                catalog_locks::metalake_id.eq(metalake_id),
                name.eq(catalog),
                catalog_locks::run_id.eq(run_id),
            );
            on_db!(self, |c| diesel::insert_into(table).values(lock).execute(c))?;
        }
        Ok(None)
    }

    pub fn unlock_catalogs(&mut self, run_id: Id) -> Result<()> {
        on_db!(self, |c| diesel::delete(catalog_locks::table.filter(catalog_locks::run_id.eq(run_id)))
            .execute(c))
        .map(drop)
    }
}

//! Saving a query under a table's name.

use prost::Message;
use tarn_proto::{
    Asset, AssetKind, Column, CreateVirtualTableRequest, Detail, ManagedTable, Table,
    UpdateVirtualTableRequest, ViewDefinition,
    names::{AssetName, SchemaName},
};

use super::{
    DIALECT_NAME, Trail,
    beneath::{query_of, tables_read},
    savable, timed_out,
};
use crate::{
    Caller, Core, Error, Result,
    access::Rights,
    db::Db,
    index::Author,
    managed::{Found, Managed, Slot},
    namespaces::is_owner,
    tables::TableState,
    update_mask::Replaced,
};

impl Db<'_> {
    fn free_virtual_name(&mut self, caller: &Caller, name: &AssetName) -> Result<Slot> {
        match self.managed_or_free(caller, name, Rights::require_sight)? {
            Found::Free(slot) => Ok(slot),
            Found::Existing(table) => {
                let message = format!("table {} already exists", table.name.full_name());
                Err(Error::taken(message))
            }
        }
    }

    fn editable_virtual_table(&mut self, caller: &Caller, name: &AssetName, etag: &str) -> Result<Managed> {
        let table = self.managed(caller, name, is_owner)?;
        table.held.check_writable()?;
        if table.name.kind != AssetKind::View {
            return Err(Error::refused(
                "NOT_VIRTUAL",
                format!("table {} is not virtual", table.name.full_name()),
            ));
        }
        table.check_etag(etag).map(|()| table)
    }

    /// Planning has looked for a cycle, but another table may have been saved since.
    fn set_query(
        &mut self,
        asset: &mut Asset,
        name: &AssetName,
        sql: String,
        columns: Vec<Column>,
    ) -> Result<()> {
        self.check_no_cycle(name, &tables_read(&sql, &name.schema)?)?;
        let view = ViewDefinition { sql, dialect: DIALECT_NAME.into(), ..ViewDefinition::default() };
        let table = Table { table_type: "VIRTUAL".into(), view: Some(view), ..Table::default() };
        let earlier = std::mem::replace(&mut asset.columns, columns);
        for column in &mut asset.columns {
            if let Some(same) = earlier.iter().find(|it| it.name == column.name) {
                column.comment.clone_from(&same.comment);
            }
        }
        asset.detail = Some(Detail::Table(table));
        Ok(())
    }
}

fn check_has_query(table: &Managed) -> Result<()> {
    if query_of(table).is_some() {
        return Ok(());
    }
    let message = format!("virtual table {} is produced by a flow; change the flow", table.name.full_name());
    Err(Error::refused("PRODUCED_BY_FLOW", message))
}

impl Core {
    pub async fn create_virtual_table(
        &self,
        caller: Caller,
        request: CreateVirtualTableRequest,
    ) -> Result<ManagedTable> {
        let name = SchemaName::parse(&request.parent)?.asset(AssetKind::View, request.table_id);
        let ManagedTable { sql, comment, .. } = request.table.unwrap_or_default();
        let (asking, wanted) = (caller.clone(), name.clone());
        // Not the call's own change, which comes after it and is what the audit log records.
        let free = self.write_batch(move |db| {
            let slot = db.free_virtual_name(&asking, &wanted)?;
            db.core.require_worker().map(|()| slot.name)
        });
        let free = free.await?;
        let columns = self.virtual_columns(&caller, &free, &sql).await?;
        self.write(move |db| {
            let slot = db.free_virtual_name(&caller, &name)?;
            let mut asset = Asset { comment, ..Asset::new(AssetKind::View, &slot.name.name) };
            db.set_query(&mut asset, &slot.name, sql, columns)?;
            let author = Author::person(&caller, slot.held.catalog.metalake_id);
            let table = db.create_managed(&author, slot, asset, TableState::default().encode_to_vec())?;
            db.present_table(&caller, &table)
        })
        .await
    }

    pub async fn update_virtual_table(
        &self,
        caller: Caller,
        request: UpdateVirtualTableRequest,
    ) -> Result<ManagedTable> {
        let given = request.table.unwrap_or_default();
        let name = AssetName::parse(&given.name)?;
        let (asking, wanted, etag) = (caller.clone(), name.clone(), given.etag.clone());
        let table = self.read(move |db| db.editable_virtual_table(&asking, &wanted, &etag)).await?;
        let fields = [("sql", !given.sql.is_empty()), ("comment", !given.comment.is_empty())];
        let replaced = Replaced::of(&request.update_mask.unwrap_or_default().paths, &fields)?;
        let sql = replaced.has("sql").then(|| given.sql.clone());
        let comment = replaced.has("comment").then(|| given.comment.clone());
        let mut planned = None;
        // A get shows no query for what a flow produces, and sending that back changes nothing.
        if let Some(sql) = sql.filter(|sql| !sql.is_empty() || query_of(&table).is_some()) {
            check_has_query(&table)?;
            let columns = self.virtual_columns(&caller, &table.name, &sql).await?;
            planned = Some((sql, columns));
        }
        self.write(move |db| {
            let mut table = db.editable_virtual_table(&caller, &name, &given.etag)?;
            if let Some((sql, columns)) = planned {
                check_has_query(&table)?;
                db.set_query(&mut table.asset, &table.name, sql, columns)?;
            }
            if let Some(comment) = comment {
                table.asset.comment = comment;
            }
            db.save_managed(&Author::person(&caller, table.object.metalake_id), &table)?;
            let saved = db.managed_by_id(table.object.id)?.unwrap_or(table);
            db.present_table(&caller, &saved)
        })
        .await
    }

    /// Plans the query as a reader of the table would, which reads no rows.
    async fn virtual_columns(&self, caller: &Caller, name: &AssetName, sql: &str) -> Result<Vec<Column>> {
        let plan = async {
            let trail = Trail::default().enter(name)?;
            let names = self.resolve_names(caller, savable(sql)?.tables, &name.schema, &[], &trail).await?;
            let mut job = self.job().await?;
            let relation = self.plan_resolved(&mut job, caller, sql, names, &trail).await?;
            Ok::<_, Error>(relation.columns)
        };
        let limit = self.options.sql.timeout;
        tokio::time::timeout(limit, plan).await.map_err(|_| timed_out(limit))?
    }
}

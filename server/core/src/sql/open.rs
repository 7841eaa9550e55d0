//! Making tables and queries into relations of a job's.

use futures::future::BoxFuture;
use tarn_proto::{
    AssetKind,
    names::{AssetName, SchemaName},
};
use tarn_sql::TableRead;
use tarn_worker_api::{Binding, OpenDelta, PlanSql, Relation};

use super::{
    Trail,
    beneath::query_of,
    resolve::{Readable, Rows},
    savable,
};
use crate::{
    Caller, Code, Core, Error, Result,
    access::denied,
    managed::{Managed, complete_name},
    worker::Job,
};

/// What the names in a query stand for, once the caller has been allowed to read them all.
pub(super) struct Names {
    locals: Vec<Binding>,
    tables: Vec<(TableRead, Readable)>,
}

/// The one that is spelled so, or else one that differs in case alone.
fn local_meant(locals: &[(String, u32)], parts: &[String]) -> Option<u32> {
    let [typed] = parts else { return None };
    let exact = locals.iter().find(|(name, _)| name == typed);
    let found = exact.or_else(|| locals.iter().find(|(name, _)| name.to_lowercase() == typed.to_lowercase()));
    found.map(|(_, relation)| *relation)
}

/// The reader did not write the names in a virtual table, so is not to blame, nor to learn a hidden one.
fn failed_beneath(caller: &Caller, name: &AssetName, error: Error) -> Error {
    let name = name.full_name();
    match error.code {
        Code::PermissionDenied => denied(format!(
            "{} may not read all that virtual table {name} reads, and it is read with its reader's rights",
            caller.name()
        )),
        Code::InvalidArgument | Code::NotFound => {
            Error::refused("VIRTUAL_TABLE_BROKEN", format!("virtual table {name} cannot be read: {error}"))
        }
        _ => error,
    }
}

impl Core {
    /// A managed, virtual or federated table, if the caller may select from it.
    pub(crate) async fn open_table(
        &self,
        job: &mut Job,
        caller: &Caller,
        name: &AssetName,
        version: Option<i64>,
        trail: &Trail,
    ) -> Result<Relation> {
        let trail = trail.for_read();
        let table = self.readable(caller, name, version, &trail).await?;
        self.open_readable(job, caller, table, &trail).await
    }

    /// Short names are looked up among `locals`, which are relations of the job's, and then in `home`.
    pub(crate) async fn plan_sql(
        &self,
        job: &mut Job,
        caller: &Caller,
        text: &str,
        home: &SchemaName,
        locals: &[(String, u32)],
        trail: &Trail,
    ) -> Result<Relation> {
        let trail = trail.for_read();
        let names = self.resolve_names(caller, savable(text)?.tables, home, locals, &trail).await?;
        self.plan_resolved(job, caller, text, names, &trail).await
    }

    pub(super) async fn resolve_names(
        &self,
        caller: &Caller,
        reads: Vec<TableRead>,
        home: &SchemaName,
        locals: &[(String, u32)],
        trail: &Trail,
    ) -> Result<Names> {
        let mut names = Names { locals: Vec::new(), tables: Vec::new() };
        for read in reads {
            match local_meant(locals, &read.parts) {
                Some(_) if read.version.is_some() => {
                    let problem = format!("{} is an input, so it has no versions", read.parts.concat());
                    return Err(Error::invalid("sql", problem));
                }
                Some(relation) => names.locals.push(Binding { name: read.parts, relation, version: None }),
                None => {
                    let name = complete_name(read.parts.clone(), AssetKind::Table, home)?;
                    let table = self.readable(caller, &name, read.version, trail).await?;
                    names.tables.push((read, table));
                }
            }
        }
        Ok(names)
    }

    pub(super) async fn plan_resolved(
        &self,
        job: &mut Job,
        caller: &Caller,
        text: &str,
        names: Names,
        trail: &Trail,
    ) -> Result<Relation> {
        let Names { locals: mut bindings, tables } = names;
        for (read, table) in tables {
            let relation = self.open_readable(job, caller, table, trail).await?.id;
            bindings.push(Binding { name: read.parts, relation, version: read.version });
        }
        job.call(PlanSql { text: text.to_owned(), bindings }).await
    }

    async fn open_readable(
        &self,
        job: &mut Job,
        caller: &Caller,
        table: Readable,
        trail: &Trail,
    ) -> Result<Relation> {
        let Readable { name, version, rows } = table;
        if let Some(relation) = trail.recall(&name, version) {
            return Ok(relation);
        }
        let naming =
            |error: Error| Error { message: format!("table {}: {error}", name.full_name()), ..error };
        let relation = match rows {
            Rows::Delta(location) => {
                job.call(OpenDelta { location: Some(location), version }).await.map_err(naming)?
            }
            Rows::Parquet(files) => job.call(*files).await.map_err(naming)?,
            Rows::Virtual(table) => {
                let inner = trail.enter(&name)?;
                let opened = self.open_virtual(job, caller, &table, &inner).await;
                opened.map_err(|error| failed_beneath(caller, &name, error))?
            }
        };
        trail.remember(&name, version, &relation);
        Ok(relation)
    }

    /// Boxed, since a virtual table can read others.
    fn open_virtual<'a>(
        &'a self,
        job: &'a mut Job,
        caller: &'a Caller,
        table: &'a Managed,
        trail: &'a Trail,
    ) -> BoxFuture<'a, Result<Relation>> {
        match query_of(table) {
            Some(text) => Box::pin(self.plan_sql(job, caller, text, &table.name.schema, &[], trail)),
            None => Box::pin(self.open_produced(job, caller, table, trail)),
        }
    }
}

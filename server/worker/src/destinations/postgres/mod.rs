//! Writes to PostgreSQL in one transaction. The rows are copied into a temporary table first, so that
//! the destination is locked only while they move on, and not while a slow source gives them.

mod copy;
mod session;
mod table;

use std::pin::pin;

use bytes::Bytes;
use deltalake::datafusion::prelude::DataFrame;
use futures::SinkExt;
use tarn_worker_api::{FailureKind, Landed, PostgresTarget, WritePostgres};

use self::{
    session::Session,
    table::{Found, Route, Table},
};
use super::{
    Clearing, login, required,
    rows::{Mode, Rows, Shape},
};
use crate::{
    delta::repeated_key,
    error::{Error, Result},
    job::Job,
};

const STAGING: &str = "pg_temp.tarn_rows";

pub async fn write_postgres(job: &mut Job, command: WritePostgres) -> Result<Landed> {
    let frame = job.relation(command.relation)?;
    let shape = Shape::new(&frame, command.mode(), &command.key_columns)?;
    let target = required(command.target)?;
    let table = Table::named(&target)?;
    let session = Session::begin(&login(job, target.database)?).await?;
    let mut write = Write { session, table, shape, routes: Vec::new(), must_exist: command.must_exist };

    write.find_routes().await?;
    let row_count = write.stage(frame).await?;
    write.table.lock(&write.session).await?;
    let found = write.find_routes().await?;
    write.check_values().await?;
    write.prepare_table(&found).await?;
    let rows_added = write.move_rows().await?;
    let rows_updated =
        if write.shape.mode == Mode::Upsert { row_count.saturating_sub(rows_added) } else { 0 };
    write.session.commit().await?;
    Ok(Landed { rows_added, rows_updated, created: !matches!(found, Found::Table(_)) })
}

pub(super) async fn clear(job: &mut Job, target: PostgresTarget, clearing: Clearing) -> Result<()> {
    let table = Table::named(&target)?;
    let session = Session::begin(&login(job, target.database)?).await?;
    table.lock(&session).await?;
    if let Found::Table(_) = table.find(&session).await? {
        let verb = match clearing {
            Clearing::Empty => "TRUNCATE",
            Clearing::Drop => "DROP",
        };
        session.run(&format!("{verb} TABLE {}", table.quoted)).await?;
    }
    session.commit().await
}

struct Write {
    session: Session,
    table: Table,
    shape: Shape,
    /// One for each of the shape's fields.
    routes: Vec<Route>,
    must_exist: bool,
}

impl Write {
    fn each_column(&self, spell: impl Fn(&Route) -> String) -> String {
        self.routes.iter().map(spell).collect::<Vec<_>>().join(", ")
    }

    fn each_key(&self, separator: &str, spell: impl Fn(&Route) -> String) -> String {
        self.shape.keys.iter().map(|key| spell(&self.routes[*key])).collect::<Vec<_>>().join(separator)
    }

    async fn find_routes(&mut self) -> Result<Found> {
        let found = self.table.find(&self.session).await?;
        if self.must_exist && !matches!(found, Found::Table(_)) {
            return Err(Error::new(
                FailureKind::NotFound,
                format!("there is no table {}", self.table.quoted),
            ));
        }
        let staged = self.each_column(Route::definition);
        self.routes =
            self.shape.fields.iter().map(|field| Route::new(field, &found)).collect::<Result<_>>()?;
        if !staged.is_empty() && staged != self.each_column(Route::definition) {
            let message = "the table's columns changed while the rows were read; try again";
            return Err(Error::new(FailureKind::Conflict, message));
        }
        let mut keys = self.shape.keys.iter().map(|key| &self.routes[*key]);
        match keys.find(|key| key.is_new && matches!(found, Found::Table(_))) {
            Some(key) => {
                Err(Error::invalid(format!("key {} is no column of {}", key.name, self.table.quoted)))
            }
            None => Ok(found),
        }
    }

    /// Returns how many rows there are.
    async fn stage(&self, frame: DataFrame) -> Result<u64> {
        let columns = self.each_column(Route::definition);
        self.session.run(&format!("CREATE TEMPORARY TABLE {STAGING} ({columns}) ON COMMIT DROP")).await?;
        let copy = format!("COPY {STAGING} FROM STDIN");
        let sink = self.session.client.copy_in::<str, Bytes>(&copy).await?;
        let mut sink = pin!(sink);
        let mut rows = Rows::read(frame, &self.shape).await?;
        while let Some(batch) = rows.next_batch().await? {
            let encoded = copy::encode(&batch)?;
            sink.send(encoded).await?;
        }
        Ok(sink.finish().await?)
    }

    async fn check_values(&self) -> Result<()> {
        for Route { name, staged_type, value, risky_type, .. } in &self.routes {
            let Some(to) = risky_type else { continue };
            let changed = format!(
                "SELECT given.{name}::text FROM {STAGING} given \
                 WHERE ({value})::{staged_type} IS DISTINCT FROM given.{name} LIMIT 1"
            );
            let in_column = |error: Error| Error::new(error.kind, format!("column {name}: {error}"));
            if let Some(text) = self.session.first(&changed).await.map_err(in_column)? {
                return Err(Error::invalid(format!(
                    "column {name}: {text:?} cannot be stored as {to} without loss; cast it first"
                )));
            }
        }
        if self.shape.mode == Mode::Upsert {
            self.session.run(&format!("ANALYZE {STAGING}")).await?;
            let keys = self.each_key(", ", |key| format!("given.{}", key.name));
            let repeated = format!(
                "SELECT ROW({keys})::text FROM {STAGING} given GROUP BY {keys} HAVING count(*) > 1 LIMIT 1"
            );
            if let Some(values) = self.session.first(&repeated).await? {
                return Err(repeated_key(&format!(
                    "({}) = {values}",
                    self.each_key(", ", |key| key.name.clone())
                )));
            }
        }
        Ok(())
    }

    fn preparations(&self, found: &Found) -> Vec<String> {
        let (table, mut statements) = (&self.table.quoted, Vec::new());
        if let Found::NoSchema = found {
            statements.push(format!("CREATE SCHEMA IF NOT EXISTS {}", self.table.quoted_schema));
        }
        if !matches!(found, Found::Table(_)) {
            let mut parts = self.each_column(Route::definition);
            if self.shape.mode == Mode::Upsert {
                parts += &format!(", PRIMARY KEY ({})", self.each_key(", ", |key| key.name.clone()));
            }
            statements.push(format!("CREATE TABLE {table} ({parts})"));
            return statements;
        }
        let added = self.routes.iter().filter(|route| route.is_new);
        statements
            .extend(added.map(|route| format!("ALTER TABLE {table} ADD COLUMN {}", route.definition())));
        match self.shape.mode {
            Mode::Append => {}
            // The keys need no unique index, so nobody else may add one of them meanwhile.
            Mode::Upsert => statements.push(format!("LOCK TABLE {table} IN SHARE ROW EXCLUSIVE MODE")),
            // A DELETE could cascade into other tables.
            Mode::Replace => statements.push(format!("TRUNCATE TABLE {table}")),
        }
        statements
    }

    async fn prepare_table(&self, found: &Found) -> Result<()> {
        for statement in self.preparations(found) {
            self.session.run(&statement).await?;
        }
        Ok(())
    }

    /// Gives the update, if there is anything to update, and the insert.
    fn moves(&self) -> (Option<String>, String) {
        let table = &self.table.quoted;
        let (names, values) =
            (self.each_column(|it| it.name.clone()), self.each_column(|it| it.value.clone()));
        let insert = format!("INSERT INTO {table} ({names}) SELECT {values} FROM {STAGING} given");
        if self.shape.mode != Mode::Upsert {
            return (None, insert);
        }
        let same_key = self.each_key(" AND ", |key| format!("stored.{} = {}", key.name, key.value));
        let others = self.routes.iter().enumerate().filter(|(index, _)| !self.shape.keys.contains(index));
        let changes: Vec<String> =
            others.map(|(_, route)| format!("{} = {}", route.name, route.value)).collect();
        let update = (!changes.is_empty()).then(|| {
            format!("UPDATE {table} stored SET {} FROM {STAGING} given WHERE {same_key}", changes.join(", "))
        });
        (update, format!("{insert} WHERE NOT EXISTS (SELECT FROM {table} stored WHERE {same_key})"))
    }

    /// Returns how many were added.
    async fn move_rows(&self) -> Result<u64> {
        let (update, insert) = self.moves();
        if let Some(update) = update {
            self.session.run(&update).await?;
        }
        self.session.run(&insert).await
    }
}

//! Creating and upgrading the tables.

use crate::{Error, Result, Tx};

struct Migration {
    /// For both databases.
    shared: &'static [&'static str],
    sqlite_only: &'static [&'static str],
    postgres_only: &'static [&'static str],
    /// The oldest format whose binaries can still use the store afterwards. Keeping it low is what
    /// lets replicas be upgraded one by one, and rolled back.
    oldest_usable_by: usize,
}

const MIGRATIONS: &[Migration] = &[Migration {
    shared: &[
        include_str!("../migrations/0001/index.sql"),
        include_str!("../migrations/0001/annotations.sql"),
        include_str!("../migrations/0001/attachments.sql"),
        include_str!("../migrations/0001/audit.sql"),
        include_str!("../migrations/0001/lineage.sql"),
        include_str!("../migrations/0001/owners.sql"),
        include_str!("../migrations/0001/schedules.sql"),
        include_str!("../migrations/0001/artifacts.sql"),
        include_str!("../migrations/0001/favorites.sql"),
        include_str!("../migrations/0001/managed.sql"),
        include_str!("../migrations/0001/runs.sql"),
        include_str!("../migrations/0001/storage.sql"),
        include_str!("../migrations/0001/labels.sql"),
        include_str!("../migrations/0001/pipelines.sql"),
        include_str!("../migrations/0001/taps.sql"),
        include_str!("../migrations/0001/webhooks.sql"),
    ],
    sqlite_only: &[
        include_str!("../migrations/0001/search_sqlite.sql"),
        include_str!("../migrations/0001/native_keys_sqlite.sql"),
    ],
    postgres_only: &[
        include_str!("../migrations/0001/search_postgres.sql"),
        include_str!("../migrations/0001/native_keys_postgres.sql"),
    ],
    oldest_usable_by: 1,
}];

/// The newest format that this binary knows.
pub const FORMAT: usize = MIGRATIONS.len();

fn for_sqlite(sql: &str) -> String {
    sql.replace("BIGINT PRIMARY KEY", "INTEGER PRIMARY KEY")
        .replace(" COLLATE \"C\"", "")
        .replace("BYTEA", "BLOB")
        .replace("/* WITHOUT ROWID */", "WITHOUT ROWID")
}

impl Tx {
    pub(crate) fn migrate(&mut self) -> Result<()> {
        self.migrate_to(FORMAT)
    }

    pub(crate) fn migrate_to(&mut self, format: usize) -> Result<()> {
        self.claim_meta()?;
        let needed = self.format_number("oldest_usable_by")?;
        if needed > FORMAT {
            return Err(Error::TooNew { needed, known: FORMAT });
        }
        let applied = self.format_number("format")?;
        for (index, migration) in MIGRATIONS.iter().enumerate().take(format).skip(applied) {
            let shared = migration.shared.concat();
            self.execute(&if self.is_sqlite() {
                for_sqlite(&shared) + &migration.sqlite_only.concat()
            } else {
                shared + &migration.postgres_only.concat()
            })?;
            self.set_meta("format", &(index + 1).to_string())?;
            self.set_meta("oldest_usable_by", &migration.oldest_usable_by.to_string())?;
            tracing::debug!(format = index + 1, "migrated the store");
        }
        Ok(())
    }

    /// Tarn's own `meta` gets its format in the transaction that creates it.
    fn claim_meta(&mut self) -> Result<()> {
        if !self.has_meta_table()? {
            return self.execute("CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL)");
        }
        let foreign = || Error::Connect("it has a table `meta` that is not Tarn's".into());
        self.meta("format")?.map(drop).ok_or_else(foreign)
    }

    fn format_number(&mut self, key: &str) -> Result<usize> {
        let parse = |text: String| text.parse().map_err(|_| Error::Damaged(format!("its {key} is {text:?}")));
        self.meta(key)?.map_or(Ok(0), parse)
    }
}

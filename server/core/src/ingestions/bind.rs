//! Checking an ingestion's sources, and pairing each with a connection. Nothing is written here.

use tarn_connector::{Provider, Reach, common};
use tarn_proto::{Catalog, Connection, IngestionSource, Metalake, Properties};

use super::SavedIngestion;
use crate::{
    Caller, Error, Result, Violation,
    db::Db,
    discovery::{Filter, Marks, Threshold},
    namespaces::{Unknown, carry_secrets, endpoint_of},
    record::{Record, check_name},
};

const MOST_SOURCES: usize = 1000;

/// What a file may have beside a provider's settings.
const SOURCE_KEYS: &[&str] = &[
    "catalog",
    "connection",
    "catalogs",
    "exclude_catalogs",
    "catalog_prefix",
    "include_columns",
    "include_volumes",
    "include_functions",
    "include_models",
    "filter",
    "tags",
    "external_links",
    "hold_removals_above",
    "hold_removals_min_assets",
];

#[derive(Clone)]
pub(crate) struct Bound {
    /// Its properties are only those that belong to a catalog.
    pub source: IngestionSource,
    /// Unset, like `connection`, for a catalog that is already registered.
    pub provider: Option<&'static Provider>,
    /// Its id is 0 if it has yet to be made.
    pub connection: Option<Record<Connection>>,
    pub owns_connection: bool,
}

impl Db<'_> {
    pub fn saved_sources(&mut self, record: &Record<SavedIngestion>) -> Result<Vec<Bound>> {
        let bind = |source: &IngestionSource| {
            let has_provider = !source.provider.is_empty();
            Ok(Bound {
                provider: has_provider.then(|| self.core.provider(&source.provider)).transpose()?,
                connection: has_provider
                    .then(|| self.get(record.metalake_id, &source.connection))
                    .transpose()?,
                owns_connection: record.body.own_connections.contains(&source.connection),
                source: source.clone(),
            })
        };
        record.body.ingestion.sources.iter().map(bind).collect()
    }

    /// Binds the sources that are to replace `saved`'s. Reports every fault at once.
    pub fn bind_sources(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        saved: &Record<SavedIngestion>,
        given: Vec<IngestionSource>,
    ) -> Result<Vec<Bound>> {
        let rights = self.rights(caller, metalake.id)?;
        given.iter().take(MOST_SOURCES).try_for_each(|source| self.authorize_source(&rights, source))?;
        check_name("name", &saved.name)?;
        if !(1..=MOST_SOURCES).contains(&given.len()) {
            return Err(Error::invalid(
                "sources",
                format!("an ingestion needs from 1 to {MOST_SOURCES} sources"),
            ));
        }
        let predecessors = self.predecessors(saved, &given)?;
        let (mut bound, mut violations) = (Vec::<Bound>::new(), Vec::new());
        for (index, (source, before)) in given.into_iter().zip(predecessors).enumerate() {
            let mut faults = Filter::new(source.filter.as_ref()).err().unwrap_or_default();
            faults.extend(Marks::new(&source).err().unwrap_or_default());
            faults.extend(Threshold::of(&source).check());
            if !source.catalog.is_empty()
                && bound.iter().any(|earlier| earlier.source.catalog == source.catalog)
            {
                faults.push(Violation::new(
                    "catalog",
                    format!("catalog {} is named by an earlier source too", source.catalog),
                ));
            }
            match self.bind_source(caller, metalake, source, before) {
                Ok(source) => bound.push(source),
                Err(error) if error.violations.is_empty() => return Err(error),
                Err(error) => faults.extend(error.violations),
            }
            violations.extend(Error::violating(faults).within(&format!("sources[{index}]")).violations);
        }
        Error::check(violations).map(|()| bound)
    }

    /// For each new source, the connection that was made for the source that it replaces.
    fn predecessors(
        &mut self,
        saved: &Record<SavedIngestion>,
        given: &[IngestionSource],
    ) -> Result<Vec<Option<Record<Connection>>>> {
        type Likeness = fn(&'static Provider, &IngestionSource, &Bound) -> bool;
        let same_name: Likeness = |_, new, old| !new.catalog.is_empty() && new.catalog == old.source.catalog;
        let same_endpoint: Likeness = |provider, new, old| {
            old.connection.as_ref().is_some_and(|old| {
                endpoint_of(provider, &old.body.properties) == endpoint_of(provider, &new.properties)
            })
        };
        let has_moved: Likeness = |provider, new, old| {
            provider.reach != Reach::OneCatalog && new.catalog_prefix == old.source.catalog_prefix
        };

        let mut unmatched = self.saved_sources(saved)?;
        unmatched.retain(|old| old.owns_connection);
        let mut matches = vec![None; given.len()];
        for is_like in [same_name, same_endpoint, has_moved] {
            for (new, matched) in given
                .iter()
                .zip(&mut matches)
                .filter(|(new, matched)| matched.is_none() && new.connection.is_empty())
            {
                let is_match = |old: &Bound| {
                    old.provider.is_some_and(|provider| {
                        provider.is_named(&new.provider) && is_like(provider, new, old)
                    })
                };
                *matched =
                    unmatched.iter().position(is_match).and_then(|place| unmatched.remove(place).connection);
            }
        }
        Ok(matches)
    }

    fn bind_source(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        mut source: IngestionSource,
        before: Option<Record<Connection>>,
    ) -> Result<Bound> {
        let shared = Some(&source.connection).filter(|name| !name.is_empty());
        let shared = shared.map(|name| self.named_connection(metalake, name)).transpose()?;
        let provider = match (source.provider.as_str(), &shared) {
            ("", None) => return self.bind_registered(metalake, source),
            ("", Some(shared)) => self.core.provider(&shared.body.provider)?,
            (name, _) => self.core.provider(name)?,
        };
        source.provider = provider.name.into();
        let mut faults = check_reach(provider.reach, provider.name, &source)
            .err()
            .map(|error| error.violations)
            .unwrap_or_default();
        let owns_connection = shared.is_none();
        let mut connection = shared.or(before).unwrap_or_else(|| {
            Record::new(
                metalake.id,
                "",
                Connection { provider: provider.name.into(), ..Connection::default() },
            )
        });
        match self.take_settings(caller, provider, &mut source, &mut connection, owns_connection) {
            Ok(()) => {}
            Err(error) if error.violations.is_empty() => return Err(error),
            Err(error) => faults.extend(error.violations),
        }
        source.connection.clone_from(&connection.name);
        Error::check(faults).map(|()| Bound {
            source,
            provider: Some(provider),
            connection: Some(connection),
            owns_connection,
        })
    }

    /// Moves connection settings from the source to its connection, and checks them.
    fn take_settings(
        &mut self,
        caller: &Caller,
        provider: &'static Provider,
        source: &mut IngestionSource,
        connection: &mut Record<Connection>,
        is_own: bool,
    ) -> Result<()> {
        if source.properties.contains_key(common::REMOTE_CATALOG.key) {
            return Err(Error::invalid(
                "properties.remote-catalog",
                "choose an ingestion's catalogs with `catalogs`",
            ));
        }
        let is_per_catalog = |key: &str| provider.setting(key).is_some_and(|setting| setting.per_catalog);
        let (per_catalog, mut settings): (Properties, Properties) =
            std::mem::take(&mut source.properties).into_iter().partition(|(key, _)| is_per_catalog(key));
        source.properties = per_catalog;
        let metalake_id = connection.metalake_id;
        let Connection { properties, provider: its_provider, .. } = &mut connection.body;
        let before: Properties = properties.clone().into_iter().chain(source.properties.clone()).collect();
        if is_own {
            carry_secrets(provider, properties, &mut settings, |_| true)?;
            *properties = settings;
        } else if its_provider != provider.name {
            return Err(Error::invalid(
                "connection",
                format!("connection {} is for {its_provider}, not {}", connection.name, provider.name),
            ));
        } else if let Some(key) = settings.keys().next() {
            return Err(Error::invalid(
                format!("properties.{key}"),
                format!("`{key}` cannot stand beside `connection`, which has the settings"),
            ));
        }
        let all: Properties = properties.clone().into_iter().chain(source.properties.clone()).collect();
        self.check_secret_references(caller, metalake_id, provider, &before, &all)?;
        let all = self.resolve_secrets(metalake_id, &all)?;
        self.core.check_settings(provider, &all, Unknown::Refuse(SOURCE_KEYS)).map(drop)
    }

    fn bind_registered(&mut self, metalake: &Record<Metalake>, source: IngestionSource) -> Result<Bound> {
        if let Some(key) = source.properties.keys().next() {
            let hint = tarn_connector::did_you_mean(key, SOURCE_KEYS[5..].iter().copied().chain(["name"]));
            return Err(Error::invalid(
                format!("properties.{key}"),
                format!("a registered catalog takes no `{key}` here. {hint}"),
            ));
        }
        check_reach(Reach::OneCatalog, "a registered catalog", &source)?;
        if self.find::<Catalog>(metalake.id, &source.catalog)?.is_none() {
            return Err(Error::invalid(
                "catalog",
                format!("catalog {} is not registered; see `tarn catalog list`", source.catalog),
            ));
        }
        Ok(Bound { source, provider: None, connection: None, owns_connection: false })
    }
}

/// Refuses the fields that mean nothing for what the source reaches.
fn check_reach(reach: Reach, subject: &str, source: &IngestionSource) -> Result<()> {
    let choosing = [
        ("catalogs", !source.catalogs.is_empty()),
        ("exclude_catalogs", source.exclude_catalogs.is_some()),
        ("catalog_prefix", !source.catalog_prefix.is_empty()),
    ];
    let misplaced =
        choosing.iter().find(|(_, is_given)| *is_given && !matches!(reach, Reach::ManyCatalogs { .. }));
    if let Some((field, _)) = misplaced {
        return Err(Error::invalid(
            *field,
            format!("`{field}` is for sources with many catalogs, which {subject} is not; use `filter`"),
        ));
    }
    match (reach, source.catalog.is_empty()) {
        (Reach::OneCatalog, true) => {
            Err(Error::invalid("catalog", format!("{subject} needs `catalog`: the name to register")))
        }
        (Reach::OneCatalog, false) => check_name("catalog", &source.catalog),
        (Reach::Buckets, false) => {
            Err(Error::invalid("catalog", format!("{subject} lists buckets, and takes no `catalog`")))
        }
        (_, false) => Err(Error::invalid(
            "catalog",
            format!("{subject} registers each catalog under its own name; choose them with `catalogs`"),
        )),
        (_, true) => check_name("catalog_prefix", &format!("{}x", source.catalog_prefix)),
    }
}

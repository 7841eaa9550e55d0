use std::sync::Arc;

use tarn_proto::{AssetKind, Capability, CatalogType};

use crate::{Connector, HostPolicy, Result, Setting, Settings, Shelf, common};

/// How a source treats the case of schema and asset names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    /// `Ledger` and `ledger` can both exist.
    Sensitive,
    /// Both spellings find the same object.
    Insensitive,
}

/// What one connection reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    OneCatalog,
    /// Each Tarn catalog names one of them in its `remote-catalog` property.
    ManyCatalogs {
        excluded_by_default: &'static [&'static str],
    },
    /// No catalog at all: the provider is only an ingestion's source. Each bucket's `short_name`
    /// is its URL, such as `s3://lake`.
    Buckets,
}

/// What a connector is made from.
pub struct Context<'a> {
    /// Already checked against the provider's declaration.
    pub settings: &'a Settings,
    pub host: &'a Arc<HostPolicy>,
    pub shelf: &'a Arc<dyn Shelf>,
}

/// A kind of source, declared as data. Validation, help text and the contract tests all read this.
pub struct Provider {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub description: &'static str,
    pub catalog_type: CatalogType,
    pub reach: Reach,
    pub case: Case,
    pub nested_schemas: bool,
    /// Beyond [`common::ALL`]. A setting with a common one's key replaces it.
    pub settings: &'static [Setting],
    pub schema_capabilities: &'static [Capability],
    /// Every kind that the provider holds, with what it can do beyond list and get.
    pub assets: &'static [(AssetKind, &'static [Capability])],
    /// The calls that list a schema. Kinds that the source lists together share one.
    pub listings: &'static [&'static [AssetKind]],
    /// Starts of property keys that change with the data, such as statistics. They are kept up to
    /// date, but are no change to the asset.
    pub volatile_properties: &'static [&'static str],
    /// Where the settings point, without credentials. Equal endpoints mean the same system.
    pub endpoint: fn(&Settings) -> String,
    /// Checks the settings and builds a connector, without contacting the source.
    pub connect: fn(&Context<'_>) -> Result<Arc<dyn Connector>>,
}

impl Provider {
    pub fn is_named(&self, name: &str) -> bool {
        [self.name].iter().chain(self.aliases).any(|known| known.eq_ignore_ascii_case(name))
    }

    pub fn all_settings(&self) -> impl Iterator<Item = &'static Setting> {
        let own = self.settings;
        own.iter().chain(common::ALL.iter().filter(move |shared| own.iter().all(|it| it.key != shared.key)))
    }

    /// Finds a setting by its key or an alias.
    pub fn setting(&self, key: &str) -> Option<&'static Setting> {
        self.all_settings().find(|setting| setting.key == key || setting.aliases.contains(&key))
    }

    pub fn holds(&self, kind: AssetKind) -> bool {
        self.assets.iter().any(|(held, _)| *held == kind)
    }

    pub fn can(&self, kind: AssetKind, capability: Capability) -> bool {
        self.assets.iter().any(|(held, capabilities)| *held == kind && capabilities.contains(&capability))
    }

    pub fn has_many_catalogs(&self) -> bool {
        matches!(self.reach, Reach::ManyCatalogs { .. })
    }

    pub fn describe(&self) -> tarn_proto::Provider {
        let numbers = |capabilities: &[Capability]| capabilities.iter().map(|&it| it.into()).collect();
        let assets = self.assets.iter().map(|&(kind, capabilities)| tarn_proto::AssetCapabilities {
            kind: kind.into(),
            capabilities: numbers(capabilities),
        });
        tarn_proto::Provider {
            name: format!("providers/{}", self.name),
            aliases: self.aliases.iter().map(ToString::to_string).collect(),
            description: self.description.into(),
            catalog_type: self.catalog_type.into(),
            settings: self.all_settings().map(Setting::describe).collect(),
            schema_capabilities: numbers(self.schema_capabilities),
            assets: assets.collect(),
            case_sensitive: self.case == Case::Sensitive,
            nested_schemas: self.nested_schemas,
            many_catalogs: self.has_many_catalogs(),
        }
    }
}

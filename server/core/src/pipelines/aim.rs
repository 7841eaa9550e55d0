//! A declared destination, with its defaults filled in. Nothing is looked up here.

use tarn_connector::secrets::mask_value;
use tarn_proto::{
    AssetKind, DeltaDestination, MongoDestination, Pipeline, PostgresDestination,
    destination::Kind,
    names::{self, AssetName, SchemaName},
};
use url::Url;

use crate::{Error, Result, lineage::Product, managed::complete_name, secrets::Reference};

const POSTGRES_SCHEMES: &[&str] = &["postgres://", "postgresql://", "jdbc:postgresql://"];
const MONGO_SCHEMES: &[&str] = &["mongodb://"];
const POSTGRES_PORT: u16 = 5432;
const MONGO_PORT: u16 = 27017;
const LONGEST_PART: usize = 255;
const LONGEST_URL: usize = 4096;

#[derive(Clone)]
#[allow(clippy::large_enum_variant)]
pub(super) enum Aim {
    Delta {
        table: AssetName,
        unity: Option<AssetName>,
    },
    /// A table of a registered PostgreSQL catalog.
    Registered(AssetName),
    Postgres {
        login: Login,
        schema: String,
        table: String,
    },
    Mongo {
        login: Login,
        database: String,
        collection: String,
    },
}

/// It holds references to secrets, and no secret itself.
#[derive(Clone)]
pub(super) struct Login {
    pub url: String,
    pub password: String,
    pub ca_cert: String,
}

fn has_password(url: &str) -> bool {
    let address = url.split_once("://").map_or(url, |(_, rest)| rest).split('?').next().unwrap_or_default();
    address.rsplit_once('@').is_some_and(|(user, _)| user.contains(':')) || mask_value(url) != url
}

impl Login {
    /// No message repeats a value, which could be a password.
    fn checked(self, schemes: &[&str]) -> Result<Self> {
        let is_plain = Reference::parse(&self.url).is_none();
        let (field, problem) = if self.url.len() > LONGEST_URL || self.url.contains(char::is_control) {
            ("url", format!("a URL has at most {LONGEST_URL} bytes, and no control character"))
        } else if is_plain && self.url.contains("${") {
            (
                "url",
                "write a reference as ${secret:NAME.KEY}, in place of the whole URL or the password"
                    .to_owned(),
            )
        } else if is_plain && !schemes.iter().any(|scheme| self.url.starts_with(scheme)) {
            ("url", format!("the URL must start with {}, or be ${{secret:NAME.KEY}}", schemes.join(" or ")))
        } else if is_plain && has_password(&self.url) {
            let advice = "save it with `tarn secret create`, and give ${secret:NAME.KEY} as the password";
            ("url", format!("a pipeline's URL holds no password; {advice}"))
        } else if !self.password.is_empty() && Reference::parse(&self.password).is_none() {
            (
                "password",
                "save the password with `tarn secret create`, and give ${secret:NAME.KEY}".to_owned(),
            )
        } else {
            return Ok(self);
        };
        Err(Error::invalid(field, problem))
    }
}

fn check_part(field: &str, part: &str) -> Result<()> {
    if part.len() <= LONGEST_PART && !part.contains('\0') {
        return Ok(());
    }
    Err(Error::invalid(
        field,
        format!("a name in `{field}` has at most {LONGEST_PART} bytes, and no NUL character"),
    ))
}

/// Empty text stands for the pipeline's own name.
fn parts_of(field: &str, text: &str, pipeline: &str) -> Result<Vec<String>> {
    if text.is_empty() {
        return Ok(vec![pipeline.to_owned()]);
    }
    let parts = names::parse_full_name(text).map_err(|error| Error::invalid(field, error.to_string()))?;
    parts.iter().try_for_each(|part| check_part(field, part))?;
    Ok(parts)
}

fn table_in_catalog(field: &str, text: &str, home: &SchemaName) -> Result<AssetName> {
    let parts = parts_of(field, text, "")?;
    if parts.len() != 3 {
        return Err(Error::invalid(
            field,
            format!("write `{field}` as CATALOG.SCHEMA.TABLE, in a registered catalog"),
        ));
    }
    complete_name(parts, AssetKind::Table, home)
}

fn parts_of_table(name: &AssetName) -> Vec<String> {
    name.schema.parts().chain([name.name.as_str()]).map(str::to_owned).collect()
}

impl Aim {
    pub fn of(metalake: &str, name: &str, pipeline: &Pipeline) -> Result<Self> {
        let home = SchemaName::general(metalake);
        let (field, aim) = match pipeline.destination.clone().and_then(|destination| destination.kind) {
            None => ("destination", Self::delta(&home, name, &DeltaDestination::default())),
            Some(Kind::Delta(delta)) => ("destination.delta", Self::delta(&home, name, &delta)),
            Some(Kind::Postgres(postgres)) => ("destination.postgres", Self::postgres(&home, name, postgres)),
            Some(Kind::Mongo(mongo)) => ("destination.mongo", Self::mongo(name, mongo)),
        };
        aim.map_err(|error| error.within(field))
    }

    fn delta(home: &SchemaName, name: &str, given: &DeltaDestination) -> Result<Self> {
        let parts = parts_of("table", &given.table, name)?;
        if parts.len() > 3 {
            return Err(Error::invalid("table", "write a managed table as [[CATALOG.]SCHEMA.]TABLE"));
        }
        let unity = Some(&given.unity_table).filter(|text| !text.is_empty());
        Ok(Self::Delta {
            table: complete_name(parts, AssetKind::Table, home)?,
            unity: unity.map(|text| table_in_catalog("unity_table", text, home)).transpose()?,
        })
    }

    fn postgres(home: &SchemaName, name: &str, given: PostgresDestination) -> Result<Self> {
        let PostgresDestination { table, url, password, ca_cert } = given;
        if url.is_empty() {
            if !password.is_empty() || !ca_cert.is_empty() {
                let problem = "a password or a certificate goes with a URL; a registered catalog has its own";
                return Err(Error::invalid("url", problem));
            }
            return table_in_catalog("table", &table, home).map(Self::Registered);
        }
        let login = Login { url, password, ca_cert }.checked(POSTGRES_SCHEMES)?;
        match parts_of("table", &table, name)?.as_slice() {
            [table] => Ok(Self::Postgres { login, schema: "public".into(), table: table.clone() }),
            [schema, table] => Ok(Self::Postgres { login, schema: schema.clone(), table: table.clone() }),
            _ => Err(Error::invalid("table", "with a URL, write `table` as [SCHEMA.]TABLE")),
        }
    }

    fn mongo(name: &str, given: MongoDestination) -> Result<Self> {
        let MongoDestination { url, password, database, collection, ca_cert } = given;
        let login = Login { url, password, ca_cert }.checked(MONGO_SCHEMES)?;
        check_part("database", &database)?;
        check_part("collection", &collection)?;
        let collection = if collection.is_empty() { name.to_owned() } else { collection };
        Ok(Self::Mongo { login, database, collection })
    }

    pub fn login(&self) -> Option<&Login> {
        match self {
            Self::Postgres { login, .. } | Self::Mongo { login, .. } => Some(login),
            Self::Delta { .. } | Self::Registered(_) => None,
        }
    }

    pub fn parts(&self) -> Vec<String> {
        match self {
            Self::Delta { table, .. } | Self::Registered(table) => parts_of_table(table),
            Self::Postgres { schema, table, .. } => vec![schema.clone(), table.clone()],
            Self::Mongo { database, collection, .. } => {
                [database, collection].into_iter().filter(|part| !part.is_empty()).cloned().collect()
            }
        }
    }

    /// For lineage. A URL that is a secret is in none.
    pub fn written(&self) -> Option<Product> {
        let Some(login) = self.login() else { return Some(Product::Table(self.parts())) };
        let url = Url::parse(login.url.trim_start_matches("jdbc:")).ok()?;
        let (host, in_url) = (url.host_str()?, url.path().trim_start_matches('/'));
        let (namespace, name) = match self {
            Self::Mongo { database, collection, .. } => (
                format!("mongodb://{host}:{}", url.port().unwrap_or(MONGO_PORT)),
                format!("{}.{collection}", if database.is_empty() { in_url } else { database.as_str() }),
            ),
            _ => (
                format!("postgres://{host}:{}", url.port().unwrap_or(POSTGRES_PORT)),
                format!(
                    "{}.{}",
                    if in_url.is_empty() { url.username() } else { in_url },
                    self.parts().join(".")
                ),
            ),
        };
        Some(Product::Dataset { namespace, name })
    }

    /// For messages.
    pub fn words(&self) -> String {
        let noun = if matches!(self, Self::Mongo { .. }) { "collection" } else { "table" };
        format!("{noun} {}", names::full_name(self.parts()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn postgres(url: &str, password: &str) -> Result<Aim> {
        let given = PostgresDestination { url: url.into(), password: password.into(), ..Default::default() };
        Aim::postgres(&SchemaName::general("m"), "orders", given)
    }

    #[test]
    fn a_password_is_only_ever_a_reference() {
        for (url, password) in
            [("postgres://u@db:5432/shop?user=a@b", "${secret:pg.password}"), ("${secret:pg.url}", "")]
        {
            assert_eq!(postgres(url, password).map(|aim| aim.parts()).unwrap(), ["public", "orders"]);
        }
        for (url, password) in [
            ("postgres://u:CANARY@db/shop", ""),
            ("postgres://u:CANARY x@db/shop", ""),
            ("postgres://u@db/shop?password=CANARY", ""),
            ("postgres://u:${secret:CANARY.p}@db/shop", ""),
            ("u:CANARY@db", ""),
            ("postgres://u@db/shop", "CANARY"),
        ] {
            assert!(!postgres(url, password).err().unwrap().message.contains("CANARY"), "{url}");
        }
    }
}

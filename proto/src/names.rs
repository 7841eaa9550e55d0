//! The two spellings of a name: resource names for programs, and dotted names for people.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::AssetKind;

/// The provider of the catalogs whose contents Tarn keeps itself.
pub const MANAGED_PROVIDER: &str = "tarn";
/// The managed catalog that short names mean. It is made on first use, and so is its [`DEFAULT_SCHEMA`].
pub const GENERAL: &str = "General";
pub const DEFAULT_SCHEMA: &str = "default";

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not a valid name: {problem}")]
pub struct NameError {
    text: String,
    problem: String,
}

impl NameError {
    fn new(text: &str, problem: impl Into<String>) -> Self {
        Self { text: text.chars().take(200).collect(), problem: problem.into() }
    }
}

fn is_plain(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '-'
}

/// Joins parts with dots, putting backticks around those that need them.
pub fn full_name<S: AsRef<str>>(parts: impl IntoIterator<Item = S>) -> String {
    let mut name = String::new();
    for part in parts {
        let part = part.as_ref();
        if !name.is_empty() {
            name.push('.');
        }
        if !part.is_empty() && part.chars().all(is_plain) {
            name.push_str(part);
        } else {
            name.extend(["`", &part.replace('`', "``"), "`"]);
        }
    }
    name
}

/// Splits a dotted name. A part needs backticks only if it holds a dot or a backtick.
pub fn parse_full_name(text: &str) -> Result<Vec<String>, NameError> {
    let mut parts = Vec::new();
    let mut letters = text.chars().peekable();
    loop {
        let mut part = String::new();
        if letters.next_if_eq(&'`').is_some() {
            loop {
                match letters.next() {
                    Some('`') if letters.next_if_eq(&'`').is_none() => break,
                    Some(letter) => part.push(letter),
                    None => return Err(NameError::new(text, "a backtick is not closed")),
                }
            }
        } else {
            part.extend(std::iter::from_fn(|| letters.next_if(|letter| !matches!(letter, '.' | '`'))));
        }
        if part.is_empty() {
            return Err(NameError::new(text, "it has an empty part"));
        }
        parts.push(part);
        match letters.next() {
            None => return Ok(parts),
            Some('.') => {}
            Some(_) => return Err(NameError::new(text, "backticks go around a whole part")),
        }
    }
}

/// One part as it stands in a resource name.
pub fn escape(part: &str) -> impl fmt::Display {
    utf8_percent_encode(part, ESCAPED)
}

/// The segments of a resource name, read from the left.
struct Segments<'a> {
    text: &'a str,
    shape: &'static str,
    rest: std::str::Split<'a, char>,
}

impl<'a> Segments<'a> {
    fn parse<T>(
        text: &'a str,
        shape: &'static str,
        read: impl FnOnce(&mut Self) -> Result<T, NameError>,
    ) -> Result<T, NameError> {
        let mut segments = Self { text, shape, rest: text.split('/') };
        let name = read(&mut segments)?;
        segments.rest.next().map_or(Ok(name), |_| Err(segments.mismatch()))
    }

    fn mismatch(&self) -> NameError {
        NameError::new(self.text, format!("expected {}", self.shape))
    }

    fn next(&mut self) -> Result<&'a str, NameError> {
        self.rest.next().ok_or_else(|| self.mismatch())
    }

    fn raw(&mut self, collection: &str) -> Result<&'a str, NameError> {
        if self.next()? == collection { self.next() } else { Err(self.mismatch()) }
    }

    fn part(&mut self, collection: &str) -> Result<String, NameError> {
        self.raw(collection).and_then(|raw| self.unescape(raw))
    }

    fn unescape(&self, raw: &str) -> Result<String, NameError> {
        match percent_decode_str(raw).decode_utf8() {
            Ok(part) if part.is_empty() => Err(NameError::new(self.text, "it has an empty part")),
            Ok(part) if part.contains('\0') => Err(NameError::new(self.text, "it holds a NUL character")),
            Ok(part) => Ok(part.into_owned()),
            Err(_) => Err(NameError::new(self.text, "an escape is not UTF-8")),
        }
    }

    fn catalog(&mut self) -> Result<CatalogName, NameError> {
        Ok(CatalogName { metalake: self.part("metalakes")?, catalog: self.part("catalogs")? })
    }

    fn schema(&mut self) -> Result<SchemaName, NameError> {
        let catalog = self.catalog()?;
        let path =
            self.raw("schemas")?.split('.').map(|level| self.unescape(level)).collect::<Result<_, _>>()?;
        Ok(SchemaName { catalog, path })
    }

    fn asset(&mut self) -> Result<AssetName, NameError> {
        let schema = self.schema()?;
        let word = self.next()?.strip_suffix('s');
        let kind = AssetKind::IN_SCHEMA.into_iter().find(|kind| Some(kind.word()) == word);
        let kind = kind.ok_or_else(|| self.mismatch())?;
        let name = self.next().and_then(|raw| self.unescape(raw))?;
        Ok(AssetName { schema, kind, name })
    }
}

/// `metalakes/M`.
pub fn metalake(metalake: &str) -> String {
    format!("metalakes/{}", escape(metalake))
}

pub fn parse_metalake(text: &str) -> Result<String, NameError> {
    Segments::parse(text, "metalakes/METALAKE", |segments| segments.part("metalakes"))
}

/// The last part of a resource name, unescaped.
pub fn last_part(name: &str) -> String {
    percent_decode_str(name.rsplit('/').next().unwrap_or(name)).decode_utf8_lossy().into_owned()
}

/// The collections directly under a metalake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    Catalogs,
    Connections,
    Ingestions,
    Runs,
    Buckets,
    Jobs,
    Webhooks,
    Users,
    Groups,
    Roles,
    Tags,
    Policies,
    Secrets,
    Taps,
    Pipelines,
    Labels,
    Onboardings,
}

impl Collection {
    fn spelling(self) -> (&'static str, &'static str) {
        match self {
            Self::Catalogs => ("catalogs", "metalakes/METALAKE/catalogs/CATALOG"),
            Self::Connections => ("connections", "metalakes/METALAKE/connections/CONNECTION"),
            Self::Ingestions => ("ingestions", "metalakes/METALAKE/ingestions/INGESTION"),
            Self::Runs => ("runs", "metalakes/METALAKE/runs/RUN"),
            Self::Buckets => ("buckets", "metalakes/METALAKE/buckets/BUCKET"),
            Self::Jobs => ("jobs", "metalakes/METALAKE/jobs/JOB"),
            Self::Webhooks => ("webhooks", "metalakes/METALAKE/webhooks/WEBHOOK"),
            Self::Users => ("users", "metalakes/METALAKE/users/USER"),
            Self::Groups => ("groups", "metalakes/METALAKE/groups/GROUP"),
            Self::Roles => ("roles", "metalakes/METALAKE/roles/ROLE"),
            Self::Tags => ("tags", "metalakes/METALAKE/tags/TAG"),
            Self::Policies => ("policies", "metalakes/METALAKE/policies/POLICY"),
            Self::Secrets => ("secrets", "metalakes/METALAKE/secrets/SECRET"),
            Self::Taps => ("taps", "metalakes/METALAKE/taps/TAP"),
            Self::Pipelines => ("pipelines", "metalakes/METALAKE/pipelines/PIPELINE"),
            Self::Labels => ("labels", "metalakes/METALAKE/labels/LABEL"),
            Self::Onboardings => ("onboardings", "metalakes/METALAKE/onboardings/ONBOARDING"),
        }
    }

    pub fn name(self, metalake: &str, member: &str) -> String {
        format!("metalakes/{}/{}/{}", escape(metalake), self.spelling().0, escape(member))
    }

    /// Returns the metalake and the member.
    pub fn parse(self, text: &str) -> Result<(String, String), NameError> {
        let (collection, shape) = self.spelling();
        Segments::parse(text, shape, |segments| Ok((segments.part("metalakes")?, segments.part(collection)?)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CatalogName {
    pub metalake: String,
    pub catalog: String,
}

impl CatalogName {
    pub fn new(metalake: impl Into<String>, catalog: impl Into<String>) -> Self {
        Self { metalake: metalake.into(), catalog: catalog.into() }
    }

    pub fn parse(text: &str) -> Result<Self, NameError> {
        Segments::parse(text, Collection::Catalogs.spelling().1, Segments::catalog)
    }

    pub fn schema(&self, path: Vec<String>) -> SchemaName {
        SchemaName { catalog: self.clone(), path }
    }
}

impl fmt::Display for CatalogName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "metalakes/{}/catalogs/{}", escape(&self.metalake), escape(&self.catalog))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaName {
    pub catalog: CatalogName,
    pub path: Vec<String>,
}

impl SchemaName {
    /// `General.default`.
    pub fn general(metalake: impl Into<String>) -> Self {
        CatalogName::new(metalake, GENERAL).schema(vec![DEFAULT_SCHEMA.into()])
    }

    pub fn parse(text: &str) -> Result<Self, NameError> {
        Segments::parse(text, "metalakes/METALAKE/catalogs/CATALOG/schemas/SCHEMA", Segments::schema)
    }

    pub fn asset(&self, kind: AssetKind, name: impl Into<String>) -> AssetName {
        AssetName { schema: self.clone(), kind, name: name.into() }
    }

    /// What a dotted name means from here: `t` is in this schema, and `s.t` in this catalog.
    pub fn complete(&self, kind: AssetKind, parts: &[String]) -> Option<AssetName> {
        let (name, above) = parts.split_last()?;
        let schema = match above {
            [] => self.clone(),
            [_] => self.catalog.schema(above.to_vec()),
            [catalog, path @ ..] => CatalogName::new(&self.catalog.metalake, catalog).schema(path.to_vec()),
        };
        Some(schema.asset(kind, name))
    }

    pub fn parts(&self) -> impl Iterator<Item = &str> {
        [&self.catalog.catalog].into_iter().chain(&self.path).map(String::as_str)
    }

    pub fn full_name(&self) -> String {
        full_name(self.parts())
    }
}

impl fmt::Display for SchemaName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/schemas", self.catalog)?;
        let mut separator = '/';
        for level in &self.path {
            write!(out, "{separator}{}", escape(level))?;
            separator = '.';
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssetName {
    pub schema: SchemaName,
    pub kind: AssetKind,
    pub name: String,
}

impl AssetName {
    pub fn parse(text: &str) -> Result<Self, NameError> {
        let shape =
            "metalakes/METALAKE/catalogs/CATALOG/schemas/SCHEMA/tables/TABLE, or the like for another kind";
        Segments::parse(text, shape, Segments::asset)
    }

    /// Returns the model, and the version's number or alias.
    pub fn parse_model_version(text: &str) -> Result<(Self, String), NameError> {
        let shape = "metalakes/METALAKE/catalogs/CATALOG/schemas/SCHEMA/models/MODEL/versions/VERSION";
        Segments::parse(text, shape, |segments| Ok((segments.asset()?, segments.part("versions")?)))
    }

    pub fn model_version(&self, version: &str) -> String {
        format!("{self}/versions/{}", escape(version))
    }

    pub fn full_name(&self) -> String {
        full_name(self.schema.parts().chain([self.name.as_str()]))
    }
}

impl fmt::Display for AssetName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}s/{}", self.schema, self.kind.word(), escape(&self.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AWKWARD: [&str; 7] = ["a.b", "a b+c", "a/b", "100%", "tick`tock", "Größe", ".."];

    #[test]
    fn awkward_parts_survive_both_spellings() {
        for part in AWKWARD {
            let name = CatalogName::new(part, part)
                .schema(vec![part.into(), "x".into()])
                .asset(AssetKind::View, part);
            assert_eq!(AssetName::parse(&name.to_string()).unwrap(), name);
            assert_eq!(parse_full_name(&name.full_name()).unwrap(), [part, part, "x", part]);
        }
    }

    #[test]
    fn only_parts_that_need_backticks_get_them() {
        assert_eq!(full_name(["shop-1", "größe_2", "a.b", "x`y"]), "shop-1.größe_2.`a.b`.`x``y`");
    }

    #[test]
    fn a_dot_inside_a_level_differs_from_a_dot_between_levels() {
        let catalog = CatalogName::new("m", "c");
        assert_eq!(catalog.schema(vec!["a.b".into()]).to_string(), "metalakes/m/catalogs/c/schemas/a%2Eb");
        assert_eq!(
            catalog.schema(vec!["a".into(), "b".into()]).to_string(),
            "metalakes/m/catalogs/c/schemas/a.b"
        );
    }

    #[test]
    fn a_short_name_takes_the_missing_parts_from_its_home() {
        let home = SchemaName::general("m");
        let meant = |text| home.complete(AssetKind::Flow, &parse_full_name(text).unwrap()).unwrap();
        assert_eq!(meant("f").to_string(), "metalakes/m/catalogs/General/schemas/default/flows/f");
        assert_eq!(meant("s.f").full_name(), "General.s.f");
        assert_eq!(meant("c.s.inner.f").schema.path, ["s", "inner"]);
        assert_eq!(home.complete(AssetKind::Flow, &[]), None);
    }

    #[test]
    fn malformed_names_are_refused() {
        for text in ["", "a..b", "a.", "`a", "`a`b", "a`b`", "``"] {
            assert!(parse_full_name(text).is_err(), "{text}");
        }
        for tail in
            ["", "/catalogs", "/catalogs/", "/catalogs/%00", "/catalogs/%ff", "/catalogs/c/x", "/runs/c"]
        {
            assert!(CatalogName::parse(&format!("metalakes/m{tail}")).is_err(), "{tail}");
        }
    }
}

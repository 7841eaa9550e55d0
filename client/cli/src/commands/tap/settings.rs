//! The flags that say what a tap is.

use std::{collections::BTreeMap, path::PathBuf};

use clap::Args;
use tarn_proto::{
    Properties, Tap, TapColumn, TapNames, TapParameter, TapValues, names, tap_parameter::Value,
};

use crate::{
    Failure,
    commands::masks::paths_of,
    config::{self, env::expanded},
    failure::Result,
};

#[derive(Args)]
pub struct TapSettings {
    /// A Python file that defines fetch()
    #[arg(long, value_name = "FILE", conflicts_with = "endpoint")]
    script: Option<PathBuf>,
    /// An http or https URL that answers with records
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// A package that the script imports, such as polars==1.9.0. Repeatable, and replaces the earlier ones
    #[arg(long, value_name = "REQUIREMENT")]
    package: Vec<String>,
    /// The secret whose keys it is given. Empty means none
    #[arg(long, value_name = "NAME")]
    secret: Option<String>,
    /// The pipeline that lands its records. Empty means none
    #[arg(long, value_name = "NAME")]
    pipeline: Option<String>,
    /// A parameter, in which {{TODAY}} becomes the day of the run. Repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    param: Vec<String>,
    /// A parameter that is a list. Repeatable
    #[arg(long, value_name = "KEY=A,B,C")]
    list_param: Vec<String>,
    /// A parameter that lists the values which a column has at each run. Repeatable
    #[arg(long, alias = "param-from-table", value_name = "KEY=TABLE.COLUMN")]
    column_param: Vec<String>,
    /// A tap whose data it reads, in place of those that are inferred. Repeatable. Empty means none
    #[arg(long, value_name = "TAP", value_delimiter = ',')]
    depends_on: Vec<String>,
    /// Its label. Empty means none
    #[arg(long, value_name = "NAME")]
    label: Option<String>,
    /// What it fetches
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
}

#[derive(Args)]
pub struct Removals {
    /// Remove a parameter. Repeatable
    #[arg(long, value_name = "KEY")]
    remove_param: Vec<String>,
    /// Remove all its packages
    #[arg(long, conflicts_with = "package")]
    no_packages: bool,
    /// Go back to inferring the taps that it reads
    #[arg(long, conflicts_with = "depends_on")]
    infer_depends_on: bool,
}

#[derive(Args)]
pub struct Overrides {
    /// A parameter for this once, in place of the tap's own or beside them. Repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    param: Vec<String>,
}

/// Not left to clap, whose errors quote the value.
fn pairs(flag: &str, typed: &[String]) -> Result<Properties> {
    let mut pairs = Properties::new();
    for pair in typed {
        let Some((key, value)) = pair.split_once('=') else {
            return Err(Failure::Usage(format!("write each {flag} as KEY=VALUE")));
        };
        if pairs.insert(key.to_owned(), expanded(value)?).is_some() {
            return Err(given_twice(key));
        }
    }
    Ok(pairs)
}

fn given_twice(key: &str) -> Failure {
    Failure::Usage(format!("the parameter {key} is given twice"))
}

pub fn filled<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    texts.map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned).collect()
}

pub fn column_of(dotted: &str) -> Result<TapColumn> {
    let parts = names::parse_full_name(dotted).map_err(|error| Failure::usage(error.to_string()))?;
    match parts.split_last() {
        Some((column, table)) if !table.is_empty() => {
            Ok(TapColumn { table: names::full_name(table), column: column.clone() })
        }
        _ => Err(Failure::usage("write a table's column as TABLE.COLUMN")),
    }
}

impl TapSettings {
    pub fn has_source(&self) -> bool {
        self.script.is_some() || self.endpoint.is_some()
    }

    fn parameters(&self) -> Result<BTreeMap<String, TapParameter>> {
        let mut values: Vec<(String, Value)> = Vec::new();
        for (key, text) in pairs("--param", &self.param)? {
            values.push((key, Value::Text(text)));
        }
        for (key, list) in pairs("--list-param", &self.list_param)? {
            values.push((key, Value::List(TapValues { values: filled(list.split(',')) })));
        }
        for (key, dotted) in pairs("--column-param", &self.column_param)? {
            values.push((key, Value::Column(column_of(&dotted)?)));
        }
        let mut parameters = BTreeMap::new();
        for (key, value) in values {
            if parameters.insert(key.clone(), TapParameter { value: Some(value) }).is_some() {
                return Err(given_twice(&key));
            }
        }
        Ok(parameters)
    }

    /// With the paths of the fields that were given. A script takes an endpoint's place, and the other way.
    pub fn parse(self) -> Result<(Tap, Vec<String>)> {
        let fields = [
            ("script", self.has_source()),
            ("endpoint", self.has_source()),
            ("packages", !self.package.is_empty() || self.endpoint.is_some()),
            ("secret", self.secret.is_some()),
            ("pipeline", self.pipeline.is_some()),
            ("depends_on", !self.depends_on.is_empty()),
            ("label", self.label.is_some()),
            ("description", self.description.is_some()),
        ];
        let parameters = self.parameters()?;
        let given = paths_of(&fields).into_iter();
        let paths = given.chain(parameters.keys().map(|key| format!("parameters.{key}"))).collect();
        let script = self.script.as_deref().map(config::read_text).transpose()?.unwrap_or_default();
        let upstream = TapNames { taps: filled(self.depends_on.iter().map(String::as_str)) };
        let tap = Tap {
            script: script.trim_start_matches('\u{feff}').to_owned(),
            endpoint: expanded(&self.endpoint.unwrap_or_default())?,
            packages: self.package,
            secret: self.secret.unwrap_or_default(),
            pipeline: self.pipeline.unwrap_or_default(),
            parameters,
            depends_on: (!self.depends_on.is_empty()).then_some(upstream),
            label: self.label.unwrap_or_default(),
            description: self.description.unwrap_or_default(),
            ..Tap::default()
        };
        Ok((tap, paths))
    }
}

impl Removals {
    /// `tap` is what the same command sets.
    pub fn paths(&self, tap: &Tap) -> Result<Vec<String>> {
        if let Some(key) = self.remove_param.iter().find(|key| tap.parameters.contains_key(key.as_str())) {
            return Err(Failure::Usage(format!("the parameter {key} is both set and removed")));
        }
        let mut paths: Vec<String> =
            self.remove_param.iter().map(|key| format!("parameters.{key}")).collect();
        paths.extend(self.no_packages.then(|| "packages".to_owned()));
        paths.extend(self.infer_depends_on.then(|| "depends_on".to_owned()));
        Ok(paths)
    }
}

impl Overrides {
    pub fn parse(&self) -> Result<Properties> {
        pairs("--param", &self.param)
    }
}

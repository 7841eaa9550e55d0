//! The arguments that creating and changing a tap share. Where Datris has a name for one, it is that.

use std::collections::BTreeMap;

use prost_types::FieldMask;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use tarn_core::Result;
use tarn_proto::{
    GenerateTapScriptRequest, Schedule, Tap, TapNames, TapParameter, names::Collection, schedule::Cadence,
    tap_parameter,
};

use crate::{
    face::{Face, call, invalid},
    mcp::tool::mask_of,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Letters, digits, `_`, `-` and `.`.
    pub name: String,
    description: Option<String>,
    /// Python that defines `fetch()`, which returns or yields a dict for each record. Each key of the secret
    /// is an environment variable, and each parameter is the variable `TARN_TAP_PARAM_<key>`.
    script: Option<String>,
    /// In place of `script`: what to fetch and from where, for the server's code model to write one.
    instruction: Option<String>,
    /// In place of `script`: an http or https URL that answers a POST with a JSON array of records.
    endpoint_url: Option<String>,
    /// What the script needs from PyPI, such as `requests` or `polars==1.9.0`.
    packages: Option<Vec<String>>,
    /// A secret that the user has saved in Tarn. Never put a credential in the script or a parameter.
    secret_name: Option<String>,
    /// The pipeline that lands the records. Without one, the tap can only be tested.
    target_pipeline: Option<String>,
    /// In a value, `{{TODAY}}` becomes the day of the run.
    parameters: Option<BTreeMap<String, String>>,
    /// When it runs by itself, while it is enabled: five fields as in cron, or six or seven as in Quartz. It
    /// takes a passed test.
    cron_expression: Option<String>,
    /// For `cron_expression`, such as `Europe/Berlin`. UTC by default.
    time_zone: Option<String>,
    /// Whether its schedule starts runs. It takes a passed test.
    enabled: Option<bool>,
    /// The taps whose tables it reads. They are inferred by default.
    depends_on: Option<Vec<String>>,
    /// Its label. Set one only if the user asks for it.
    catalog: Option<String>,
}

impl Settings {
    /// Has the code model write the script, if there is an instruction.
    pub async fn with_script(mut self, face: &Face) -> Result<Self> {
        let Some(instruction) = self.instruction.take().filter(|text| !text.is_empty()) else {
            return Ok(self);
        };
        if [&self.script, &self.endpoint_url].into_iter().flatten().any(|text| !text.is_empty()) {
            return Err(invalid("give only one of `script`, `instruction` and `endpoint_url`"));
        }
        let request = GenerateTapScriptRequest {
            parent: face.parent(),
            instruction,
            secret: self.secret_name.clone().unwrap_or_default(),
            parameters: self.parameters.clone().unwrap_or_default().into_keys().collect(),
            ..GenerateTapScriptRequest::default()
        };
        let written = call!(face.generate_tap_script(request))?;
        self.script = Some(written.script);
        self.packages.get_or_insert(written.packages);
        Ok(self)
    }

    /// The paths of what is given. A script replaces an endpoint, and an endpoint a script.
    pub fn mask(&self) -> Result<FieldMask> {
        let has_source = self.script.is_some() || self.endpoint_url.is_some();
        mask_of(&[
            ("description", self.description.is_some()),
            ("script", has_source),
            ("endpoint", has_source),
            ("packages", self.packages.is_some()),
            ("secret", self.secret_name.is_some()),
            ("pipeline", self.target_pipeline.is_some()),
            ("parameters", self.parameters.is_some()),
            ("schedule", self.cron_expression.is_some()),
            ("enabled", self.enabled.is_some()),
            ("depends_on", self.depends_on.is_some()),
            ("label", self.catalog.is_some()),
        ])
    }

    pub fn into_tap(self, metalake: &str) -> Result<Tap> {
        let time_zone = self.time_zone.unwrap_or_default();
        let schedule = match self.cron_expression.filter(|cron| !cron.is_empty()) {
            Some(cron) => {
                Some(Schedule { cadence: Some(Cadence::Cron(cron)), time_zone, ..Schedule::default() })
            }
            None if time_zone.is_empty() => None,
            None => return Err(invalid("`time_zone` goes with `cron_expression`")),
        };
        let parameters = self.parameters.unwrap_or_default().into_iter();
        let parameters = parameters
            .map(|(key, text)| (key, TapParameter { value: Some(tap_parameter::Value::Text(text)) }));
        Ok(Tap {
            name: Collection::Taps.name(metalake, &self.name),
            description: self.description.unwrap_or_default(),
            script: self.script.unwrap_or_default(),
            endpoint: self.endpoint_url.unwrap_or_default(),
            packages: self.packages.unwrap_or_default(),
            secret: self.secret_name.unwrap_or_default(),
            parameters: parameters.collect(),
            pipeline: self.target_pipeline.unwrap_or_default(),
            schedule,
            enabled: self.enabled.unwrap_or_default(),
            depends_on: self.depends_on.map(|taps| TapNames { taps }),
            label: self.catalog.unwrap_or_default(),
            ..Tap::default()
        })
    }
}

//! From a saved tap to all that the worker is told of it.

use tarn_connector::secrets::Redactor;
use tarn_proto::{MASK, Properties};
use tarn_store::Id;

use super::{SavedTap, parameters::check_values};
use crate::{
    Caller, Core, Error, Result,
    db::Db,
    record::{Body, Record},
    worker::TapSource,
};

/// A tap as it stood when its test or run began.
pub(super) struct Snapshot {
    pub record: Record<SavedTap>,
    pub runner: Caller,
    pub cursor: Option<String>,
    pub metalake: String,
}

pub(super) fn redactor_of(source: &TapSource) -> Redactor {
    Redactor::of(source.secrets.values().map(String::as_str))
}

impl Db<'_> {
    /// A parameter can be the address that the secret is sent to.
    pub(super) fn permit_overrides(
        &mut self,
        caller: &Caller,
        record: &Record<SavedTap>,
        overrides: &Properties,
    ) -> Result<()> {
        if !overrides.is_empty() {
            self.require_secret_of(caller, record.metalake_id, &record.body.tap)?;
        }
        check_values(overrides)
    }

    pub(super) fn tap_snapshot(&mut self, record: Record<SavedTap>) -> Result<Snapshot> {
        let runner = self.runner(record.id, record.body.saved_for, SavedTap::KIND)?;
        let metalake = self.item_of_tap(&record)?.metalake;
        // The owner may have left the metalake, or it may have been disabled.
        self.metalake(&runner, &metalake)?;
        Ok(Snapshot { cursor: self.tap_cursor(record.id)?, record, runner, metalake })
    }
}

impl Core {
    /// Reads its secret and its parameters' columns, with its owner's rights.
    pub(super) async fn tap_source(
        &self,
        snapshot: &Snapshot,
        overrides: Properties,
        run_id: Option<Id>,
    ) -> Result<TapSource> {
        let Snapshot { record, runner, cursor, metalake } = snapshot;
        let (tap, metalake_id) = (&record.body.tap, record.metalake_id);
        if tap.endpoint.contains(MASK) {
            let message =
                format!("the endpoint has {MASK} in place of a token; give it again with `tarn tap update`");
            return Err(Error::refused("ENDPOINT_MASKED", message));
        }
        let mut secrets = Properties::new();
        if !tap.secret.is_empty() {
            let (runner, secret) = (runner.clone(), tap.secret.clone());
            secrets = self.read(move |db| db.secret_values(&runner, metalake_id, &secret)).await?;
        }
        let parameters = self.parameter_values(runner, metalake, tap.parameters.clone(), overrides).await?;
        Ok(TapSource {
            name: record.name.clone(),
            script: tap.script.trim_start_matches('\u{feff}').to_owned(),
            endpoint: tap.endpoint.clone(),
            packages: tap.packages.clone(),
            secrets,
            parameters,
            state: cursor.clone(),
            runner: runner.clone(),
            metalake_id,
            run_id,
        })
    }
}

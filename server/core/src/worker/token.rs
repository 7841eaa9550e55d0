//! The token that a tap's script sends with its queries. It is sealed, and the store keeps nothing of it.

use std::{collections::HashSet, sync::Arc};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tarn_proto::{Metalake, time};
use tarn_store::Id;

use super::TapSource;
use crate::{Caller, Code, Core, Error, Result, access::Credential, db::Db};

pub(crate) const TAP_TOKEN_PREFIX: &str = "tarn_tap_";
/// No row has this id, so nothing from the store opens as a token.
const SEALED_FOR: Id = -1;
/// For starting Python, and for replicas' clocks.
const SPARE_SECONDS: i64 = 60;

#[derive(Serialize, Deserialize)]
struct Claims {
    runner: String,
    credential: Credential,
    metalake_id: Id,
    /// The run's id, and the fence of the attempt.
    run: Option<(Id, i64)>,
    /// In milliseconds.
    expiry: i64,
    replica: u64,
    number: u64,
}

/// The tokens that this replica has given out, and whose scripts still run.
pub(crate) struct TapPasses {
    replica: u64,
    live: Arc<Mutex<HashSet<u64>>>,
}

impl Default for TapPasses {
    fn default() -> Self {
        Self { replica: fastrand::u64(..), live: Arc::default() }
    }
}

/// Dropping it ends its token.
pub(super) struct TapPass {
    number: u64,
    live: Arc<Mutex<HashSet<u64>>>,
}

impl Drop for TapPass {
    fn drop(&mut self) {
        self.live.lock().remove(&self.number);
    }
}

fn ended() -> Error {
    Error::new(Code::Unauthenticated, "TOKEN_INVALID", "the token has ended with its tap's run or test")
}

impl Db<'_> {
    /// Unset once the run has ended, or has been told to.
    fn attempt_of(&mut self, run_id: Id) -> Result<Option<(Id, i64)>> {
        let row = self.run(run_id)?.filter(|row| row.active_item_id.is_some() && !row.cancel_requested);
        Ok(row.map(|row| (row.id, row.fence)))
    }
}

impl Core {
    /// `seconds` is the script's time limit.
    pub(super) async fn issue_tap_token(
        &self,
        source: &TapSource,
        seconds: u32,
    ) -> Result<(String, TapPass)> {
        let run = match source.run_id {
            Some(id) => {
                let over = || Error::new(Code::Aborted, "CANCELLED", "the run was cancelled");
                Some(self.read(move |db| db.attempt_of(id)).await?.ok_or_else(over)?)
            }
            None => None,
        };
        let pass = TapPass { number: fastrand::u64(..), live: self.tap_passes.live.clone() };
        pass.live.lock().insert(pass.number);
        let claims = Claims {
            runner: source.runner.name().to_owned(),
            credential: source.runner.credential.clone(),
            metalake_id: source.metalake_id,
            run,
            expiry: time::now_millis() + (i64::from(seconds) + SPARE_SECONDS) * 1000,
            replica: self.tap_passes.replica,
            number: pass.number,
        };
        let plain = serde_json::to_vec(&claims).map_err(|error| Error::internal(error.to_string()))?;
        let sealed = self.options.master_key.seal(SEALED_FOR, plain)?;
        Ok((format!("{TAP_TOKEN_PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(sealed)), pass))
    }

    fn claims_in(&self, token: &str) -> Option<Claims> {
        let mut sealed = BASE64_URL_SAFE_NO_PAD.decode(token.strip_prefix(TAP_TOKEN_PREFIX)?).ok()?;
        serde_json::from_slice(self.options.master_key.open(SEALED_FOR, &mut sealed).ok()?).ok()
    }

    /// Any replica can see that a run is over. That a test is, only its own can; the rest go by the expiry.
    pub(crate) async fn holder_of_tap_token(&self, token: &str) -> Result<Caller> {
        let invalid = || Error::new(Code::Unauthenticated, "TOKEN_INVALID", "the token is not valid");
        let Claims { runner, credential, metalake_id, run, expiry, replica, number } =
            self.claims_in(token).ok_or_else(invalid)?;
        let is_let_go = replica == self.tap_passes.replica && !self.tap_passes.live.lock().contains(&number);
        if is_let_go || expiry <= time::now_millis() {
            return Err(ended());
        }
        let metalake = self.read(move |db| {
            if let Some((id, _)) = run
                && db.attempt_of(id)? != run
            {
                return Err(ended());
            }
            Ok(db.record::<Metalake>(metalake_id)?.ok_or_else(ended)?.name)
        });
        Ok(Caller::tap(Caller::new(runner, credential), metalake.await?))
    }
}

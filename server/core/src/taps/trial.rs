//! Testing a tap.

use tarn_proto::{Properties, TapTest, TestTapRequest, time};

use super::{
    present::drop_output,
    source::{Snapshot, redactor_of},
    state::{TapState, fingerprint},
};
use crate::{Caller, Code, Core, Error, Result, items::may_run};

impl Core {
    async fn try_snapshot(&self, snapshot: &Snapshot, overrides: Properties) -> Result<TapTest> {
        match self.tap_source(snapshot, overrides, None).await {
            Ok(source) => {
                let redactor = redactor_of(&source);
                let test = self.try_tap(source).await?;
                Ok(TapTest { message: redactor.redact(&test.message), ..test })
            }
            // These say nothing of the tap.
            Err(error) if matches!(error.code, Code::Internal | Code::Unavailable) || error.is_of_store() => {
                Err(error)
            }
            Err(error) => {
                Ok(TapTest { message: error.message, time: Some(time::now()), ..TapTest::default() })
            }
        }
    }

    pub async fn test_tap(&self, caller: Caller, request: TestTapRequest) -> Result<TapTest> {
        let overrides = request.parameters.clone();
        let permitted = self.read(move |db| {
            let (metalake, record) = db.checked_tap(&caller, &request.name, may_run)?;
            db.permit_overrides(&caller, &record, &request.parameters)?;
            db.core.require_worker()?;
            let is_owner = db.rights(&caller, metalake.id)?.owns(&record.place());
            Ok((db.tap_snapshot(record)?, is_owner))
        });
        let (snapshot, is_owner) = permitted.await?;
        let tried =
            self.stopping.run_until_cancelled(Box::pin(self.try_snapshot(&snapshot, overrides))).await;
        let mut test = tried.ok_or_else(Error::stopping)??;

        let (id, tested, kept) = (snapshot.record.id, fingerprint(&snapshot.record.body.tap), test.clone());
        self.write(move |db| {
            // If it has changed since, its new script may have had a test of its own.
            if fingerprint(&db.tap_by_id(id)?.body.tap) != tested {
                return Err(Error::new(
                    Code::Aborted,
                    "TAP_CHANGED",
                    "the tap changed during its test; test it again",
                ));
            }
            let state = TapState { test: Some(kept), tested, ..db.tap_state(id)? };
            db.save_tap_state(id, &state)
        })
        .await?;
        if !is_owner {
            drop_output(&mut test);
        }
        Ok(test)
    }
}

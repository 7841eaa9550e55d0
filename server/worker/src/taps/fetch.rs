//! A fetch from its start to its outcome.

use std::{panic::AssertUnwindSafe, sync::Arc};

use futures::FutureExt;
use serde::de::IgnoredAny;
use tarn_worker_api::Fetcher;
use tokio_util::task::AbortOnDropHandle;

use super::{
    endpoint,
    mask::Mask,
    records::{Records, Totals},
    script,
    spool::{Ended, Spool},
};
use crate::{Error, Job, Result};

const LARGEST_STATE: usize = 64 << 10;

/// Dropping it kills the script, or hangs up on the endpoint.
pub struct Fetch {
    pub(super) spool: Spool,
    /// The id of the relation that reads the spool, once there is one.
    pub(super) relation: Option<u32>,
    pub mask: Arc<Mask>,
    _task: AbortOnDropHandle<()>,
}

/// What a script or an endpoint gave, before it is checked and masked.
pub struct Harvest {
    pub totals: Totals,
    pub state: Option<String>,
    pub log: String,
}

impl Fetch {
    /// `fields` may be empty, and `limit` is a test's.
    pub(super) async fn start(
        job: &mut Job,
        fetcher: Fetcher,
        fields: &[String],
        limit: Option<u64>,
    ) -> Result<Self> {
        let (spool, writer, progress) =
            Spool::create(job.new_path("spool"), job.settings.scripts.script_output_mib)?;
        let (records, mask) = (Records::new(writer, fields, limit), Arc::new(Mask::of(&fetcher)));
        let work = if fetcher.endpoint.is_empty() {
            let process = script::start(job, &fetcher).await?;
            script::harvest(process, fetcher, limit, records).boxed()
        } else {
            endpoint::harvest(fetcher, limit, records).boxed()
        };
        let masking = mask.clone();
        let task = tokio::spawn(async move {
            let outcome = AssertUnwindSafe(work).catch_unwind().await;
            let outcome = outcome.unwrap_or_else(|_| Err(Error::internal("a fetch panicked")));
            let end = outcome
                .and_then(|harvest| conclude(harvest, &masking))
                .map_err(|error| masking.error(&error));
            progress.send_modify(|progress| progress.end = Some(end));
        });
        Ok(Self { spool, relation: None, mask, _task: AbortOnDropHandle::new(task) })
    }

    pub fn spool_behind(&self, relation: u32) -> Option<Spool> {
        (self.relation == Some(relation)).then(|| self.spool.clone())
    }
}

fn problem_with(state: &str, mask: &Mask) -> Option<String> {
    if state.len() > LARGEST_STATE {
        Some(format!("the tap's state is over {} KiB", LARGEST_STATE >> 10))
    } else if !state.starts_with('{') || serde_json::from_str::<IgnoredAny>(state).is_err() {
        Some("the tap's state must be a JSON object".to_owned())
    } else if mask.gives_away(state) {
        Some(
            "the tap's state holds a value of its secret, and whoever sees the tap sees its state".to_owned(),
        )
    } else {
        None
    }
}

fn conclude(harvest: Harvest, mask: &Mask) -> Result<Arc<Ended>> {
    let Harvest { totals: Totals { record_count, schema, notes }, state, log } = harvest;
    if let Some(problem) = state.as_deref().and_then(|state| problem_with(state, mask)) {
        return Err(Error { log, ..Error::invalid(problem) });
    }
    Ok(Arc::new(Ended { record_count, schema, state, log: mask.excerpt(&log) + &mask.text(&notes) }))
}

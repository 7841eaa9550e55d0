//! Having a worker fetch a tap's records.

use std::collections::BTreeMap;

use tarn_proto::{Column, Metalake, TapTest, time};
use tarn_store::Id;
use tarn_worker_api::{Fetcher, FinishTap, InstallPackages, OpenTap, Relation, Script, TapTested, TestTap};

use super::{Job, TapFinished};
use crate::{Caller, Code, Core, Error, Result};

const TEST_RECORDS: u32 = 20;

#[derive(Clone, Debug)]
pub struct TapOptions {
    /// Where scripts reach this server. Empty if that is not known.
    pub server_url: String,
    pub test_seconds: u32,
    pub run_seconds: u32,
}

impl Default for TapOptions {
    fn default() -> Self {
        Self { server_url: String::new(), test_seconds: 300, run_seconds: 3600 }
    }
}

/// All that one fetch takes. Not `Debug`, because it holds secrets.
#[derive(Clone)]
pub(crate) struct TapSource {
    pub name: String,
    /// This or the endpoint is empty.
    pub script: String,
    pub endpoint: String,
    pub packages: Vec<String>,
    pub secrets: BTreeMap<String, String>,
    pub parameters: BTreeMap<String, String>,
    /// A JSON object.
    pub state: Option<String>,
    /// Whose rights the script's queries have.
    pub runner: Caller,
    pub metalake_id: Id,
    /// Unset for a test.
    pub run_id: Option<Id>,
}

/// As opposed to a fault of the worker's, the store's or the operator's.
fn is_taps_own(error: &Error) -> bool {
    matches!(error.code, Code::InvalidArgument | Code::ResourceExhausted | Code::DeadlineExceeded)
        || matches!(error.reason, "SCRIPT_FAILED" | "ENDPOINT_FAILED")
}

impl Core {
    /// Fetches a few records, and lands nothing. A tap that fails gives a test that has not passed.
    pub(crate) async fn try_tap(&self, source: TapSource) -> Result<TapTest> {
        let mut job = self.job().await?;
        let test = match self.fetch_sample(&mut job, source).await {
            Ok(TapTested { records, columns, log }) => {
                let record_count = records.len() as u64;
                TapTest { passed: true, log, record_count, records, columns, ..TapTest::default() }
            }
            Err(error) if is_taps_own(&error) => {
                TapTest { message: error.message, log: job.take_log(), ..TapTest::default() }
            }
            Err(error) => return Err(error),
        };
        Ok(TapTest { time: Some(time::now()), ..test })
    }

    async fn fetch_sample(&self, job: &mut Job, source: TapSource) -> Result<TapTested> {
        let fetcher = self.fetcher(job, source, self.options.workers.taps.test_seconds).await?;
        job.call(TestTap { fetcher: Some(fetcher), record_limit: TEST_RECORDS }).await
    }

    /// Starts the job's fetch. Gives nothing if it has ended well, without records.
    pub(crate) async fn open_tap(
        &self,
        job: &mut Job,
        source: TapSource,
        fields: &[Column],
    ) -> Result<Option<Relation>> {
        let fetcher = self.fetcher(job, source, self.options.workers.taps.run_seconds).await?;
        Ok(job.call(OpenTap { fetcher: Some(fetcher), fields: fields.to_vec() }).await?.records)
    }

    /// Waits for the end of the fetch. If that is a failure, `Job::take_log` has the log.
    pub(crate) async fn finish_tap(&self, job: &mut Job) -> Result<TapFinished> {
        let finished = job.call(FinishTap {}).await;
        drop(job.pass.take());
        finished
    }

    async fn fetcher(&self, job: &mut Job, source: TapSource, timeout_seconds: u32) -> Result<Fetcher> {
        let mut fetcher = Fetcher::default();
        if source.endpoint.is_empty() {
            // Ahead of the token, which then need not outlast a slow installation.
            if !source.packages.is_empty() {
                job.call(InstallPackages { packages: source.packages.clone() }).await?;
            }
            let id = source.metalake_id;
            let metalake = self.read(move |db| db.record::<Metalake>(id)).await?;
            let gone = || Error::missing("the tap's metalake has been deleted");
            let (token, pass) = self.issue_tap_token(&source, timeout_seconds).await?;
            job.pass = Some(pass);
            let server_url = self.options.workers.taps.server_url.clone();
            fetcher = Fetcher { server_url, token, metalake: metalake.ok_or_else(gone)?.name, ..fetcher };
        }
        let TapSource { name, script: code, endpoint, packages, secrets, parameters, state, .. } = source;
        let script = Some(Script { name, code, packages, timeout_seconds });
        Ok(Fetcher { script, endpoint, secrets, parameters, state, ..fetcher })
    }
}

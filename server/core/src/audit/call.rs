//! Every face passes each call through here, so no rule has to remember to record itself.

use std::sync::{
    Arc, LazyLock,
    atomic::{AtomicBool, Ordering},
};

use futures::{StreamExt, TryStreamExt, future::BoxFuture};
use tarn_proto::{AuditOutcome, Metalake, names};
use tarn_store::{Id, Tx, audit::AuditRow};
use tracing::Instrument;

use super::append;
use crate::{Caller, Code, Core, Error, Replies, Result, access::Credential, record::Body};

/// An action that starts with any other word is a change, so a new one is recorded by default.
const READING_VERBS: [&str; 15] = [
    "Check", "Diff", "Download", "Explain", "Export", "Get", "List", "Preview", "Query", "Resolve", "Search",
    "Suggest", "Test", "Watch", "Who",
];

tokio::task_local! {
    /// Set only while a change is served.
    static CHANGE: Arc<Call>;
}

/// What a call acts on.
#[derive(Default)]
pub struct Target {
    /// A resource name, or empty.
    pub name: String,
    /// Such as the new name in a rename.
    pub detail: String,
}

type FindTarget = Box<dyn FnOnce() -> Target + Send>;

pub struct Call {
    caller: Caller,
    action: &'static str,
    target: LazyLock<Target, FindTarget>,
    is_recorded: AtomicBool,
}

impl Call {
    /// `action` is a method's name, such as `DeleteCatalog`. `target` is called only if there is
    /// something to record, so a read that succeeds does not pay for it.
    pub fn new(
        caller: Caller,
        action: &'static str,
        target: impl FnOnce() -> Target + Send + 'static,
    ) -> Self {
        let target: FindTarget = Box::new(target);
        Self { caller, action, target: LazyLock::new(target), is_recorded: AtomicBool::new(false) }
    }

    fn is_change(&self) -> bool {
        let mut rests = READING_VERBS.into_iter().filter_map(|verb| self.action.strip_prefix(verb));
        !rests.any(|rest| rest.is_empty() || rest.starts_with(char::is_uppercase))
    }

    fn is_recorded(&self) -> bool {
        self.is_recorded.load(Ordering::Relaxed)
    }

    /// A key's entries stay in its own metalake, whichever it aims at, so that no user's name crosses over.
    fn metalake_id(&self, tx: &mut Tx) -> tarn_store::Result<Option<Id>> {
        if let Credential::Key(id) = &self.caller.credential {
            return Ok(tx.resource(*id)?.map(|key| key.metalake_id));
        }
        let parent: Vec<&str> = self.target.name.split('/').take(2).collect();
        let Ok(name) = names::parse_metalake(&parent.join("/")) else { return Ok(None) };
        Ok(tx.resource_named(0, Metalake::KIND, &name)?.map(|metalake| metalake.id))
    }

    fn row(&self, metalake_id: Option<Id>, outcome: AuditOutcome, details: &[String]) -> AuditRow {
        let details = [&self.target.detail].into_iter().chain(details).map(String::as_str);
        AuditRow {
            metalake_id: metalake_id.unwrap_or(0),
            actor: self.caller.name().into(),
            action: self.action.into(),
            object: self.target.name.clone(),
            outcome: outcome.into(),
            detail: details.filter(|detail| !detail.is_empty()).collect::<Vec<_>>().join("; "),
            ..AuditRow::default()
        }
    }
}

/// The entry that a transaction owes to the change that is being served, if one is.
#[derive(Clone)]
pub(crate) struct Unrecorded(Option<Arc<Call>>);

impl Unrecorded {
    pub fn of_this_task() -> Self {
        let call = CHANGE.try_with(Arc::clone).ok();
        if let Some(call) = &call {
            // Now, and not while the transaction holds the write lock.
            LazyLock::force(&call.target);
        }
        Self(call)
    }

    /// Does the work, which also gives the entry's details, and appends the entry. A call's later
    /// transactions append one only if they have details.
    pub fn append_after<T, E: From<tarn_store::Error>>(
        &self,
        tx: &mut Tx,
        work: impl FnOnce(&mut Tx) -> Result<(T, Vec<String>), E>,
    ) -> Result<T, E> {
        let Some(call) = &self.0 else { return work(tx).map(|(value, _)| value) };
        // Asked before and after, since the work may rename, delete or create the metalake.
        let before = call.metalake_id(tx)?;
        let (value, details) = work(tx)?;
        if !call.is_recorded() || !details.is_empty() {
            let metalake_id = if before.is_some() { before } else { call.metalake_id(tx)? };
            append(tx, call.row(metalake_id, AuditOutcome::Succeeded, &details))?;
        }
        Ok(value)
    }

    pub fn note_commit(&self) {
        if let Some(call) = &self.0 {
            call.is_recorded.store(true, Ordering::Relaxed);
        }
    }
}

impl Core {
    /// Serves a call, and records it if it is a change or is denied.
    pub async fn audited<T: Send + 'static>(
        &self,
        call: Call,
        serve: BoxFuture<'static, Result<T>>,
    ) -> Result<T> {
        self.serve_call(Arc::new(call), serve).await
    }

    /// As [`Self::audited`], and a denial in the middle of the replies is recorded too.
    pub async fn audited_stream<T: Send + 'static>(
        &self,
        call: Call,
        serve: BoxFuture<'static, Result<Replies<T>>>,
    ) -> Result<Replies<T>> {
        let (core, call) = (self.clone(), Arc::new(call));
        let replies = self.serve_call(call.clone(), serve).await?;
        let recorded = replies.or_else(move |error: Error| {
            let (core, call) = (core.clone(), call.clone());
            async move { Err::<T, Error>(core.record_failure(call, error).await) }
        });
        Ok(recorded.boxed())
    }

    async fn serve_call<T: Send + 'static>(
        &self,
        call: Arc<Call>,
        serve: BoxFuture<'static, Result<T>>,
    ) -> Result<T> {
        if call.is_change() {
            // A task of its own, so that hanging up cannot come between a change and its entry.
            return tokio::spawn(self.clone().serve_change(call, serve).in_current_span()).await?;
        }
        match serve.await {
            Ok(reply) => Ok(reply),
            Err(error) => Err(self.record_failure(call, error).await),
        }
    }

    async fn serve_change<T>(self, call: Arc<Call>, serve: BoxFuture<'static, Result<T>>) -> Result<T> {
        let reply = match CHANGE.scope(call.clone(), serve).await {
            Ok(reply) => reply,
            Err(error) => return Err(self.record_failure(call, error).await),
        };
        // It changed only a source. That cannot be undone, so the caller is told of it in any case.
        if !call.is_recorded()
            && let Err(error) = CHANGE.scope(call.clone(), self.write(|_| Ok(()))).await
        {
            let (actor, object) = (call.caller.name(), call.target.name.as_str());
            tracing::error!(%error, actor, action = call.action, object, "cannot record a change");
        }
        Ok(reply)
    }

    /// Hands the error back. Whatever transaction it ended has been rolled back by now.
    async fn record_failure(&self, call: Arc<Call>, error: Error) -> Error {
        let is_in_doubt = matches!(error.code, Code::Unavailable | Code::DeadlineExceeded | Code::Internal);
        let outcome = match error.code {
            Code::PermissionDenied => AuditOutcome::Denied,
            _ if call.is_recorded() || (is_in_doubt && call.is_change()) => AuditOutcome::Failed,
            Code::Unauthenticated => {
                self.record_failed_authentication(&error).await;
                return error;
            }
            _ => return error,
        };
        // Other messages can quote a request or a source.
        let details =
            if error.reason == "PERMISSION_DENIED" { vec![error.message.clone()] } else { Vec::new() };
        let (core, reason) = (self.clone(), error.reason);
        let record = async move {
            LazyLock::force(&call.target);
            let written = core.write_batch(move |db| {
                let row = call.row(call.metalake_id(db)?, outcome, &details);
                Ok(append(db, AuditRow { reason: reason.into(), ..row })?)
            });
            if let Err(error) = written.await {
                tracing::error!(%error, reason, "cannot record a denial or a failure");
            }
        };
        _ = tokio::spawn(record.in_current_span()).await;
        error
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_reading_verb_makes_a_read() {
        let is_change = |action| Call::new(Caller::trusted("admin"), action, Target::default).is_change();
        assert!(!is_change("ListCatalogs") && !is_change("WhoAmI"));
        assert!(!is_change("Query") && !is_change("DownloadArtifact"));
        assert!(is_change("DeleteCatalog") && is_change("CheckpointRun") && is_change("RotateMasterKey"));
    }
}

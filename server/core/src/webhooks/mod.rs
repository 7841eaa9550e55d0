//! Sending a metalake's changes to HTTP endpoints. Only who owns a webhook sees it, so sight is the one check.

mod deliver;
mod edit;
mod endpoint;
mod lease;
mod signature;

use tarn_connector::secrets::mask_value;
use tarn_proto::{
    Audit, ChangeType, CreateWebhookRequest, DeleteWebhookRequest, GetWebhookRequest, ListWebhooksRequest,
    ListWebhooksResponse, MASK, Privilege, UpdateWebhookRequest, Webhook, WebhookStatus, names::Collection,
    time,
};
use tarn_store::webhooks::WebhookRow;

use crate::{
    Caller, Core, Error, Result,
    access::{Place, Rights, denied},
    db::Db,
    members::Members,
    record::{Body, Record, check_name},
};

/// In one metalake. Each may have a request open at any time.
const MOST_WEBHOOKS: usize = 100;

impl Body for Webhook {
    const KIND: &'static str = "webhook";

    fn audit(&mut self) -> &mut Option<Audit> {
        &mut self.audit
    }
}

/// A webhook is sent all that its owner may see, which would be a way around a narrowed key.
fn check_may_create(rights: &Rights, metalake: &str) -> Result<()> {
    rights.require(Privilege::CreateWebhook, &Place::Metalake, &format!("metalake {metalake}"))?;
    if rights.narrowed_to.is_empty() || rights.narrowed_to.contains(&i32::from(Privilege::All)) {
        return Ok(());
    }
    Err(denied("a key that is narrowed to some privileges cannot create a webhook".into()))
}

impl Db<'_> {
    fn webhook_status(&mut self, row: WebhookRow) -> Result<WebhookStatus> {
        let will_retry = row.failure_count > 0 && !row.is_paused;
        Ok(WebhookStatus {
            delivered_sequence: row.delivered_sequence,
            behind: self.last_sequence_up_to(row.metalake_id, i64::MAX)? > row.delivered_sequence,
            delivery_time: row.delivery_time.map(time::from_millis),
            failure_count: u32::try_from(row.failure_count).unwrap_or(u32::MAX),
            failure: row.failure,
            retry_time: will_retry.then_some(time::from_millis(row.retry_time)),
            missed_sequence: row.missed_sequence,
        })
    }

    /// Every webhook in a reply comes through here, which hides its secrets.
    fn present_webhook(&mut self, metalake: &str, record: Record<Webhook>) -> Result<Webhook> {
        let status = self.webhook_row(record.id)?.map(|row| self.webhook_status(row)).transpose()?;
        let url = mask_value(&record.body.url).into_owned();
        Ok(Webhook {
            name: Collection::Webhooks.name(metalake, &record.name),
            id: record.id.to_string(),
            etag: record.etag(),
            url,
            secret: MASK.into(),
            status,
            ..record.body
        })
    }
}

impl Core {
    pub async fn list_webhooks(
        &self,
        caller: Caller,
        request: ListWebhooksRequest,
    ) -> Result<ListWebhooksResponse> {
        self.read(move |db| {
            let Members { metalake, page, next_page_token, .. } =
                db.members::<Webhook>(&caller, &request.parent, request.page_size, &request.page_token)?;
            let webhooks = page.into_iter().map(|record| db.present_webhook(&metalake.name, record));
            Ok(ListWebhooksResponse { webhooks: webhooks.collect::<Result<_>>()?, next_page_token })
        })
        .await
    }

    pub async fn get_webhook(&self, caller: Caller, request: GetWebhookRequest) -> Result<Webhook> {
        self.read(move |db| {
            let (metalake, record) = db.member::<Webhook>(&caller, Collection::Webhooks, &request.name)?;
            db.present_webhook(&metalake.name, record)
        })
        .await
    }

    pub async fn create_webhook(&self, caller: Caller, request: CreateWebhookRequest) -> Result<Webhook> {
        self.write(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let rights = db.rights(&caller, metalake.id)?;
            check_may_create(&rights, &metalake.name)?;
            check_name("webhook_id", &request.webhook_id)?;
            let body = edit::created(request.webhook.unwrap_or_default())?;
            if db.resources(metalake.id, Webhook::KIND, "", MOST_WEBHOOKS as i64)?.len() >= MOST_WEBHOOKS {
                let message =
                    format!("a metalake may have at most {MOST_WEBHOOKS} webhooks; delete one first");
                return Err(Error::refused("TOO_MANY_WEBHOOKS", message));
            }
            let mut record = Record::new(metalake.id, request.webhook_id, body);
            db.insert(&caller, &mut record)?;
            db.own(&caller, metalake.id, record.id)?;
            let row = WebhookRow {
                webhook_id: record.id,
                metalake_id: metalake.id,
                is_paused: record.body.paused,
                delivered_sequence: db.last_sequence_up_to(metalake.id, i64::MAX)?,
                ..WebhookRow::default()
            };
            db.put_webhook_row(&row)?;
            db.present_webhook(&metalake.name, record)
        })
        .await
    }

    pub async fn update_webhook(&self, caller: Caller, request: UpdateWebhookRequest) -> Result<Webhook> {
        let given = request.webhook.unwrap_or_default();
        let paths = request.update_mask.unwrap_or_default().paths;
        self.write(move |db| {
            let (metalake, mut record) = db.member::<Webhook>(&caller, Collection::Webhooks, &given.name)?;
            record.check_etag(&given.etag)?;
            record.body = edit::updated(&record.body, given, &paths)?;
            db.save(&caller, &mut record)?;
            if let Some(row) = db.webhook_row(record.id)? {
                let retry_time = row.retry_time.min(time::now_millis());
                db.put_webhook_row(&WebhookRow { is_paused: record.body.paused, retry_time, ..row })?;
            }
            db.present_webhook(&metalake.name, record)
        })
        .await
    }

    pub async fn delete_webhook(&self, caller: Caller, request: DeleteWebhookRequest) -> Result<()> {
        self.write(move |db| {
            let (_, record) = db.member::<Webhook>(&caller, Collection::Webhooks, &request.name)?;
            record.check_etag(&request.etag)?;
            db.purge_webhook(record.id)?;
            db.log(&caller, &record, ChangeType::Removed)
        })
        .await
    }
}

//! Datris's two calls for discovery, which keep no onboarding: the client holds the chat and the choices.

use std::{collections::HashSet, sync::LazyLock};

use futures::{StreamExt, TryStreamExt, stream};
use regex::Regex;
use tarn_proto::{
    BuildStatus, ChatMessage, CreatePipelineRequest, Dataset, Pipeline, Privilege, Tap, UpdateTapRequest,
    names::{self, Collection},
};

use super::{
    build::is_servers_own,
    chat,
    survey::{MOST_DATASETS, survey},
};
use crate::{
    Caller, Core, Error, Result,
    access::Place,
    db::Db,
    llm::{Role, is_package},
    taps::SavedTap,
};

const AT_ONCE: usize = 4;
/// It becomes the tap's description.
const LONGEST_INSTRUCTION: usize = 16 << 10;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{[A-Za-z0-9_]{1,100}\}\}").expect("the pattern is valid"));

/// A model's turn in a chat.
pub struct Discovered {
    pub reply: String,
    pub has_source: bool,
    pub datasets: Vec<Dataset>,
}

/// One tap to build.
#[derive(Clone)]
pub struct TapOrder {
    pub id: String,
    /// Its own name.
    pub tap: String,
    pub instruction: String,
    pub secret: String,
    pub packages: Vec<String>,
    pub creates_pipeline: bool,
}

/// What has come of a [`TapOrder`].
pub struct OrderedTap {
    pub id: String,
    pub tap: String,
    /// Its script, or why it does not work.
    pub script: Result<String, String>,
    /// Set if a pipeline was asked for, and the tap works.
    pub pipeline: Option<Result<(), String>>,
}

impl TapOrder {
    fn draft(&self) -> Tap {
        let (description, secret, packages) =
            (self.instruction.clone(), self.secret.clone(), self.packages.clone());
        Tap { description, secret, packages, ..Tap::default() }
    }

    fn check(&self) -> Result<()> {
        let unfilled = PLACEHOLDER
            .find_iter(&self.instruction)
            .find(|found| !found.as_str().eq_ignore_ascii_case("{{TODAY}}"));
        let problem = if self.instruction.trim().is_empty() || self.instruction.len() > LONGEST_INSTRUCTION {
            "needs a `tapInstruction` of at most 16 KiB".to_owned()
        } else if let Some(found) = unfilled {
            format!("needs a value in place of {} in its `tapInstruction`", found.as_str())
        } else if !self.packages.iter().all(|package| is_package(package)) {
            "has `packages` that are not just names and versions".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::invalid("datasets", format!("dataset {} {problem}", self.id)))
    }
}

impl Db<'_> {
    /// All at once, so that no model is paid for a request that is then refused in part.
    fn check_tap_orders(&mut self, caller: &Caller, metalake: &str, orders: &[TapOrder]) -> Result<()> {
        if orders.is_empty() || orders.len() > MOST_DATASETS {
            return Err(Error::invalid(
                "datasets",
                format!("`datasets` needs from 1 to {MOST_DATASETS} entries"),
            ));
        }
        if orders.iter().any(|order| order.creates_pipeline) {
            let id = self.metalake(caller, metalake)?.id;
            self.rights(caller, id)?.require(Privilege::CreatePipeline, &Place::Metalake, "this metalake")?;
        }
        let mut taps = HashSet::new();
        for order in orders {
            self.draft_tap(caller, metalake, &order.tap, order.draft())?;
            order.check()?;
            if !taps.insert(&order.tap) {
                return Err(Error::invalid("datasets", format!("dataset {} is there twice", order.id)));
            }
        }
        self.core.require_worker()
    }

    /// What is saved under a name, or else an empty tap. It checks no right.
    fn declared_tap(&mut self, caller: &Caller, metalake: &str, name: &str) -> Result<Tap> {
        let id = self.metalake(caller, metalake)?.id;
        Ok(self.find::<SavedTap>(id, name)?.map(|record| record.body.tap).unwrap_or_default())
    }
}

impl Core {
    pub async fn discover_source(
        &self,
        caller: Caller,
        metalake: String,
        messages: Vec<ChatMessage>,
    ) -> Result<Discovered> {
        let reply = chat(&self.model(&caller, &metalake, Role::Chat).await?, &messages).await?;
        Ok(Discovered { reply: reply.text, has_source: reply.source.is_some(), datasets: Vec::new() })
    }

    /// `auth_notes` says how the source takes credentials, or is empty.
    pub async fn survey_source(
        &self,
        caller: Caller,
        metalake: String,
        messages: Vec<ChatMessage>,
        auth_notes: String,
    ) -> Result<Discovered> {
        let found =
            survey(&self.model(&caller, &metalake, Role::Chat).await?, &messages, &auth_notes).await?;
        Ok(Discovered { reply: found.text, has_source: !found.datasets.is_empty(), datasets: found.datasets })
    }

    /// In the order given. One that fails does not stop the others.
    pub async fn build_taps(
        &self,
        caller: Caller,
        metalake: String,
        orders: Vec<TapOrder>,
    ) -> Result<Vec<OrderedTap>> {
        self.model(&caller, &metalake, Role::Code).await?;
        let (asking, within) = (caller.clone(), metalake.clone());
        let orders =
            self.read(move |db| db.check_tap_orders(&asking, &within, &orders).map(|()| orders)).await?;
        let builds: Vec<_> =
            orders.into_iter().map(|order| Box::pin(self.fill_order(&caller, &metalake, order))).collect();
        stream::iter(builds).buffered(AT_ONCE).try_collect().await
    }

    async fn read_declared_tap(&self, caller: &Caller, metalake: &str, name: &str) -> Result<Tap> {
        let (caller, metalake, name) = (caller.clone(), metalake.to_owned(), name.to_owned());
        self.read(move |db| db.declared_tap(&caller, &metalake, &name)).await
    }

    async fn fill_order(&self, caller: &Caller, metalake: &str, order: TapOrder) -> Result<OrderedTap> {
        // Datris has no field for them, so they stay as they are.
        let parameters = self.read_declared_tap(caller, metalake, &order.tap).await?.parameters;
        let draft = Tap { parameters, ..order.draft() };
        let TapOrder { id, tap, instruction, creates_pipeline, .. } = order;
        let dataset = Dataset { id: id.clone(), instruction, ..Dataset::default() };
        let built = self.build_tap(caller, metalake, &tap, &dataset, draft, |_| ()).await?;
        if built.status() != BuildStatus::Built {
            return Ok(OrderedTap { id, tap, script: Err(built.message), pipeline: None });
        }
        let saved = self.read_declared_tap(caller, metalake, &tap).await?;
        let pipeline = match (creates_pipeline, saved.pipeline.is_empty()) {
            (false, _) => None,
            (true, false) => Some(Ok(())),
            (true, true) => match self.give_pipeline(caller, metalake, &tap).await {
                Err(error) if is_servers_own(&error) => return Err(error),
                given => Some(given.map_err(|error| error.message)),
            },
        };
        Ok(OrderedTap { id, tap, script: Ok(saved.script), pipeline })
    }

    /// A new one with the tap's name. One that exists may be for other records, so it is an error.
    async fn give_pipeline(&self, caller: &Caller, metalake: &str, name: &str) -> Result<()> {
        let (parent, pipeline) = (names::metalake(metalake), Some(Pipeline::default()));
        self.create_pipeline(
            caller.clone(),
            CreatePipelineRequest { parent, pipeline_id: name.into(), pipeline },
        )
        .await?;
        let tap =
            Tap { name: Collection::Taps.name(metalake, name), pipeline: name.into(), ..Tap::default() };
        let request = UpdateTapRequest { tap: Some(tap), ..UpdateTapRequest::default() };
        self.update_tap(caller.clone(), request).await.map(drop)
    }
}

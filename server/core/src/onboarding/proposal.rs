//! Proposing a pipeline for each working tap, and creating and linking them.

use tarn_proto::{
    CreateOnboardingPipelinesRequest, CreatePipelineRequest, Dataset, LandingMode, Onboarding, Pipeline,
    Privilege, Tap,
    names::{self, Collection},
    tap_parameter::Value,
};

use super::{Opened, job::shortened, standing::require_working};
use crate::{
    Caller, Core, Error, Result, access::Rights, db::Db, pipelines::check_unsaved, record::check_name,
};

/// One pipeline that is to be created.
#[derive(Clone)]
struct Link {
    dataset: String,
    /// Its resource name.
    tap: String,
    request: CreatePipelineRequest,
}

/// Empty if the edit leaves it as proposed.
fn own_name(edited: &Pipeline) -> String {
    Collection::Pipelines.parse(&edited.name).map_or_else(|_| edited.name.clone(), |(_, name)| name)
}

pub(super) fn check_edited(metalake: &str, edited: &Pipeline) -> Result<()> {
    let name = own_name(edited);
    if !name.is_empty() {
        check_name("name", &name)?;
    }
    check_unsaved(metalake, if name.is_empty() { "proposed" } else { &name }, edited)
}

fn mode_of(edited: &Pipeline, own_truncate: Option<bool>, shared_truncate: bool) -> LandingMode {
    match (edited.mode(), own_truncate) {
        (LandingMode::Upsert, _) => LandingMode::Upsert,
        (_, Some(true)) | (LandingMode::Truncate, None) => LandingMode::Truncate,
        (LandingMode::Unspecified, None) if shared_truncate => LandingMode::Truncate,
        _ => LandingMode::Append,
    }
}

/// An OpenAPI tap has no cursor, so each run fetches the same records, unless it asks for those of the day.
fn fetches_all_again(onboarding: &Onboarding, dataset: &Dataset) -> bool {
    let own = onboarding.settings.get(&dataset.id);
    let is_by_day = dataset.parameters.iter().any(|parameter| {
        let given = own.and_then(|settings| settings.parameters.get(&parameter.name));
        let given = given.or_else(|| onboarding.parameters.get(&parameter.name));
        let value = given.and_then(|it| it.value.as_ref());
        matches!(value, Some(Value::Text(text)) if text.to_ascii_uppercase().contains("{{TODAY}}"))
    });
    dataset.operation.is_some() && !is_by_day
}

impl Opened {
    /// With its own name.
    pub(super) fn proposal(&self, dataset: &Dataset, tap: &str) -> (String, Pipeline) {
        let onboarding = self.onboarding();
        let settings = onboarding.settings.get(&dataset.id).cloned().unwrap_or_default();
        let edited = settings.pipeline.unwrap_or_default();
        let name = Some(own_name(&edited)).filter(|name| !name.is_empty()).unwrap_or_else(|| tap.to_owned());
        // A table that is named may hold others' rows, which go only if that is asked for.
        let has_own_table = edited.destination.as_ref().is_none_or(|it| it.kind.is_none());
        let truncates = onboarding.truncate || (has_own_table && fetches_all_again(onboarding, dataset));
        let pipeline = Pipeline {
            name: Collection::Pipelines.name(&self.metalake.name, &name),
            description: if edited.description.is_empty() {
                dataset.title.clone()
            } else {
                edited.description.clone()
            },
            mode: mode_of(&edited, settings.truncate, truncates).into(),
            label: onboarding.label.clone(),
            ..edited
        };
        (name, pipeline)
    }

    fn links(&self, db: &mut Db<'_>) -> Result<Vec<Link>> {
        let (standings, mut links) = (self.standings(db)?, Vec::new());
        require_working(&standings)?;
        for standing in &standings {
            let Some(tap) = standing.unlinked_tap() else { continue };
            let (pipeline_id, pipeline) = self.proposal(&standing.draft.dataset, &tap.name);
            let parent = names::metalake(&self.metalake.name);
            links.push(Link {
                dataset: standing.id().to_owned(),
                tap: Collection::Taps.name(&self.metalake.name, &tap.name),
                request: CreatePipelineRequest { parent, pipeline_id, pipeline: Some(pipeline) },
            });
        }
        Ok(links)
    }

    /// All that can be refused before a model or the worker is asked.
    fn check_link(&self, db: &mut Db<'_>, link: &Link) -> Result<()> {
        db.checked_tap(&self.caller, &link.tap, Rights::require_owner)?;
        db.check_new_pipeline(&self.caller, &link.request, &self.onboarding().label)?;
        let destination =
            link.request.pipeline.as_ref().and_then(|it| it.destination.as_ref()?.kind.as_ref());
        let name = &link.request.pipeline_id;
        // Nobody has asked for rows to be added to that table, let alone to replace its own.
        if destination.is_none() && self.sees_table(db, name)? {
            let message = format!(
                "table {name} already exists; rename the pipeline, or name the table as its destination"
            );
            return Err(Error::taken(message));
        }
        Ok(())
    }
}

impl Core {
    /// The pipeline is saved and the tap is aimed at it together, so a repeated call finds both or neither.
    async fn create_linked_pipeline(&self, caller: Caller, name: String, link: Link) -> Result<()> {
        let (asking, asked_name, asked) = (caller.clone(), name.clone(), link.clone());
        let checked = self.read(move |db| {
            let opened = Opened::idle(db, &asking, &asked_name)?;
            opened.check_link(db, &asked).map(|()| opened.metalake.name)
        });
        let (metalake, given) = (checked.await?, link.request.pipeline.clone().unwrap_or_default());
        let names = (metalake.as_str(), link.request.pipeline_id.as_str());
        let prepared = self.prepare_pipeline(&caller, names, given, &Pipeline::default()).await?;
        self.write(move |db| {
            let mut opened = Opened::idle(db, &caller, &name)?;
            opened.check_link(db, &link)?;
            let prepared = Pipeline { label: opened.onboarding().label.clone(), ..prepared };
            let pipeline =
                db.put_pipeline(&caller, &opened.metalake, &link.request.pipeline_id, prepared)?.name;
            let (metalake, tap) = db.checked_tap(&caller, &link.tap, Rights::require_owner)?;
            db.audit_detail(format!("created pipeline {pipeline} for tap {}", tap.name));
            let aimed = Tap { pipeline, ..db.present_tap(&caller, &metalake, &tap)? };
            db.put_tap(&caller, &metalake, &tap.name, aimed)?;
            opened.progress_mut(&link.dataset).forget_problems();
            opened.save(db)
        })
        .await
    }

    pub async fn create_onboarding_pipelines(
        &self,
        caller: Caller,
        request: CreateOnboardingPipelinesRequest,
    ) -> Result<Onboarding> {
        let (asking, name) = (caller.clone(), request.name.clone());
        let links = self.read(move |db| {
            let opened = Opened::idle(db, &asking, &request.name)?;
            opened.require_on_metalake(db, Privilege::CreatePipeline)?;
            opened.record.check_etag(&request.etag)?;
            opened.links(db)
        });
        let mut problems = Vec::new();
        for link in links.await? {
            let dataset = link.dataset.clone();
            match Box::pin(self.create_linked_pipeline(caller.clone(), name.clone(), link)).await {
                Ok(()) => {}
                Err(error) if error.is_of_server() || self.stopping.is_cancelled() => {
                    return Err(error);
                }
                Err(error) => problems.push((dataset, shortened(&error.message))),
            }
        }
        self.write(move |db| {
            let mut opened = Opened::idle(db, &caller, &name)?;
            // Another call may have linked a tap meanwhile.
            let unlinked = opened.links(db)?;
            for (dataset, problem) in problems {
                if unlinked.iter().any(|link| link.dataset == dataset) {
                    opened.progress_mut(&dataset).link_problem = problem;
                }
            }
            opened.save(db)?;
            opened.present(db)
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use tarn_proto::{DatasetParameter, OpenApiOperation, TapParameter};

    use super::*;

    #[test]
    fn an_openapi_dataset_is_fetched_whole_unless_it_is_asked_for_by_day() {
        let parameters = vec![DatasetParameter { name: "day".into(), ..DatasetParameter::default() }];
        let (mut onboarding, mut dataset) =
            (Onboarding::default(), Dataset { parameters, ..Dataset::default() });
        assert!(!fetches_all_again(&onboarding, &dataset));
        dataset.operation = Some(OpenApiOperation::default());
        assert!(fetches_all_again(&onboarding, &dataset));
        let today = TapParameter { value: Some(Value::Text("{{today}}".into())) };
        onboarding.parameters.insert("day".into(), today);
        assert!(!fetches_all_again(&onboarding, &dataset));
    }

    #[test]
    fn the_choice_that_is_closest_to_a_pipeline_decides_its_mode() {
        use LandingMode::{Append, Truncate, Unspecified, Upsert};
        for (edited, own, shared, expected) in [
            (Unspecified, None, false, Append),
            (Unspecified, None, true, Truncate),
            (Unspecified, Some(false), true, Append),
            (Append, None, true, Append),
            (Append, Some(true), false, Truncate),
            (Truncate, None, false, Truncate),
            (Upsert, Some(true), true, Upsert),
        ] {
            let pipeline = Pipeline { mode: edited.into(), ..Pipeline::default() };
            assert_eq!(mode_of(&pipeline, own, shared), expected, "{edited:?} {own:?} {shared}");
        }
    }
}

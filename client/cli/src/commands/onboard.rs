//! `tarn onboard`. The conversation is on standard input and standard error, and only the outcome is on
//! standard output.

mod build;
mod csv_column;
mod parameters;
mod pipelines;
mod questions;
mod schedules;
mod secret;
mod selection;
mod source;
mod wizard;

use clap::Args;
use futures::TryStreamExt;
use tarn_client::Client;
use tarn_proto::{
    CreateOnboardingRequest, DeleteOnboardingRequest, Label, Onboarding, OnboardingStep, names::last_part,
};

use self::{
    parameters::{Assignment, ParameterFlags},
    pipelines::{Edit, PipelineFlags},
    questions::{ask, complain, say},
    schedules::{ScheduleFlags, Timing},
    secret::{SecretChoice, SecretFlags},
    selection::SelectionFlags,
    source::{Source, SourceFlags},
    wizard::Wizard,
};
use super::onboarding::trouble;
use crate::{
    Failure, Format,
    failure::{Result, ignore_closed_output},
};

#[derive(Args)]
pub struct Arguments {
    /// Go on with this onboarding from where it stopped. Other flags change its choices
    #[arg(long, value_name = "ID")]
    resume: Option<String>,
    /// A name for the new onboarding [default: the server's choice]
    #[arg(long, value_name = "ID", conflicts_with = "resume")]
    id: Option<String>,
    /// The label for all that it creates. A new one appears with its first tap
    #[arg(long, value_name = "NAME")]
    label: Option<String>,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    secret: SecretFlags,
    #[command(flatten)]
    parameters: ParameterFlags,
    /// Build this dataset's tap anew, in place of the script that it has. Repeatable
    #[arg(long, value_name = "DATASET", value_delimiter = ',', requires = "resume")]
    rebuild: Vec<String>,
    #[command(flatten)]
    pipelines: PipelineFlags,
    #[command(flatten)]
    schedules: ScheduleFlags,
    /// Run each tap once at the end, and follow the runs
    #[arg(long)]
    run: bool,
    /// Ask nothing: take the proposals, and let an active schedule enable the scripts, which are printed
    #[arg(short, long)]
    yes: bool,
}

/// The answers that flags give. Their files are read before anything is created.
struct Plan {
    label: Option<String>,
    source: Source,
    selection: SelectionFlags,
    secret: SecretChoice,
    parameters: Vec<Assignment>,
    rebuild: Vec<String>,
    edits: Vec<Edit>,
    timing: Timing,
    run: bool,
}

pub async fn run(given: Arguments, client: &Client, format: Format) -> Result {
    let plan = Plan {
        label: given.label,
        source: given.source.read()?,
        selection: given.selection,
        secret: given.secret.read()?,
        parameters: given.parameters.read()?,
        rebuild: given.rebuild,
        edits: given.pipelines.read()?,
        timing: given.schedules.read()?,
        run: given.run,
    };
    let id = given.id.unwrap_or_default();
    let onboarding = match (&given.resume, &plan.label) {
        (Some(resumed), _) => client.onboarding(resumed).await?,
        (None, _) if given.yes && !plan.source.is_given() => return Err(source::missing()),
        (None, Some(label)) => create(client, &id, label).await?,
        (None, None) if given.yes => return Err(Failure::usage("with --yes, give --label or --resume")),
        (None, None) => create_by_asking(client, &id).await?,
    };
    let mut wizard = Wizard::new(client.clone(), onboarding, !given.yes);
    let resume = wizard.resume_command();
    say(format!("Progress is saved at each step. After an interruption, {resume} goes on."));
    // Boxed, or every command's future would be as large as this one.
    if let Err(failure) = Box::pin(take_steps(&mut wizard, &plan, given.resume.is_some())).await {
        let holds_nothing =
            given.resume.is_none() && plan.source.is_document() && wizard.onboarding.datasets.is_empty();
        if holds_nothing && discard(client, &wizard.onboarding).await.is_ok() {
            say("Stopped. Nothing was saved.");
        } else {
            say(format!("Stopped. Resume with {resume}."));
        }
        return Err(failure);
    }
    ignore_closed_output(format.one(&wizard.onboarding))?;
    verdict(&wizard, &resume)
}

async fn create(client: &Client, id: &str, label: &str) -> Result<Onboarding> {
    let onboarding = Some(Onboarding { label: label.to_owned(), ..Onboarding::default() });
    let request =
        CreateOnboardingRequest { parent: client.metalake_name(), onboarding_id: id.to_owned(), onboarding };
    Ok(client.onboardings().create_onboarding(request).await?.into_inner())
}

/// The etag keeps one that has changed since it was last seen.
async fn discard(client: &Client, onboarding: &Onboarding) -> Result {
    let request = DeleteOnboardingRequest { name: onboarding.name.clone(), etag: onboarding.etag.clone() };
    client.onboardings().delete_onboarding(request).await?;
    Ok(())
}

async fn create_by_asking(client: &Client, id: &str) -> Result<Onboarding> {
    let labels: Vec<Label> = client.list_labels().try_collect().await?;
    if !labels.is_empty() {
        let names: Vec<String> = labels.iter().map(|label| last_part(&label.name)).collect();
        say(format!("Labels: {}", names.join(", ")));
    }
    loop {
        let failure = match create(client, id, &ask("Label for the taps and pipelines, old or new:")?).await {
            Ok(onboarding) => return Ok(onboarding),
            Err(failure) => failure,
        };
        match &failure {
            Failure::Server(error) if error.violations.iter().any(|it| it.field.ends_with("label")) => {
                complain(&failure);
            }
            _ => return Err(failure),
        }
    }
}

async fn take_steps(wizard: &mut Wizard, plan: &Plan, is_resumed: bool) -> Result {
    wizard.await_build().await?;
    if is_resumed && let Some(label) = &plan.label {
        wizard.choose(|choices| choices.label = label.clone()).await?;
    }
    wizard.find_datasets(&plan.source).await?;
    wizard.select(&plan.selection).await?;

    // Mistakes in the flags of later steps should show before the build, which can take long.
    for dataset in &plan.rebuild {
        wizard.selected(dataset)?;
    }
    wizard.edit_pipelines(&plan.edits).await?;
    wizard.choose_schedules(&plan.timing).await?;
    let has_new_secret = wizard.choose_secret(&plan.secret).await?;
    let has_new_parameters = wizard.choose_parameters(&plan.parameters).await?;
    wizard.build_taps(has_new_secret || has_new_parameters, &plan.rebuild).await?;

    wizard.create_pipelines().await?;
    if wizard.onboarding.taps.iter().any(|tap| tap.working && !tap.pipeline.is_empty()) {
        if wizard.has_left(OnboardingStep::Schedule) || plan.timing.is_given() {
            wizard.schedule(&plan.timing).await?;
        }
        wizard.run_taps(plan.run).await?;
    }
    Ok(())
}

fn verdict(wizard: &Wizard, resume: &str) -> Result {
    let taps = &wizard.onboarding.taps;
    let failed: Vec<&str> = taps
        .iter()
        .filter(|tap| !tap.working || trouble(tap).is_some() || wizard.failed_builds.contains(&tap.dataset))
        .map(|tap| tap.dataset.as_str())
        .collect();
    if failed.is_empty() {
        return Ok(());
    }
    let (count, all) = (failed.len(), taps.len());
    let message = format!("{count} of {all} taps failed: {}. Go on with {resume}", failed.join(", "));
    Err(if count == all { Failure::Failed(message) } else { Failure::Partial(message) })
}

/// Splits `KEY=VALUE` as `shape` describes it. The error does not quote it, since it may hold a secret.
fn pair<'a>(text: &'a str, shape: &str) -> Result<(&'a str, &'a str)> {
    match text.split_once('=') {
        Some((key, value)) if !key.trim().is_empty() => Ok((key.trim(), value)),
        _ => Err(Failure::Usage(format!("write it as {shape}"))),
    }
}

//! Steps 3 and 6: building the taps and running them, with a line for each change of status.

use std::collections::BTreeMap;

use futures::TryStreamExt;
use tarn_proto::{
    BuildOnboardingRequest, BuildStatus, BuiltTap, OnboardingStep, Run, RunOnboardingRequest, RunState,
    run::Detail,
};

use super::{
    questions::{confirm, heading, say},
    wizard::{Wizard, forgive},
};
use crate::{Failure, failure::Result, follow, output::text::word};

fn build_line(tap: &BuiltTap) -> String {
    let status = match tap.status() {
        BuildStatus::Built if tap.repairs > 0 => format!("built, after {} of 3 repairs", tap.repairs),
        BuildStatus::Failed => format!("failed: {}", tap.message),
        status => word(status),
    };
    format!("  {}: {status}", tap.dataset)
}

fn run_line(dataset: &str, run: &Run) -> String {
    let landing = if let Some(Detail::Tap(tap)) = &run.detail { tap.landing.as_ref() } else { None };
    let outcome = match landing {
        Some(landing) => format!(": {} landed, {} rejected", landing.rows_landed, landing.rows_rejected),
        None if run.message.is_empty() => String::new(),
        None => format!(": {}", run.message),
    };
    format!("  {dataset}: {}{outcome}", word(run.state()))
}

fn unfinished(run: Option<&Run>) -> Option<Run> {
    run.filter(|run| !run.state().has_ended()).cloned()
}

impl Wizard {
    /// Nothing can be changed while an earlier build goes on.
    pub async fn await_build(&mut self) -> Result {
        let Some(run) = unfinished(self.onboarding.last_build.as_ref()) else { return Ok(()) };
        heading(3, "taps");
        self.follow_build(run).await
    }

    pub async fn build_taps(&mut self, has_new_inputs: bool, rebuild: &[String]) -> Result {
        if !rebuild.is_empty() {
            heading(3, "taps");
            self.build(rebuild.to_vec()).await?;
        }
        let has_untried = self.onboarding.taps.iter().any(|tap| tap.build.is_none());
        let is_due = if rebuild.is_empty() { self.has_left(OnboardingStep::Build) } else { has_untried };
        if is_due || has_new_inputs {
            heading(3, "taps");
            if self.asks && is_due {
                if self.onboarding.secret.is_empty() && !self.secret_keys().is_empty() {
                    self.ask_for_secret().await?;
                }
                self.ask_for_parameters().await?;
            }
            self.build(Vec::new()).await?;
        }
        while self.asks && self.onboarding.taps.iter().any(|tap| !tap.working) {
            let broken =
                self.onboarding.taps.iter().filter(|tap| !tap.working).map(|tap| tap.dataset.as_str());
            say(format!("Without a working tap: {}", broken.collect::<Vec<_>>().join(", ")));
            if !confirm("Build them again, perhaps with another secret or other parameters?", false)? {
                break;
            }
            // An OpenAPI document may have left its auth out.
            if !self.secret_keys().is_empty() || !self.onboarding.base_url.is_empty() {
                self.ask_for_secret().await?;
            }
            self.ask_for_parameters().await?;
            self.build(Vec::new()).await?;
        }
        Ok(())
    }

    /// With no datasets named, the server builds those that need it.
    async fn build(&mut self, datasets: Vec<String>) -> Result {
        for key in self.missing_parameters() {
            say(format!("warning: the parameter {key} has no value; give it with --param {key}=VALUE"));
        }
        let request = BuildOnboardingRequest { name: self.name(), datasets };
        let queued = self.client.onboardings().build_onboarding(request).await;
        match queued.map_err(|status| follow::refusal(self.client.metalake(), status)) {
            Ok(run) => self.follow_build(run.into_inner()).await,
            Err(Failure::Server(error)) if error.reason == "NOTHING_TO_BUILD" => Ok(()),
            // The question about taps that do not work comes next.
            Err(failure) if self.asks && self.onboarding.taps.iter().any(|tap| !tap.working) => {
                forgive::<()>(Err(failure)).map(|_| ())
            }
            Err(failure) => Err(failure),
        }
    }

    async fn follow_build(&mut self, mut run: Run) -> Result {
        say(format!(
            "Building on the server. {} stops that.",
            follow::command_for(&self.client, "cancel", &run)
        ));
        let mut said = BTreeMap::<String, BuildStatus>::new();
        let mut updates = self.client.follow_run(&run.name);
        while let Some(update) = updates.try_next().await? {
            run = update;
            let Some(Detail::Onboarding(build)) = &run.detail else { continue };
            for tap in build.taps.iter().filter(|tap| tap.status() != BuildStatus::Waiting) {
                if said.insert(tap.dataset.clone(), tap.status()) != Some(tap.status()) {
                    say(build_line(tap));
                }
            }
        }
        self.refresh().await?;
        self.failed_builds.retain(|dataset| !said.contains_key(dataset));
        said.retain(|_, status| *status == BuildStatus::Failed);
        let is_told_by_taps = !said.is_empty();
        self.failed_builds.extend(said.into_keys());
        match run.state() {
            RunState::Succeeded | RunState::Partial => Ok(()),
            RunState::Failed if is_told_by_taps => Ok(()),
            _ => follow::verdict(&run),
        }
    }

    /// Runs that were started earlier are followed, and not started again.
    pub async fn run_taps(&mut self, is_asked_for: bool) -> Result {
        let is_running = self.onboarding.taps.iter().any(|tap| unfinished(tap.last_run.as_ref()).is_some());
        let is_open = self.has_left(OnboardingStep::Run);
        let is_due = if is_open { self.asks } else { is_running };
        if !is_asked_for && !is_due {
            return Ok(());
        }
        heading(6, "runs");
        if !is_asked_for && is_open && !confirm("Run the taps now?", true)? {
            return Ok(());
        }
        let ready = self.onboarding.taps.iter().filter(|tap| tap.working && !tap.pipeline.is_empty());
        let (busy, idle): (Vec<_>, Vec<_>) =
            ready.partition(|tap| unfinished(tap.last_run.as_ref()).is_some());
        let mut followed: Vec<String> = busy.iter().map(|tap| tap.dataset.clone()).collect();
        let datasets: Vec<String> = idle.iter().map(|tap| tap.dataset.clone()).collect();
        if (is_asked_for || is_open) && !datasets.is_empty() {
            followed.extend(datasets.iter().cloned());
            let request = RunOnboardingRequest { name: self.name(), datasets };
            let started = self.client.onboardings().run_onboarding(request).await?.into_inner();
            self.adopt(started);
        }
        for tap in self.onboarding.taps.iter().filter(|tap| followed.contains(&tap.dataset)) {
            match &tap.last_run {
                Some(run) if tap.problem.is_empty() => self.follow_tap(&tap.dataset, run).await?,
                _ => say(format!("  {}: not started: {}", tap.dataset, tap.problem)),
            }
        }
        self.refresh().await
    }

    async fn follow_tap(&self, dataset: &str, run: &Run) -> Result {
        let mut said = RunState::Unspecified;
        let mut updates = self.client.follow_run(&run.name);
        while let Some(update) = updates.try_next().await? {
            if update.state() != said {
                said = update.state();
                say(run_line(dataset, &update));
            }
        }
        Ok(())
    }
}

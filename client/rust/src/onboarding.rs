//! Naming, listing and getting onboardings.

use tarn_proto::{GetOnboardingRequest, ListOnboardingsRequest, Onboarding, names::Collection};

use crate::{Client, Items, Result, lists::paged};

impl Client {
    pub fn onboarding_name(&self, onboarding: &str) -> String {
        Collection::Onboardings.name(self.metalake(), onboarding)
    }

    pub fn list_onboardings(&self) -> Items<Onboarding> {
        paged!(
            self.onboardings(),
            list_onboardings,
            onboardings,
            ListOnboardingsRequest { parent: self.metalake_name() }
        )
    }

    /// Takes an onboarding's own name.
    pub async fn onboarding(&self, onboarding: &str) -> Result<Onboarding> {
        let request = GetOnboardingRequest { name: self.onboarding_name(onboarding) };
        Ok(self.onboardings().get_onboarding(request).await?.into_inner())
    }
}

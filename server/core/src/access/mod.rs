//! Who is calling, and what they may do.

mod authenticate;
mod cache;
mod caller;
mod label_scope;
#[cfg(test)]
mod model_test;
mod oidc;
mod place;
mod principals;
mod rights;
mod securable;

pub use authenticate::generate_token;
pub(crate) use authenticate::{KeySecret, KnownKeys};
pub(crate) use cache::{Moment, RightsCache};
pub use caller::Caller;
pub(crate) use caller::Credential;
pub(crate) use label_scope::LabelScope;
pub use oidc::{Oidc, OidcClient, OidcOptions};
pub(crate) use place::{NO_ROW, Place, Places, spelling};
pub(crate) use principals::{SavedGrant, SavedGroup, SavedKey, SavedRole, SavedUser};
pub(crate) use rights::{Decision, Rights, denied, word};
pub(crate) use securable::Securable;

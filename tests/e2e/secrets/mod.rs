//! Named secrets, the master key, and keeping every secret out of sight.

mod canary;
mod named;
mod rotation;

use tarn_test_support::unity::{FakeUnity, Flavor};

/// Stands for the `token` of secret `uc`.
const REFERENCE: &str = "${secret:uc.token}";

/// Has catalog `shop`, and lets in this token alone.
async fn unity_wanting(token: &str) -> FakeUnity {
    let unity = FakeUnity::start(Flavor::OpenSource).await;
    unity.seed_shop();
    unity.require_token(token);
    unity
}

/// The flags of a catalog or connection that signs in with [`REFERENCE`].
fn referring_to(unity: &FakeUnity) -> String {
    format!("--provider unitycatalog -p host={} -p token={REFERENCE}", unity.url())
}

//! Who people are: users, groups, keys, OIDC and signing in.

mod escalation;
pub mod issuer;
mod keys;
mod login;
mod oidc;
mod principals;

use serde_json::{Value, json};
use tarn_test_support::{Person, Tarn};

/// Whoever holds the key in this reply of `tarn key create`.
fn holder(tarn: &Tarn, key: &Value) -> Person {
    tarn.with_token(key["token"].as_str().unwrap())
}

/// Why a call that reaches no metalake is refused. Empty if it is not.
async fn refusal(person: &Person) -> String {
    let reply = person.call("ProviderService/ListProviders", json!({})).await;
    reply.err().map(|refusal| format!("{}: {}", refusal.status, refusal.message)).unwrap_or_default()
}

/// The resource names in a list, without their metalake.
fn names(list: &Value) -> Vec<&str> {
    let all = list.as_array().unwrap().iter();
    all.map(|it| it["name"].as_str().unwrap().trim_start_matches("metalakes/default/")).collect()
}

async fn run_all(tarn: &Tarn, lines: &[&str]) {
    for line in lines {
        tarn.run(line).await.exits(0);
    }
}

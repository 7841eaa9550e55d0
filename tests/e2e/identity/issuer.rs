//! An OpenID Connect issuer on a loopback port. It signs with aws-lc-rs, and uses no JWT library.

use std::{collections::HashMap, sync::Arc};

use aws_lc_rs::{
    rand::SystemRandom,
    rsa::{KeySize, PublicKeyComponents},
    signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair, RSA_PKCS1_SHA256, RsaKeyPair},
};
use axum::{
    Form, Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode, header},
    routing::{get, post},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tarn_test_support::Tarn;

use crate::setup;

pub const CLIENT_ID: &str = "tarn-cli";
pub const USER_CODE: &str = "WDJB-MJHT";
const DEVICE_CODE: &str = "dummy-device-code";

pub fn encoded(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

/// A token up to its signature.
pub fn unsigned(algorithm: &str, key_id: &str, claims: &Value) -> String {
    let header = json!({"alg": algorithm, "kid": key_id, "typ": "JWT"});
    format!("{}.{}", encoded(header.to_string()), encoded(claims.to_string()))
}

pub enum Signer {
    Rsa(&'static str, RsaKeyPair),
    Ecdsa(&'static str, EcdsaKeyPair),
}

impl Signer {
    pub fn rsa(key_id: &'static str) -> Self {
        Self::Rsa(key_id, RsaKeyPair::generate(KeySize::Rsa2048).unwrap())
    }

    pub fn ecdsa(key_id: &'static str) -> Self {
        Self::Ecdsa(key_id, EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap())
    }

    pub fn jwk(&self) -> Value {
        match self {
            Self::Rsa(id, pair) => {
                let public = PublicKeyComponents::<Vec<u8>>::from(pair.public_key());
                json!({"kty": "RSA", "kid": id, "use": "sig", "alg": "RS256", "n": encoded(&public.n), "e": encoded(&public.e)})
            }
            Self::Ecdsa(id, pair) => {
                let point: &[u8] = pair.public_key().as_ref();
                let (x, y) = point[1..].split_at(32);
                json!({"kty": "EC", "kid": id, "crv": "P-256", "x": encoded(x), "y": encoded(y)})
            }
        }
    }

    pub fn sign(&self, claims: &Value) -> String {
        let random = SystemRandom::new();
        match self {
            Self::Rsa(id, pair) => {
                let (text, mut signature) =
                    (unsigned("RS256", id, claims), vec![0; pair.public_modulus_len()]);
                pair.sign(&RSA_PKCS1_SHA256, &random, text.as_bytes(), &mut signature).unwrap();
                format!("{text}.{}", encoded(signature))
            }
            Self::Ecdsa(id, pair) => {
                let text = unsigned("ES256", id, claims);
                format!("{text}.{}", encoded(pair.sign(&random, text.as_bytes()).unwrap()))
            }
        }
    }
}

#[derive(Default)]
pub struct Served {
    url: String,
    pub keys: Vec<Value>,
    pub is_down: bool,
    pub key_fetches: usize,
    /// What the token endpoint answers, in order.
    pub grants: Vec<Value>,
    /// How it takes a client's secret, if it says.
    pub auth_methods: Option<Vec<&'static str>>,
    /// The form of each request to redeem a code, with its `authorization` header among the fields.
    pub exchanges: Vec<HashMap<String, String>>,
}

type Shared = Arc<Mutex<Served>>;
type Fields = Form<HashMap<String, String>>;

pub struct Issuer {
    pub url: String,
    pub served: Shared,
}

async fn discovery(State(served): State<Shared>) -> Json<Value> {
    let served = served.lock();
    let url = &served.url;
    Json(json!({
        "issuer": url,
        "authorization_endpoint": format!("{url}/authorize"),
        "token_endpoint_auth_methods_supported": served.auth_methods,
        "jwks_uri": format!("{url}/keys"),
        "device_authorization_endpoint": format!("{url}/device"),
        "token_endpoint": format!("{url}/token"),
    }))
}

async fn keys(State(served): State<Shared>) -> Result<Json<Value>, StatusCode> {
    let mut served = served.lock();
    served.key_fetches += 1;
    if served.is_down { Err(StatusCode::SERVICE_UNAVAILABLE) } else { Ok(Json(json!({"keys": served.keys}))) }
}

async fn device(State(served): State<Shared>, Form(form): Fields) -> Json<Value> {
    assert_eq!(form["client_id"], CLIENT_ID);
    assert!(form["scope"].contains("openid"));
    let page = format!("{}/activate", served.lock().url);
    Json(json!({
        "device_code": DEVICE_CODE,
        "user_code": USER_CODE,
        "verification_uri": page,
        "expires_in": 600,
        "interval": 1,
    }))
}

async fn token(
    State(served): State<Shared>,
    headers: HeaderMap,
    Form(mut form): Fields,
) -> (StatusCode, Json<Value>) {
    if form["grant_type"] == "authorization_code" {
        if let Some(sent) = headers.get(header::AUTHORIZATION) {
            form.insert("authorization".into(), sent.to_str().unwrap().into());
        }
        served.lock().exchanges.push(form);
    } else {
        assert_eq!(form["grant_type"], "urn:ietf:params:oauth:grant-type:device_code");
        assert_eq!([&form["client_id"], &form["device_code"]], [CLIENT_ID, DEVICE_CODE]);
    }
    if served.lock().is_down {
        return (StatusCode::SERVICE_UNAVAILABLE, Json(json!({"error": "temporarily_unavailable"})));
    }
    let reply = served.lock().grants.remove(0);
    (if reply["error"].is_null() { StatusCode::OK } else { StatusCode::BAD_REQUEST }, Json(reply))
}

impl Issuer {
    pub async fn start(signers: &[&Signer]) -> Self {
        let served = Shared::default();
        let router = Router::new()
            .route("/.well-known/openid-configuration", get(discovery))
            .route("/keys", get(keys))
            .route("/device", post(device))
            .route("/token", post(token));
        let url = tarn_test_support::serve(router.with_state(served.clone())).await;
        let published = signers.iter().map(|signer| signer.jwk()).collect();
        *served.lock() = Served { url: url.clone(), keys: published, ..Served::default() };
        Self { url, served }
    }

    /// A server that trusts this issuer.
    pub async fn server(&self, flags: &[&str]) -> Tarn {
        let trust = ["--oidc-issuer", self.url.as_str(), "--oidc-audience", "tarn"];
        setup().await.start(&[trust.as_slice(), flags].concat()).await
    }

    /// Good claims for `ann`, with these changed. A null leaves one out.
    pub fn claims(&self, changes: Value) -> Value {
        let expiry = tarn_proto::time::now().seconds + 3600;
        let mut claims = json!({"iss": self.url, "aud": "tarn", "sub": "ann", "exp": expiry});
        let fields = claims.as_object_mut().unwrap();
        fields.extend(changes.as_object().unwrap().clone());
        fields.retain(|_, value| !value.is_null());
        claims
    }
}

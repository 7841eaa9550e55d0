//! An endpoint on 127.0.0.1 that keeps what it is sent.

use std::{net::TcpListener, sync::Arc};

use aws_lc_rs::digest::{SHA256, digest};
use axum::{
    Router,
    extract::State,
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use axum_server::tls_rustls::RustlsConfig;
use base64::{Engine, prelude::BASE64_STANDARD};
use parking_lot::Mutex;
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use serde_json::Value;

use crate::eventually;

#[derive(Clone)]
pub enum Answer {
    Status(u16),
    /// A status, and a header's name and value.
    WithHeader(u16, &'static str, String),
    Never,
}

pub const ACCEPT: Answer = Answer::Status(204);

#[derive(Clone, Debug)]
pub struct Delivery {
    pub uri: String,
    pub body: String,
    headers: HeaderMap,
}

impl Delivery {
    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    /// Such as `catalog.added shop`.
    pub fn summary(&self) -> String {
        let json = self.json();
        format!("{} {}", json["type"].as_str().unwrap(), json["data"]["full_name"].as_str().unwrap())
    }

    /// HMAC is spelled out from RFC 2104, so that the check does not use the server's.
    pub fn is_signed_with(&self, key: &str) -> bool {
        let hash = |pad: u8, text: &[u8]| {
            let block = key.bytes().chain(std::iter::repeat(0)).take(64).map(|byte| byte ^ pad);
            digest(&SHA256, &block.chain(text.iter().copied()).collect::<Vec<u8>>())
        };
        let signed =
            format!("{}.{}.{}", self.header("webhook-id"), self.header("webhook-timestamp"), self.body);
        let tag = hash(0x5c, hash(0x36, signed.as_bytes()).as_ref());
        self.header("webhook-signature") == format!("v1,{}", BASE64_STANDARD.encode(tag.as_ref()))
    }
}

struct Inbox {
    answer: Answer,
    deliveries: Vec<Delivery>,
}

#[derive(Clone)]
pub struct Receiver {
    pub url: String,
    inbox: Arc<Mutex<Inbox>>,
}

async fn receive(State(receiver): State<Receiver>, uri: Uri, headers: HeaderMap, body: String) -> Response {
    let status = |code: u16| StatusCode::from_u16(code).unwrap();
    match receiver.keep(Delivery { uri: uri.to_string(), body, headers }) {
        Answer::Status(code) => status(code).into_response(),
        Answer::WithHeader(code, name, value) => (status(code), [(name, value)]).into_response(),
        Answer::Never => std::future::pending::<Response>().await,
    }
}

impl Receiver {
    fn bind(scheme: &str, answer: Answer) -> (Self, TcpListener, Router) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let receiver = Self {
            url: format!("{scheme}://{}/hook", listener.local_addr().unwrap()),
            inbox: Arc::new(Mutex::new(Inbox { answer, deliveries: Vec::new() })),
        };
        let router = Router::new().fallback(receive).with_state(receiver.clone());
        (receiver, listener, router)
    }

    pub fn start(answer: Answer) -> Self {
        let (receiver, listener, router) = Self::bind("http", answer);
        let listener = tokio::net::TcpListener::from_std(listener).unwrap();
        tokio::spawn(async move { axum::serve(listener, router).await });
        receiver
    }

    /// Also returns the certificate of its CA.
    pub async fn start_with_tls() -> (Self, String) {
        let (ca_key, key) = (KeyPair::generate().unwrap(), KeyPair::generate().unwrap());
        let mut ca = CertificateParams::default();
        ca.distinguished_name.push(DnType::CommonName, "Receiver CA");
        ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let ca_pem = ca.self_signed(&ca_key).unwrap().pem();
        let leaf = CertificateParams::new(vec!["127.0.0.1".to_owned()]).unwrap();
        let leaf = leaf.signed_by(&key, &Issuer::new(ca, ca_key)).unwrap();
        let config =
            RustlsConfig::from_pem(leaf.pem().into_bytes(), key.serialize_pem().into_bytes()).await.unwrap();

        let (receiver, listener, router) = Self::bind("https", ACCEPT);
        tokio::spawn(
            axum_server::from_tcp_rustls(listener, config).unwrap().serve(router.into_make_service()),
        );
        (receiver, ca_pem)
    }

    fn keep(&self, delivery: Delivery) -> Answer {
        let mut inbox = self.inbox.lock();
        inbox.deliveries.push(delivery);
        inbox.answer.clone()
    }

    /// For the requests to come.
    pub fn answer(&self, answer: Answer) {
        self.inbox.lock().answer = answer;
    }

    /// Every request so far, whatever its answer was.
    pub fn deliveries(&self) -> Vec<Delivery> {
        self.inbox.lock().deliveries.clone()
    }

    pub fn summaries(&self) -> Vec<String> {
        self.deliveries().iter().map(Delivery::summary).collect()
    }

    pub async fn wait_for(&self, count: usize) {
        eventually("the receiver has had enough requests", async || self.deliveries().len() >= count).await;
    }
}

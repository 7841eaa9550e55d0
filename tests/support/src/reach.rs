//! The ways that people reach a server: as its administrator through `Tarn`, or as a `Person`.

use std::{fs, process::Command};

use serde_json::Value;
use tarn_client::{Client, ClientOptions};

use crate::{Export, Output, Person, Refusal, Tarn};

macro_rules! ways_in {
    ($($caller:ty),*) => {$(
        impl $caller {
            pub fn client(&self) -> Client {
                Client::connect(ClientOptions {
                    url: self.url.clone(),
                    token: Some(self.bearer().into()),
                    ..ClientOptions::default()
                })
                .unwrap()
            }

            /// A client command that is aimed at this server.
            pub fn command(&self, args: &[&str]) -> Command {
                let mut command = self.setup.bare(args);
                command.env("TARN_URL", &self.url).env("TARN_TOKEN", self.bearer());
                command
            }

            pub async fn cli(&self, args: &[&str]) -> Output {
                Output::of(self.command(args)).await
            }

            /// Runs a command whose arguments hold no spaces.
            pub async fn run(&self, line: &str) -> Output {
                self.cli(&line.split(' ').collect::<Vec<_>>()).await
            }

            /// As [`Self::run`], for a command that must succeed, with `-o json`.
            pub async fn json(&self, line: &str) -> Value {
                self.run(&format!("{line} -o json")).await.exits(0).json()
            }

            /// Saves `yaml` as `ingest.yaml`, and runs `tarn ingest` on it.
            pub async fn ingest_with(&self, yaml: &str, flags: &[&str]) -> Output {
                fs::write(self.setup.files().join("ingest.yaml"), yaml).unwrap();
                self.cli(&[&["ingest", "-c", "ingest.yaml"], flags].concat()).await
            }

            /// Returns the run, which must end with this exit status.
            pub async fn ingest(&self, yaml: &str, status: i32) -> Value {
                self.ingest_with(yaml, &["-o", "json"]).await.exits(status).json()
            }

            pub async fn export(&self) -> Export {
                Export::parse(&self.run("export").await.exits(0).stdout)
            }

            /// Calls a unary RPC such as `CatalogService/GetCatalog` through the JSON face.
            pub async fn call(&self, method: &str, request: Value) -> Result<Value, Refusal> {
                let response = self
                    .http
                    .post(format!("{}/tarn.v1.{method}", self.url))
                    .bearer_auth(self.bearer())
                    .json(&request)
                    .send()
                    .await
                    .unwrap();
                let (is_success, body) = (response.status().is_success(), response.json::<Value>().await.unwrap());
                let text =
                    |pointer: &str| body.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
                if is_success {
                    Ok(body)
                } else {
                    Err(Refusal {
                        status: text("/error/status"),
                        reason: text("/error/details/0/reason"),
                        message: text("/error/message"),
                    })
                }
            }
        }
    )*};
}

ways_in!(Tarn, Person);

//! `tarn login`.

mod device;

use std::io::{self, IsTerminal, Read};

use clap::Args;
use tarn_client::Code;
use tarn_proto::Identity;
use url::Url;

use crate::{
    Failure, Options,
    contexts::{Context, Contexts},
    failure::Result,
    options::Target,
    output::{note, text::printable},
};

const LONGEST_TOKEN: u64 = 64 << 10;

#[derive(Args)]
pub struct Login {
    /// Sign in at this OpenID Connect issuer, in a browser on any device
    #[arg(long, value_name = "URL", requires = "oidc_client_id")]
    oidc_issuer: Option<String>,
    /// The public client that the issuer has for this command
    #[arg(long, value_name = "ID")]
    oidc_client_id: Option<String>,
    /// The scopes to ask for, separated by spaces
    #[arg(long, value_name = "SCOPES", default_value = "openid profile email")]
    oidc_scope: String,
}

fn typed_token() -> io::Result<String> {
    let terminal = console::Term::stderr();
    if io::stdin().is_terminal() {
        terminal.write_str("Token: ")?;
        return terminal.read_secure_line();
    }
    let mut token = String::new();
    io::stdin().take(LONGEST_TOKEN).read_to_string(&mut token)?;
    Ok(token)
}

/// The tokens to try, in order.
async fn tokens(login: Login, options: &Options) -> Result<Vec<String>> {
    if let Some((issuer, client_id)) = login.oidc_issuer.zip(login.oidc_client_id) {
        return device::sign_in(&issuer, &client_id, &login.oidc_scope).await;
    }
    let token = match options.given_token() {
        Some(token) => token.to_owned(),
        None => typed_token().map_err(|error| Failure::Usage(format!("cannot read the token: {error}")))?,
    };
    match token.trim() {
        "" => Err(Failure::usage("no token was given: type or pipe one, or use --oidc-issuer")),
        token => Ok(vec![token.to_owned()]),
    }
}

async fn first_accepted(target: &Target, tokens: Vec<String>) -> Result<(String, Identity)> {
    let mut refusal = None;
    for token in tokens {
        match target.connect(Some(token.clone()))?.who_am_i().await {
            Ok(identity) => return Ok((token, identity)),
            Err(error) if error.code == Code::Unauthenticated => refusal = refusal.or(Some(error.message)),
            Err(error) => return Err(error.into()),
        }
    }
    Err(Failure::Failed(format!("the server refused the token: {}", refusal.unwrap_or_default())))
}

pub async fn run(login: Login, options: &Options) -> Result {
    let target = options.target_among(&Contexts::load()?);
    // A wrong URL or CA file should show before anyone is sent to a browser.
    target.connect(None)?;
    let (token, identity) = first_accepted(&target, tokens(login, options).await?).await?;

    let url = Url::parse(&target.url).map_err(Failure::failed)?.origin().ascii_serialization();
    let name = options.named_context().map(str::to_owned).or(target.context.map(|(name, _)| name));
    let name = name.unwrap_or_else(|| url.rsplit('/').next().unwrap_or_default().to_owned());
    let ca_cert = target.ca_cert.map(std::path::absolute).transpose().map_err(Failure::failed)?;
    // Read again, since signing in may have taken minutes.
    let mut saved = Contexts::load()?;
    let context = Context { url, metalake: target.metalake, user: identity.user.clone(), token, ca_cert };
    saved.contexts.insert(name.clone(), context);
    saved.current = Some(name.clone());
    saved.save()?;

    note(format!("Saved the context {}, which commands now use.", printable(&name)));
    if options.given_token().is_some() {
        note("A token in --token or TARN_TOKEN wins over the saved one.");
    }
    options.output.one(&identity)
}

//! The page and its files.

use std::collections::BTreeSet;

use serde_json::Value;
use tarn_test_support::{TOKEN, Tarn};

use super::{get, header};
use crate::{setup, start};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-NONCE'; \
    img-src 'self' data:; font-src 'self'; connect-src 'self'; worker-src 'self'; base-uri 'none'; \
    form-action 'self'; frame-ancestors 'none'";

#[tokio::test]
async fn every_view_is_the_page_under_a_strict_policy_with_a_nonce_of_its_own() {
    let tarn = start().await;
    let built = tarn_console::files().find(|file| file.path == "index.html");
    let paths =
        ["/", "/ui", "/ui/", "/ui/index.html", "/ui/signed-in?code=1", "/ui/explore/shop.main.orders"];
    let mut nonces = BTreeSet::new();
    for path in paths {
        let response = get(&tarn, path).await;
        assert_eq!(response.status(), 200, "{path}");
        for (name, expected) in [
            ("content-type", "text/html; charset=utf-8"),
            ("cache-control", "no-store"),
            ("x-content-type-options", "nosniff"),
            ("referrer-policy", "same-origin"),
        ] {
            assert_eq!(header(&response, name), expected, "{path}");
        }
        let policy = header(&response, "content-security-policy");
        let nonce = policy.split_once("'nonce-").unwrap().1.split_once('\'').unwrap().0.to_owned();
        assert_eq!(policy, POLICY.replace("NONCE", &nonce));

        let page = response.text().await.unwrap();
        assert!(nonce.len() >= 22 && page.contains(&format!("nonce=\"{nonce}\"")), "{page}");
        match &built {
            Some(file) => assert_eq!(page.replace(&nonce, "__CSP_NONCE__").as_bytes(), &file.bytes[..]),
            None => {
                assert!(page.contains("built without its console") && page.contains("Install Node"), "{page}")
            }
        }
        nonces.insert(nonce);
    }
    assert_eq!(nonces.len(), paths.len());
}

#[tokio::test]
async fn assets_are_cached_for_good_and_a_missing_one_is_not_the_page() {
    let tarn = start().await;
    let assets: Vec<_> = tarn_console::files().filter(|file| file.path.starts_with("assets/")).collect();
    for asset in assets.iter().filter(|asset| !asset.path.ends_with(".gz")) {
        let request = |encoding: &str| {
            tarn.http
                .get(format!("{}/ui/{}", tarn.url, asset.path))
                .header("accept-encoding", encoding)
                .send()
        };
        let response = request("identity").await.unwrap();
        assert_eq!(header(&response, "content-type"), asset.media_type);
        assert_eq!(header(&response, "cache-control"), "public, max-age=31536000, immutable");
        assert_eq!(header(&response, "x-content-type-options"), "nosniff");
        assert!(response.bytes().await.unwrap()[..] == asset.bytes[..], "{}", asset.path);
        if asset.path.ends_with(".js") {
            assert!(asset.media_type.ends_with("/javascript"), "{}", asset.media_type);
            let packed = request("gzip, br").await.unwrap();
            assert_eq!(header(&packed, "content-encoding"), "gzip");
            assert!(packed.bytes().await.unwrap().starts_with(b"\x1f\x8b"), "{}", asset.path);
        }
    }
    let page = get(&tarn, "/").await.text().await.unwrap();
    let named: Vec<&str> = page.split('"').filter_map(|text| text.strip_prefix("/ui/assets/")).collect();
    assert_eq!(named.is_empty(), assets.is_empty(), "{page}");
    for name in named {
        assert!(assets.iter().any(|asset| asset.path == format!("assets/{name}")), "{name}");
    }

    for path in ["/ui/assets/gone-0000.js", "/ui/assets/", "/ui/assets/..%2F..%2Fadmin.token"] {
        let response = get(&tarn, path).await;
        assert_eq!(response.status(), 404, "{path}");
        assert!(!response.headers().contains_key("cache-control"), "{path}");
    }
}

#[tokio::test]
async fn nothing_beside_the_console_becomes_public() {
    let tarn = start().await;
    for path in ["/uix", "/ui.v1.Service/Method", "/sign-in/other", "/sign-inx"] {
        assert_eq!(get(&tarn, path).await.status(), 401, "{path}");
    }
    let posted = tarn.http.post(format!("{}/ui/ListMetalakes", tarn.url)).send().await.unwrap();
    assert_eq!(posted.json::<Value>().await.unwrap()["error"]["details"][0]["reason"], "NO_SUCH_ROUTE");
}

/// The demo, and the line with its console's address.
async fn demo(flags: &[&str], variables: &[(&str, &str)]) -> (Tarn, String) {
    let setup = setup().await;
    let mut command = setup.bare(&["demo", "--listen", "127.0.0.1:0"]);
    command.args(flags).envs(variables.iter().copied());
    let mut tarn = setup.launch(command).await;
    let printed: Vec<String> =
        tarn.stdout.by_ref().take_while(|line| !line.starts_with("Serving on")).collect();
    let link =
        printed.iter().map(|line| line.trim()).find(|line| line.starts_with("http")).unwrap().to_owned();
    (tarn, link)
}

#[tokio::test]
async fn the_demo_prints_a_link_that_signs_in_unless_the_token_is_the_environments() {
    let (tarn, link) = demo(&[], &[]).await;
    let token = link.strip_prefix(&format!("{}/#token=", tarn.url)).unwrap();
    assert_eq!(tarn.with_token(token).json("whoami").await["user"], "admin");

    let (tarn, link) = demo(&["--admin-token", "dummy&#%"], &[]).await;
    assert_eq!(link, format!("{}/#token=dummy%26%23%25", tarn.url));
    let (tarn, link) = demo(&[], &[("TARN_ADMIN_TOKEN", TOKEN)]).await;
    assert_eq!(link, format!("{}/ (sign in with $TARN_ADMIN_TOKEN)", tarn.url));
}

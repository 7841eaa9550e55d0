//! On files of their own, so that both kinds of build are tested whichever this one is.

use axum::body::{Body, to_bytes};
use http::{HeaderMap, Request};
use tower::ServiceExt;

use super::{ConsoleFile, router};

fn built() -> Vec<ConsoleFile> {
    let files: [(&str, &str, &'static str); 5] = [
        ("index.html", "text/html", "<p nonce=__CSP_NONCE__><p nonce=__CSP_NONCE__>"),
        ("icon.svg", "image/svg+xml", "icon"),
        ("assets/app-1.js", "text/javascript", "plain"),
        ("assets/app-1.js.gz", "application/gzip", "packed"),
        ("assets/font-1.woff2", "font/woff2", "font"),
    ];
    let files = files.into_iter().map(|(path, media_type, text)| ConsoleFile {
        path: path.into(),
        media_type: media_type.into(),
        bytes: text.as_bytes().into(),
    });
    files.collect()
}

async fn get(files: Vec<ConsoleFile>, path: &str, encodings: &str) -> (HeaderMap, String) {
    let request = Request::get(path).header("accept-encoding", encodings).body(Body::empty()).unwrap();
    let (head, body) = router(files).oneshot(request).await.unwrap().into_parts();
    assert_eq!(head.status, 200, "{path}");
    (head.headers, String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().to_vec()).unwrap())
}

#[tokio::test]
async fn the_page_is_never_served_as_it_is_stored() {
    let (headers, page) = get(built(), "/ui/index.html", "gzip").await;
    let policy = headers["content-security-policy"].to_str().unwrap();
    let nonce = policy.split_once("'nonce-").unwrap().1.split_once('\'').unwrap().0;
    assert_eq!(page, format!("<p nonce={nonce}><p nonce={nonce}>"));
}

#[tokio::test]
async fn without_files_the_page_says_how_to_get_them() {
    assert!(get(Vec::new(), "/", "").await.1.contains("Install Node"));
}

#[tokio::test]
async fn gzip_is_sent_where_there_is_one_and_it_is_accepted() {
    for (path, encodings, expected) in [
        ("app-1.js", "br, GZIP;q=0.5", "packed"),
        ("app-1.js", "gzip", "packed"),
        ("app-1.js", "gzip; q=0, br", "plain"),
        ("app-1.js", "identity", "plain"),
        ("font-1.woff2", "gzip", "font"),
    ] {
        let (headers, body) = get(built(), &format!("/ui/assets/{path}"), encodings).await;
        assert_eq!(body, expected, "{encodings}");
        assert_eq!(headers.contains_key("content-encoding"), expected == "packed", "{encodings}");
        assert_ne!(headers["content-type"], "application/gzip");
        assert_eq!(headers["vary"], "accept-encoding");
    }
}

#[tokio::test]
async fn only_files_with_a_hash_in_their_name_are_cached_for_good() {
    let (hashed, _) = get(built(), "/ui/assets/app-1.js", "").await;
    assert_eq!(hashed["cache-control"], "public, max-age=31536000, immutable");
    let (other, body) = get(built(), "/ui/icon.svg", "").await;
    assert_eq!((other["cache-control"].to_str().unwrap(), body.as_str()), ("no-cache", "icon"));
}

"""Fetches one list of an HTTP API. The settings are from the API's OpenAPI document."""

import base64
import email.utils
import http.client
import itertools
import json
import os
import re
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, urlencode, urljoin, urlsplit

# <settings>
URL = ""
ACCEPT = ""
PARAMETERS: list[dict[str, Any]] = []
RECORDS: list[str] = []
PAGING: dict[str, Any] = {}
KEYS: list[dict[str, Any]] = []
AUTH: dict[str, Any] = {}
# </settings>
ATTEMPTS = 5


class Page(NamedTuple):
    url: str
    headers: http.client.HTTPMessage
    body: Any
    records: list[Any]


class NotFound(RuntimeError):
    pass


def fetch() -> Iterator[dict[str, Any]]:
    """Asks once for each combination of the parameters' values."""
    choices = [values_of(parameter) for parameter in PARAMETERS]
    not_found, any_found = None, False
    for values in itertools.product(*choices):
        given = [(it, value) for it, value in zip(PARAMETERS, values, strict=True) if value]
        # The records themselves may not say which value they are for.
        looped = {f"param_{it['key']}": value for it, value in given if is_looped(it)}
        count = 0
        try:
            for record in records(*request_for(given)):
                count += 1
                yield (record if isinstance(record, dict) else {"value": record}) | looped
            any_found = True
        except NotFound as error:
            if count or not looped:
                raise
            not_found = error
            print(f"skipped {looped}: {error}")
    if not_found and not any_found:
        raise not_found


def value_of(parameter: dict[str, Any]) -> str | list[str]:
    text: str = os.environ.get(f"TARN_TAP_PARAM_{parameter['key']}") or parameter.get("default", "")
    if not text and parameter["required"]:
        raise ValueError(f"the parameter {parameter['key']} is required")
    try:
        items = json.loads(text) if text.startswith("[") else None
    except ValueError:
        items = None
    if items is None:
        return text
    return [it if isinstance(it, str) else json.dumps(it) for it in items if it not in ("", None)]


def is_looped(parameter: dict[str, Any]) -> bool:
    return "separator" not in parameter and isinstance(value_of(parameter), list)


def values_of(parameter: dict[str, Any]) -> list[Any]:
    """One for each request. An empty list asks for nothing, rather than for everything."""
    value = value_of(parameter)
    if isinstance(value, str):
        return [value]
    if "separator" not in parameter or not value:
        return list(dict.fromkeys(value))
    return [parameter["separator"].join(value) if parameter["separator"] else value]


def request_for(given: list[tuple[dict[str, Any], Any]]) -> tuple[str, dict[str, str]]:
    url = URL
    for parameter, value in given:
        if parameter["in"] == "path":
            if value in (".", ".."):
                raise ValueError(f"the parameter {parameter['key']} cannot be {value!r}")
            url = url.replace("{" + parameter["name"] + "}", quote(value, safe=","))
    return place(given, url, {"Accept": ACCEPT, "User-Agent": "tarn"})


def place(
    given: list[tuple[dict[str, Any], Any]], url: str, headers: dict[str, str]
) -> tuple[str, dict[str, str]]:
    headers = dict(headers)
    for it, value in given:
        if it["in"] == "query":
            url = with_query(url, it["name"], value)
        elif it["in"] == "header":
            headers[it["name"]] = value
        elif it["in"] == "cookie":
            cookies = [headers.get("Cookie"), f"{it['name']}={value}"]
            headers["Cookie"] = "; ".join(filter(None, cookies))
    return url, headers


def with_query(url: str, name: str, value: Any) -> str:
    parts = urlsplit(url)
    others = [pair for pair in parse_qsl(parts.query, keep_blank_values=True) if pair[0] != name]
    query = urlencode([*others, (name, value)], doseq=True, quote_via=quote)
    return parts._replace(query=query).geturl()


def records(url: str, headers: dict[str, str]) -> Iterator[Any]:
    """An empty page is not the end if it names a next one."""
    asked, previous = {url}, None
    while True:
        page = get(url, headers)
        following = None if at(page.body, PAGING.get("more")) is False else next_url(page)
        if following not in asked or page.records != previous:
            yield from page.records
        if not following:
            return
        if following in asked:
            print("stopped, since the API named a page that it has already given")
            return
        asked.add(following)
        url, previous = following, page.records


def records__counted(url: str, headers: dict[str, str]) -> Iterator[Any]:
    """Counts pages or records, until a page is empty or repeats the one before it."""
    position, previous = PAGING["first"], None
    for index in itertools.count():
        try:
            page = get(with_query(url, PAGING["parameter"], position), headers)
        except NotFound:
            if index == 0:
                raise
            return
        if page.records != previous:
            yield from page.records
        # To some APIs, 0 and 1 are both the first page.
        elif position != 1:
            print("stopped, since the API gave the same page again")
            return
        is_last = 'rel="prev"' in page.headers.get("Link", "") and not next_url(page)
        if not page.records or is_last or at(page.body, PAGING.get("more")) is False:
            return
        position += len(page.records) if PAGING["style"] == "offset" else 1
        previous = page.records


def next_url(page: Page) -> str | None:
    for header in page.headers.get_all("Link", []):
        for link, attributes in re.findall(r"<([^>]*)>([^<]*)", header):
            if re.search(r';\s*rel\s*=\s*("([^"]* )?next[" ]|next\b)', attributes, re.IGNORECASE):
                return on_own_host(page, link)
    return None


def next_url__in_reply(page: Page) -> str | None:
    link = at(page.body, PAGING["next"])
    return on_own_host(page, link) if link else None


def next_url__by_token(page: Page) -> str | None:
    token = page.headers[PAGING["header"]] if "header" in PAGING else at(page.body, PAGING["next"])
    # A field such as `next` holds a token in one API, and a URL in another.
    if re.match(r"https?://|(/.*)?\?", str(token)):
        return on_own_host(page, token)
    return with_query(page.url, PAGING["parameter"], token) if token else None


def next_url__by_last_record(page: Page) -> str | None:
    if not page.records:
        return None
    last = at(page.records[-1], PAGING["next"])
    if last is None:
        raise RuntimeError(f"a record lacks {PAGING['next']}, which leads to the next page")
    return with_query(page.url, PAGING["parameter"], last)


def on_own_host(page: Page, link: str) -> str:
    """Keeps the API's scheme and port, which a server behind a proxy often gets wrong."""
    own, linked = urlsplit(URL), urlsplit(urljoin(page.url, link))
    if linked.hostname != own.hostname:
        raise RuntimeError(f"the next page is on another host, {linked.hostname}")
    return linked._replace(scheme=own.scheme, netloc=own.netloc).geturl()


def at(value: Any, keys: list[str] | None) -> Any:
    for key in keys or []:
        value = value.get(key) if isinstance(value, dict) else None
    return value if keys else None


def get(url: str, headers: dict[str, str]) -> Page:
    keys = [(it, secret(it["secret"], it["required"])) for it in KEYS]
    keys.append(({"in": "header", "name": "Authorization"}, authorization()))
    signed_url, headers = place([it for it in keys if it[1]], url, headers)
    reply_headers, body = send(signed_url, headers)
    found = body if isinstance(body, list) or not RECORDS else at(body, RECORDS)
    if found is None and is_empty(body):
        found = []
    if not isinstance(found, list):
        said = excerpt(json.dumps(body, ensure_ascii=False), headers)
        raise RuntimeError(f"the reply has no list at {RECORDS}: {said}")
    return Page(url, reply_headers, body, found)


def is_empty(body: Any) -> bool:
    """Many APIs leave an empty list out. But some fail with status 200, or use another key."""
    if not isinstance(body, dict):
        return body is None
    has_others = any(
        isinstance(it, list) and it and isinstance(it[0], dict) for it in body.values()
    )
    return not (has_others or body.get("error") or body.get("errors"))


def secret(key: str, required: bool) -> str:
    if required and key not in os.environ:
        raise ValueError(f"the tap needs a secret with the key {key}")
    return os.environ.get(key, "").strip()


def authorization() -> str:
    token = secret("API_TOKEN", AUTH["required"])
    return token and "Bearer " + token.removeprefix("Bearer ")


def authorization__basic() -> str:
    user = secret("API_USERNAME", AUTH["required"])
    pair = f"{user}:{secret('API_PASSWORD', AUTH['required'])}"
    return "" if pair == ":" else "Basic " + base64.b64encode(pair.encode()).decode()


def authorization__oauth() -> str:
    client = {key.lower(): secret(key, AUTH["required"]) for key in ("CLIENT_ID", "CLIENT_SECRET")}
    if client["client_id"] and time.time() >= AUTH.get("renew_at", 0):
        url, form = AUTH["token_url"], {"grant_type": "client_credentials"}
        form |= {"scope": " ".join(AUTH["scopes"])} if AUTH["scopes"] else {}
        pair = ":".join(quote(it, safe="") for it in client.values())
        headers = {"Accept": "application/json", "User-Agent": "tarn"}
        basic = {"Authorization": "Basic " + base64.b64encode(pair.encode()).decode()}
        try:
            _, grant = send(url, headers | basic, urlencode(form).encode())
        except RuntimeError:
            # Some servers take the client only in the form.
            _, grant = send(url, headers, urlencode(form | client).encode())
        if not at(grant, ["access_token"]):
            raise RuntimeError(f"{url} granted no access_token")
        AUTH["header"] = f"Bearer {grant['access_token']}"
        AUTH["renew_at"] = time.time() + 0.8 * float(grant.get("expires_in") or 3600)
    return str(AUTH.get("header", ""))


class SameOrigin(urllib.request.HTTPRedirectHandler):
    """A redirect takes the credentials along, so it may not leave their origin."""

    def redirect_request(self, *args: Any, **options: Any) -> Any:
        old, new = urlsplit(args[0].full_url), urlsplit(args[-1])
        if (new.scheme, new.netloc.lower()) != (old.scheme, old.netloc.lower()):
            raise RuntimeError(f"the API redirects to another origin, {new.scheme}://{new.netloc}")
        return super().redirect_request(*args, **options)


OPENER = urllib.request.build_opener(SameOrigin)


def send(url: str, headers: dict[str, str], form: bytes | None = None) -> tuple[Any, Any]:
    """Gives the reply's headers and JSON. Retries 429, 5xx and a broken connection."""
    request = urllib.request.Request(quote(url, safe="%/:?#[]@!$&'()*+,;="), form, headers)
    shown = url.partition("?")[0]
    for attempt in range(1, ATTEMPTS + 1):
        asked_wait = ""
        try:
            with OPENER.open(request, timeout=60) as reply:
                data = reply.read()
            break
        except urllib.error.HTTPError as error:
            said = excerpt(error.read(1 << 16).decode(errors="replace"), headers)
            problem = f"{shown} answered {error.code}: {said}"
            if error.code != 429 and error.code < 500:
                raise (NotFound if error.code == 404 else RuntimeError)(problem) from None
            asked_wait = error.headers.get("Retry-After", "")
        except (OSError, http.client.HTTPException) as error:
            problem = f"cannot read {shown}: {error}"
        if attempt == ATTEMPTS:
            raise RuntimeError(problem)
        print(f"{problem}; trying again")
        time.sleep(min(max(seconds_in(asked_wait, 2**attempt / 4), 0), 120))
    try:
        return reply.headers, json.loads(data) if data.strip() else None
    except ValueError:
        raise RuntimeError(f"{shown} answered {reply.headers['Content-Type']}, not JSON") from None


def seconds_in(retry_after: str, otherwise: float) -> float:
    if date := email.utils.parsedate_tz(retry_after):
        return email.utils.mktime_tz(date) - time.time()
    return int(retry_after) if retry_after.isdecimal() else otherwise


def excerpt(text: str, headers: dict[str, str]) -> str:
    """Masks before it cuts, since Tarn knows neither half a secret nor a token made from one."""
    sent = [secret(it["secret"], False) for it in KEYS] + [secret("CLIENT_SECRET", False)]
    for value in filter(None, [*sent, headers.get("Authorization", "").partition(" ")[2]]):
        text = text.replace(value, "******").replace(quote(value, safe=""), "******")
    return " ".join(text.split())[:300]

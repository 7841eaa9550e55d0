//! How an operation pages. OpenAPI has no word for that, so it is told from the usual names.

use tarn_proto::{OpenApiLocation, OpenApiPaging, open_api_paging::Style};

use super::{
    parameters::Parameter,
    reply::Reply,
    shape::{Field, Kind},
    words::{folded, is_among},
};

// Names are folded, and the likeliest come first.
const TOKENS: &str = "pagetoken nextpagetoken nexttoken cursor pagecursor nextcursor startcursor cursormark \
                      continuationtoken continuation continue paginationtoken paginationkey skiptoken marker \
                      scrollid bookmark";
/// These may as well be a filter, so they count only beside a token in the reply.
const PERHAPS_TOKENS: &str = "after pageafter aftercursor next nextpage token";
const NEXT_TOKENS: &str = "nextpagetoken nexttoken nextcursor nextpagecursor nextcursormark nextmarker \
                           nextcontinuationtoken continuationtoken continuation endcursor aftercursor after";
const NEXT_URLS: &str = "nexturl nextlink odatanextlink nextpageurl nextpageuri nextpagelink nexturi nexthref \
                         nextrecordsurl";
const NEXT: &str = "next nextpage";
const LAST_RECORDS: &str = "startingafter afterid sinceid";
const PAGE_NUMBERS: &str = "page pagenumber pagenum pageno pageindex currentpage";
const OFFSETS: &str = "offset pageoffset skip startindex startat";
/// These may as well be a time, so they count only beside a page size.
const PERHAPS_OFFSETS: &str = "start from";
const SIZES: &str =
    "pagesize perpage maxresults limit pagelimit maxitems maxpagesize pagelen size top count rows take";
const MORE: &str = "hasmore hasnext hasnextpage hasmorepages hasmoreresults more moreresults istruncated";
const USUAL_SIZE: u64 = 100;
const LARGEST_SIZE: u64 = 1000;

fn in_query<'p, 'a>(parameters: &'p [Parameter<'a>], names: &str) -> Option<&'p Parameter<'a>> {
    let is_candidate = |it: &&Parameter<'a>| it.location == OpenApiLocation::Query && !it.kind.is_list();
    let candidates: Vec<_> = parameters.iter().filter(is_candidate).map(|it| (folded(it.name), it)).collect();
    names.split_whitespace().find_map(|name| candidates.iter().find(|it| it.0 == name).map(|it| it.1))
}

fn in_reply<'r, 'a>(reply: &'r Reply<'a>, names: &str, kinds: &[Kind]) -> Option<&'r Field<'a>> {
    let fitting = reply.fields.iter().filter(|it| it.kind == Kind::Unknown || kinds.contains(&it.kind));
    let is_backward = |field: &Field<'_>| field.parents().iter().any(|key| is_among(key, "prev previous"));
    let candidates: Vec<_> =
        fitting.filter(|it| !is_backward(it)).map(|it| (folded(it.name()), it)).collect();
    names.split_whitespace().find_map(|name| candidates.iter().find(|it| it.0 == name).map(|it| it.1))
}

fn paging(style: Style, parameter: Option<&Parameter<'_>>, next: Option<&Field<'_>>) -> OpenApiPaging {
    OpenApiPaging {
        style: style.into(),
        parameter: parameter.map(|it| it.name.to_owned()).unwrap_or_default(),
        next_path: next.map(Field::keys).unwrap_or_default(),
        ..OpenApiPaging::default()
    }
}

fn by_token(parameters: &[Parameter<'_>], reply: &Reply<'_>) -> Option<OpenApiPaging> {
    let sure = in_query(parameters, TOKENS);
    let Some(parameter) = sure.or_else(|| in_query(parameters, PERHAPS_TOKENS)) else {
        // Some APIs call their token a page or an offset.
        let parameter = in_query(parameters, "page offset start").filter(|it| it.kind == Kind::Text)?;
        let names = format!("{NEXT_TOKENS} next{}", folded(parameter.name));
        return Some(paging(Style::Token, Some(parameter), Some(in_reply(reply, &names, &[Kind::Text])?)));
    };
    let (own, kinds) = (folded(parameter.name), [Kind::Text, Kind::Number]);
    let next = in_reply(reply, &format!("next{own} {NEXT_TOKENS}"), &kinds)
        .or_else(|| in_reply(reply, NEXT, &kinds).filter(|_| sure.is_some() || is_among(&own, NEXT)))
        // A field of the parameter's own name may only echo it, so a URL is better.
        .or_else(|| in_reply(reply, &own, &kinds).filter(|_| sure.is_some() && by_url(reply).is_none()));
    if next.is_some() {
        return Some(paging(Style::Token, Some(parameter), next));
    }
    let is_next = |header: &&str| {
        let name = folded(header);
        is_among(name.strip_prefix('x').unwrap_or(&name), &format!("next{own} {NEXT_TOKENS}"))
    };
    let header = reply.headers.iter().copied().find(is_next)?;
    Some(OpenApiPaging { next_header: header.to_owned(), ..paging(Style::Token, Some(parameter), None) })
}

fn by_url(reply: &Reply<'_>) -> Option<OpenApiPaging> {
    let is_link = |field: &&Field<'_>| {
        is_among(field.name(), "href url uri link")
            && field.parents().last().is_some_and(|it| is_among(it, NEXT))
    };
    let next = in_reply(reply, NEXT_URLS, &[Kind::Text])
        .or_else(|| reply.fields.iter().find(is_link))
        .or_else(|| in_reply(reply, NEXT, &[Kind::Text]))?;
    Some(paging(Style::NextUrl, None, Some(next)))
}

fn by_link_header(reply: &Reply<'_>) -> Option<OpenApiPaging> {
    reply
        .headers
        .iter()
        .any(|it| it.eq_ignore_ascii_case("link"))
        .then(|| paging(Style::LinkHeader, None, None))
}

fn by_last_record(parameters: &[Parameter<'_>]) -> Option<OpenApiPaging> {
    // Beside `max_id` the newest record comes first, and `since_id` would lead back to it.
    let parameter = in_query(parameters, LAST_RECORDS).filter(|_| in_query(parameters, "maxid").is_none())?;
    Some(OpenApiPaging {
        next_path: vec!["id".to_owned()],
        ..paging(Style::LastRecord, Some(parameter), None)
    })
}

/// 0 or 1, if the document says which.
fn counted_from(parameter: &Parameter<'_>) -> Option<u32> {
    let said = folded(&parameter.description);
    let says = |digit: &str, word: &str| {
        let phrases =
            [digit, word].map(|it| [format!("{it}based"), format!("{it}indexed"), format!("startsat{it}")]);
        phrases.iter().flatten().any(|phrase| said.contains(phrase.as_str()))
    };
    match (parameter.default.as_str(), parameter.minimum) {
        ("0", _) => Some(0),
        ("1", _) | (_, Some(1)) => Some(1),
        (_, Some(0)) => Some(0),
        _ if says("0", "zero") => Some(0),
        _ => says("1", "one").then_some(1),
    }
}

fn by_counting(parameters: &[Parameter<'_>]) -> Option<OpenApiPaging> {
    let is_offset = |it: &&Parameter<'_>| {
        let said = it.description.to_lowercase();
        let is_time = ["time", "date", "epoch", "second"].into_iter().any(|word| said.contains(word));
        it.kind == Kind::Number && !is_time && in_query(parameters, SIZES).is_some()
    };
    let (style, parameter, usual) = match in_query(parameters, PAGE_NUMBERS) {
        Some(number) => (Style::PageNumber, number, 1),
        None => {
            let offset = in_query(parameters, OFFSETS);
            (Style::Offset, offset.or_else(|| in_query(parameters, PERHAPS_OFFSETS).filter(is_offset))?, 0)
        }
    };
    Some(OpenApiPaging {
        first: counted_from(parameter).unwrap_or(usual),
        ..paging(style, Some(parameter), None)
    })
}

pub(super) fn paging_of(parameters: &[Parameter<'_>], reply: &Reply<'_>) -> Option<OpenApiPaging> {
    let paging = by_token(parameters, reply)
        .or_else(|| by_url(reply))
        .or_else(|| by_link_header(reply))
        .or_else(|| by_counting(parameters))
        .or_else(|| by_last_record(parameters))?;
    let more = in_reply(reply, MORE, &[Kind::Flag]);
    Some(OpenApiPaging { more_path: more.map(Field::keys).unwrap_or_default(), ..paging })
}

/// Whether there are signs of paging, for an operation whose way of it was not found.
pub(super) fn seems_paged(parameters: &[Parameter<'_>], reply: &Reply<'_>) -> bool {
    [TOKENS, SIZES].into_iter().any(|names| in_query(parameters, names).is_some())
        || in_reply(reply, NEXT_TOKENS, &[Kind::Text]).is_some()
}

/// Leaves the position to the script, and asks for large pages. Gives the name of the page size.
pub(super) fn take_over<'a>(paging: &OpenApiPaging, parameters: &mut Vec<Parameter<'a>>) -> Option<&'a str> {
    let is_counted = matches!(paging.style(), Style::PageNumber | Style::Offset);
    parameters.retain(|it| {
        let is_own = it.name == paging.parameter;
        let is_position =
            is_own || [TOKENS, PAGE_NUMBERS, OFFSETS].into_iter().any(|all| is_among(it.name, all));
        // What the API requires for the first page stays, unless the script counts it.
        it.location != OpenApiLocation::Query || !is_position || (it.required && !(is_own && is_counted))
    });
    // A filter may be called `size` or `count` too, which is why only a stated maximum is taken up.
    let name = in_query(parameters, SIZES).filter(|it| it.kind == Kind::Number)?.name;
    let size = parameters.iter_mut().find(|it| it.name == name && it.location == OpenApiLocation::Query)?;
    match size.maximum {
        Some(most @ 1..=LARGEST_SIZE) => size.default = most.to_string(),
        _ if size.required && size.default.is_empty() => size.default = USUAL_SIZE.to_string(),
        _ => return None,
    }
    Some(name)
}

//! `tarn tag suggest`.

use futures::{TryStreamExt, stream};
use tarn_client::Client;
use tarn_proto::{AttachTagsRequest, TagSuggestion, TagTarget};

use crate::{
    Failure, Format,
    failure::{Result, ignore_closed_output},
    output::note,
};

const TARGETS_A_CALL: usize = 1000;

fn target_of(suggestion: &TagSuggestion) -> Option<TagTarget> {
    let target = suggestion.target.clone()?;
    Some(TagTarget { object: target.object?.name, column: target.column })
}

/// The suggestions of one tag arrive together.
async fn attach(client: &Client, suggestions: &[TagSuggestion]) -> Result {
    let mut count = 0;
    let of_each_tag = suggestions.chunk_by(|left, right| left.tag == right.tag);
    let batches: Vec<&[TagSuggestion]> = of_each_tag.flat_map(|all| all.chunks(TARGETS_A_CALL)).collect();
    for batch in batches {
        let request = AttachTagsRequest {
            parent: client.metalake_name(),
            tags: batch.iter().take(1).map(|first| first.tag.clone()).collect(),
            targets: batch.iter().filter_map(target_of).collect(),
        };
        match client.tags().attach_tags(request).await {
            Ok(reply) => count += reply.get_ref().attached_count,
            Err(status) if count == 0 => return Err(status.into()),
            Err(status) => {
                return Err(Failure::Partial(format!("attached {count}, and then: {}", status.message())));
            }
        }
    }
    note(format!("Attached {count}."));
    Ok(())
}

pub async fn run(tag: &str, apply: bool, client: &Client, format: Format) -> Result {
    let (mut replies, mut suggestions, mut is_truncated) = (client.suggest_tags(tag), Vec::new(), false);
    while let Some(reply) = replies.try_next().await? {
        is_truncated |= reply.truncated;
        suggestions.extend(reply.suggestions);
    }
    if apply {
        attach(client, &suggestions).await?;
    }
    let listed = stream::iter(suggestions.into_iter().map(Ok::<_, tarn_client::Error>));
    ignore_closed_output(format.list(listed).await)?;
    if is_truncated {
        let problem = "some lineage is too large to follow to its end; apply these, and ask again";
        return Err(Failure::Partial(problem.into()));
    }
    Ok(())
}

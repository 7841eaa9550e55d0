//! `tarn context`.

use clap::Subcommand;
use serde_json::{Value, json};

use crate::{
    Format,
    contexts::{Contexts, no_such_context},
    failure::Result,
    output::{print, text},
};

#[derive(Subcommand)]
pub enum Verb {
    /// List the saved contexts, without their tokens
    List,
    /// Make a context the one that commands use
    Use { name: String },
    /// Make commands use no context
    Unset,
    /// Forget a context and its token. The token itself stays valid
    Delete { name: String },
}

fn list(saved: &Contexts, format: Format) -> Result {
    let all = saved.contexts.iter().map(|(name, it)| (name, it, saved.current.as_ref() == Some(name)));
    if format == Format::Table {
        let rows = all.map(|(name, it, is_current)| {
            vec![name.clone(), it.url.clone(), it.metalake.clone(), it.user.clone(), text::yes_no(is_current)]
        });
        return print(text::table(&["NAME", "URL", "METALAKE", "USER", "CURRENT"], rows));
    }
    let objects = all.map(|(name, it, is_current)| {
        json!({"name": name, "url": it.url, "metalake": it.metalake, "user": it.user, "current": is_current})
    });
    format.value(&Value::Array(objects.collect()))
}

pub fn run(verb: Verb, format: Format) -> Result {
    let mut saved = Contexts::load()?;
    match verb {
        Verb::List => return list(&saved, format),
        Verb::Use { name } if !saved.contexts.contains_key(&name) => return Err(no_such_context(&name)),
        Verb::Use { name } => saved.current = Some(name),
        Verb::Unset => saved.current = None,
        Verb::Delete { name } => {
            saved.contexts.remove(&name).ok_or_else(|| no_such_context(&name))?;
            saved.current.take_if(|current| *current == name);
            saved.save()?;
            return format.deleted("context", &name);
        }
    }
    saved.save()?;
    list(&saved, format)
}

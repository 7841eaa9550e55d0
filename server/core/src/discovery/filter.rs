//! Include and exclude patterns.

use std::{
    fmt,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use regex::Regex;
use regex_automata::{hybrid::dfa::DFA, util::start};

use crate::{Violation, patterns};

const MOST_PATTERNS: usize = 1000;

pub(crate) struct Pattern {
    regex: Regex,
    /// Unset if the pattern is beyond a DFA. It then prunes nothing.
    automaton: Option<DFA>,
    has_matched: AtomicBool,
}

/// Which names with a given start a pattern matches.
#[derive(PartialEq)]
enum Reach {
    All,
    None,
    Some,
}

impl Pattern {
    fn new(text: &str) -> Result<Self, String> {
        let regex = patterns::compile(text).map_err(|cause| {
            let hint = if ["(?!", "(?=", "(?<"].iter().any(|start| text.contains(start)) {
                "To leave names out, put a pattern under `exclude`.".into()
            } else if text.starts_with(['*', '?']) {
                format!(
                    "Filters are not globs; try `{}$`.",
                    regex::escape(text).replace(r"\*", ".*").replace(r"\?", ".")
                )
            } else {
                r"Put \ before a character to match it as it is.".into()
            };
            format!("`{text}` is not a valid regular expression: {cause}. {hint}")
        })?;
        Ok(Self { regex, automaton: DFA::new(text).ok(), has_matched: AtomicBool::new(false) })
    }

    fn matches(&self, spellings: &[String]) -> bool {
        let is_match = spellings.iter().any(|name| self.regex.is_match(name));
        if is_match {
            self.has_matched.store(true, Relaxed);
        }
        is_match
    }

    fn reach(&self, prefix: &str) -> Reach {
        self.automaton.as_ref().and_then(|automaton| Self::follow(automaton, prefix)).unwrap_or(Reach::Some)
    }

    fn follow(automaton: &DFA, prefix: &str) -> Option<Reach> {
        let mut cache = automaton.create_cache();
        let mut state = automaton.start_state(&mut cache, &start::Config::new()).ok()?;
        for byte in prefix.bytes() {
            state = automaton.next_state(&mut cache, state, byte).ok()?;
            if state.is_match() || state.is_dead() {
                return Some(if state.is_dead() { Reach::None } else { Reach::All });
            }
        }
        // A match shows one byte late. A cleared cache would have made `state` stale.
        let mut is_match_after = |byte| {
            automaton.next_state(&mut cache, state, byte).is_ok_and(|next| next.is_match())
                && cache.clear_count() == 0
        };
        (0..=u8::MAX).all(&mut is_match_after).then_some(Reach::All)
    }
}

/// Whether a name is kept, and by which rule.
pub(crate) enum Verdict<'a> {
    Unfiltered,
    Included(&'a Pattern),
    Excluded(&'a Pattern),
    NotIncluded,
    /// A catalog's own name does not pass, but something in it does.
    HoldsKept,
    /// A setting other than `filter`.
    LeftOut(&'static str),
}

impl Verdict<'_> {
    pub fn is_kept(&self) -> bool {
        matches!(self, Self::Unfiltered | Self::Included(_) | Self::HoldsKept)
    }
}

impl fmt::Display for Verdict<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unfiltered => out.write_str("no rule leaves it out"),
            Self::Included(pattern) => write!(out, "filter.include `{}`", pattern.regex),
            Self::Excluded(pattern) => write!(out, "filter.exclude `{}`", pattern.regex),
            Self::NotIncluded => out.write_str("no filter.include pattern matches"),
            Self::HoldsKept => out.write_str("it holds something that is kept"),
            Self::LeftOut(rule) => out.write_str(rule),
        }
    }
}

pub(crate) struct Filter {
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

impl Filter {
    pub fn new(given: Option<&tarn_proto::Filter>) -> Result<Self, Vec<Violation>> {
        let tarn_proto::Filter { include, exclude } = given.cloned().unwrap_or_default();
        if include.len() + exclude.len() > MOST_PATTERNS {
            return Err(vec![Violation::new(
                "filter",
                format!("a filter may have at most {MOST_PATTERNS} patterns"),
            )]);
        }
        let mut violations = Vec::new();
        let mut compile = |list: &str, texts: &[String]| -> Vec<Pattern> {
            let each = texts.iter().enumerate().filter_map(|(index, text)| {
                Pattern::new(text)
                    .map_err(|problem| {
                        violations.push(Violation::new(format!("filter.{list}[{index}]"), problem))
                    })
                    .ok()
            });
            each.collect()
        };
        let filter = Self { include: compile("include", &include), exclude: compile("exclude", &exclude) };
        if violations.is_empty() { Ok(filter) } else { Err(violations) }
    }

    /// `prefixes` are the ways to spell the parent's name and the dot after it.
    pub fn decide(&self, prefixes: &[String], name: &str) -> Verdict<'_> {
        if self.include.is_empty() && self.exclude.is_empty() {
            return Verdict::Unfiltered;
        }
        self.decide_spellings(&prefixes.iter().map(|prefix| format!("{prefix}{name}")).collect::<Vec<_>>())
    }

    pub fn decide_spellings(&self, spellings: &[String]) -> Verdict<'_> {
        // Every pattern is tried, so that each knows whether it ever matched.
        let [included, excluded] = [&self.include, &self.exclude].map(|patterns| {
            patterns.iter().fold(None, |first, pattern| {
                first.or(Some(pattern).filter(|pattern| pattern.matches(spellings)))
            })
        });
        match (excluded, included) {
            (Some(pattern), _) => Verdict::Excluded(pattern),
            (None, Some(pattern)) => Verdict::Included(pattern),
            (None, None) if self.include.is_empty() => Verdict::Unfiltered,
            (None, None) => Verdict::NotIncluded,
        }
    }

    /// The rule that leaves out every name with this start, so that its scope need not be entered.
    pub fn prunes(&self, prefixes: &[String]) -> Option<Verdict<'_>> {
        if let Some(pattern) = self
            .exclude
            .iter()
            .find(|pattern| prefixes.iter().any(|prefix| pattern.reach(prefix) == Reach::All))
        {
            pattern.has_matched.store(true, Relaxed);
            return Some(Verdict::Excluded(pattern));
        }
        let is_out_of_reach =
            |pattern: &Pattern| prefixes.iter().all(|prefix| pattern.reach(prefix) == Reach::None);
        (!self.include.is_empty() && self.include.iter().all(is_out_of_reach)).then_some(Verdict::NotIncluded)
    }

    pub fn idle_patterns(&self) -> impl Iterator<Item = String> {
        let lists = [("include", &self.include), ("exclude", &self.exclude)];
        lists.into_iter().flat_map(|(list, patterns)| {
            let idle = patterns.iter().filter(|pattern| !pattern.has_matched.load(Relaxed));
            idle.map(move |pattern| {
                format!(
                    "filter.{list} `{}` matched nothing; it is searched in catalog.schema.object",
                    pattern.regex
                )
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filter(include: &[&str], exclude: &[&str]) -> Result<Filter, Vec<Violation>> {
        let owned = |texts: &[&str]| texts.iter().map(ToString::to_string).collect();
        Filter::new(Some(&tarn_proto::Filter { include: owned(include), exclude: owned(exclude) }))
    }

    #[test]
    fn exclude_wins_and_the_rule_is_named() {
        let filter = filter(&[r"\.dw_", "never"], &["_bak$"]).unwrap();
        let rules =
            ["dw_a", "dw_a_bak", "misc"].map(|name| filter.decide(&["c.s.".into()], name).to_string());
        assert_eq!(
            rules,
            [r"filter.include `\.dw_`", "filter.exclude `_bak$`", "no filter.include pattern matches"]
        );
        assert_eq!(
            filter.idle_patterns().map(|warning| warning.contains("`never`")).collect::<Vec<_>>(),
            [true]
        );
    }

    #[test]
    fn a_scope_is_pruned_only_if_nothing_in_it_could_pass() {
        for (include, exclude, is_pruned) in [
            (&[][..], &[r"^shop\.tmp\."][..], true),
            (&[], &["tmp"], true),
            (&[], &["tmp$"], false),
            (&[], &[r"tmp\.$"], false),
            (&[], &[r"tmp\.a"], false),
            (&[r"^shop\.sales\."], &[], true),
            (&["^a|^b"], &[], true),
            (&[r"^shop\.sales\.", "orders"], &[], false),
            (&[r"shop\.sales\."], &[], false),
            (&["(?i)^SHOP"], &[], false),
            (&[r"^\bshop"], &[], false),
        ] {
            let filter = filter(include, exclude).unwrap();
            assert_eq!(filter.prunes(&["shop.tmp.".into()]).is_some(), is_pruned, "{include:?} {exclude:?}");
        }
    }

    #[test]
    fn globs_and_look_aheads_are_refused_with_a_hint() {
        let violations = filter(&["ok", "*_old"], &["^(?!tmp).*"]).err().unwrap();
        assert_eq!(
            violations.iter().map(|it| it.field.as_str()).collect::<Vec<_>>(),
            ["filter.include[1]", "filter.exclude[0]"]
        );
        assert!(violations[0].description.ends_with("try `.*_old$`."), "{violations:?}");
        assert!(violations[1].description.ends_with("under `exclude`."), "{violations:?}");
    }
}

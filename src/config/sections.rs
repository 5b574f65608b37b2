//! Which sequences a `[section]` is for, and the table that finds a name's settings.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use super::LONGEST_TEXT;
use super::mistakes::curly_quote;
use super::profile::Profile;
use crate::error::{Error, Result};
use crate::name;

/// Outside quotes, these are more likely a mistake than part of a name.
pub(super) const ONLY_IN_QUOTES: [char; 7] = ['*', '[', ',', '=', '$', '"', '\''];

/// What stands between a section's brackets.
#[derive(Clone, Debug, PartialEq)]
pub enum Selector {
    Exact(String),
    /// Written with a trailing `*`.
    Prefix(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sections {
    /// For the names that no section matches.
    pub default: Arc<Profile>,
    exact: HashMap<String, Arc<Profile>>,
    prefixes: Vec<(String, Arc<Profile>)>,
}

impl Sections {
    pub(super) fn add(&mut self, selector: Selector, profile: Profile) {
        match selector {
            Selector::Exact(name) => drop(self.exact.insert(name, profile.into())),
            Selector::Prefix(prefix) => self.prefixes.push((prefix, profile.into())),
        }
    }

    /// The profile of the section with this exact name, or else with the longest matching prefix, or else the
    /// default. Its format has `{name}` filled in.
    pub fn profile_of(&self, name: &str) -> Arc<Profile> {
        let (profile, matched) = self.section_of(name);
        let mut profile = profile.clone();
        if profile.has_name_in_its_format() {
            Arc::make_mut(&mut profile).text.iter_mut().for_each(|text| text.format.fill_in_name(matched));
        }
        profile
    }

    /// [`Sections::profile_of`], but fails if the name is too long for its kind or its format, or leaves `{name}`
    /// empty.
    pub(crate) fn checked_profile_of(&self, name: &str) -> Result<Arc<Profile>> {
        let ((section, matched), profile) = (self.section_of(name), self.profile_of(name));
        if profile.has_marks_of_its_own() {
            name::require_room_for_own_marks(name)?;
        }
        let text = profile.text.as_ref().filter(|_| section.has_name_in_its_format());
        let cause = match text.map(|text| text.longest(profile.leasing.max_id)) {
            Some(_) if matched.is_empty() => {
                "its section's * matches nothing of it, so {name} would be empty".to_owned()
            }
            Some(bytes) if bytes > LONGEST_TEXT => {
                format!("with this {{name}} its text could have {bytes} bytes, and the limit is {LONGEST_TEXT}")
            }
            _ => return Ok(profile),
        };
        Err(Error::invalid(cause).at(format_args!("sequence {name:?}")))
    }

    /// The profile of the name's section, and the part of the name that the section's `*` matched.
    fn section_of<'a>(&self, name: &'a str) -> (&Arc<Profile>, &'a str) {
        let matching = self.prefixes.iter().filter_map(|(prefix, profile)| Some((profile, name.strip_prefix(prefix)?)));
        let longest = matching.min_by_key(|(_, matched)| matched.len());
        self.exact.get(name).map(|profile| (profile, "")).or(longest).unwrap_or((&self.default, ""))
    }

    /// The names that have a section to themselves.
    pub fn exact_names(&self) -> impl Iterator<Item = &str> {
        self.exact.keys().map(String::as_str)
    }

    /// Gives `create=false` to the sections that end in `*`.
    pub fn refuse_new_names_under_prefixes(&mut self) {
        self.prefixes.iter_mut().for_each(|(_, profile)| Arc::make_mut(profile).leasing.create = false);
    }

    pub(crate) fn profiles(&self) -> impl Iterator<Item = &Arc<Profile>> {
        [&self.default].into_iter().chain(self.exact.values()).chain(self.prefixes.iter().map(|(_, profile)| profile))
    }

    pub(super) fn profiles_mut(&mut self) -> impl Iterator<Item = &mut Profile> {
        let prefixed = self.prefixes.iter_mut().map(|(_, profile)| profile);
        [&mut self.default].into_iter().chain(self.exact.values_mut()).chain(prefixed).map(Arc::make_mut)
    }
}

/// As it would be written in a config, so that a message can be pasted into one.
impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(name)
                if name.contains(|c: char| c.is_whitespace() || c == ']' || ONLY_IN_QUOTES.contains(&c))
                    || curly_quote(name).is_some() =>
            {
                write!(f, "[\"{}\"]", name.replace('\\', r"\\").replace('"', "\\\""))
            }
            Self::Exact(name) => write!(f, "[{name}]"),
            Self::Prefix(prefix) => write!(f, "[{prefix}*]"),
        }
    }
}

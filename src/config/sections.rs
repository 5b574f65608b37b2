//! Which sequences a `[section]` is for, and the table that finds a name's settings.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use super::profile::Profile;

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

    /// That of the exact name, or else of the longest prefix.
    pub fn profile_of(&self, name: &str) -> &Arc<Profile> {
        let matching = self.prefixes.iter().filter(|(prefix, _)| name.starts_with(prefix));
        let longest = matching.max_by_key(|(prefix, _)| prefix.len()).map(|(_, profile)| profile);
        self.exact.get(name).or(longest).unwrap_or(&self.default)
    }

    /// The names that have a section to themselves.
    pub fn exact_names(&self) -> impl Iterator<Item = &str> {
        self.exact.keys().map(String::as_str)
    }

    pub(crate) fn profiles(&self) -> impl Iterator<Item = &Arc<Profile>> {
        [&self.default].into_iter().chain(self.exact.values()).chain(self.prefixes.iter().map(|(_, profile)| profile))
    }

    pub(super) fn profiles_mut(&mut self) -> impl Iterator<Item = &mut Profile> {
        let prefixed = self.prefixes.iter_mut().map(|(_, profile)| profile);
        [&mut self.default].into_iter().chain(self.exact.values_mut()).chain(prefixed).map(Arc::make_mut)
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(name) if name.contains([' ', '*', ']']) => write!(f, "[{name:?}]"),
            Self::Exact(name) => write!(f, "[{name}]"),
            Self::Prefix(prefix) => write!(f, "[{prefix}*]"),
        }
    }
}

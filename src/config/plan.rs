//! Goes through a config's pairs and sections, and says where in the text an error is.

use super::draft::{Blamed, Draft};
use super::keys::{self, Setter};
use super::sections::{Sections, Selector};
use super::words::{self, Pair, Section};
use super::{GeneratorSettings, MAX_BYTES, NOW, Profile, Secret, Url, Variables, fixed_time, placeholders};
use crate::error::{Error, Result};
use crate::name;

/// Scrambles a test's IDs where the real key is not set. Tests compare those IDs, so it must never change.
const TEST_KEY: &str = "idgen's key for tests, which is no secret";

/// What a config is read for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose<'a> {
    Service,
    /// A test runs the config's sections on `memory:`, and needs none of its secrets. `now` fixes the time.
    Test {
        now: Option<&'a str>,
    },
}

/// Everything that a config says.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub store: Option<Url>,
    pub ledger: Option<Url>,
    pub mirrors: Vec<Url>,
    /// Whether it says `ledger=none`.
    pub accepts_lost_marks: bool,
    pub generator: GeneratorSettings,
    pub sections: Sections,
    /// In Unix milliseconds. Only `memory:` has one.
    pub fixed_time: Option<u64>,
}

/// The pairs of one section, or those before the first.
struct Part<'a> {
    pairs: &'a [Pair],
    section: Option<&'a Section>,
    has_lines: bool,
    variables: Variables<'a>,
    is_for_a_test: bool,
}

impl Plan {
    pub fn read(text: &str, variables: Variables<'_>, purpose: Purpose<'_>) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Error::config(format_args!("the config has {} bytes; the limit is 64 KiB", text.len())));
        }
        let text = placeholders::whole_config(text, variables)?;
        let (pairs, sections) = words::split(&text, variables)?;
        let (has_lines, is_for_a_test) = (text.trim_end().contains(['\n', '\r']), purpose != Purpose::Service);
        let top = Part { pairs: &pairs, section: None, has_lines, variables, is_for_a_test };
        let mut plan = Self::default();
        let key = is_for_a_test.then(|| Secret(TEST_KEY.to_owned()));
        let defaults = top.apply(&mut plan, Draft { key, ..Draft::default() })?;
        plan.generator.validate()?;
        plan.sections.default = top.finish(&defaults, &top)?.into();

        let mut drafts = vec![defaults.clone()];
        for (index, section) in sections.iter().enumerate() {
            let part = Part { pairs: &section.pairs, section: Some(section), has_lines: true, ..top };
            if sections[..index].iter().any(|earlier| earlier.selector == section.selector) {
                return Err(part.locate(Error::config("the section is given twice").with_fix("join the two"), None));
            }
            let draft = part.apply(&mut plan, defaults.clone())?;
            part.refuse_useless_keys(std::slice::from_ref(&draft))?;
            plan.sections.add(section.selector.clone(), part.finish(&draft, &top)?);
            drafts.push(draft);
        }
        // A key before the first section is refused only if no sequence uses it. For example, `tick=10ms` does
        // nothing for a counter, but is allowed if some section has `kind=time`.
        top.refuse_useless_keys(&drafts)?;
        let mut now = plan.store.as_ref().filter(|url| url.is_memory()).and_then(|url| url.parameter(NOW));
        if let Purpose::Test { now: given @ Some(_) } = purpose {
            now = given;
        }
        plan.fixed_time =
            now.map(|now| fixed_time::read(now, &plan.sections).map_err(|error| error.at(NOW))).transpose()?;
        if is_for_a_test {
            plan.store = Some(Url::parse("memory:")?);
            // The service's sequences exist in its real store, but this one starts empty.
            plan.sections.profiles_mut().for_each(|profile| profile.leasing.create = true);
        }
        Ok(plan)
    }
}

impl Part<'_> {
    fn apply(&self, plan: &mut Plan, mut draft: Draft) -> Result<Draft> {
        for (index, pair) in self.pairs.iter().enumerate() {
            let mut set = || {
                if !keys::may_repeat(&pair.key) && self.pairs[..index].iter().any(|earlier| earlier.key == pair.key) {
                    return Err(Error::config("the key is given twice; keep one"));
                }
                let Some(value) = self.value_of(pair)? else { return Ok(()) };
                match keys::setter(&pair.key)? {
                    _ if value.is_empty() => Err(Error::config("the value is empty")),
                    Setter::Generator(_) if self.section.is_some() => {
                        Err(Error::config("this key is for the whole generator")
                            .with_fix("move it before the first section"))
                    }
                    Setter::Generator(set) => set(plan, &value),
                    Setter::Sequence(set) => set(&mut draft, &value),
                }
            };
            set().map_err(|error| self.locate(error.at(&pair.key), Some(pair)))?;
        }
        Ok(draft)
    }

    /// The value with its variables filled in, or `None` if a test goes without this pair.
    fn value_of(&self, pair: &Pair) -> Result<Option<String>> {
        let filled = placeholders::fill(&pair.value, self.variables);
        if self.is_for_a_test && self.section.is_none() && keys::names_a_store(&pair.key) {
            // A test ignores the stores, except a `memory:` URL, whose `now=` may fix the time.
            let is_memory = |text: &String| pair.key == "store" && Url::parse(text).is_ok_and(|url| url.is_memory());
            return Ok(filled.ok().and_then(Result::ok).filter(is_memory));
        }
        if self.is_for_a_test && pair.key == "key" {
            return Ok(Some(filled?.ok().filter(|key| !key.is_empty()).unwrap_or_else(|| TEST_KEY.to_owned())));
        }
        filled?.map(Some)
    }

    fn refuse_useless_keys(&self, drafts: &[Draft]) -> Result<()> {
        for pair in self.pairs {
            let reasons: Option<Vec<_>> = drafts.iter().map(|draft| draft.why_useless(&pair.key)).collect();
            if let Some(reasons) = reasons {
                let error = Error::config(format_args!("{}: the key does nothing here: {}", pair.key, reasons[0]));
                return Err(self.locate(error, Some(pair)));
            }
        }
        Ok(())
    }

    /// Checks the draft and makes its profile. An error may be due to a key that the section inherits from `top`.
    fn finish(&self, draft: &Draft, top: &Part<'_>) -> Result<Profile> {
        let locate =
            |Blamed(key, error)| self.locate(error, self.pairs.iter().chain(top.pairs).find(|pair| pair.key == key));
        let profile = draft.finish().map_err(locate)?;
        let has_a_star = matches!(self.section, Some(Section { selector: Selector::Prefix(_), .. }));
        if draft.text.format.has_name() && !has_a_star {
            let error = Error::config("format: {name} prints what a section's * matched, and there is no * here");
            let fix = "move the format into a section such as [inv-*] or [*], or write the name itself";
            return Err(locate(Blamed("format", error.with_fix(fix))));
        }
        if let Some(Section { selector: Selector::Exact(name), .. }) = self.section
            && profile.has_marks_of_its_own()
        {
            name::require_room_for_own_marks(name).map_err(|error| self.locate(Error::config(error), None))?;
        }
        Ok(profile)
    }

    fn locate(&self, error: Error, pair: Option<&Pair>) -> Error {
        let line = pair.map(|pair| pair.line).or(self.section.map(|section| section.line));
        let error = self.section.iter().fold(error, |error, section| error.at(&section.selector));
        line.filter(|_| self.has_lines).iter().fold(error, |error, line| error.at(format_args!("line {line}")))
    }
}

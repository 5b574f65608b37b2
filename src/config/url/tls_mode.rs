//! Turns the several TLS switches of other MySQL clients into one `ssl-mode`, never a weaker one
//! than any of them asks for.

use super::dialects::is_among;
use crate::config::unknown;
use crate::error::{Error, Result};

/// From the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Disabled,
    Preferred,
    Required,
    VerifyCa,
    VerifyIdentity,
}

/// Each mode in order, with its own name and what other clients call it.
const MODES: [(Mode, &str, &str); 5] = [
    (Mode::Disabled, "DISABLED", "disable false"),
    (Mode::Preferred, "PREFERRED", "prefer"),
    (Mode::Required, "REQUIRED", "require trust skip-verify accept_invalid_certs"),
    (Mode::VerifyCa, "VERIFY_CA", ""),
    (Mode::VerifyIdentity, "VERIFY_IDENTITY", "verify-full strict true"),
];

/// What one parameter asks for.
#[derive(Clone, Copy)]
pub enum Requirement {
    Nothing,
    Exactly(Mode),
    AtLeast(Mode),
    /// Turns off a check that the client would make by default, but none that another parameter asks for.
    DefaultAtMost(Mode),
}

impl Requirement {
    pub const DISABLE: Self = Self::Exactly(Mode::Disabled);
    pub const REQUIRE: Self = Self::AtLeast(Mode::Required);
    pub const CHECK_CA: Self = Self::AtLeast(Mode::VerifyCa);
    pub const CHECK_HOST: Self = Self::AtLeast(Mode::VerifyIdentity);
    pub const SKIP_CA: Self = Self::DefaultAtMost(Mode::Required);
    pub const SKIP_HOST: Self = Self::DefaultAtMost(Mode::VerifyCa);

    pub fn of_mode(text: &str) -> Result<Self> {
        let known = MODES.iter().find(|(_, own, others)| is_among(own, text) || is_among(others, text));
        let (mode, ..) = known.ok_or_else(|| unknown("ssl-mode", text, &MODES.map(|(_, own, _)| own)))?;
        Ok(Self::Exactly(*mode))
    }
}

/// The requirements of one URL, each with its parameter's name.
pub struct Requirements {
    verifies_by_default: bool,
    requirements: Vec<(&'static str, Requirement)>,
}

impl Requirements {
    pub fn new(verifies_by_default: bool) -> Self {
        Self { verifies_by_default, requirements: Vec::new() }
    }

    pub fn add(&mut self, parameter: &'static str, requirement: Requirement) {
        self.requirements.push((parameter, requirement));
    }

    /// `None` if the URL says nothing about TLS. `has_ca` is whether it names a CA file.
    pub fn ssl_mode(&self, has_ca: bool) -> Result<Option<&'static str>> {
        Ok(self.exact_mode()?.or_else(|| self.implied_mode(has_ca)).map(|mode| MODES[mode as usize].1))
    }

    fn exact_mode(&self) -> Result<Option<Mode>> {
        let exact =
            |&(name, requirement)| if let Requirement::Exactly(mode) = requirement { Some((name, mode)) } else { None };
        let Some((name, mode)) = self.requirements.iter().find_map(exact) else { return Ok(None) };
        let contradiction = self.requirements.iter().find(|(_, requirement)| match *requirement {
            Requirement::Exactly(other) => other != mode,
            Requirement::AtLeast(least) => least > mode,
            Requirement::Nothing | Requirement::DefaultAtMost(_) => false,
        });
        match contradiction {
            None => Ok(Some(mode)),
            Some((other, _)) => {
                Err(Error::config(format_args!("the URL parameters {name} and {other} disagree about TLS"))
                    .with_fix("keep one"))
            }
        }
    }

    fn implied_mode(&self, has_ca: bool) -> Option<Mode> {
        let mut least = has_ca.then_some(Mode::Required);
        let mut usual = match (self.verifies_by_default, has_ca) {
            (true, _) => Mode::VerifyIdentity,
            (false, true) => Mode::VerifyCa,
            (false, false) => Mode::Required,
        };
        for (_, requirement) in &self.requirements {
            match *requirement {
                Requirement::AtLeast(mode) => least = least.max(Some(mode)),
                Requirement::DefaultAtMost(mode) => usual = usual.min(mode),
                Requirement::Nothing | Requirement::Exactly(_) => {}
            }
        }
        match least?.max(usual) {
            // Anyone can get a certificate from a public CA, so without a CA file only the host name proves anything.
            Mode::VerifyCa if !has_ca => Some(Mode::VerifyIdentity),
            mode => Some(mode),
        }
    }
}

//! What one sequence's marks show: damage, settings that differ, and marks that are missing.

use super::{StoredSequence, damage, meaning, subject};
use crate::error::Error;

/// Something that `idgen check` reports.
pub struct Finding {
    /// True for a danger, false for a warning.
    pub is_danger: bool,
    pub problem: String,
    pub fix: String,
}

impl Finding {
    pub fn new(is_danger: bool, problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { is_danger, problem: problem.into(), fix: fix.into() }
    }

    pub fn danger(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::new(true, problem, fix)
    }

    pub fn warning(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::new(false, problem, fix)
    }
}

impl StoredSequence<'_> {
    /// `refusal` gives the error that a node with this config would get at its first lease, if any.
    pub fn findings(&self, refusal: impl FnOnce() -> Option<Error>) -> Vec<Finding> {
        let mut findings = self.damage();
        if self.profile.has_marks_of_its_own() || !self.own.is_empty() {
            findings.extend(self.half_done_seal());
            if let Some(finding) = self.disagreement(refusal) {
                findings.push(finding);
                return findings;
            }
            findings.extend(self.missing_guard());
        }
        findings.extend(meaning::of(&self.profile).findings(self));
        findings
    }

    fn damage(&self) -> Vec<Finding> {
        let findings = self.marks().filter_map(|mark| {
            let (role, error) = mark.damage.as_ref()?;
            let was_a_seal = !mark.role().is_own() && self.fingerprint().is_some();
            let fix = was_a_seal.then(|| format!("remove it, and {}", damage::RESTORE_GUARDS));
            let fix = fix.as_deref().or(error.fix()).unwrap_or("repair it, or use another name");
            Some(Finding::danger(format!("{} in {role}: {}", subject(mark.name), error.cause()), fix))
        });
        findings.collect()
    }

    /// Why no node with this config should draw from it, if so.
    fn disagreement(&self, refusal: impl FnOnce() -> Option<Error>) -> Option<Finding> {
        if let Some((problem, fix)) = self.marks().find_map(|mark| mark.dispute(self.survey.listings)) {
            return Some(Finding::danger(problem, fix));
        }
        if let Some(lost) = self.meaning().and_then(|meaning| meaning.lost_mark(self)) {
            return Some(lost);
        }
        if let Some(error) = refusal() {
            let fix = error.fix().unwrap_or("correct its section, or use another name");
            return Some(Finding::danger(format!("this config is refused: {}", error.cause()), fix));
        }
        let problem = format!("{} has the marks of a kind, but this config makes it a plain counter", self.subject());
        self.differs().then(|| Finding::danger(problem, "give it the section that its nodes have, or undo the kind"))
    }

    /// Reports a missing fingerprint or seal. These are what keeps out nodes with other settings.
    fn missing_guard(&self) -> Option<Finding> {
        if self.own.is_empty() || self.marks().any(|mark| mark.damage.is_some()) {
            return None;
        }
        let (name, restore) = (self.subject(), damage::RESTORE_GUARDS);
        if self.fingerprint().is_none() {
            return Some(Finding::warning(
                format!("{name} has marks of a kind but no fingerprint, so a node with other settings is let in"),
                format!("{restore}; if it is meant to be plain, delete those marks"),
            ));
        }
        let problem = format!("{name} is not sealed, so a node without its section is let in");
        (!self.is_sealed()).then(|| Finding::warning(problem, restore))
    }
}

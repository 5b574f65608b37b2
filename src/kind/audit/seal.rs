//! Decides how a seal that some stores lack may reach them.
//!
//! A seal overwrites the plain mark, which may be the only record of the last plain ID. For example:
//! one of three mirrors is sealed at 3, its node dies, and a plain node leases up to 6 from the other
//! two. To raise those to the seal would leave `floor` at 3, and the kind would issue 4 to 6 again.

use super::{Copies, Finding, StoredSequence};
use crate::kind::label;

#[derive(Clone, Copy, PartialEq)]
pub enum MissingSeal {
    /// Too few stores are unsealed to grant a plain lease, and `floor` covers their plain marks. The seal may be
    /// copied to them.
    OnlyLags,
    /// The unsealed stores could grant a plain lease, but have granted none. They may be sealed by a claim that
    /// succeeds only on a mark of 0.
    InUnusedStores,
    /// The seal has to be finished the way a node does it, by first saving the highest plain mark in `floor`.
    HalfDone,
}

impl StoredSequence<'_> {
    /// None unless some store has its seal, and another that was read does not.
    pub(super) fn missing_seal(&self) -> Option<MissingSeal> {
        let plain = self.plain.filter(|plain| self.is_sealed() && !plain.behind.is_empty())?;
        let last_plain_id = plain.highest_unsealed().unwrap_or(0);
        Some(if !self.lets_plain_nodes_in(plain) && last_plain_id <= self.highest(label::FLOOR).unwrap_or(0) {
            MissingSeal::OnlyLags
        } else if last_plain_id == 0 && plain.unknown.is_empty() {
            MissingSeal::InUnusedStores
        } else {
            MissingSeal::HalfDone
        })
    }

    pub fn has_half_done_seal(&self) -> bool {
        self.missing_seal() == Some(MissingSeal::HalfDone)
    }

    pub(super) fn half_done_seal(&self) -> Option<Finding> {
        let plain = self.plain.filter(|_| self.has_half_done_seal())?;
        let unsealed = Vec::from_iter(plain.behind.iter().map(|&store| &*self.survey.listings[store].role));
        let state = format!("{}: its seal is half done, and missing in {}", self.subject(), unsealed.join(", "));
        let fix = "stop the nodes that lack its section, and run idgen repair with the section";
        let floor = self.highest(label::FLOOR).unwrap_or(0);
        Some(match plain.highest_unsealed().filter(|&last| last > floor) {
            Some(last) => Finding::danger(
                format!("{state}; plain IDs have been leased up to {last}, but its mark \"floor\" is {floor}"),
                fix,
            ),
            None => Finding::warning(format!("{state}, so a node without its section may be let in"), fix),
        })
    }

    /// Whether enough stores may be unsealed to grant a plain lease. One whose mark is not known counts as unsealed.
    fn lets_plain_nodes_in(&self, plain: &Copies<'_>) -> bool {
        self.survey.are_enough(|store| plain.behind.contains(&store) || plain.unknown.contains(&store))
    }
}

//! tinyid's `delta` and `remainder`. Of each range that it leases from a row, tinyid issues only the IDs
//! with `id % delta == remainder`; the others belong to the same row in another database.

use super::errors::refusal;
use crate::config::Selector;
use crate::error::Result;
use crate::lease::Claim;

/// The numbers are wide enough for whatever a row or a claim holds.
#[derive(Clone, Copy, PartialEq)]
pub struct RowShare {
    pub delta: i128,
    pub remainder: i128,
}

impl RowShare {
    /// tinyid reads NULL in the same way.
    pub const COLUMNS: &str = "COALESCE(`delta`, 1), COALESCE(`remainder`, 0)";

    /// tinyid never reads the library's own marks, so their rows are left free of the rule.
    pub fn of_new_row(claim: &Claim<'_>) -> Self {
        if claim.role.is_own() { Self { delta: 1, remainder: 0 } } else { Self::of(claim) }
    }

    /// [`RowShare::admit`] in SQL, so that it is tested in the same step that moves the mark.
    pub fn condition_for(claim: &Claim<'_>) -> Option<String> {
        let Self { delta, remainder } = Self::of(claim);
        let condition = || format!("(COALESCE(`delta`, 1) = 1 OR ({}) = ({delta}, {remainder}))", Self::COLUMNS);
        (claim.count > 0).then(condition)
    }

    /// Fails if the claim's node would issue IDs that are not this row's.
    pub fn admit(self, claim: &Claim<'_>) -> Result<()> {
        let Self { delta, remainder } = self;
        if claim.count == 0 || delta == 1 || self == Self::of(claim) {
            return Ok(());
        }
        let row = format!("the row {:?} has delta {delta} and remainder {remainder}", claim.name);
        if !(0..delta).contains(&remainder) {
            return Err(
                refusal(format_args!("{row}, which no ID fits")).with_fix("set a remainder from 0 to delta - 1")
            );
        }
        let (section, offset) =
            (Selector::Exact(claim.name.to_owned()), if remainder == 0 { delta } else { remainder });
        let error = refusal(format_args!("{row}, so this node could issue another database's IDs"));
        Err(error
            .with_fix(format_args!("make it a counter with the section {section} increment={delta} offset={offset}")))
    }

    fn of(claim: &Claim<'_>) -> Self {
        let delta = claim.increment.max(1);
        Self { delta: delta.into(), remainder: (claim.offset % delta).into() }
    }
}

//! Explains errors about a kind's own marks: which one is damaged, and how to repair it. A store cannot say,
//! since it does not interpret names.

use std::time::Instant;

use super::Series;
use super::meaning::series_of;
use crate::error::{Error, ErrorKind, Result};
use crate::kind::label;
use crate::lease::Claim;
use crate::name::split_mark;
use crate::observe::Health;
use crate::store::{Grant, Marks, Risk, Store};

/// How a lost fingerprint or seal is brought back.
pub const RESTORE_GUARDS: &str = "run idgen advance NAME 0 with the section that its nodes have";

/// Replaces the fix in an error about a damaged own mark. The store's fix is to advance the sequence, which does
/// not raise most own marks.
pub fn with_repair_advice(mark: &str, error: Error) -> Error {
    let (_, Some(label)) = split_mark(mark) else { return error };
    if error.kind() != ErrorKind::Corrupt {
        return error;
    }
    let raise = |how: &str| format!("stop the sequence's users, and run idgen advance NAME {how}");
    let last_resort = match (label, series_of(label)) {
        _ if label.starts_with(label::HOST) => return error.with_fix("remove that mark alone; no ID rests on it"),
        (label::SETTINGS | label::WIDTH, _) => RESTORE_GUARDS.to_owned(),
        (label::FLOOR, _) => {
            raise("ID --mark floor with the last plain ID (for kind=time, the highest ID and no --mark)")
        }
        (label::SEALED, _) => raise("MS --mark sealed with the present Unix time in milliseconds"),
        (_, Some(Series::Slot(_))) => raise("ID with the highest ID in use"),
        _ => raise(&format!("N --mark {label} with an N above every n in use")),
    };
    error.with_fix(format_args!(
        "remove that mark alone, and run idgen repair if another store has it; if none has, {last_resort}"
    ))
}

/// Wraps a store, and adds the mark's label and repair advice to each error about a damaged own mark.
pub struct DamageExplainer(pub Box<dyn Store>);

fn explained(claim: &Claim<'_>, error: Error) -> Error {
    match split_mark(claim.name).1.filter(|_| error.kind() == ErrorKind::Corrupt) {
        Some(label) => with_repair_advice(claim.name, error).at(format_args!("mark {label:?}")),
        None => error,
    }
}

fn each_explained<T>(claims: &[Claim<'_>], outcomes: Vec<Result<T>>) -> Vec<Result<T>> {
    claims.iter().zip(outcomes).map(|(claim, outcome)| outcome.map_err(|error| explained(claim, error))).collect()
}

#[deny(clippy::missing_trait_methods, reason = "a default would hide what the inner store does")]
impl Store for DamageExplainer {
    fn claim(&self, claim: &Claim<'_>, deadline: Instant) -> Result<u64> {
        self.0.claim(claim, deadline).map_err(|error| explained(claim, error))
    }

    fn grant(&self, claim: &Claim<'_>, deadline: Instant) -> Result<Grant> {
        let grant = self.0.grant(claim, deadline).map_err(|error| explained(claim, error))?;
        Ok(Grant { warning: grant.warning.map(|warning| explained(claim, warning)), ..grant })
    }

    fn read_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<Option<u64>>>> {
        self.0.read_each(claims, deadline).map(|outcomes| each_explained(claims, outcomes))
    }

    fn raise_each(&self, claims: &[Claim<'_>], deadline: Instant) -> Result<Vec<Result<()>>> {
        self.0.raise_each(claims, deadline).map(|outcomes| each_explained(claims, outcomes))
    }

    fn unix_ms(&self, deadline: Instant) -> Result<Option<u64>> {
        self.0.unix_ms(deadline)
    }

    fn fixed_time(&self) -> Option<u64> {
        self.0.fixed_time()
    }

    fn is_repeatable(&self) -> bool {
        self.0.is_repeatable()
    }

    fn probe(&self, deadline: Instant) -> Result<()> {
        self.0.probe(deadline)
    }

    fn describe(&self) -> String {
        self.0.describe()
    }

    fn is_shared(&self) -> bool {
        self.0.is_shared()
    }

    fn is_durable(&self) -> bool {
        self.0.is_durable()
    }

    fn marks(&self, deadline: Instant) -> Result<Marks> {
        self.0.marks(deadline)
    }

    fn inspect(&self, deadline: Instant) -> Result<Vec<Risk>> {
        self.0.inspect(deadline)
    }

    fn maintain(&self, deadline: Instant) {
        self.0.maintain(deadline);
    }

    fn health(&self) -> Health {
        self.0.health()
    }

    fn disconnect(&self) {
        self.0.disconnect();
    }
}

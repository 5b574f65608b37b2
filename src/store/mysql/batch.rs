//! Reads many marks by one SELECT, and raises many by one statement and a SELECT.
//!
//! One row can fail a statement for all: it may be locked, or a trigger may refuse it. The batch is
//! then split into smaller ones, down to single claims, so that the error ends up with that mark alone.

use super::abandoned::{Abandoned, mark_is_waiting};
use super::claim::{self, on_table};
use super::connection::Connection;
use super::errors::Failure;
use super::marks::read_rows;
use super::schema;
use super::table::Table;
use crate::error::{Error, Result, Scope};
use crate::lease::{Claim, MAX_ID};
use crate::store::one_of_a_batch;

/// With the longest names, a statement then has under 400 KB.
const ROWS_PER_STATEMENT: usize = 1024;
/// A failed batch is split into this many parts. Each level of splitting waits for a locked row again, so there
/// are only three levels: 1024 rows, 32 and 1.
const PARTS_OF_A_FAILED_BATCH: usize = 32;

pub struct Batch<'a> {
    pub connection: &'a mut Connection,
    pub table: &'a Table,
    pub abandoned: &'a Abandoned,
}

impl Batch<'_> {
    pub fn read_each(&mut self, claims: &[Claim<'_>]) -> Result<Vec<Result<Option<u64>>>> {
        let names = Vec::from_iter(claims.iter().map(|claim| claim.name));
        in_parts(&names, ROWS_PER_STATEMENT, |part| self.read(part))
    }

    fn read(&mut self, names: &[&str]) -> Result<Vec<Result<Option<u64>>>> {
        let table = self.table;
        let rows = on_table(self.connection, table, false, |connection, text_names| match text_names {
            Some(text_names) => read_rows(connection, table, names, text_names),
            None => Ok(vec![None; names.len()]),
        });
        match rows.map_err(Error::from) {
            Ok(rows) => Ok(rows.into_iter().map(|row| row.map(|row| row.mark).transpose()).collect()),
            Err(error) if error.scope() != Scope::Name => Err(error),
            Err(error) if names.len() == 1 => Ok(vec![Err(error)]),
            Err(_) => in_parts(names, names.len().div_ceil(PARTS_OF_A_FAILED_BATCH), |part| self.read(part)),
        }
    }

    pub fn raise_each(&mut self, claims: &[Claim<'_>]) -> Result<Vec<Result<()>>> {
        let running = self.abandoned.running(self.connection)?;
        let mut order = Vec::from_iter((0..claims.len()).filter(|&index| !running.contains(claims[index].name)));
        // Two batches that lock their rows in the same order cannot deadlock on them.
        order.sort_unstable_by_key(|&index| claims[index].name);
        let sorted = Vec::from_iter(order.iter().map(|&index| &claims[index]));
        let mut outcomes = vec![Err(mark_is_waiting()); claims.len()];
        for (index, outcome) in order.into_iter().zip(in_parts(&sorted, ROWS_PER_STATEMENT, |part| self.raise(part))?) {
            outcomes[index] = outcome;
        }
        Ok(outcomes)
    }

    fn raise(&mut self, claims: &[&Claim<'_>]) -> Result<Vec<Result<()>>> {
        let (table, names) = (self.table, claims.iter().map(|claim| claim.name));
        let raised = self.abandoned.watch(self.connection, names, |connection| {
            on_table(connection, table, true, |connection, text_names| {
                raise_together(connection, table, claims, text_names == Some(true))
            })
        });
        let raised = match raised {
            Ok(raised) => raised,
            // The statement needs the INSERT privilege even where every row exists, and a claim does not.
            Err(failure) if failure.is_missing_privilege() => vec![false; claims.len()],
            Err(failure) if failure.error.scope() != Scope::Name => return Err(failure.error),
            Err(_) if claims.len() <= PARTS_OF_A_FAILED_BATCH => vec![false; claims.len()],
            Err(_) => return in_parts(claims, claims.len().div_ceil(PARTS_OF_A_FAILED_BATCH), |part| self.raise(part)),
        };
        let settle =
            |(claim, is_raised): (&&Claim<'_>, bool)| if is_raised { Ok(Ok(())) } else { self.raise_alone(claim) };
        claims.iter().zip(raised).map(settle).collect()
    }

    /// A claim of its own raises the mark, or finds out why it cannot be raised.
    fn raise_alone(&mut self, claim: &Claim<'_>) -> Result<Result<()>> {
        let table = self.table;
        let grant =
            self.abandoned.watch(self.connection, [claim.name], |connection| claim::grant(connection, table, claim));
        one_of_a_batch(grant.map(drop))
    }
}

/// Returns, for each claim, whether it has been carried out. An ordinary claim for IDs never is, and is left to
/// the caller.
fn raise_together(
    connection: &mut Connection,
    table: &Table,
    claims: &[&Claim<'_>],
    text_names: bool,
) -> Result<Vec<bool>, Failure> {
    for highest in [MAX_ID, 0] {
        let belongs = |claim: &&&Claim<'_>| {
            let may_create = claim.create && schema::require_room_for_name(connection, claim).is_ok();
            may_create && highest_mark_that_it_raises(claim) == Some(highest)
        };
        let alike = Vec::from_iter(claims.iter().filter(belongs).copied());
        if !alike.is_empty() {
            connection.execute(&table.raise_all(&alike, highest, text_names))?;
        }
    }
    // This shows what a trigger has stored, and that the server was still writable after the commit.
    let names = Vec::from_iter(claims.iter().map(|claim| claim.name));
    let rows = read_rows(connection, table, &names, text_names)?;
    let marks = rows.into_iter().map(|row| row.and_then(|row| row.mark.ok()));
    let is_done = |(claim, mark): (&&Claim<'_>, Option<u64>)| {
        highest_mark_that_it_raises(claim).is_some() && mark >= Some(claim.lease_from(0).end)
    };
    Ok(claims.iter().zip(marks).map(is_done).collect())
}

/// The highest stored mark that this claim would change. A claim for no IDs raises any mark that is below its
/// floor, and one that writes a value once raises only a mark of 0. `None` for any other claim, whose outcome
/// depends on the mark or on the row's share.
fn highest_mark_that_it_raises(claim: &Claim<'_>) -> Option<u64> {
    let writes_once = claim.role.is_own() && claim.floor == 0 && claim.first_start_that_fails() == 1;
    if claim.count == 0 { Some(MAX_ID) } else { writes_once.then_some(0) }
}

fn in_parts<I, T>(items: &[I], size: usize, mut work: impl FnMut(&[I]) -> Result<Vec<T>>) -> Result<Vec<T>> {
    let mut outcomes = Vec::with_capacity(items.len());
    for part in items.chunks(size) {
        outcomes.extend(work(part)?);
    }
    Ok(outcomes)
}

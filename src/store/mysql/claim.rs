//! A claim, statement by statement.
//!
//! IDs are leased only by the UPDATE of [`Table::update`]; a new name first gets a row that leases
//! nothing. The UPDATE commits by itself, so a client that freezes holds no lock, and the lease's
//! start comes back as the reply's insert ID.
//!
//! A trigger blanks that insert ID, and may store another number than the UPDATE asked for. On a
//! table with one, the UPDATE runs in a transaction that reads the row back before it commits.
//!
//! On a table without a trigger, these are the statements, each a round trip:
//!
//! | claim | statements |
//! |---|---|
//! | a read | an UPDATE that changes nothing; if it finds no row, a SELECT |
//! | a lease | the UPDATE, and a test that the server is still writable |
//! | a new name | an UPDATE that finds no row, unless a read has just found none; an INSERT; a read or a lease |
//!
//! A connection's first lease follows a read, which shows whether there is a trigger.

use super::connection::Connection;
use super::errors::{Failure, NO_SUCH_TABLE, read_only, refusal};
use super::marks::{Row, read_rows};
use super::table::Table;
use super::{foreign_tables, schema};
use crate::error::{Error, Result, Scope};
use crate::lease::Claim;
use crate::store::{Grant, unknown_sequence};

pub fn grant(connection: &mut Connection, table: &Table, claim: &Claim<'_>) -> Result<Grant> {
    let attempt = |connection: &mut Connection, text_names: Option<bool>| {
        let text_names = text_names.ok_or_else(unknown_sequence)?;
        Attempt { connection, table, claim, text_names }.grant()
    };
    Ok(on_table(connection, table, claim.create, attempt)?)
}

/// Runs `work`, and tells it whether the name column is text, or `None` if there is no table.
pub fn on_table<T>(
    connection: &mut Connection,
    table: &Table,
    may_create: bool,
    work: impl Fn(&mut Connection, Option<bool>) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let attempt = |connection: &mut Connection| {
        let text_names = find_or_make_table(connection, table, may_create)?;
        work(connection, text_names)
    };
    match attempt(connection) {
        // The table was dropped after this connection had checked it.
        Err(failure) if failure.is(NO_SUCH_TABLE) => {
            connection.facts = Default::default();
            attempt(connection)
        }
        outcome => outcome,
    }
}

fn find_or_make_table(connection: &mut Connection, table: &Table, may_create: bool) -> Result<Option<bool>> {
    if let Some(text_names) = schema::has_text_names(connection, table)? {
        return Ok(Some(text_names));
    }
    // The UPDATE and the INSERT test `read_only` in their WHERE clause. CREATE TABLE has none, so the
    // test is a statement of its own.
    connection.require_writable()?;
    let Some(columns) = table.layout.create.filter(|_| may_create) else { return Ok(None) };
    // This statement needs the CREATE privilege even if the table exists, so it is not sent earlier.
    connection.execute(&format!("CREATE TABLE IF NOT EXISTS `{}` ({columns}) ENGINE=InnoDB", table.name))?;
    let gone = || Error::unavailable(format_args!("table {} was gone as soon as it was made", table.name));
    schema::has_text_names(connection, table)?.ok_or_else(gone).map(Some)
}

struct Attempt<'a> {
    connection: &'a mut Connection,
    table: &'a Table,
    claim: &'a Claim<'a>,
    text_names: bool,
}

impl Attempt<'_> {
    fn grant(&mut self) -> Result<Grant, Failure> {
        let Claim { name, floor, count, create, .. } = *self.claim;
        let is_likely_new = create && self.connection.facts.missing.remove(name);
        if !is_likely_new && let Some(start) = self.lease(count == 0 && floor == 0)? {
            return Ok(Grant::new(start, None));
        }
        let mut refused = None;
        if create {
            let mut warning = None;
            match self.insert() {
                Ok(of_new_row) => warning = of_new_row,
                Err(failure) if failure.error.scope() != Scope::Name => return Err(failure),
                // Usually the row is there: another node has just made it, or it cannot be leased from.
                // The error counts only if the row turns out to be missing.
                Err(failure) => refused = Some(failure),
            }
            if let Some(start) = self.lease(count == 0)? {
                return Ok(Grant::new(start, warning));
            }
        }
        match self.read_row()? {
            Some(Row { mark, share }) => mark.and(share.admit(self.claim))?,
            None if create => {
                let lost = refusal("the new row cannot be found under its name").with_fix("check the table's triggers");
                return Err(refused.unwrap_or(lost.into()));
            }
            None => return Err(unknown_sequence().into()),
        }
        // The row is sound, so another node has made it since the last UPDATE.
        let unmatched = || Error::unavailable("the UPDATE did not match the row").with_scope(Scope::Name);
        Ok(Grant::new(self.lease(count == 0 && floor == 0)?.ok_or_else(unmatched)?, None))
    }

    /// Makes the row at the claim's floor, and returns the warning that its lease carries.
    fn insert(&mut self) -> Result<Option<Error>, Failure> {
        schema::require_room_for_name(self.connection, self.claim)?;
        let warning = foreign_tables::warning_for_new_name(self.connection, self.table, self.claim.name)?;
        match self.connection.execute(&self.table.insert(self.claim, self.text_names)) {
            Ok(reply) if reply.rows == 0 => Err(read_only().into()),
            Ok(_) => Ok(warning),
            // Without the INSERT privilege only new names fail, so other sequences must go on.
            Err(failure) if failure.is_missing_privilege() => Err(failure.error.with_scope(Scope::Name).into()),
            Err(failure) => Err(failure),
        }
    }

    fn read_row(&mut self) -> Result<Option<Row>, Failure> {
        Ok(read_rows(self.connection, self.table, &[self.claim.name], self.text_names)?.remove(0))
    }

    /// Returns the lease's start, or `None` if the UPDATE matched no row and so changed nothing. `read_may_do`
    /// says that reading the mark is probably enough: the claim is for no IDs, and the mark is likely to be at
    /// its floor or above.
    fn lease(&mut self, read_may_do: bool) -> Result<Option<u64>, Failure> {
        if read_may_do || self.connection.facts.has_trigger.is_none() {
            // This UPDATE changes nothing, but unlike a SELECT it fails wherever a lease would. It also reveals
            // a trigger, which blanks the insert ID in the reply. Listing triggers would take another
            // privilege.
            let reply = self.connection.execute(&self.table.touch(self.claim, self.text_names))?;
            if reply.rows == 0 {
                return Ok(None);
            }
            self.connection.facts.has_trigger = Some(reply.insert_id == 0);
            let mark = match reply.insert_id.checked_sub(1) {
                None if read_may_do => self.read_row()?.map(|row| row.mark).transpose()?,
                mark => mark,
            };
            if read_may_do && mark >= Some(self.claim.floor) {
                return Ok(mark);
            }
        }
        let start = match self.connection.facts.has_trigger {
            Some(true) => self.update_and_read_back()?,
            _ => self.update()?,
        };
        if start.is_some() {
            // `SET read_only=1` lets waiting writers go just before the variable changes, so an
            // administrator's UPDATE can commit on a server that is being demoted. That lease may
            // never reach the new primary, so the variable is read again before its IDs are used.
            self.connection.require_writable()?;
        }
        Ok(start)
    }

    fn update(&mut self) -> Result<Option<u64>, Failure> {
        let reply = self.connection.execute(&self.table.update(self.claim, self.text_names))?;
        if reply.rows > 0 && reply.insert_id == 0 {
            self.connection.facts.has_trigger = Some(true);
            let cause = "a trigger that has just been added hid the outcome of the lease";
            return Err(Error::unavailable(cause).with_scope(Scope::Name).into());
        }
        Ok((reply.rows > 0).then(|| reply.insert_id - 1))
    }

    fn update_and_read_back(&mut self) -> Result<Option<u64>, Failure> {
        self.connection.begin_transaction()?;
        let outcome = self.update_in_transaction();
        let ending = match &outcome {
            Ok(_) => "COMMIT",
            Err(failure) if failure.error.scope() == Scope::Name => "ROLLBACK",
            // The pool closes the connection, and that rolls back.
            Err(_) => return outcome,
        };
        self.connection.end_transaction(ending)?;
        outcome
    }

    fn update_in_transaction(&mut self) -> Result<Option<u64>, Failure> {
        if self.connection.execute(&self.table.update(self.claim, self.text_names))?.rows == 0 {
            return Ok(None);
        }
        let read_back = self.table.read_back(self.claim.name, self.text_names);
        let row: Option<(u64, Option<String>, bool)> = self.connection.rows(&read_back)?.pop();
        if let Some((_, _, false)) = row {
            return Err(read_only().into());
        }
        let covered_start = row.and_then(|(start_plus_one, stored, _)| {
            let (start, stored) = (start_plus_one.checked_sub(1)?, stored?.parse::<u64>().ok()?);
            (stored >= self.table.layout.number_for(self.claim.lease_from(start).end)).then_some(start)
        });
        let lowered = || {
            refusal("a trigger keeps the row's mark below the end of the lease, so its IDs could repeat")
                .with_fix("change the trigger so that it never lowers the mark or renames the row")
        };
        Ok(Some(covered_start.ok_or_else(lowered)?))
    }
}

//! A claim, statement by statement.
//!
//! IDs are leased only by the UPDATE of [`Table::update`]; a new name first gets a row that leases
//! nothing. The UPDATE commits by itself, so a client that freezes holds no lock, and the lease's
//! start comes back as the reply's insert ID.
//!
//! A trigger blanks that insert ID, and may store another number than the UPDATE asked for. On a
//! table with one, the UPDATE runs in a transaction that reads the row back before it commits.

use super::connection::Connection;
use super::errors::{DUPLICATE_KEY, Failure, NO_SUCH_TABLE, read_only, refusal};
use super::layout::Table;
use super::marks::read_marks;
use super::{foreign_tables, schema};
use crate::error::{Error, Result, Scope};
use crate::lease::Claim;
use crate::store::{Grant, unknown_sequence};

/// How long the server lets a silent client keep a transaction, and with it the row's lock.
const IDLE_TRANSACTION_SECONDS: u32 = 5;

pub fn grant(connection: &mut Connection, table: &Table, claim: &Claim<'_>) -> Result<Grant> {
    let attempt = |connection: &mut Connection| {
        let text_names = find_or_make_table(connection, table, claim)?;
        Attempt { connection, table, claim, text_names }.grant()
    };
    match attempt(connection) {
        // The table was dropped after this connection had checked it.
        Err(failure) if failure.is(NO_SUCH_TABLE) => {
            connection.facts = Default::default();
            Ok(attempt(connection)?)
        }
        outcome => Ok(outcome?),
    }
}

/// Returns whether the name column is text, and so has a collation, instead of bytes.
fn find_or_make_table(connection: &mut Connection, table: &Table, claim: &Claim<'_>) -> Result<bool> {
    if let Some(text_names) = schema::has_text_names(connection, table)? {
        return Ok(text_names);
    }
    // The UPDATE and the INSERT test `read_only` in their WHERE clause. CREATE TABLE has none, so the
    // test is a statement of its own.
    connection.require_writable()?;
    let columns = table.layout.create.filter(|_| claim.create).ok_or_else(unknown_sequence)?;
    // This statement needs the CREATE privilege even if the table exists, so it is not sent earlier.
    connection.execute(&format!("CREATE TABLE IF NOT EXISTS `{}` ({columns}) ENGINE=InnoDB", table.name))?;
    schema::has_text_names(connection, table)?
        .ok_or_else(|| Error::unavailable(format_args!("table {} was gone as soon as it was made", table.name)))
}

struct Attempt<'a> {
    connection: &'a mut Connection,
    table: &'a Table,
    claim: &'a Claim<'a>,
    text_names: bool,
}

impl Attempt<'_> {
    fn grant(&mut self) -> Result<Grant, Failure> {
        if let Some(start) = self.lease()? {
            return Ok(Grant::new(start, None));
        }
        let (mut warning, mut duplicate) = (None, None);
        if !self.has_usable_row()? {
            warning = self.prepare_new_name()?;
            match self.connection.execute(&self.table.insert(self.claim.name, self.claim.floor, self.text_names)) {
                Ok(reply) if reply.rows == 0 => return Err(read_only().into()),
                Ok(_) => {}
                // Usually another node has just made the row. The clash may also be in another key or
                // in a trigger's table, so the error is kept in case the row is still missing below.
                Err(failure) if failure.is(DUPLICATE_KEY) => duplicate = Some(failure),
                // Without the INSERT privilege only new names fail, so other sequences must go on.
                Err(failure) if failure.is_missing_privilege() => {
                    return Err(failure.error.with_scope(Scope::Name).into());
                }
                Err(failure) => return Err(failure),
            }
        }
        if let Some(start) = self.lease()? {
            return Ok(Grant::new(start, warning));
        }
        self.connection.require_writable()?;
        if self.has_usable_row()? {
            return Err(Error::unavailable("the UPDATE did not match the row").with_scope(Scope::Name).into());
        }
        let lost = || refusal("the new row cannot be found under its name").with_fix("check the table's triggers");
        Err(duplicate.unwrap_or_else(|| lost().into()))
    }

    /// The lease's start, or `None` if the UPDATE matched no row and so changed nothing.
    fn lease(&mut self) -> Result<Option<u64>, Failure> {
        if self.connection.facts.has_trigger.is_none() {
            // Listing triggers takes a privilege of its own. So an UPDATE that changes nothing is sent,
            // and a blank insert ID in its reply shows that there is one.
            let reply = self.connection.execute(&self.table.touch(self.claim.name, self.text_names))?;
            if reply.rows == 0 {
                return Ok(None);
            }
            self.connection.facts.has_trigger = Some(reply.insert_id == 0);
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
        self.connection.execute(&format!("SET wait_timeout = {IDLE_TRANSACTION_SECONDS}"))?;
        self.connection.execute("BEGIN")?;
        let outcome = self.update_in_transaction();
        let ending = match &outcome {
            Ok(_) => "COMMIT",
            Err(failure) if failure.error.scope() == Scope::Name => "ROLLBACK",
            // The pool closes the connection, and that rolls back.
            Err(_) => return outcome,
        };
        self.connection.execute(ending)?;
        outcome
    }

    fn update_in_transaction(&mut self) -> Result<Option<u64>, Failure> {
        if self.connection.execute(&self.table.update(self.claim, self.text_names))?.rows == 0 {
            return Ok(None);
        }
        let read_back = self.table.read_back(self.claim.name, self.text_names);
        let row: Option<(u64, Option<String>)> = self.connection.rows(&read_back)?.pop();
        self.connection.require_writable()?;
        let covered_start = row.and_then(|(start_plus_one, stored)| {
            let (start, stored) = (start_plus_one.checked_sub(1)?, stored?.parse::<u64>().ok()?);
            (stored >= self.claim.lease_from(start).end + self.table.layout.offset).then_some(start)
        });
        let lowered = || {
            refusal("a trigger keeps the row's mark below the end of the lease, so its IDs could repeat")
                .with_fix("change the trigger so that it never lowers the mark or renames the row")
        };
        Ok(Some(covered_start.ok_or_else(lowered)?))
    }

    /// Whether the name has a row. Fails if it has one that cannot be leased from.
    fn has_usable_row(&mut self) -> Result<bool> {
        match read_marks(self.connection, self.table, Some(self.claim.name))?.pop_first() {
            Some((stored, _)) if stored != self.claim.name => Err(Error::invalid(format_args!(
                "the name column cannot tell this name from that of the row {stored:?}"
            ))),
            Some((_, mark)) => mark.map(|_| true),
            None => Ok(false),
        }
    }

    /// Fails if the name may not be created, and otherwise returns the warning that its lease carries.
    fn prepare_new_name(&mut self) -> Result<Option<Error>> {
        if !self.claim.create {
            // A replica may only be behind, so it cannot say that a name is unknown.
            self.connection.require_writable()?;
            return Err(unknown_sequence());
        }
        if self.text_names && self.claim.name.ends_with(' ') {
            return Err(Error::invalid("a text column cannot tell a name that ends in a space from one that does not"));
        }
        foreign_tables::warning_for_new_name(self.connection, self.table, self.claim.name)
    }
}

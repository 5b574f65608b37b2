//! The statements that follow from a table's layout.

use std::fmt::Write;

use super::connection::{IS_WRITABLE, SESSION_MARKER};
use super::layout::Layout;
use super::share::RowShare;
use crate::lease::{Claim, MAX_ID};

/// A layout in one table.
pub struct Table {
    pub layout: &'static Layout,
    /// Letters, digits, `_`, `-` and `$` only, so that it needs no escaping.
    pub name: String,
}

impl Table {
    /// The whole claim as one statement. It leaves the lease's `start + 1` in `LAST_INSERT_ID()`.
    pub fn update(&self, claim: &Claim<'_>, text_names: bool) -> String {
        let Layout { number, offset, on_update, .. } = self.layout;
        let count = claim.count.min(claim.max_id);
        let start = format!("CAST(GREATEST({}, {}) AS UNSIGNED)", self.stored_mark(), claim.floor);
        let mark = format!(
            "IF(CAST(LAST_INSERT_ID({start} + 1) AS UNSIGNED) > {}, {start}, LEAST({start}, {}) + {count})",
            claim.first_start_that_fails(),
            claim.max_id - count
        );
        let new_number = match offset {
            0 => mark,
            // An unsigned column may hold 2^63, which the first release wrote. That is not lowered.
            _ => format!("GREATEST(`{number}`, LEAST({mark}, {}) + {offset})", MAX_ID - offset),
        };
        let others: String = on_update.iter().map(|(column, value)| format!(", `{column}` = {value}")).collect();
        self.update_where_usable(claim, text_names, &format!("`{number}` = {new_number}{others}"))
    }

    /// An UPDATE that changes nothing, and leaves `mark + 1` in `LAST_INSERT_ID()`.
    pub fn touch(&self, claim: &Claim<'_>, text_names: bool) -> String {
        let (number, mark) = (self.layout.number, self.stored_mark());
        let assignment = format!("`{number}` = IF(LAST_INSERT_ID(CAST({mark} AS UNSIGNED) + 1), `{number}`, NULL)");
        self.update_where_usable(claim, text_names, &assignment)
    }

    fn stored_mark(&self) -> String {
        match self.layout {
            Layout { number, offset: 0, .. } => format!("`{number}`"),
            Layout { number, offset, .. } => {
                format!("IF(`{number}` IN (0, {MAX_ID}), `{number}`, `{number}` - {offset})")
            }
        }
    }

    fn update_where_usable(&self, claim: &Claim<'_>, text_names: bool, assignments: &str) -> String {
        let mut conditions =
            vec![self.finds(claim.name, text_names), self.is_exactly(claim.name, text_names), self.is_a_mark()];
        conditions.extend(self.layout.has_share.then(|| RowShare::condition_for(claim)).flatten());
        conditions.push(may_write());
        format!("UPDATE `{}` SET {assignments} WHERE {}", self.name, conditions.join(" AND "))
    }

    /// Makes a row at the claim's floor, unless the server is read-only. The statement ends in its WHERE clause, so
    /// that a trial can append a condition.
    pub fn insert(&self, claim: &Claim<'_>, text_names: bool) -> String {
        let values = self.new_row(claim, &self.layout.number_for(claim.floor).to_string(), text_names);
        format!("{} SELECT {values} FROM DUAL WHERE {}", self.insert_into(), may_write())
    }

    /// One statement that raises each claim's row, or inserts it. The new mark is the end of the lease that the
    /// claim would get from a mark of 0. Rows are locked in the order of `claims`.
    ///
    /// A row stays as it is if its mark is above `highest_to_raise`, if it holds no valid mark, or if its name
    /// matches only by the collation, as `Order` matches `order`.
    pub fn raise_all(&self, claims: &[&Claim<'_>], highest_to_raise: u64, text_names: bool) -> String {
        let Layout { name, number, on_update, .. } = self.layout;
        let row = |(index, claim): (usize, &&Claim<'_>)| {
            let mut target = self.layout.number_for(claim.lease_from(0).end).to_string();
            if index == 0 {
                // VALUES takes no WHERE clause, so on a read-only server this sum overflows and fails the statement.
                target = format!("IF({} + IF({}, 0, 1) > 0, {target}, NULL)", u64::MAX, may_write());
            }
            format!("({})", self.new_row(claim, &target, text_names))
        };
        let rows = Vec::from_iter(claims.iter().enumerate().map(row)).join(", ");
        let (stored_name, new_name) =
            (bytes_of(&format!("`{name}`"), text_names), bytes_of(&format!("VALUES(`{name}`)"), text_names));
        let may_rise = format!("`{number}` BETWEEN 0 AND {}", self.layout.number_for(highest_to_raise));
        let is_low = format!("{stored_name} = {new_name} AND {may_rise} AND `{number}` < VALUES(`{number}`)");
        let set = |column: &str, value: &str| format!("`{column}` = IF({is_low}, {value}, `{column}`)");
        // The number comes last, since each assignment sees those before it.
        let others: String = on_update.iter().map(|(column, value)| set(column, value) + ", ").collect();
        let raise = set(number, &format!("VALUES(`{number}`)"));
        format!("{} VALUES {rows} ON DUPLICATE KEY UPDATE {others}{raise}", self.insert_into())
    }

    fn insert_into(&self) -> String {
        let Layout { name, number, on_insert, has_share, .. } = self.layout;
        let others: String = on_insert.iter().map(|(column, _)| format!(", `{column}`")).collect();
        let share = if *has_share { ", `delta`, `remainder`" } else { "" };
        format!("INSERT INTO `{}` (`{name}`, `{number}`{others}{share})", self.name)
    }

    /// The values for the columns of [`Table::insert_into`].
    fn new_row(&self, claim: &Claim<'_>, number: &str, text_names: bool) -> String {
        let others: String = self.layout.on_insert.iter().map(|(_, value)| format!(", {value}")).collect();
        let RowShare { delta, remainder } = RowShare::of_new_row(claim);
        let share = if self.layout.has_share { format!(", {delta}, {remainder}") } else { String::new() };
        format!("{}, {number}{others}{share}", literal(claim.name, text_names))
    }

    /// After [`Table::update`], in its transaction: gives `start + 1`, the number that was stored, and
    /// whether the server is writable.
    pub fn read_back(&self, name: &str, text_names: bool) -> String {
        let (number, found) = (self.layout.number, self.finds(name, text_names));
        format!("SELECT LAST_INSERT_ID(), `{number}`, {IS_WRITABLE} FROM `{}` WHERE {found} FOR UPDATE", self.name)
    }

    /// Gives the name, the number, the two parts of a [`RowShare`] and a NULL, for some rows or for all.
    pub fn select(&self, names: Option<&[&str]>, text_names: bool) -> String {
        let Layout { name, number, .. } = self.layout;
        let list = |names: &[&str]| Vec::from_iter(names.iter().map(|name| literal(name, text_names))).join(", ");
        let filter = names.map(|names| format!(" WHERE `{name}` IN ({})", list(names))).unwrap_or_default();
        let share = if self.layout.has_share { RowShare::COLUMNS } else { "1, 0" };
        format!("(SELECT `{name}`, `{number}`, {share}, NULL FROM `{}`{filter})", self.name)
    }

    /// [`Table::select`], with one more row, whose last column tells whether the server is writable. FOR UPDATE
    /// locks nothing there. It is for proxies that parse a query to choose its server.
    pub fn select_and_test_server(&self, names: Option<&[&str]>, text_names: bool) -> String {
        let rows = self.select(names, text_names);
        format!("{rows} UNION ALL (SELECT NULL, NULL, 1, 0, {IS_WRITABLE} FROM DUAL FOR UPDATE)")
    }

    fn finds(&self, name: &str, text_names: bool) -> String {
        format!("`{}` = {}", self.layout.name, literal(name, text_names))
    }

    /// Compares a name byte for byte, since a text collation takes `Order`, `order` and `order ` for one name.
    fn is_exactly(&self, name: &str, text_names: bool) -> String {
        match text_names {
            true => format!("{} = {}", bytes_of(&format!("`{}`", self.layout.name), true), literal(name, false)),
            false => "TRUE".to_owned(),
        }
    }

    fn is_a_mark(&self) -> String {
        let Layout { number, offset, .. } = self.layout;
        format!("`{number}` BETWEEN 0 AND {}", MAX_ID + offset)
    }
}

/// The condition that keeps our statements from writing on a read-only server. The server's own check is not
/// enough, since `read_only` does not apply to an administrator.
///
/// With `binlog_format=STATEMENT` a replica runs the statement again. It is read-only but must
/// apply the change, so the condition holds in any session that lacks our marker.
fn may_write() -> String {
    format!("({IS_WRITABLE} OR @@session.sql_select_limit <> {SESSION_MARKER})")
}

/// A name column's value as the bytes of its UTF-8.
fn bytes_of(column: &str, text: bool) -> String {
    if text { format!("CAST(CONVERT({column} USING utf8mb4) AS BINARY)") } else { column.to_owned() }
}

/// A name as an SQL literal. It is in hex, which no `sql_mode` or character set can misread.
fn literal(name: &str, text: bool) -> String {
    let hex = name.bytes().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    });
    format!("{}X'{hex}'", if text { "_utf8mb4 " } else { "" })
}

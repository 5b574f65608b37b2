//! Tries the statements of a first draw, and looks for settings under which the server can lose marks.

use std::collections::BTreeMap;

use super::connection::Connection;
use super::errors::{NO_SUCH_TABLE, USE_THE_PRIMARY};
use super::table::Table;
use super::{foreign_tables, schema};
use crate::error::Result;
use crate::lease::Claim;
use crate::os::random;
use crate::store::{Harm, Risk};

const VARIABLES: &str = "'innodb_flush_log_at_trx_commit', 'sync_binlog', 'log_bin', 'read_only', \
                         'innodb_read_only', 'wsrep_on', 'group_replication_group_name'";
const STATUSES: &str =
    "'Slaves_connected', 'Slave_running', 'Rpl_semi_sync_master_status', 'Rpl_semi_sync_source_status'";

/// The server's global variables and status counters, as far as it has them.
struct Settings(BTreeMap<String, String>);

impl Settings {
    fn read(connection: &mut Connection) -> Result<Self> {
        let mut all = connection.rows(&format!("SHOW GLOBAL VARIABLES WHERE Variable_name IN ({VARIABLES})"))?;
        let statuses = format!("SHOW GLOBAL STATUS WHERE Variable_name IN ({STATUSES})");
        all.extend(connection.rows_if_allowed::<(String, String)>(&statuses)?.unwrap_or_default());
        Ok(Self(all.into_iter().collect()))
    }

    fn is(&self, name: &str, value: &str) -> bool {
        self.0.get(name).is_some_and(|found| found == value)
    }

    fn differs_from(&self, name: &str, value: &str) -> bool {
        self.0.get(name).is_some_and(|found| found != value)
    }
}

pub fn risks(connection: &mut Connection, table: &Table) -> Result<Vec<Risk>> {
    let settings = Settings::read(connection)?;
    let engine = format!(
        "(SELECT engine FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = '{}')",
        table.name
    );
    let engine = connection.rows::<Option<String>>(&engine)?.pop().flatten().unwrap_or_default();

    let mut risks = crash_risks(&settings, table, &engine);
    risks.extend(replication_risks(connection, &settings)?);
    risks.extend(foreign_tables::risks(connection, table)?);
    // A trial would not reveal a read-only server: an administrator's statements just match no row
    // there, and the trial never really creates a table. So the variables are read instead.
    match ["read_only", "innodb_read_only"].into_iter().find(|name| settings.differs_from(name, "OFF")) {
        Some(name) => {
            risks.push(Risk::new(Harm::FailedClaims, format!("the server is read-only ({name})"), USE_THE_PRIMARY));
        }
        None => risks.extend(try_a_first_draw(connection, table, engine == "InnoDB")?),
    }
    Ok(risks)
}

fn crash_risks(settings: &Settings, table: &Table, engine: &str) -> Vec<Risk> {
    let mut risks = Vec::new();
    if ["0", "2"].iter().any(|value| settings.is("innodb_flush_log_at_trx_commit", value)) {
        let problem = "commits are not flushed to disk, so a crash can rewind marks";
        risks.push(Risk::new(Harm::LostMarks, problem, "set innodb_flush_log_at_trx_commit=1"));
    }
    if settings.is("log_bin", "ON") && !settings.is("sync_binlog", "1") {
        let problem = "the binary log is not flushed at each commit, so a crash or failover can rewind marks";
        risks.push(Risk::new(Harm::LostMarks, problem, "set sync_binlog=1"));
    }
    if ["MEMORY", "MyISAM", "BLACKHOLE", "CSV"].contains(&engine) {
        let problem = format!("table {} uses {engine}, which a crash can rewind", table.name);
        risks.push(Risk::new(Harm::LostMarks, problem, format!("ALTER TABLE {} ENGINE=InnoDB", table.name)));
    }
    risks
}

/// These risks are only warnings, since a server cannot say whether a replica will ever be promoted.
fn replication_risks(connection: &mut Connection, settings: &Settings) -> Result<Vec<Risk>> {
    let mut risks = Vec::new();
    // MariaDB shows `Slave_running` to any account. MySQL must be asked, which takes REPLICATION CLIENT.
    let is_replica = settings.is("Slave_running", "ON")
        || has_rows(connection, ["SHOW REPLICA STATUS", "SHOW SLAVE STATUS"])? == Some(true);
    if is_replica && settings.is("read_only", "OFF") {
        let problem = "the server is a replica but takes writes, so IDs repeat if its primary leases too";
        risks.push(Risk::new(Harm::Possible, problem, format!("{USE_THE_PRIMARY}, and set read_only=1 on replicas")));
    }

    let waits_for_replicas = ["Rpl_semi_sync_master_status", "Rpl_semi_sync_source_status", "wsrep_on"]
        .iter()
        .any(|name| settings.is(name, "ON"))
        || settings.differs_from("group_replication_group_name", "");
    if settings.is("log_bin", "ON") && !waits_for_replicas {
        let has_replicas = match settings.0.get("Slaves_connected") {
            Some(count) => Some(count != "0"),
            None => has_rows(connection, ["SHOW REPLICAS", "SHOW SLAVE HOSTS"])?,
        };
        let subject = match has_replicas {
            Some(true) => "the server has an asynchronous replica",
            None => "the server may have an asynchronous replica, which this account cannot see",
            Some(false) => return Ok(risks),
        };
        let problem = format!("{subject}; a failover to it can lose the last leases and repeat their IDs");
        let fix = "use semi-synchronous replication, or promote a replica only after it has caught up";
        risks.push(Risk::new(Harm::Possible, problem, fix));
    }
    Ok(risks)
}

/// Runs a statement that has a newer and an older spelling. `None` if the server knows neither, or
/// the account may not run it.
fn has_rows(connection: &mut Connection, spellings: [&str; 2]) -> Result<Option<bool>> {
    for statement in spellings {
        if let Some(rows) = connection.rows_if_allowed::<mysql::Row>(statement)? {
            return Ok(Some(!rows.is_empty()));
        }
    }
    Ok(None)
}

/// Creates a scratch name and leases from it, in a transaction that is rolled back. Where nothing
/// could be rolled back, the statements match no row, which still tests the right to run them.
fn try_a_first_draw(connection: &mut Connection, table: &Table, can_roll_back: bool) -> Result<Vec<Risk>> {
    let name = format!("idgen{:08x}", random::number() as u32);
    let text_names = schema::has_text_names(connection, table)?;
    let (is_missing, text_names) = (text_names.is_none(), text_names.unwrap_or(false));
    let claim = Claim::new(&name, 0, 1);
    let no_row = if can_roll_back { "" } else { " AND FALSE" };
    let mut trials = vec![
        ("a new sequence cannot be created", table.insert(&claim, text_names) + no_row),
        ("no lease can be taken", table.update(&claim, text_names) + no_row),
    ];
    if is_missing {
        // Preparing checks the CREATE privilege without making anything.
        let create = format!("PREPARE trial FROM 'CREATE TABLE `{}` (name INT)'", table.name);
        trials.insert(0, ("the table cannot be created", create));
    }

    let mut risks = Vec::new();
    connection.begin_transaction()?;
    for (number, (what, statement)) in trials.iter().enumerate() {
        match connection.execute(statement) {
            Err(failure) if failure.code.is_none() => return Err(failure.error),
            // A proxy may lack PREPARE, which no draw needs.
            Err(failure) if is_missing && number == 0 && !failure.is_missing_privilege() => {}
            Err(failure) if !(is_missing && failure.is(NO_SUCH_TABLE)) => {
                risks.push(Risk::of_failed_trial(what, &failure.error, "see the server's error log"));
            }
            _ => {}
        }
    }
    connection.end_transaction("ROLLBACK")?;
    Ok(risks)
}

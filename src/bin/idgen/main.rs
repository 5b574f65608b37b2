//! The `idgen` command: draws IDs, and shows and checks the stores.

mod advance;
mod check;
mod decode;
mod list;
mod listings;
mod next;
mod repair;
#[cfg(feature = "serve")]
mod serve;
mod stderr;
mod stdout;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::thread;
use std::time::Instant;

use clap::{Parser, Subcommand};
use idgen::{Config, DEFAULT_SEQUENCE, Pick};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Draws IDs, and shows and checks the stores behind them.
#[derive(Parser)]
#[command(version, after_help = "Without --config or --config-file, the config text is read from $IDGEN_CONFIG.")]
struct Arguments {
    /// Config text, such as "file:./ids"
    #[arg(long, global = true, value_name = "TEXT")]
    config: Option<String>,
    /// A file that holds config text
    #[arg(long, global = true, value_name = "FILE")]
    config_file: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print new IDs, one a line, in the sequence's format
    Next {
        /// The sequence
        #[arg(default_value = DEFAULT_SEQUENCE)]
        name: String,
        /// How many
        #[arg(short = 'n', long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(i64).range(0..), allow_negative_numbers = true)]
        count: i64,
        /// Draw for an earlier day, such as 2027-03-30, within the section's backdate
        #[arg(long, conflicts_with = "shard")]
        date: Option<String>,
        /// Draw IDs with this remainder: 5/16 gives those with id % 16 == 5
        #[arg(long, value_name = "SHARD/SHARDS", allow_hyphen_values = true)]
        shard: Option<String>,
    },
    /// Show each sequence's marks, and how much of its range is left
    List {
        /// Only the names like this, such as 'inv-*'; a * stands for any text
        pattern: Option<String>,
        /// The order of the sequences
        #[arg(long, value_enum, default_value_t)]
        sort: list::Order,
        /// Print JSON instead of a table
        #[arg(long)]
        json: bool,
    },
    /// Raise a sequence so that later leases are above FLOOR; creates it, never lowers it
    Advance {
        /// The sequence
        name: String,
        /// The highest ID that is in use; with a reset, the present period's highest number
        #[arg(allow_negative_numbers = true)]
        floor: i64,
        /// Raise one of the marks that `list` shows under the sequence, such as count or 2026-12-25
        #[arg(long, value_name = "LABEL")]
        mark: Option<String>,
    },
    /// Print the parts of an ID or of its text, as JSON
    Decode {
        /// The sequence that made it
        name: String,
        /// The ID, as a number or in the sequence's format; - reads one a line from standard input
        #[arg(allow_negative_numbers = true)]
        id: String,
        /// Read it by the sequence's format, even if it could be an ID as a number
        #[arg(long)]
        text: bool,
    },
    /// Try what a draw does, and name what puts IDs at risk; moves no mark, exits 1 on a danger
    Check,
    /// Raise every mark in every store to the highest that any store holds; never lowers one
    Repair,
    /// Hand out IDs over HTTP, on Leaf's and tinyid's routes too
    #[cfg(feature = "serve")]
    Serve(serve::Options),
    /// Hand out IDs over HTTP; this build lacks it
    #[cfg(not(feature = "serve"))]
    Serve {
        #[arg(hide = true, allow_hyphen_values = true)]
        options: Vec<String>,
    },
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(is_closed_pipe) => ExitCode::SUCCESS,
        Err(error) => {
            stderr::say(format_args!("idgen: {error}"));
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Outcome {
    let config = read_config(&arguments)?;
    let mut out = BufWriter::new(io::stdout().lock());
    let outcome = match arguments.command {
        Command::Next { name, count, date, shard } => {
            let pick = shard.as_deref().map(Pick::parse_shard).or(date.as_deref().map(Pick::date)).transpose()?;
            next::run(&config, &name, count, pick, &mut out)
        }
        Command::List { pattern, sort, json } => list::run(&config, pattern.as_deref(), sort, json, &mut out),
        Command::Advance { name, floor, mark } => advance::run(&config, &name, floor, mark.as_deref()),
        Command::Decode { name, id, text } => decode::run(&config, &name, &id, text, &mut out),
        Command::Check => check::run(&config, &mut out),
        Command::Repair => repair::run(&config, &mut out),
        #[cfg(feature = "serve")]
        Command::Serve(options) => serve::run(&config, options),
        #[cfg(not(feature = "serve"))]
        Command::Serve { .. } => Err("this build has no HTTP server; build it with --features serve".into()),
    };
    let flushed = out.flush();
    outcome.and(flushed.map_err(Into::into))
}

fn read_config(arguments: &Arguments) -> Outcome<Config> {
    match (&arguments.config, &arguments.config_file) {
        (Some(_), Some(_)) => Err("give --config or --config-file, not both".into()),
        (Some(text), None) => Ok(text.parse()?),
        (None, Some(path)) => {
            let read = || -> Outcome<Config> { Ok(read_text(path)?.parse()?) };
            read().map_err(|error| format!("{}: {error}", path.display()).into())
        }
        (None, None) if std::env::var_os("IDGEN_CONFIG").is_none() => {
            Err("no config: give --config or --config-file, or set IDGEN_CONFIG".into())
        }
        (None, None) => Ok(Config::from_env()?),
    }
}

/// A byte order mark may say that the file is UTF-16, as Windows PowerShell writes it.
fn read_text(path: &Path) -> Outcome<String> {
    match encoding_rs::UTF_8.decode(&std::fs::read(path)?) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => Err(format!("the file is not {} text; save it as UTF-8", encoding.name()).into()),
    }
}

fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

fn deadline(config: &Config) -> Instant {
    Instant::now() + config.settings().timeout
}

/// Does `work` for each item on a thread of its own.
fn side_by_side<I: Send, T: Send>(items: impl IntoIterator<Item = I>, work: impl Fn(I) -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let threads = Vec::from_iter(items.into_iter().map(|item| scope.spawn(|| work(item))));
        threads.into_iter().map(|thread| thread.join().expect("no store panics")).collect()
    })
}

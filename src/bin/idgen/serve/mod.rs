//! `idgen serve`: a thin layer of HTTP over one generator.
//!
//! One thread serves every connection. A draw that has to wait does so in the library's queue, and holds up no other.
//! `connections.rs` accepts and limits clients, `routes.rs` finds a request's route, and `own.rs`, `leaf.rs` and
//! `tinyid.rs` answer it.

mod answer;
mod connections;
mod draws;
mod health;
mod leaf;
mod log;
mod own;
mod request;
mod routes;
mod tinyid;
mod tokens;

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use idgen::{Config, Generator, Settings};
use tokio::net::TcpListener;

use crate::Outcome;
use draws::Draws;
use health::{Readiness, Traffic};
use log::Log;
use tokens::Tokens;

#[derive(clap::Args)]
pub struct Options {
    /// The address to listen on. One that is not loopback needs --tokens or --no-tokens
    #[arg(long, default_value = "127.0.0.1:8080", value_name = "ADDRESS:PORT")]
    listen: String,
    /// A file with a token on each line, followed by the names that it may use
    #[arg(long, value_name = "FILE")]
    tokens: Option<PathBuf>,
    /// Let anybody who can reach the address draw, as Leaf does
    #[arg(long, conflicts_with = "tokens")]
    no_tokens: bool,
    /// Let a request create a sequence that has no section to itself
    #[arg(long)]
    allow_new_names: bool,
    /// The sequence behind Leaf's /api/snowflake/get/
    #[arg(long, value_name = "NAME")]
    snowflake: Option<String>,
    /// The most clients that are connected at once
    #[arg(long, default_value_t = 512, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_connections: u32,
}

/// What all requests share.
struct Server {
    generator: Arc<Generator>,
    settings: Settings,
    draws: Draws,
    /// None if no request needs one.
    tokens: Option<Tokens>,
    snowflake: Option<String>,
    readiness: Readiness,
    traffic: Traffic,
    log: Log,
}

pub fn run(config: &Config, options: Options) -> Outcome {
    let address = address_of(&options)?;
    let tokens = options.tokens.as_deref().map(Tokens::read).transpose()?;
    if let Some(name) = &options.snowflake {
        let has_its_own_section = config.settings().sections.exact_names().any(|exact| exact == name);
        if !has_its_own_section || config.unconnected(name)?.describe().kind != "time" {
            return Err(format!("--snowflake needs a section of its own, such as [{name}] kind=time").into());
        }
    }
    let mut settings = config.settings().clone();
    if !options.allow_new_names {
        settings.create = false;
        settings.sections.refuse_new_names_under_prefixes();
    }
    let generator = Arc::new(Generator::with_store(config.open_store()?, settings.clone())?);
    let (log, writer) = Log::start(&generator);
    let (draws, readiness) = (Draws::start(), Readiness::new(config.open_store()?));
    let (snowflake, traffic) = (options.snowflake, Traffic::default());
    let server = Rc::new(Server { generator, settings, draws, tokens, snowflake, readiness, traffic, log });

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = tokio::task::LocalSet::new().block_on(&runtime, async {
        let listener =
            TcpListener::bind(address).await.map_err(|error| format!("cannot listen on {address}: {error}"))?;
        connections::serve_until_stopped(&server, listener, options.max_connections as usize).await
    });
    // A probe of a silent store must not hold up the end.
    runtime.shutdown_background();
    server.generator.close();
    drop(server);
    writer.finish();
    outcome
}

fn address_of(options: &Options) -> Outcome<SocketAddr> {
    let wrong = |cause: &dyn std::fmt::Display| {
        format!("--listen takes an address and a port, as in 127.0.0.1:8080, not {:?}: {cause}", options.listen)
    };
    let address = options.listen.to_socket_addrs().map_err(|error| wrong(&error))?.min();
    let address = address.ok_or_else(|| wrong(&"it has no address"))?;
    if !address.ip().to_canonical().is_loopback() && options.tokens.is_none() && !options.no_tokens {
        let fix = "give --tokens FILE, or --no-tokens to let anybody draw";
        return Err(format!("other machines could reach {address}; {fix}").into());
    }
    Ok(address)
}
